"""Tells HLS playlists and DASH manifests from other answers, and outlines them. No I/O."""

from dataclasses import dataclass

from app.media.formats import Protocol, is_http
from app.media.streams import dash, hls


@dataclass(frozen=True)
class Outline:
    duration_s: float | None = None
    urls: frozenset[str] = frozenset()  # The playlists and whole files that it names.


def protocol_in(head: bytes) -> Protocol:
    return "hls" if hls.is_playlist(head) else "dash" if dash.is_mpd(head) else "direct"


def pointer_in(head: bytes) -> str | None:
    """The URL in a plain M3U that names one file, as some podcasts serve in place of the audio."""
    lines = (line.strip() for line in head.decode("utf-8-sig", "replace").splitlines())
    urls = [line for line in lines if line and not line.startswith("#")]
    return urls[0] if len(urls) == 1 and b"#EXT-X-" not in head and is_http(urls[0]) else None


def outline(body: bytes, url: str) -> Outline:
    if not hls.is_playlist(body):
        manifest = dash.Manifest(body, url)
        return Outline(manifest.duration_s, manifest.urls - {url})
    playlist = hls.parse_playlist(body, url)
    if isinstance(playlist, hls.Master):
        return Outline(urls=playlist.urls)
    return Outline(playlist.duration_s)
