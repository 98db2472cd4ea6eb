"""TikTok: a post's page carries it as JSON, including sizes that Chromium cannot play."""

import re
from collections.abc import Iterator
from typing import Any

from app.media.errors import Reason, Unavailable
from app.media.find.posts import Post, Video, day_of
from app.media.find.sites.site import Site, dig, items, number, text
from app.media.formats import Format

_REFUSALS = {10216: Reason.PRIVATE, 10222: Reason.PRIVATE, 10231: Reason.REGION_LOCKED}
_VERSION = re.compile(r"(h264|bytevc\d)_\d+p_\d+")


class TikTok(Site):
    name = "tiktok"
    domains = ("tiktok.com",)
    post_path = re.compile(r"/(?:@[^/]*/(?:video|photo)|share/video)/(\d+)(?:/|$)")
    refresh_on_403 = True

    def read(self, data: Any, post_id: str, source_url: str) -> Post | None:
        detail = dig(data, "__DEFAULT_SCOPE__", "webapp.video-detail")
        if status := number(dig(detail, "statusCode")):
            raise Unavailable(_REFUSALS.get(status, Reason.REMOVED), f"TikTok's status {status}")
        item = dig(detail or data, "itemInfo", "itemStruct")
        if str(dig(item, "id")) != post_id:
            return None
        video = dig(item, "video")
        sources = list(_sources(video))
        images = items(dig(item, "imagePost", "images"))
        mirrors = (items(dig(image, "imageURL", "urlList")) for image in images)
        photos = tuple(Format(urls[0]) for urls in mirrors if urls and text(urls[0]))
        if not (sources or photos) and dig(item, "isContentClassified"):
            raise Unavailable(Reason.LOGIN_REQUIRED)
        if not (sources or photos):
            raise Unavailable(Reason.NO_VIDEO, "the post has none that can be played")
        return Post(
            [Video(sources, text(dig(video, "cover")), number(dig(video, "duration")))]
            if sources
            else [],
            post_id,
            text(dig(item, "desc")),
            text(dig(item, "author", "uniqueId")),
            date=day_of(number(dig(item, "createTime"))),
            description=text(dig(item, "desc")),
            photos=photos,
        )


def is_music(fmt: dict[str, Any], formats: list[dict[str, Any]]) -> bool:
    """Whether a format of yt-dlp's is the song that a post uses, which is not the post's audio."""
    names = (str(other.get("format_id")) for other in formats)
    is_tiktoks = fmt.get("extractor_key") == "TikTok" and len(formats) > 1
    return fmt.get("format_id") == "audio" and (is_tiktoks or any(map(_VERSION.match, names)))


def _sources(video: Any) -> Iterator[Format]:
    """`downloadAddr` is left out, since it is watermarked."""
    listed = set()
    for entry in items(dig(video, "bitrateInfo")):
        address = dig(entry, "PlayAddr")
        urls = list(filter(None, map(text, items(dig(address, "UrlList")))))
        listed.update(urls)
        # No common player decodes bytevc2.
        if "bytevc2" not in f"{dig(entry, 'CodecType')} {dig(address, 'UrlKey')}":
            for url in urls:
                yield _source(url, dig(address, "Height"), dig(entry, "Bitrate"))
    if (fallback := text(dig(video, "playAddr"))) and fallback not in listed:
        yield _source(fallback, dig(video, "height"), dig(video, "bitrate"))


def _source(url: str, height: Any, bitrate: Any) -> Format:
    has_audio = False if "/media-video-hvc1/" in url else None
    return Format(url, height=number(height), bitrate=number(bitrate), has_audio=has_audio)
