"""The body of a media job: find, fetch, validate, save. Or, for a playlist, list."""

import os
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from app.core.errors import JobError
from app.core.templates import fields_in
from app.core.urls import without_query
from app.follows.filters import Filters
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.media import naming
from app.media.choices import Choices
from app.media.errors import Reason, Unavailable, is_final
from app.media.extras import photos_of, subtitles_of, thumbnail_of
from app.media.fetch.fallbacks import Fallbacks
from app.media.fetch.output import Assembled
from app.media.find.candidates import Post, Video
from app.media.find.entries import Listed, Listing, split_entry_url
from app.media.find.finder import Finder
from app.media.find.sites import identity, post_at
from app.media.formats import Format
from app.media.listing import list_videos
from app.media.loading import load
from app.media.models import MediaDetail
from app.media.mp4.tags import Tags, storable
from app.media.saving import PostSaving, saved_before
from app.media.submit import Submission
from app.media.tv_layout import Episode, number_in_day, show_nfo
from app.results import record
from app.results.record import Source

_DESCRIPTION_LENGTH = 10_000


def run(context: JobContext) -> Outcome:
    job = context.job
    with context.db.read() as session:
        detail = session.get_one(MediaDetail, job.id)
    choices, listed = Choices(**detail.options or {}), Listed(**detail.listed or {})
    submission = Submission(Path(job.target_directory or ""), job.trusted, choices)
    finder = Finder(context, job.url or "", choices, listed, wants_listing=bool(choices.limit))
    try:
        with closing(finder):
            return _save_or_list(context, finder, submission, listed)
    except Unavailable as error:
        if error.code == Reason.LIVE_STREAM.name and listed.description.key:
            return _left_out("it is not out yet", is_not_out=True)  # Its follow will ask again.
        raise


def _save_or_list(
    context: JobContext, finder: Finder, submission: Submission, listed: Listed
) -> Outcome:
    context.note("Finding the video", percent=0)
    found = finder.find()
    if isinstance(found, Post):
        entries, limit = found.entries, submission.choices.limit
        try:
            if not (limit and len(entries) > limit):
                return _PostJob(context, finder, found, submission, listed).save()
        except JobError as error:
            if not (entries and is_final(error, context.job)) or error.code == "FILE_EXISTS":
                raise
        # As jobs of their own, the videos that can be had are not lost with one that cannot.
        found = Listing(iter(entries), found.title, found.account)
    return list_videos(context, found, submission, listed)


def _left_out(reason: str, is_not_out: bool = False) -> Outcome:
    nothing: dict[str, object] = {
        "files": [],
        "sizes": [],
        "subtitles": [],
        "thumbnail": None,
        "changed": False,
    }
    return Outcome(None, nothing | {"left_out": reason, "is_not_out": is_not_out})


