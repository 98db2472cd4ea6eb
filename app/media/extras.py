"""What is saved beside a video: its subtitles, its thumbnail and its post's photos."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.core.errors import JobError, PermanentError, RetryableError
from app.media.errors import Reason, Unavailable, is_final
from app.media.find.finder import Finder
from app.media.find.posts import Post, Subtitles, Video
from app.media.formats import Format
from app.media.loading import load
from app.media.streams.languages import name_safe, same_language
from app.media.waiting import Deadline, interruptibly
from app.results.publish import Check

_IMAGE_WAIT_S = 10
_MAX_SUBTITLE_BYTES = 32 * 1024 * 1024
_MAX_THUMBNAIL_BYTES = 20 * 1024 * 1024
_MAX_PHOTO_BYTES = 64 * 1024 * 1024
_WEB_PAGE = re.compile(rb"\W*(!doctype\s+)?html\b", re.IGNORECASE)


def subtitles_of(finder: Finder, video: Video, in_stream: Mapping[str, Path]) -> dict[str, Path]:
    """Files by language: the site's own, else those that came inside the stream."""
    context, choices = finder.context, finder.choices
    found: dict[str, Path] = {}
    failures: dict[str, str] = {}
    for number, offer in enumerate(video.subtitles):
        language = name_safe(offer.language)
        if language not in found and choices.wants_subtitles(offer.language):
            folder = context.staging / f"subtitles-{id(video)}-{number}"
            try:
                found[language] = _fetch(finder, offer, folder)
            except JobError as error:
                if isinstance(error, RetryableError) and not is_final(error, context.job):
                    raise
                failures[language] = error.message
    for language, path in in_stream.items():
        if not any(same_language(language, other) for other in found):
            found[language] = path
    for wanted in dict.fromkeys([*choices.subtitles, *failures]):
        if not any(wanted == "all" or same_language(wanted, language) for language in found):
            which = "No subtitles" if wanted == "all" else f"No subtitles in {wanted}"
            why = [reason for one, reason in failures.items() if same_language(one, wanted)]
            message = f"{which} could be fetched: {why[0]}" if why else f"{which} are offered"
            choices.warn(context, "SUBTITLES_MISSING", message)
    return found


def photos_of(finder: Finder, post: Post) -> dict[int, Path]:
    """Files by their number in the post. A missing one is a warning, if anything else is saved."""
    context, choices = finder.context, finder.choices
    found: dict[int, Path] = {}
    failure: JobError | None = None
    for number, photo in enumerate(() if choices.audio_only else post.photos, 1):
        try:
            data = _read(finder, photo, photo.url, _MAX_PHOTO_BYTES, context.alive)
            if not (suffix := load("app.media.mp4.thumbnail:image_suffix")(data)):
                raise PermanentError("INVALID_MEDIA", "What the site sent is not a whole image")
        except JobError as error:
            if not is_final(error, context.job):
                raise
            failure = error
            choices.warn(context, "PHOTO_MISSING", f"Photo {number} was not saved. {error}")
        else:
            found[number] = context.staging / f"photo-{number}{suffix}"
            found[number].write_bytes(data)
    if not (found or post.videos):
        raise failure or Unavailable(Reason.NO_VIDEO, "the post has only photos")
    return found


def thumbnail_of(finder: Finder, source: Format, video: Path, url: str | None) -> bytes | None:
    """The image at `url`, which is requested as `source` was, or else a frame of the video."""
    image = None
    if url:
        with suppress(Exception):  # No failure here is a reason to lose the video.
            deadline = Deadline(_IMAGE_WAIT_S * 1000, finder.context.check)
            image = _read(finder, source, url, _MAX_THUMBNAIL_BYTES, deadline.check)
    jpeg: bytes | None = load("app.media.mp4.thumbnail:make_thumbnail")(image, video)
    return jpeg


def _fetch(finder: Finder, offer: Subtitles, folder: Path) -> Path:
    source = offer.source
    folder.mkdir()
    if source.download:
        body = source.download(folder, None)[0].read_bytes()
    else:
        body = _read(finder, source, source.url, _MAX_SUBTITLE_BYTES, finder.context.check)
    if not body.strip() or _WEB_PAGE.match(body):
        raise PermanentError("SUBTITLES_MISSING", "the site sent a web page or nothing")
    path = folder / f"subtitles{offer.suffix}"
    path.write_bytes(body)
    return path


def _read(finder: Finder, source: Format, url: str, limit: int, check: Check) -> bytes:
    with finder.http(replace(source, query="")) as http:  # The query is for segments only.
        return interruptibly(partial(http.read, url, limit), check).body
