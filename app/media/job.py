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
from app.media.choices import Choices
from app.media.errors import Reason, Unavailable, is_final
from app.media.extras import photos_of, subtitles_of, thumbnail_of
from app.media.fetch.fallbacks import Fallbacks
from app.media.fetch.output import Assembled
from app.media.find.finder import Finder
from app.media.find.posts import Listed, Post, Video, one_line, split_entry_url
from app.media.find.sites import identity, post_at
from app.media.formats import Format
from app.media.listing import list_videos
from app.media.loading import load
from app.media.models import MediaDetail, MediaResult
from app.media.mp4.tags import Tags, storable
from app.media.naming import Names
from app.media.request import Submission
from app.media.saving import PostSaving, saved_before
from app.media.tv_layout import Episode, show_nfo
from app.results import record
from app.results.record import Source

_DESCRIPTION_LENGTH = 10_000
_TAGGED_SUFFIXES = (".mp4", ".m4a", ".mp3", ".opus", ".ogg", ".flac", ".wav", ".mka")


def run(context: JobContext) -> Outcome:
    job = context.job
    with context.db.read() as session:
        detail = session.get_one(MediaDetail, job.id)
    choices, listed = Choices(**detail.options or {}), Listed.from_json(detail.listed or {})
    submission = Submission(Path(job.target_directory or ""), job.trusted, choices)
    finder = Finder(context, job.url or "", choices, listed, wants_listing=bool(choices.limit))
    try:
        with closing(finder):
            return _save_or_list(finder, submission)
    except Unavailable as error:
        if error.code == Reason.LIVE_STREAM.name and listed.description.key:
            return _left_out("it is not out yet", is_not_out=True)  # Its follow will ask again.
        raise


def _save_or_list(finder: Finder, submission: Submission) -> Outcome:
    finder.context.note("Finding the video", percent=0)
    found = finder.find()
    if isinstance(found, Post):
        limit = submission.choices.limit
        try:
            if not (limit and len(found.entries) > limit):
                return _PostJob(finder, found, submission).save()
        except JobError as error:
            may_split = found.entries and error.code != "FILE_EXISTS"
            if not (may_split and is_final(error, finder.context.job)):
                raise
        # As jobs of their own, the videos that can be had are not lost with one that cannot.
        found = found.as_listing()
    return list_videos(finder.context, found, submission, finder.listed)


def _left_out(reason: str, is_not_out: bool = False) -> Outcome:
    result = MediaResult(files=[], sizes=[], subtitles=[], thumbnail=None, changed=False)
    result.left_out, result.is_not_out = reason, is_not_out
    return Outcome(None, result.stored())


