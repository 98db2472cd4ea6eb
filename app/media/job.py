"""The body of a media job: find, fetch, validate, save. Or, for a playlist, list."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from app.core.errors import JobError
from app.core.urls import without_query
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.media import naming
from app.media.choices import Choices
from app.media.errors import is_final
from app.media.extras import photos_of, subtitles_of, thumbnail_of
from app.media.fetch.fallbacks import Fallbacks, Fetched
from app.media.find.candidates import Post
from app.media.find.entries import Listed, Listing, split_entry_url
from app.media.find.finder import Finder
from app.media.find.sites import post_at
from app.media.listing import list_videos
from app.media.models import MediaDetail
from app.media.mp4.tags import Tags, storable
from app.media.saving import PostSaving, saved_before
from app.media.submit import Submission
from app.results.record import Source

_DESCRIPTION_LENGTH = 10_000


def run(context: JobContext) -> Outcome:
    job = context.job
    with context.db.read() as session:
        detail = session.get_one(MediaDetail, job.id)
    choices, listed = Choices(**detail.options or {}), Listed(**detail.listed or {})
    submission = Submission(Path(job.target_directory or ""), job.trusted, choices)
    finder = Finder(context, job.url or "", choices, listed, wants_listing=bool(choices.limit))
    with closing(finder):
        context.note("Finding the video", percent=0)
        found = finder.find()
        if isinstance(found, Post):
            entries, limit = found.entries, choices.limit
            try:
                if not (limit and len(entries) > limit):
                    return _save(context, finder, found, submission.unlimited(), listed)
            except JobError as error:
                if not (entries and is_final(error, job)) or error.code == "FILE_EXISTS":
                    raise
            # As jobs of their own, the videos that can be had are not lost with one that cannot.
            found = Listing(iter(entries), found.title, found.account)
        return list_videos(context, found, submission, listed)


def _save(
    context: JobContext,
    finder: Finder,
    post: Post,
    submission: Submission,
    listed: Listed,
) -> Outcome:
    job, choices = context.job, submission.choices
    context.note(None, percent=50)
    url = job.url or ""
    # A short link and the post that it leads to are one post.
    if post.url and post_at(post.url) and not split_entry_url(url)[1]:
        url = post.url
    key = submission.key(url)
    if earlier := saved_before(context, key):
        return earlier
    for code, message in post.warnings:
        choices.warn(context, code, message)

    title, account = naming.title_of(post, url), naming.account_of(post, url)
    description = storable(post.description or "").strip()[:_DESCRIPTION_LENGTH] or None
    fallbacks = Fallbacks(context, finder, post, choices)
    source = Source(key, str(submission.folder), url=url, title=title, collection=account)
    saving = PostSaving(context, source, choices)
    fetched: list[Fetched] = []
    for index, video in enumerate(post.videos):
        tags = Tags(
            title,
            post.account and account,
            post.date,
            description,
            _source(post, url),
            video.chapters,
        )
        fetched.append(one := fallbacks.fetch(index, tags))
        subtitles = subtitles_of(context, finder, video, one, choices)
        stem = submission.folder / naming.stem_of(post, url, index, choices, listed)
        saving.plan_video(one.path, subtitles, stem)
    for number, photo in photos_of(context, finder, post, choices).items():
        stem = submission.folder / naming.stem_of(replace(post, videos=[]), url, 0, choices, listed)
        saving.plan_video(photo, {}, Path(f"{stem} photo {number}"))
    if fetched and (image := thumbnail_of(context, finder, post.videos[0], fetched[0])):
        saving.plan_thumbnail(image)

    result = {
        "files": list(map(str, saving.files)),
        "sizes": saving.sizes,
        "subtitles": list(map(str, saving.subtitles)),
        "thumbnail": saving.thumbnail and str(saving.thumbnail),
        "source_type": fetched[0].source_type if fetched else "direct",
        "account": account,
        "title": title,
        "date": post.date,
        "description": description,
        "source_url": job.url,
        "post_id": post.id and naming.one_line(post.id),
    }
    saving.remember(result)
    saving.prepare()
    return Outcome(saving.files[0], result, title, saving.commit)


def _source(post: Post, url: str) -> str:
    """For a file's tags. Of the query only the video's id stays, as the rest may be a token."""
    address = post.url or url
    fields = urlsplit(address).query.split("&")
    ids = [field for field in fields if post.id and field.partition("=")[2] == post.id]
    return "?".join([without_query(address), *ids[:1]])
