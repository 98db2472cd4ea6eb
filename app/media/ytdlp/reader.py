"""Asks an extractor about a link, and reads its answer as a post or a listing."""

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urldefrag, urlsplit

from yt_dlp.utils import PagedList, float_or_none, unsmuggle_url

from app.core.errors import InputError, PermanentError
from app.core.urls import parse_http_url
from app.media.choices import Choices
from app.media.errors import Reason, Unavailable
from app.media.find.posts import (
    Listing,
    PlaylistEntry,
    Post,
    Video,
    day_of,
    entry_url,
    split_entry_url,
)
from app.media.find.sites import post_at
from app.media.formats import Format
from app.media.streams.languages import same_language
from app.media.waiting import Deadline
from app.media.ytdlp.formats import is_preview, read_video, spoken_languages
from app.media.ytdlp.messages import LISTING_CUT, extraction_failure, run_ytdlp, warnings_in
from app.media.ytdlp.session import GENERIC, PLAYLIST_TYPES, Info, YtdlpSession, extractor_for
from app.media.ytdlp.tracks import TrackDownload

T = TypeVar("T")

_MOST_IN_A_POST = 20
_PHOTOS = "photos"  # The entry id that stands for a post's photos.
_JSON_SCRIPT = re.compile(rb'<script[^<>]+type="application/json"[^<>]*>([^<]+)')
_IN_PARTS = ("BiliBili",)  # To these extractors, the parts of one post are a playlist.
# Fields that a listing gives for an entry, and that the entry's own page may lack.
_INHERITED = ("id", "title", "description", "timestamp", "upload_date", "uploader", "thumbnail")


