"""Lists a DASH representation's segments.

yt-dlp's parser would not do: it expands every representation, however long, lacks byte ranges,
open-ended repeats and some inheritance, and takes longer to load than a short stream to fetch.
"""

import math
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain, islice, repeat
from urllib.parse import urljoin
from xml.etree.ElementTree import Element

from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.streams.tracks import MAX_SEGMENTS, Resource, Segment, ensure_countable

_FIELD = re.compile(r"\$(?:(RepresentationID|Number|Time|Bandwidth)(%0?\d{0,2}[diuxXo])?)?\$")
_MAX_ADDRESS_BYTES = 128 * 1024 * 1024  # Of all of a template's addresses together.

Timed = tuple[Resource, int]  # With its length in ticks.


def segments_of(
    levels: Sequence[Element], base_url: str, period: int, period_s: float | None
) -> list[Segment]:
    """`levels` are the period, the adaptation set and the representation."""
    addressing = _inherited(levels)
    if addressing is None or not _names_files(addressing):
        return [Segment(Resource(base_url), period_s or 0, period=period, is_file=True)]
    is_nominal = addressing.find("SegmentTimeline") is None
    segments: list[Segment] = []
    try:
        init = _init(addressing, levels[-1], base_url)
        for resource, ticks in (
            _from_template(addressing, levels[-1], base_url, period_s)
            if addressing.tag == "SegmentTemplate"
            else _from_list(addressing, base_url, period_s)
        ):
            length_s = ticks / _whole(addressing, "timescale", 1)
            segments.append(
                Segment(resource, length_s, init, period, length_s if is_nominal else 0.2)
            )
    except (ValueError, KeyError, ArithmeticError) as error:
        raise BrokenMedia("its manifest is malformed") from error
    left_s = (period_s or 0) - sum(segment.duration_s for segment in segments[:-1])
    if segments and 0 < left_s <= segments[-1].duration_s:
        segments[-1] = replace(segments[-1], duration_s=left_s)
    return segments


def _inherited(levels: Sequence[Element]) -> Element | None:
    """The innermost list or template, with what it leaves to the outer ones."""
    merged = None
    for level in levels:
        for found in (*level.findall("SegmentTemplate"), *level.findall("SegmentList")):
            own = deepcopy(found)
            if merged is not None and merged.tag == own.tag:
                own.attrib = merged.attrib | own.attrib
                own.extend([child for child in merged if found.find(child.tag) is None])
            merged = own
    is_overruled = levels[-1].find("SegmentBase") is not None
    return None if is_overruled and levels[-1].find("SegmentList") is None else merged


def _names_files(addressing: Element) -> bool:
    """A list of byte ranges alone describes one file, which is better fetched whole."""
    return any(element.get("media") for element in addressing.iter())


def _init(addressing: Element, representation: Element, base_url: str) -> Resource | None:
    if template := addressing.get("initialization"):
        return Resource(urljoin(base_url, _filled(template, representation)))
    element = addressing.find("Initialization")
    return None if element is None else _piece(base_url, element, "sourceURL", "range")


def _from_list(addressing: Element, base_url: str, period_s: float | None) -> Iterator[Timed]:
    listed = addressing.findall("SegmentURL")
    ensure_countable(len(listed))
    is_timed = addressing.get("duration") or addressing.find("SegmentTimeline") is not None
    lengths = (ticks for _, ticks in _times(addressing, period_s)) if is_timed else ()
    resources = (_piece(base_url, element, "media", "mediaRange") for element in listed)
    return zip(resources, chain(lengths, repeat(0)), strict=False)


def _from_template(
    addressing: Element, representation: Element, base_url: str, period_s: float | None
) -> Iterator[Timed]:
    entries = addressing.findall("SegmentTimeline/S")
    is_open = _whole(entries[-1], "r") < 0 if entries else bool(addressing.get("duration"))
    first = _whole(addressing, "startNumber", 1)
    last = _whole(addressing, "endNumber", first + MAX_SEGMENTS)
    if is_open and not (period_s or addressing.get("endNumber")):
        raise Unavailable(Reason.LIVE_STREAM)
    times = list(islice(_times(addressing, period_s), min(last - first, MAX_SEGMENTS) + 1))
    ensure_countable(len(times))
    template = addressing.attrib["media"]
    for number, (time, ticks) in enumerate(times, first):
        url = urljoin(base_url, _filled(template, representation, Number=number, Time=time))
        if len(url) * len(times) > _MAX_ADDRESS_BYTES:
            raise BrokenMedia("its manifest's addresses make it too large")
        yield Resource(url, is_implied=is_open and number > first), ticks


def _times(addressing: Element, period_s: float | None) -> Iterator[tuple[int, int]]:
    """Each segment's start and length in ticks. It has no end if the period has none."""
    origin = _whole(addressing, "presentationTimeOffset")
    end = origin + period_s * _whole(addressing, "timescale", 1) if period_s else math.inf
    entries = addressing.findall("SegmentTimeline/S")
    if not entries:
        if not (nominal := addressing.get("duration")):
            yield origin, round(end - origin) if period_s else 0
            return
        entries = [Element("S", t=str(origin), d=nominal, r="-1")]
    time = 0
    for entry, following in zip(entries, [*entries[1:], None], strict=True):
        time, step, left = _whole(entry, "t", time), _whole(entry, "d"), _whole(entry, "r") + 1.0
        if left <= 0:
            until = end if following is None else int(following.attrib["t"])
            left = max((until - time) / step, 1)
        while left > 1e-6:
            yield time, step
            time, left = time + step, left - 1


def _whole(element: Element, name: str, default: int = 0) -> int:
    """A tick count can be too large for a float, but some manifests write `2.0` for 2."""
    text = element.get(name, "").strip() or str(default)
    return round(float(text)) if "." in text else int(text)


def _filled(template: str, representation: Element, **numbers: int) -> str:
    def value(found: re.Match[str]) -> str:
        name, form = found.groups()
        if name == "RepresentationID":
            return representation.get("id", "")
        number = _whole(representation, "bandwidth") if name == "Bandwidth" else numbers.get(name)
        return (form or "%d") % (number or 0) if name else "$"

    return _FIELD.sub(value, template)


def _piece(base_url: str, element: Element, address: str, span: str) -> Resource:
    url = urljoin(base_url, element.get(address, "").strip())
    first, _, last = element.get(span, "").partition("-")
    return Resource(url, (int(first), int(last) - int(first) + 1) if last else None)