class _PostJob:
    """Fetches and saves one post's videos and photos, with what goes beside them."""

    def __init__(self, finder: Finder, post: Post, submission: Submission) -> None:
        self._finder, self._context, self._listed = finder, finder.context, finder.listed
        self._submission, self._choices = submission, submission.choices
        self._url = url = finder.context.job.url or ""
        # A short link and the post that it leads to are one post.
        if post.url and post_at(post.url) and not split_entry_url(url)[1]:
            self._url = post.url
        self._post = _as_listed(Names(post, self._url, self._listed))
        self._names = Names(self._post, self._url, self._listed)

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
        fetched, latest = [], post
        for index, video in enumerate(post.videos):
            fallbacks = Fallbacks(self._finder, latest, index, self._tags(video))
            fetched.append(fallbacks.fetch())
            latest = fallbacks.post
        if reason := self._why_not([file.length_s for file, _ in fetched]):
            return _left_out(reason)

        result = MediaResult(
            source_type=fetched[0][0].protocol if fetched else "direct",
            account=(self._names_of(post.videos[0]) if post.videos else self._names).account,
            title=self._names.title,
            date=post.date,
            description=_description(post),
            source_url=context.job.url,
            post_id=post.id and one_line(post.id),
        )
        source.collection = (listed.is_from_feed and listed.playlist) or result.account
        saving = PostSaving(context, source, self._choices, result)
        for video, (file, format_) in zip(post.videos, fetched, strict=True):
            self._add_video(saving, video, file, format_)
        for number, photo in photos_of(self._finder, post).items():
            saving.add_media(photo, {}, self._stem(self._names, f" photo {number}"))
        return saving.outcome()

    def _why_not(self, lengths_s: list[float | None]) -> str | None:
        """A listing's title for the video has been judged already, and may differ from its own."""
        title = self._listed.description.title or self._names.title
        length_s = sum(filter(None, lengths_s)) if all(lengths_s) else None
        return self._choices.why_not(title, self._post.date, length_s)

    def _source(self) -> Source:
        """Known by its extractor's id, which is the same under a share link or a short link."""
        submission = self._submission.without("limit", *Filters.model_fields)
        folder, title = str(submission.folder), self._names.title
        key = link_key = submission.key(identity(self._url), self._listed)
        if self._post.key and not post_at(self._url):
            id_key = submission.key(self._post.key, self._listed)
            with self._context.db.engine.connect() as connection:
                by_link = record.find_source(connection, link_key, folder)
                by_id = record.find_source(connection, id_key, folder)
            # Some extractors give every video the same id, so the title or the link must agree too.
            is_same = not by_id or by_id.title == title or by_id.details.get("link") == link_key
            key = id_key if is_same and not by_link else link_key
        return Source(key, folder, url=self._url, title=title, details={"link": link_key})

    def _names_of(self, video: Video) -> Names:
        """A quoted video has its own post's author, text and date."""
        if quoted := video.quoted_from:
            return replace(self._names, post=replace(quoted, id=self._post.id, url=self._post.url))
        return self._names

    def _number_of(self, video: Video) -> str:
        """Only the default name files a quoted video apart from the post's own."""
        are_together = self._choices.name or self._choices.layout
        videos = self._post.videos
        siblings = [id(v) for v in videos if are_together or v.quoted_from is video.quoted_from]
        return f" {siblings.index(id(video)) + 1}" if len(siblings) > 1 else ""

    def _stem(self, names: Names, number: str) -> Path:
        return names.stem(self._context.db, self._submission.folder, self._choices, number)

    def _tags(self, video: Video) -> Tags:
        names, listed = self._names_of(video), self._listed
        is_episode = listed.is_from_feed or bool(self._choices.layout)
        # A follow counts in order of publication, unless the name has only the list's index.
        is_by_index = fields_in(self._choices.name) & {"episode", "index"} == {"index"}
        number = None if is_by_index and listed.index else listed.description.number
        tags = Tags(
            names.title,
            names.post.account and names.account,
            names.post.date,
            _description(names.post),
            _public_url(names.post, self._url),
            video.chapters,
            names.show if is_episode or listed.playlist else None,
            number or int(listed.index or 0),
            is_episode,
        )
        if is_episode or self._choices.overwrite:
            return tags
        return _as_first_saved(tags, self._stem(names, self._number_of(video)))

    def _add_video(self, saving: PostSaving, video: Video, file: Assembled, source: Format) -> None:
        names, number, path = self._names_of(video), self._number_of(video), file.path
        if path.suffix == ".m4a" and urlsplit(self._url).path.lower().endswith(".m4b"):
            path = path.rename(path.with_suffix(".m4b"))  # An audiobook.
        subtitles = subtitles_of(self._finder, video, file.subtitles)
        thumbnail = partial(thumbnail_of, self._finder, source, path)
        if not self._choices.layout:
            place = saving.add_media(path, subtitles, self._stem(names, number))
            if file.has_video or not self._listed.is_enclosure:  # An episode holds its own cover.
                saving.add_extra(thumbnail(video.thumbnail), place.with_suffix(".jpg"))
            return
        day, item = names.post.date, self._listed.description
        aired = date.fromisoformat(day) if day else self._context.job.created_at.date()
        episode = Episode(self._context.db, names, names.id + number, aired)
        place = saving.add_media(path, subtitles, self._submission.folder / episode.stem)
        saving.add_extra(thumbnail(video.thumbnail), place.with_name(f"{place.stem}-thumb.jpg"))
        saving.add_extra(episode.nfo(_description(names.post)), place.with_suffix(".nfo"))
        show, poster = place.parent.parent, item.show_image or video.thumbnail
        saving.add_shared(partial(show_nfo, names.show, item.show_summary), show / "tvshow.nfo")
        saving.add_shared(partial(thumbnail, poster), show / "poster.jpg")


def _as_listed(names: Names) -> Post:
    """A feed's words come before the page's. A playlist's only fill in what the page lacks."""
    post, item, is_from_feed = names.post, names.listed.description, names.listed.is_from_feed

    def pick(own: str | None, listed: str | None) -> str | None:
        return listed or own if is_from_feed else own or listed

    return replace(
        post,
        id=post.id or (item.key[:8] if is_from_feed else None),
        title=pick(names.title if is_from_feed else post.title, item.title),
        date=pick(post.date, item.date),
        description=pick(post.description, item.summary),
        account=pick(post.account, item.author),
    )


def _as_first_saved(tags: Tags, stem: Path) -> Tags:
    """Several playlists can share one file, which keeps the show and number that it has."""
    for suffix in _TAGGED_SUFFIXES:
        if os.path.isfile(file := f"{stem}{suffix}"):
            with suppress(JobError, OSError):
                saved = load("app.media.mp4.containers:tags_in")(Path(file))
                number = int(track) if (track := saved.get("track", "")).isdecimal() else None
                return replace(tags, show=saved.get("album"), number=number)
    return tags


def _description(post: Post) -> str | None:
    return storable(post.description or "").strip()[:_DESCRIPTION_LENGTH] or None


def _public_url(post: Post, url: str) -> str:
    """For a file's tags. Of the query only the video's id stays, as the rest may be a token."""
    address = post.url or url
    fields = urlsplit(address).query.split("&")
    ids = [field for field in fields if post.id and field.partition("=")[2] == post.id]
    return "?".join([without_query(address), *ids[:1]])
