"""Reads HLS playlists and ranks their variants. No I/O."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

import m3u8

from app.media.choices import Choices
from app.media.errors import BrokenMedia
from app.media.formats import Format, is_audio, is_common, ranked
from app.media.streams.languages import same_language
from app.media.streams.tracks import (
    MAX_MANIFEST_BYTES,
    Key,
    Resource,
    Segment,
    Span,
    Track,
    ensure_countable,
)

_NEEDED = re.compile(
    r"[^#]|#EXTINF|#EXT-X-(STREAM-INF|MEDIA|MEDIA-SEQUENCE|KEY|MAP|BYTERANGE|PLAYLIST-TYPE):"
    r"|#EXT-X-(DISCONTINUITY|ENDLIST|GAP)$"
)
_LENGTH = re.compile(r"\s*(-?[\d.]{1,32}(?:[eE]-\d+)?)?\s*(,|\s|$)")
_ATTRIBUTE = re.compile(r'(?<![\w-])[\w-]+=(?:"[^"]*"|[^,]*)')
_WANTED = re.compile(r"BANDWIDTH=[\d.]+\s*$|(RESOLUTION|CODECS|AUDIO|SUBTITLES)=", re.IGNORECASE)
_ADDRESS = re.compile(r"[\w./][^\s<>\0]*")
_CIPHERS = ("AES-128", "AES-256", "AES-256-CTR")


@dataclass(frozen=True)
class Variant(Format):
    subtitles: dict[str, str] = field(default_factory=dict)  # Playlists, by language.


@dataclass(frozen=True)
class Master:
    variants: list[Variant]
    urls: frozenset[str]  # Every playlist that it names.
    languages: tuple[str, ...]
    variables: dict[str, str]

    def ranked(self, choices: Choices) -> list[Variant]:
        """Best first. A backup comes right after its variant."""
        variants = ranked(self.variants, choices)
        if not variants:
            raise BrokenMedia("its playlist names no http(s) address")
        # An unsized variant beside sized ones is usually audio alone, and escapes any cap.
        return variants if choices.audio_only else sorted(variants, key=lambda v: not v.height)


def is_playlist(head: bytes) -> bool:
    return head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"#EXTM3U")


def parse_playlist(
    body: bytes, url: str, language: str | None = None, imports: Mapping[str, str] | None = None
) -> Master | Track:
    """`language` is the audio that is wanted, and `imports` are the master playlist's variables."""
    if not is_playlist(body):
        raise BrokenMedia("the server sent something else in place of a playlist")
    ensure_countable(body.count(b"#EXTINF") + body.count(b"#EXT-X-STREAM-INF"))
    ensure_countable((body.count(b"\n") or body.count(b"\r")) / 20)
    text = body.decode("utf-8-sig", "replace")
    if variables := _variables(text, url, imports or {}):
        text = _substituted(text, variables)
    try:
        data = m3u8.parse("\n".join(_tidied(text)), custom_tags_parser=_note_keys)
        if not (data["playlists"] or data["segments"]):  # Renditions with no variant to use them.
            audio_tracks = (m for m in data["media"] if m.get("type") == "AUDIO" and m.get("uri"))
            data["playlists"] = [
                {"uri": m["uri"], "stream_info": {"audio": m.get("group_id")}} for m in audio_tracks
            ]
        if "#EXT-X-I-FRAME-STREAM-INF" in text and not (data["playlists"] or data["segments"]):
            raise BrokenMedia("its playlist offers only previews for seeking")
        if data["playlists"]:
            return _master(data, url, language, variables)
        # Old playlists give lengths in whole seconds.
        return _track(data, url, slack_s=0.2 if re.search(r"#EXTINF: *\d+\.\d", text) else 1)
    except (ValueError, KeyError, OverflowError) as error:
        raise BrokenMedia("its playlist is malformed") from error


def _tidied(text: str) -> Iterator[str]:
    """Only the tags that we need, repaired: m3u8 raises on any flaw, and needs each EXTINF."""
    takes_segments, is_announced = "#EXT-X-STREAM-INF" not in text, False
    for line in filter(_NEEDED.match, (line.strip() for line in re.split(r"[\r\n]+", text))):
        tag, _, value = line.partition(":")
        if tag == "#EXTINF":
            if not (length := _LENGTH.match(value)):
                raise ValueError("a segment's length is no number")
            yield f"{tag}:{max(float(length[1] or 0), 0)},"
        elif tag == "#EXT-X-STREAM-INF":
            yield f"{tag}:{','.join(filter(_WANTED.match, _ATTRIBUTE.findall(value)))}"
        else:
            if takes_segments and not is_announced and _ADDRESS.fullmatch(line):
                yield "#EXTINF:0,"
            yield line
        is_announced = tag == "#EXTINF" or (is_announced and line.startswith("#"))
        takes_segments &= tag != "#EXT-X-ENDLIST"