class Reader:
    def __init__(
        self, session: YtdlpSession, url: str, choices: Choices, wants_listing: bool
    ) -> None:
        self._session = session
        self._url, self._entry_id = split_entry_url(url)
        self._choices = choices
        self._section, self._is_leaving = 0, False
        # All of a post's videos, but not the playlist that a video's link only mentions.
        wants_all = wants_listing or post_at(url) or extractor_for(url) in _IN_PARTS
        session.params["noplaylist"] = not wants_all
        # Some extractors give subtitles only when they are asked to write them.
        for option in ("writesubtitles", "writeautomaticsub"):
            session.params[option] = bool(choices.subtitles)

    def read(self, reference: Info | None) -> Post | Listing:
        """`reference` is a link in yt-dlp's form, with the extractor that is to read it."""
        reference = reference or {"_type": "url", "url": self._url}
        self._session.is_recording = bool(post_at(self._url))
        try:
            found = self._read(self._resolve(reference), picks=reference["url"] == self._url)
        except PermanentError:
            if (post := self._from_site()) and post.photos and self._entry_id in (None, _PHOTOS):
                return replace(post, videos=[]) if self._entry_id else post
            raise
        finally:
            self._session.is_recording = False
        post = self._from_site() if isinstance(found, Post) else None
        return self._completed(found, post) if post and isinstance(found, Post) else found

    def _from_site(self) -> Post | None:
        """The post as Tugline's own handler reads it, from the responses that yt-dlp loaded."""
        if known := post_at(self._url):
            site, post_id = known
            documents = (
                (bytes(document), url)
                for url, body in self._session.recorded
                for document in (_JSON_SCRIPT.findall(body) or [body])
            )
            with suppress(Unavailable):
                if post := site.read_any(documents, post_id):
                    return post.seen_at(self._url)
        return None

    def _completed(self, found: Post, post: Post) -> Post:
        """Extractors leave out photos, and give a quoted video to the account that quotes it."""
        own = {_image_of(video) for video in post.videos if not video.quoted_from}
        videos = [
            video if _image_of(video) in own else replace(video, quoted_from=post.quoted)
            for video in found.videos
        ]
        found = replace(found, videos=videos)
        return found if self._entry_id else self._with_photos(found, post.photos)

    def _with_photos(self, post: Post, photos: tuple[Format, ...]) -> Post:
        """If the post has to be split into one job for each video, the photos get one too."""
        entry = PlaylistEntry(_PHOTOS, entry_url(self._url, _PHOTOS), post.title)
        entries = (*post.entries, entry) if post.entries and photos else post.entries
        return replace(post, photos=photos, entries=entries)

    def _read(self, info: Info, picks: bool) -> Post | Listing:
        photos = _photo_slides(info, self._url)
        if photos and self._entry_id == _PHOTOS:
            return self._post(info, [], photos=photos)
        if picks and self._entry_id is not None:
            info = self._resolve(self._pick(info))
        if info.get("_type") not in PLAYLIST_TYPES:
            return self._post(info, [info])
        entries = info.get("entries")
        if _is_loaded(entries) or info["_type"] == "multi_video":
            items = list(self._items(info))
            if info["_type"] == "multi_video":
                info["entries"] = items
                return self._post(info, list(map(self._resolve, items)))
            if (items or photos) and len(items) <= _MOST_IN_A_POST and self._are_one_post(items):
                return self._post_of_several(info, items, photos)
        return Listing(
            self._entries(info),
            info.get("title"),
            _account(info),
            self._leave_section,
            info.get("description"),
            _best_image(info),
        )

    def _leave_section(self) -> None:
        self._is_leaving = True

    def read_page(self, only_players: bool) -> Post | Listing:
        """Use yt-dlp's generic extractor, which also reads feeds and the rarer manifests."""
        ask = partial(self._session.extract_info, self._url, False, GENERIC, process=False)
        info = self._run(ask) or {}
        named = [item.get("ie_key") for item in info.get("entries") or [info]]
        if only_players and not all(key not in (None, GENERIC) for key in named):
            raise Unavailable(Reason.NO_VIDEO)
        return self._read(self._resolve(info), picks=True)

    def _run(self, work: Callable[[], T]) -> T:
        deadline = Deadline.for_finding(self._session.context)
        return run_ytdlp(work, deadline.check, partial(extraction_failure, self._session))

    def _resolve(self, item: Info) -> Info:
        defaults = {"extractor": "generic", "extractor_key": GENERIC, "webpage_url": self._url}
        whole = defaults | item if _is_video(item) else dict(item)
        info: Info | None = self._run(partial(self._session.process_ie_result, whole, False))
        if not info:
            raise Unavailable(Reason.NO_VIDEO, "yt-dlp found none")
        return info

    def _are_one_post(self, items: list[Info]) -> bool:
        """Unlike a playlist's videos, a carousel's slides have no pages or titles of their own."""
        are_slides = all(_is_video(item) and not self._own_page(item) for item in items)
        titles = {item.get("title") for item in items}
        return bool(post_at(self._url)) or (are_slides and len(titles) <= 1)

    def _post_of_several(
        self, info: Info, items: list[Info], photos: tuple[Format, ...]
    ) -> Post | Listing:
        entries = tuple(self._listed(info))
        try:
            return self._post(info, list(map(self._resolve, items)), entries, photos)
        except Unavailable:
            if len(entries) == 1:
                raise
            entries = self._with_photos(Post([], entries=entries), photos).entries
            return Listing(iter(entries), info.get("title"), _account(info))

    def _post(
        self,
        info: Info,
        parts: list[Info],
        entries: tuple[PlaylistEntry, ...] = (),
        photos: tuple[Format, ...] = (),
    ) -> Post:
        page_url = info.get("webpage_url") or self._url
        downloader = partial(TrackDownload, self._session)
        videos = [read_video(part, page_url, self._choices, downloader) for part in parts]
        if not ((videos or photos) and all(video.sources for video in videos)):
            raise Unavailable(
                Reason.UNSUPPORTED_MEDIA, "yt-dlp offers no version that we can fetch"
            )
        about = next(iter(parts), {}) | {name: value for name, value in info.items() if value}
        post = Post(
            videos,
            about.get("id") and str(about["id"]),
            about.get("title"),
            _account(about),
            unsmuggle_url(page_url)[0],
            date=_date(about),
            description=about.get("description"),
            entries=entries if len(entries) > 1 else (),
            warnings=tuple(self._warnings(about, parts, videos)) if parts else (),
            key=None if self._entry_id else _key(about),
        )
        return self._with_photos(post, photos)

    def _warnings(
        self, about: Info, parts: list[Info], videos: list[Video]
    ) -> Iterator[tuple[str, str]]:
        warnings = list(self._session.warnings)
        # YouTube nearly always skips some client's formats, which matters only if no other
        # client gave the separate tracks that hold the better versions.
        if not any(source.audio or source.has_video is False for source in videos[0].sources):
            warnings += self._session.skipped_formats
        yield from (
            warning for warning in warnings_in(warnings).items() if warning[0] != LISTING_CUT
        )
        if is_preview(parts[0]):
            yield "PREVIEW_ONLY", "The site offers only a preview"
        if about.get("section_end") is not None:
            yield "WHOLE_VIDEO", "The link is a clip of a longer video, all of which was saved"
        wanted, spoken = self._choices.audio_language, spoken_languages(parts[0])
        if wanted and not any(same_language(wanted, language) for language in spoken):
            offer = f"only in {', '.join(sorted(spoken))}" if spoken else "and names no language"
            yield "LANGUAGE_MISSING", f"The site has no sound in {wanted}, {offer}"

    def _items(self, playlist: Info) -> Iterator[Info]:
        """Its videos and links, including those of nested playlists. Photos are left out."""
        entries = playlist.get("entries")
        items = _pages(entries) if isinstance(entries, PagedList) else iter(entries or ())
        is_loaded = isinstance(entries, list | tuple)
        take = partial(next, filter(None, items), None)
        while item := take() if is_loaded else self._run(take):
            if item.get("_type") in PLAYLIST_TYPES:
                self._section += 1
                yield from self._items(item)
            elif item.get("url") or item.get("formats"):
                yield item
                if self._is_leaving:
                    self._is_leaving = False
                    return

    def _named(self, playlist: Info) -> Iterator[tuple[str, Info]]:
        """Each item with an id that no other video in the playlist has."""
        taken: set[str] = set()
        for place, item in enumerate(self._items(playlist), 1):
            name = str(item.get("id") or (item["url"] if not _is_video(item) else place))
            if _is_video(item) and name in taken:
                name = f"{name}-{place}"
            taken.add(name)
            yield name, item

    def _listed(self, playlist: Info) -> Iterator[PlaylistEntry]:
        for name, item in self._named(playlist):
            url = self._own_page(item) or entry_url(self._url, name)
            reference = None
            if not _is_video(item):
                inherited = _INHERITED if item["_type"] == "url_transparent" else ()
                kept = ("_type", "url", "ie_key", *inherited)
                reference = {k: item[k] for k in kept if isinstance(item.get(k), str | int | float)}
            yield PlaylistEntry(
                name,
                url,
                item.get("title"),
                _date(item),
                reference,
                section=self._section,
                duration_s=float_or_none(item.get("duration")),
                is_out=item.get("live_status") not in ("is_upcoming", "is_live")
                and not item.get("is_live"),
            )

    def _entries(self, playlist: Info) -> Iterator[PlaylistEntry]:
        for entry in self._listed(playlist):
            yield entry
            self._session.warnings.clear()
        # Some extractors, YouTube's among them, end a playlist at a page that keeps failing.
        if reason := warnings_in(self._session.warnings).get(LISTING_CUT):
            raise PermanentError("EXTRACTOR_FAILED", reason)

    def _own_page(self, item: Info) -> str | None:
        address = item.get("webpage_url") if _is_video(item) else item["url"]
        try:
            url = parse_http_url(unsmuggle_url(address or "")[0])[0]
        except (InputError, ValueError):
            return None
        if _is_video(item) and (urldefrag(url).url == self._url or not extractor_for(url)):
            return None
        return url

    def _pick(self, playlist: Info) -> Info:
        if playlist.get("_type") not in PLAYLIST_TYPES and playlist.get("id") == self._entry_id:
            return playlist
        for name, item in self._named(playlist):
            if name == self._entry_id:
                inherited = {
                    key: playlist[key] for key in ("uploader", "uploader_id") if playlist.get(key)
                }
                return inherited | item | ({"id": name} if _is_video(item) else {})
        raise Unavailable(Reason.REMOVED, "its playlist no longer has it")


