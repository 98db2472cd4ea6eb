"""Feeds on loopback, and checks that are run to their end in this process."""

import tempfile
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import cache
from pathlib import Path

import av
from sqlalchemy import update

from app.follows.models import Follow
from app.jobs.running.runner import run_job
from app.media.mp4.sample import write_sample

_SPACES = (
    'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" '
    'xmlns:atom="http://www.w3.org/2005/Atom" xmlns:media="http://search.yahoo.com/mrss/"'
)


def rss(*entries, title="Tides"):
    head = f'<?xml version="1.0" encoding="utf-8"?>\n<rss version="2.0" {_SPACES}>'
    return f"{head}<channel><title>{title}</title>{''.join(entries)}</channel></rss>"


def entry(name, url, type_="audio/mpeg", guid=None, more=""):
    guid = f'<guid isPermaLink="false">{guid or name}</guid>' * (guid != "")
    return f'<item><title>{name}</title>{guid}<enclosure url="{url}" type="{type_}"/>{more}</item>'


@cache
def _silence():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.mp3")
        write_sample(path, 0.3, video=None, audio="libmp3lame", muxer={"id3v2_version": "0"})
        return path.read_bytes()


def audio_of(name):
    """An MP3 with `name` in its composer tag, by which it is known however it is saved."""
    frame = b"TCOM" + (len(name) + 1).to_bytes(4) + bytes(3) + name.encode()
    return b"ID3\3\0\0" + len(frame).to_bytes(4) + frame + _silence()


def tags_of(path):
    with av.open(str(path)) as media:
        return dict(media.metadata)


def heard_in(folder):
    """Which `audio_of` each MP3 is, by its path."""
    paths = sorted(folder.rglob("*.mp3"))
    return {str(path.relative_to(folder)): tags_of(path)["composer"] for path in paths}


def published(moment):
    return f"<pubDate>{format_datetime(moment)}</pubDate>"


def on_day(number):
    return published(datetime(2024, 1, number, 6, tzinfo=UTC))


class Podcast:
    def __init__(self, server):
        self.server, self.url = server, server.url("/feed")

    def episode(self, name, **details):
        return entry(name, self.server.add(f"/{name}.mp3", audio_of(name)), **details)

    def lists(self, *names):
        return self.serves(rss(*map(self.episode, names)))

    def days(self, *numbers):
        """An episode for each of these days of one month, named by its number."""
        return self.serves(rss(*(self.episode(str(n), more=on_day(n)) for n in numbers)))

    def serves(self, document, content_type="text/xml"):
        return self.server.add("/feed", document, content_type)

    def fetches(self, *names):
        return [len(self.server.hits(f"/{name}.mp3")) for name in names]


def work_off(home):
    """Run every live job, and whatever it adds."""
    live = "SELECT id FROM jobs WHERE finished_at IS NULL ORDER BY seq"
    for _ in range(20):
        if not (rows := home.sql(live)):
            return
        for (job_id,) in rows:
            run_job(home.client().store, job_id)
    raise AssertionError(f"Still live: {home.client().jobs(status='PENDING')}")


def check(home, due=False):
    """Return the last check of the only follow, once all that it found has ended."""
    client = home.client()
    [job] = client.check(due=due)
    work_off(home)
    job = client.job(job)
    return client.children(job)[0] if job.children and "new" not in job.result else job


def the_follow(home):
    [follow] = home.client().follows()
    return follow


def change_follows(home, **values):
    with home.client().store.db.write() as session:
        session.execute(update(Follow).values(**values))


def prune_all(home):
    home.client().prune(timedelta(0))
    assert home.client().jobs() == []


def saved_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