def _variables(text: str, url: str, imports: Mapping[str, str]) -> dict[str, str]:
    variables = {}
    for line in re.findall(r"#EXT-X-DEFINE:([^\r\n]*)", text):
        fields = dict(re.findall(r'([A-Z]+)="([^"]*)"', line))
        if name := fields.get("NAME"):
            variables[name] = fields.get("VALUE", "")
        elif (name := fields.get("IMPORT", "")) in imports:
            variables[name] = imports[name]
        elif (name := fields.get("QUERYPARAM")) in (query := dict(parse_qsl(urlsplit(url).query))):
            variables[name] = query[name]
    return variables


def _substituted(text: str, variables: Mapping[str, str]) -> str:
    reference = re.compile(r"\{\$([\w-]+)\}")
    added = sum(len(variables.get(name, "")) for name in reference.findall(text))
    if added > 4 * MAX_MANIFEST_BYTES:
        raise BrokenMedia("its playlist's variables make it too large")
    return reference.sub(lambda found: variables.get(found[1], found[0]), text)


def _note_keys(line: str, _number: int, _data: Any, state: dict[str, Any]) -> bool:
    """m3u8 forgets which key was in force at an EXT-X-MAP, so mark the map at the next line."""
    section = state.get("current_segment_map")
    if section is not None:
        section.setdefault("key", state["current_key"])
    return False


def _master(
    data: dict[str, Any], url: str, language: str | None, variables: dict[str, str]
) -> Master:
    groups: dict[tuple[str, str], list[dict[str, str]]] = {}
    for media in sorted(data["media"], key=lambda media: _merit(media, language), reverse=True):
        groups.setdefault((media.get("type"), media.get("group_id", "")), []).append(media)
    variants = []
    for entry in data["playlists"]:
        info = entry["stream_info"]
        audio = next(iter(groups.get(("AUDIO", info.get("audio")), [])), {})
        subtitles: dict[str, str] = {}
        for text in groups.get(("SUBTITLES", info.get("subtitles")), []):
            name = text.get("language") or text.get("name") or "und"
            subtitles.setdefault(name, urljoin(url, text.get("uri", "")))
        size = re.search(r"\d+[xX](\d+)", info.get("resolution") or "")
        codecs = [codec.strip() for codec in info.get("codecs", "").split(",") if codec.strip()]
        audio_tracks = list(filter(is_audio, codecs))
        variants.append(
            Variant(
                url=urljoin(url, entry["uri"]),
                height=(int(size[1]) or None) if size else None,
                protocol="hls",
                bitrate=info.get("bandwidth", 0),
                audio=Format(urljoin(url, audio["uri"])) if audio.get("uri") else None,
                has_video=codecs != audio_tracks or bool(size and int(size[1])) if codecs else None,
                has_audio=True if audio or audio_tracks else False if codecs else None,
                has_common_codecs=all(map(is_common, codecs)),
                language=audio.get("language"),
                subtitles=subtitles,
            )
        )
    named = (entry.get("uri") for entry in data["playlists"] + data["media"])
    spoken = (media.get("language") for media in data["media"] if media.get("type") == "AUDIO")
    urls = frozenset(urljoin(url, uri) for uri in named if uri)
    return Master(variants, urls, tuple(dict.fromkeys(filter(None, spoken))), variables)


def _merit(media: dict[str, str], language: str | None) -> tuple[bool, ...]:
    traits = f"{media.get('characteristics')} {media.get('name')}".lower()
    return (
        same_language(media.get("language"), language),
        "describes-video" not in traits and media.get("forced") != "YES",
        media.get("default") == "YES",
        "original" in traits,
        media.get("autoselect") == "YES",
    )


def _track(data: dict[str, Any], url: str, slack_s: float) -> Track:
    segments: list[Segment] = []
    next_offset = period = 0
    first = data["media_sequence"] or 0
    for sequence, entry in enumerate(data["segments"], first):
        if "uri" not in entry:
            if "duration" in entry:
                raise ValueError("the last segment has no URL")
            break
        span = _span(entry.get("byterange"), next_offset)
        next_offset = sum(span) if span else 0
        resource = Resource(urljoin(url, entry["uri"]), span, _key(entry.get("key"), sequence, url))
        init = None
        if section := entry.get("init_section"):
            if "resource" not in section:
                key = _key(section.get("key"), sequence, url)
                init_span = _span(section.get("byterange"), 0)
                section["resource"] = Resource(urljoin(url, section["uri"]), init_span, key)
            init = section["resource"]
        period += bool(entry["discontinuity"] and segments)
        is_gap = bool(entry.get("gap_tag"))
        segments.append(Segment(resource, entry["duration"], init, period, slack_s, is_gap))
    return Track(segments, data["is_endlist"] or data["playlist_type"] == "vod", first)


def _span(text: str | None, default_offset: int) -> Span | None:
    if not text:
        return None
    length, _, offset = text.strip('"').partition("@")
    return int(offset or default_offset), int(length)


def _key(tag: dict[str, str] | None, sequence: int, url: str) -> Key | None:
    if not tag or tag["method"] == "NONE":
        return None
    iv = int(tag["iv"], 16) if "iv" in tag else sequence
    is_drm = (
        tag["method"] not in _CIPHERS
        or tag.get("keyformat", "identity") != "identity"
        or tag["uri"].startswith("skd:")
    )
    return Key(tag["method"], urljoin(url, tag.get("uri", "")), iv.to_bytes(16), is_drm)
