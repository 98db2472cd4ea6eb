"""One plain request, which shows whether a link is itself media."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from app.core.errors import JobError
from app.core.feed_limits import starts_as_feed
from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.find import access_errors
from app.media.find.posts import ensure_fresh
from app.media.formats import Document, Format, has_video_suffix, protocol_named_in
from app.media.mp4 import sniff
from app.media.streams.manifests import protocol_in
from app.media.streams.tracks import MAX_MANIFEST_BYTES
from app.net.http.client import Http, Response
from app.net.http.responses import too_large

_NEVER_MEDIA = ("image/", "font/", "pdf", "zip", "compressed", "x-tar", "rar", "json", "script")


@dataclass(frozen=True)
class Probe:
    landed: str  # After a short link's redirects.
    source: Format | None = None  # The link itself, if it is media.
    refusal: JobError | None = None  # What the request for that source met.
    is_feed: bool = False  # XML that is no web page: a podcast, or a manifest of a rarer kind.


def probe_url(http: Http, url: str) -> Probe:
    if has_video_suffix(url):
        ensure_fresh(url)
    with http.open(url) as response:
        return _refused(url, response) if response.status >= 400 else _answered(url, response)


def _answered(url: str, response: Response) -> Probe:
    kind, landed = response.content_type, response.url
    # A page may send its first lines and then take its time.
    head = response.read(sniff.HEAD_BYTES, fill="html" not in kind)
    if (protocol := protocol_in(head)) != "direct":
        body = bytearray(head)
        while more := response.read(65536):
            body += more
            if len(body) > MAX_MANIFEST_BYTES:
                raise too_large(url, MAX_MANIFEST_BYTES)
        return Probe(landed, Format(url, protocol, manifest=Document(landed, bytes(body))))
    if starts_as_feed(head.replace(b"\0", b"").decode(errors="ignore")):
        return Probe(landed, is_feed=True)
    if sniff.is_media(head):
        return Probe(landed, Format(url))
    if (protocol := protocol_named_in(kind)) != "direct":
        return Probe(landed, Format(url, protocol))
    source = Format(url, "hls" if urlsplit(landed).path.endswith(".m3u8") else "direct")
    if kind.startswith(("video/", "audio/")):
        refusal = BrokenMedia(sniff.TEXT_FOR_MEDIA) if sniff.is_text(head) else None
        return Probe(landed, source, refusal)
    if "html" not in kind and has_video_suffix(landed):
        return Probe(landed, source)
    if not kind or "ml" in kind or sniff.is_text(head):
        is_xml = "html" not in kind and sniff.is_text(head) and b"<" in head[:8]
        return Probe(landed, is_feed=is_xml and "xml" in kind and b"<html" not in head.lower())
    if (
        kind.startswith("text/")
        or any(word in kind for word in _NEVER_MEDIA)
        or head.startswith((b"PK", b"%PDF", b"7z", b"Rar!", b"\x1f\x8b"))
    ):
        raise Unavailable(Reason.NO_VIDEO, f"the link leads to a file of type {kind[:80]}")
    return Probe(landed, source)  # FFmpeg knows more containers than we can tell.


def _refused(url: str, response: Response) -> Probe:
    status = response.status
    if status in (404, 410):
        raise Unavailable(Reason.REMOVED, f"the link answered {status}")
    if access_errors.is_challenge(response.headers):
        raise Unavailable(Reason.CHALLENGE)
    error = access_errors.status_error(status, response.headers, response.url)
    if has_video_suffix(url):
        return Probe(response.url, Format(url), error)
    if status == 429 or (status >= 500 and "html" not in response.content_type):
        raise error
    return Probe(response.url)  # Many sites refuse whatever is not a browser.
