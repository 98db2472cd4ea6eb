"""What is saved beside a video: its subtitles, its thumbnail and its post's photos."""

import re
from functools import partial
from pathlib import Path

from app.core.errors import JobError, PermanentError, RetryableError
from app.jobs.running.context import JobContext
from app.media.choices import Choices
from app.media.errors import Reason, Unavailable, is_final
from app.media.fetch.output import Assembled
from app.media.find.candidates import Post, Subtitles, Video
from app.media.find.finder import Finder
from app.media.formats import Format
from app.media.loading import load
from app.media.streams.languages import same_language
from app.media.waiting import Deadline, interruptibly

_IMAGE_WAIT_S = 10
_MAX_SUBTITLE_BYTES = 32 * 1024 * 1024
_MAX_PHOTO_BYTES = 64 * 1024 * 1024
_WEB_PAGE = re.compile(rb"\W*(!doctype\s+)?html\b", re.IGNORECASE)


def subtitles_of(
    context: JobContext, finder: Finder, video: Video, fetched: Assembled, choices: Choices
) -> dict[str, Path]:
    """Files by language: the site's own, else those that came inside the stream."""
    found: dict[str, Path] = {}
    failures: dict[str, str] = {}
    for number, offer in enumerate(video.subtitles):
        language = re.sub(r"[^A-Za-z0-9-]+", "-", offer.language)[:24].strip("-") or "und"
        if language not in found and choices.wants_subtitles(offer.language):
            folder = context.staging / f"subtitles-{id(video)}-{number}"
            try:
                found[language] = _fetch(context, finder, offer, folder)
            except JobError as error:
                if isinstance(error, RetryableError) and not is_final(error, context.job):
                    raise
                failures[language] = error.message
    for language, path in fetched.subtitles.items():
        if not any(same_language(language, other) for other in found):
            found[language] = path
    for wanted in dict.fromkeys([*choices.subtitles, *failures]):
        if not any(wanted == "all" or same_language(wanted, language) for language in found):
            which = "No subtitles" if wanted == "all" else f"No subtitles in {wanted}"
            reason = next(
                (why for one, why in failures.items() if same_language(one, wanted)), None
            )
            message = f"{which} could be fetched: {reason}" if reason else f"{which} are offered"
            choices.warn(context, "SUBTITLES_MISSING", message)
    return found


def photos_of(context: JobContext, finder: Finder, post: Post, choices: Choices) -> dict[int, Path]:
    """Files by their number in the post. One that cannot be had is a warning, unless it is all."""
    thumbnail = load("app.media.mp4.thumbnail")
    found: dict[int, Path] = {}
    failure: JobError | None = None
    for number, photo in enumerate(() if choices.audio_only else post.photos, 1):
        try:
            read = partial(_read, finder, photo, photo.url, _MAX_PHOTO_BYTES)
            data = interruptibly(read, context.alive)
            if not (suffix := thumbnail.image_suffix(data)):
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


def thumbnail_of(
    context: JobContext, finder: Finder, url: str | None, source: Format, video: Path | None
) -> bytes | None:
    """The image at `url`, which is requested as `source` was, or else a frame of the video."""
    thumbnail = load("app.media.mp4.thumbnail")

    def image(url: str) -> bytes:
        deadline = Deadline(_IMAGE_WAIT_S * 1000, context.check)
        read = partial(_read, finder, source, url, thumbnail.MAX_IMAGE_BYTES)
        return interruptibly(read, deadline.check)

    jpeg: bytes | None = thumbnail.make_thumbnail(url and partial(image, url), video)
    return jpeg


def _fetch(context: JobContext, finder: Finder, offer: Subtitles, folder: Path) -> Path:
    source = offer.source
    folder.mkdir()
    if source.download:
        body = source.download(folder, None)[0].read_bytes()
    else:
        read = partial(_read, finder, source, source.url, _MAX_SUBTITLE_BYTES)
        body = interruptibly(read, context.check)
    if not body.strip() or _WEB_PAGE.match(body):
        raise PermanentError("SUBTITLES_MISSING", "the site sent a web page or nothing")
    path = folder / f"subtitles{offer.suffix}"
    path.write_bytes(body)
    return path


def _read(finder: Finder, source: Format, url: str, limit: int) -> bytes:
    with finder.http(source) as http, http.open(url) as response:
        response.raise_for_status()
        return response.read_all(limit)
