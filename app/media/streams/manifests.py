"""Tells HLS playlists and DASH manifests from other answers, and outlines them. No I/O."""

from dataclasses import dataclass

from app.core.errors import PermanentError
from app.media.errors import BrokenMedia
from app.media.streams import dash, hls

MAX_MANIFEST_BYTES = hls.MAX_PLAYLIST_BYTES


@dataclass(frozen=True)
class Outline:
    duration_s: float | None = None
    urls: frozenset[str] = frozenset()  # The playlists and whole files that it names.


def is_manifest(head: bytes) -> bool:
    return hls.is_playlist(head) or dash.is_mpd(head)


def outline(body: bytes, url: str) -> Outline:
    if not hls.is_playlist(body):
        manifest = dash.Manifest(body, url)
        return Outline(manifest.duration_s, manifest.urls - {url})
    try:
        playlist = hls.parse_playlist(body, url)
    except PermanentError as error:
        if isinstance(error, BrokenMedia):
            raise
        return Outline()  # Too long; fetching it will say so.
    if isinstance(playlist, hls.Master):
        return Outline(urls=playlist.urls)
    return Outline(playlist.duration_s)
