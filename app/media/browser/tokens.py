"""Works out what a player adds to its requests for a stream's segments. No I/O."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from urllib.parse import urljoin, urlsplit

from app.core.urls import origin, without_query
from app.media.formats import Format

# These describe one request, and would be wrong on any other.
_PER_REQUEST = re.compile(r"cmcd|_hls_\w+|(byte-?)?range|bytes|bytestart|byteend", re.IGNORECASE)


@dataclass(eq=False)
class Load:
    """A manifest, a media file or a stream's segment that a frame requested."""

    source: Format
    frame: str
    duration_s: float | None = None
    size: int | None = None
    names: frozenset[str] = frozenset()  # The playlists and files that a manifest lists.
    by_element: bool = False
    text: str = ""  # A manifest's.
    is_media: bool = False  # By its type or its suffix.

    def lists(self, other: "Load") -> bool:
        """Whether this manifest names the other's URL, with or without added query fields."""
        url = other.source.url
        return other is not self and any(
            without_query(name) == without_query(url) and {*_fields(name)} <= {*_fields(url)}
            for name in self.names
        )


def with_tokens(stream: Load, loads: list[Load], segments: list[Load]) -> Format:
    """`segments` are all that scripts fetched and that could belong to a stream."""
    manifests = [load for load in loads if load.text and load.frame == stream.frame]
    family = {stream.source.url, *(load.source.url for load in manifests if stream.lists(load))}
    added: dict[str, str] = {}
    headers: dict[str, dict[str, str]] = {}
    for segment in segments:
        url = segment.source.url
        manifest = _manifest_of(segment, manifests) if segment.frame == stream.frame else None
        if manifest and manifest.source.url in family:
            for field in _fields(url):
                name = field.partition("=")[0]
                is_listed = re.search(rf"[?&;]{re.escape(name)}\b", manifest.text)
                if not (is_listed or _PER_REQUEST.fullmatch(name)):
                    added[name] = field
            headers.setdefault(origin(url), {}).update(segment.source.headers)
    return replace(stream.source, query="&".join(added.values()), segment_headers=headers)


def _manifest_of(segment: Load, manifests: list[Load]) -> Load | None:
    """The manifest that lists its URL. Else the nearest that has its file name or a template."""
    url = without_query(segment.source.url)
    name = url.rpartition("/")[2]
    fits: dict[Load, tuple[bool, int]] = {}
    for manifest in manifests:
        base = manifest.source.url
        mention = _mention(name, manifest.text)
        may_be_templated = manifest.source.protocol == "dash" and segment.is_media
        if base != segment.source.url and (mention or may_be_templated):
            steps = zip(base.split("/"), url.split("/"), strict=False)
            shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], steps))
            with suppress(ValueError):
                fits[manifest] = urljoin(base, mention or "") == url, shared
    return max(fits, key=fits.__getitem__, default=None)


def _mention(name: str, text: str) -> str | None:
    """The first address in a manifest that ends in this file name, without its query."""
    found = name and re.search(
        rf"""{re.escape(name)}(?![^?"\r\n<])(?<=[/"\n>]{re.escape(name)})""", text
    )
    if not found:
        return None
    return re.split(r'[\s">]', text[max(found.start() - 2000, 0) : found.end()])[-1]


def _fields(url: str) -> list[str]:
    """The query's fields, not decoded, since a signature may cover their spelling."""
    return [field for field in urlsplit(url).query.split("&") if field]