class _PostJob:
    """Fetches and saves one post's videos and photos, with what goes beside them."""

    def __init__(
        self,
        context: JobContext,
        finder: Finder,
        post: Post,
        submission: Submission,
        listed: Listed,
    ) -> None:
        self._context, self._finder, self._listed = context, finder, listed
        self._submission, self._choices = submission, submission.choices
        self._url = url = context.job.url or ""
        # A short link and the post that it leads to are one post.
        if post.url and post_at(post.url) and not split_entry_url(url)[1]:
            self._url = post.url
        self._post = naming.with_description(post, self._url, listed)
        self._title = naming.title_of(self._post, self._url)

    def save(self) -> Outcome:
        context, post, listed = self._context, self._post, self._listed
        context.note(None, percent=50)
        if reason := self._why_not([video.duration_s for video in post.videos]):
            return _left_out(reason)
        source = self._source()
        if earlier := saved_before(context, source.key):
            return earlier
        for code, message in post.warnings:
            self._choices.warn(context, code, message)
        fallbacks = Fallbacks(context, self._finder, post, self._choices)
        fetched = [fallbacks.fetch(n, self._tags(video)) for n, video in enumerate(post.videos)]
        if reason := self._why_not([file.length_s for file, _ in fetched]):
            return _left_out(reason)

        saving = PostSaving(context, source, self._choices)
        for video, (file, format_) in zip(post.videos, fetched, strict=True):
            self._add_video(saving, video, file, format_)
        for number, photo in photos_of(context, self._finder, post, self._choices).items():
            saving.add_media(photo, {}, self._stem(post, f" photo {number}"))
        about = self._about(post.videos[0]) if post.videos else post
        result = saving.result() | {
            "source_type": fetched[0][0].source_type if fetched else "direct",
            "account": naming.account_of(about, self._url),
            "title": self._title,
            "date": post.date,
            "description": _description(post),
            "source_url": context.job.url,
            "post_id": post.id and naming.one_line(post.id),
        }
        source.collection = (listed.is_from_feed and listed.playlist) or result["account"]
        saving.remember(result)
        saving.prepare()
        return Outcome(saving.files[0], result, self._title, saving.commit)

    def _why_not(self, lengths_s: list[float | None]) -> str | None:
        """A listing's title for the video has been judged already, and may differ from its own."""
        title = self._listed.description.title or self._title
        length_s = sum(filter(None, lengths_s)) if all(lengths_s) else None
        return self._choices.why_not(title, self._post.date, length_s)

    def _source(self) -> Source:
        """Known by its extractor's id, which is the same under a share link or a short link."""
        submission = self._submission.without("limit", *Filters.model_fields)
        folder, post_key = str(submission.folder), self._post.key
        key = link_key = submission.key(identity(self._url), self._listed)
        if post_key and not post_at(self._url):
            id_key = submission.key(post_key, self._listed)
            with self._context.db.engine.connect() as connection:
                by_link = record.find_source(connection, link_key, folder)
                by_id = record.find_source(connection, id_key, folder)
            # Some extractors give every video the same id, so the title or the link must agree too.
            is_same = (
                not by_id or by_id.title == self._title or by_id.details.get("link") == link_key
            )
            key = id_key if is_same and not by_link else link_key
        return Source(key, folder, url=self._url, title=self._title, details={"link": link_key})

    def _about(self, video: Video) -> Post:
        """A quoted video has its own post's author, text and date."""
        post, quoted = self._post, video.quoted_from
        return replace(quoted, id=post.id, url=post.url) if quoted else post

    def _tags(self, video: Video) -> Tags:
        post = self._about(video)
        is_episode = self._listed.is_from_feed or bool(self._choices.layout)
        earlier = None if is_episode or self._choices.overwrite else self._earlier_show(video)
        show, number = earlier or self._show_and_number(post, is_episode)
        return Tags(
            naming.title_of(post, self._url),
            post.account and naming.account_of(post, self._url),
            post.date,
            _description(post),
            _public_url(post, self._url),
            video.chapters,
            show,
            number,
            is_episode,
        )

    def _show_and_number(self, post: Post, is_episode: bool) -> tuple[str | None, int | None]:
        """A follow counts in order of publication, unless the name has only the list's index."""
        listed = self._listed
        is_by_index = fields_in(self._choices.name) & {"episode", "index"} == {"index"}
        number = None if is_by_index and listed.index else listed.description.number
        show = naming.show_of(post, self._url, listed) if is_episode or listed.playlist else None
        return show, number or int(listed.index or 0)

    def _earlier_show(self, video: Video) -> tuple[str | None, int | None] | None:
        """Several playlists can share one file, which keeps the tags that it was first given."""
        stem = self._stem(self._about(video), self._number_of(video))
        for suffix in (".mp4", ".m4a", ".mp3", ".opus", ".ogg", ".flac", ".wav", ".mka"):
            if os.path.isfile(file := f"{stem}{suffix}"):
                with suppress(JobError, OSError):
                    tags = load("app.media.mp4.containers:tags_in")(Path(file))
                    track = tags.get("track", "")
                    return tags.get("album"), int(track) if track.isdecimal() else None
        return None

    def _number_of(self, video: Video) -> str:
        """Only the default name files a quoted video apart from the post's own."""
        are_together = self._choices.name or self._choices.layout
        videos = self._post.videos
        siblings = [id(v) for v in videos if are_together or v.quoted_from is video.quoted_from]
        return f" {siblings.index(id(video)) + 1}" if len(siblings) > 1 else ""

    def _stem(self, post: Post, number: str) -> Path:
        db, folder = self._context.db, self._submission.folder
        return naming.stem_of(db, folder, post, self._url, number, self._choices, self._listed)

    def _add_video(self, saving: PostSaving, video: Video, file: Assembled, source: Format) -> None:
        context, post, number = self._context, self._about(video), self._number_of(video)
        if file.path.suffix == ".m4a" and urlsplit(self._url).path.lower().endswith(".m4b"):
            file = replace(file, path=file.path.rename(file.path.with_suffix(".m4b")))  # A book.
        subtitles = subtitles_of(context, self._finder, video, file, self._choices)
        thumbnail = partial(thumbnail_of, context, self._finder, source=source, video=file.path)
        if not self._choices.layout:
            place = saving.add_media(file.path, subtitles, self._stem(post, number))
            if file.has_video or not self._listed.is_enclosure:  # An episode holds its own cover.
                saving.add_extra(thumbnail(video.thumbnail), place.with_suffix(".jpg"))
            return
        episode, item = self._episode(post, number), self._listed.description
        place = saving.add_media(file.path, subtitles, self._submission.folder / episode.stem)
        saving.add_extra(thumbnail(video.thumbnail), place.with_name(f"{place.stem}-thumb.jpg"))
        saving.add_extra(episode.nfo(), place.with_suffix(".nfo"))
        show = place.parent.parent
        saving.add_shared(partial(show_nfo, episode.show, item.show_summary), show / "tvshow.nfo")
        saving.add_shared(
            partial(thumbnail, item.show_image or video.thumbnail), show / "poster.jpg"
        )

    def _episode(self, post: Post, number: str) -> Episode:
        db, url = self._context.db, self._url
        show, id_ = naming.show_of(post, url, self._listed), naming.id_of(post, url) + number
        aired = date.fromisoformat(post.date) if post.date else self._context.job.created_at.date()
        in_day = number_in_day(db, show, aired, id_, self._listed.description.number_in_day)
        return Episode(show, aired, in_day, id_, naming.title_of(post, url), _description(post))


def _description(post: Post) -> str | None:
    return storable(post.description or "").strip()[:_DESCRIPTION_LENGTH] or None


def _public_url(post: Post, url: str) -> str:
    """For a file's tags. Of the query only the video's id stays, as the rest may be a token."""
    address = post.url or url
    fields = urlsplit(address).query.split("&")
    ids = [field for field in fields if post.id and field.partition("=")[2] == post.id]
    return "?".join([without_query(address), *ids[:1]])
