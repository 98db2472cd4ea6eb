"""X (Twitter): a post's page loads it from the GraphQL API."""

import html
import json
import re
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import unquote

from app.media.errors import Reason, Unavailable
from app.media.find.posts import Post, Video, day_of
from app.media.find.sites.site import Site, dig, items, number, objects, text
from app.media.formats import Format, protocol_named_in

_SIZE_IN_PATH = re.compile(r"/\d{2,5}x(\d{2,5})/")


class X(Site):
    name = "x"
    domains = ("x.com", "twitter.com")
    post_path = re.compile(r"/(?:(?:i/web|\w+)/status|statuses)/(\d+)(?:/|$)")

    def read(self, data: Any, post_id: str, source_url: str) -> Post | None:
        for node in objects(data):
            if node.get("rest_id") == post_id and dig(node, "legacy") and not _handle_in(node):
                return _post(node, post_id)
        # A refusal has no id of its own: its timeline entry or its request says whom it is about.
        for node in objects(data):
            if node.get("entryId") == f"tweet-{post_id}":
                _refuse(dig(node, "content", "itemContent", "tweet_results"))
        asked_for = re.findall(r'[tT]weetId"?[:=]"?(\d+)', unquote(source_url))
        if post_id in asked_for or not asked_for:
            _refuse(dig(data, "data", "tweetResult"))
        if post_id in asked_for and any(dig(e, "code") == 144 for e in items(dig(data, "errors"))):
            raise Unavailable(Reason.REMOVED)
        return None


def _post(tweet: Any, post_id: str) -> Post:
    """A post with no video of its own gives that of the post that it quotes."""
    tweet = _unwrap(dig(tweet, "legacy", "retweeted_status_result")) or tweet
    post, quoted = _described(tweet), _described(_unwrap(dig(tweet, "quoted_status_result")))
    videos = post.videos or [replace(video, quoted_from=quoted) for video in quoted.videos]
    if not (videos or post.photos):
        raise Unavailable(Reason.NO_VIDEO, "the post has none of its own")
    return replace(post, videos=videos, id=post_id, quoted=quoted if quoted.videos else None)


def _described(tweet: Any) -> Post:
    words = re.sub(r"https?://t\.co/\S+", "", text(dig(tweet, "legacy", "full_text")) or "")
    account = _handle_in(dig(tweet, "core", "user_results", "result"))
    title, date = text(html.unescape(words)), _day(dig(tweet, "legacy", "created_at"))
    media = items(dig(tweet, "legacy", "extended_entities", "media"))
    videos = [video for video in map(_video, media + _card_media(tweet)) if video.sources]
    urls = (text(dig(one, "media_url_https")) for one in media if dig(one, "type") == "photo")
    # Without `name=orig`, X serves a smaller copy.
    photos = tuple(Format(f"{url}{'&' if '?' in url else '?'}name=orig") for url in urls if url)
    return Post(videos, None, title, account, date=date, description=title, photos=photos)


def _day(created_at: Any) -> str | None:
    """X writes `Wed Aug 30 16:25:42 +0000 2023`."""
    parsed = parsedate_tz(text(created_at) or "")
    return day_of(mktime_tz(parsed)) if parsed else None


def _unwrap(holder: Any) -> Any:
    """`TweetWithVisibilityResults` keeps the post one level down."""
    return dig(holder, "result", "tweet") or dig(holder, "result")


def _handle_in(user: Any) -> str | None:
    return text(dig(user, "core", "screen_name") or dig(user, "legacy", "screen_name"))


def _card_media(tweet: Any) -> list[Any]:
    for binding in items(dig(tweet, "card", "legacy", "binding_values")):
        if dig(binding, "key") == "unified_card":
            try:
                card = json.loads(dig(binding, "value", "string_value"))
                return list(card["media_entities"].values())
            except (ValueError, TypeError, KeyError, AttributeError):
                return []
    return []


def _video(media: Any) -> Video:
    sources = []
    for variant in items(dig(media, "video_info", "variants")):
        content_type = str(dig(variant, "content_type")).lower()
        if (url := text(dig(variant, "url"))) and re.search("mp4|mpegurl", content_type):
            size = _SIZE_IN_PATH.search(url)
            height = int(size[1]) if size else None
            bitrate = number(dig(variant, "bitrate"))
            sources.append(Format(url, protocol_named_in(content_type), height, bitrate))
    milliseconds = number(dig(media, "video_info", "duration_millis"))
    thumbnail = text(dig(media, "media_url_https"))
    return Video(sources, thumbnail, milliseconds / 1000 if milliseconds else None)


def _refuse(holder: Any) -> None:
    if holder == {}:
        raise Unavailable(Reason.REMOVED)
    result = dig(holder, "result")
    if dig(result, "__typename") not in ("TweetUnavailable", "TweetTombstone"):
        return
    said = text(dig(result, "reason") or dig(result, "tombstone", "text", "text")) or ""
    if re.search("Nsfw|age-restricted|log in", said, re.IGNORECASE):
        reason = Reason.LOGIN_REQUIRED
    elif re.search("Protected|limits who can view", said, re.IGNORECASE):
        reason = Reason.PRIVATE
    else:
        reason = Reason.REMOVED
    raise Unavailable(reason, said and f"X says: {said[:200]}")