def _pages(entries: Any) -> Iterator[Info]:
    for index in itertools.count():
        try:
            yield entries[index]
        except PagedList.IndexError:
            return


def _is_loaded(entries: Any) -> bool:
    """False if a page is yet to be fetched, also of a playlist within, such as a channel's tab."""
    return isinstance(entries, list | tuple) and all(
        _is_loaded(item.get("entries") or ()) for item in entries if item
    )


def _is_video(item: Info) -> bool:
    return item.get("_type") in (None, "video")


def _photo_slides(info: Info, page_url: str) -> tuple[Format, ...]:
    """In a carousel, a photo is an entry that has images and no formats."""
    entries = info["entries"] if isinstance(info.get("entries"), list | tuple) else ()
    slides = (item for item in entries if item and _is_video(item))
    urls = (_best_image(item) for item in slides if not (item.get("url") or item.get("formats")))
    return tuple(Format(url, referer=page_url) for url in urls if url)


def _best_image(info: Info) -> str | None:
    def merit(image: Info) -> tuple[int, int]:
        return image.get("preference") or 0, image.get("width") or 0

    best: Info = max(reversed(info.get("thumbnails") or []), key=merit, default={})
    return best.get("url") or info.get("thumbnail")


def _image_of(video: Video) -> str:
    return (video.thumbnail or "").partition("?")[0]


def _key(info: Info) -> str | None:
    """The host counts too, since some extractors serve many sites."""
    if not info.get("id") or info.get("extractor_key") in (None, GENERIC):
        return None
    host = re.sub(r"^(www|m)\.", "", urlsplit(info.get("webpage_url") or "").netloc)
    return f"{info['extractor_key']}:{host}:{info['id']}"


def _account(info: Info) -> str | None:
    handle = str(info.get("uploader_id") or "")
    name = info.get("uploader") or info.get("channel")
    return handle if handle and not (name and handle.isdigit()) else name


def _date(info: Info) -> str | None:
    return day_of(info.get("upload_date") or info.get("timestamp") or info.get("release_date"))
