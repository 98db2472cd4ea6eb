import random
import signal
import sys
from datetime import UTC, datetime, timedelta

import pytest

import tugline
from tests.follows.following import (
    audio_of,
    check,
    entry,
    heard_in,
    on_day,
    prune_all,
    published,
    rss,
    saved_in,
    the_follow,
)
from tests.support.samples import SplitArchive, under, zipped


def kept(home):
    return list(heard_in(home.out).values())


def test_only_the_newest_are_fetched_and_only_our_own_files_are_deleted(any_home, podcast):
    home = any_home
    home.client().follow(podcast.days(4, 3, 2, 1), home.out, keep_last=2)
    check(home)
    assert podcast.fetches(*"1234") == [0, 0, 1, 1]
    (home.out / "Tides/2024-01-01 1.mp3").write_bytes(audio_of("mine"))
    (home.out / "Tides/2024-01-04 4.mp3").write_bytes(audio_of("edited"))
    prune_all(home)
    podcast.days(6, 5, 4, 3, 2, 1)
    check(home)
    assert kept(home) == ["mine", "edited", "5", "6"]


def test_an_older_item_goes_only_once_the_newer_one_is_saved(home, podcast, server):
    home.client().follow(podcast.days(1), home.out, keep_last=1)
    check(home)
    podcast.days(2, 1)
    del server.routes["/2.mp3"]
    check(home)
    assert kept(home) == ["1"]
    podcast.days(2, 1)
    check(home)
    assert kept(home) == ["2"]


def test_a_new_limit_applies_to_what_is_there_and_a_higher_one_fetches_more(home, podcast):
    home.client().follow(podcast.days(4, 3, 2, 1), home.out, keep_last=2)
    check(home)
    home.client().follow(podcast.url, home.out, keep_last=3)
    check(home)
    assert kept(home) == ["2", "3", "4"]
    home.client().follow(podcast.url, home.out, keep_last=1)
    check(home)
    assert (kept(home), podcast.fetches(*"1234")) == (["4"], [0, 1, 1, 1])


def test_a_file_that_the_user_also_asked_for_stays(home, podcast, server):
    def issue(name):
        return entry(name, server.add(f"/{name}.pdf", name), "application/pdf")

    home.finish(home.client().submit_downloads(server.add("/a.pdf", "a"), home.out))
    home.client().follow(podcast.url, home.out, keep_last=1)
    for names in ("a", "ba", "cba"):
        podcast.serves(rss(*map(issue, names)))
        check(home)
    assert sorted(saved_in(home.out)) == ["a.pdf", "c.pdf"]


def test_what_was_saved_since_a_backup_still_expires_after_a_restore(home, podcast):
    home.client().follow(podcast.days(1), home.out, keep_last=1)
    check(home)
    backup = home.client().backup(home.cwd / "old.db")
    podcast.days(2, 1)
    check(home)
    home.client().close()
    tugline.restore(backup, **dict(home.settings()))
    assert check(home).result["new"] == 0
    podcast.days(3)
    check(home)
    assert (kept(home), podcast.fetches(*"123")) == (["3"], [1, 1, 1])


def enclosed(*urls):
    return "".join(f'<enclosure url="{url}"/>' for url in urls)


def test_an_entrys_enclosures_are_one_episode(home, podcast, server):
    def talk(day, has_notes=True):
        notes = enclosed(server.add(f"/{day}.pdf", "%PDF")) * has_notes
        return podcast.episode(str(day), more=on_day(day) + notes)

    url = podcast.serves(rss(talk(2, has_notes=False), talk(1)))
    home.client().follow(url, home.out, keep_last=1, name="{episode}/{title}")
    check(home)
    podcast.serves(rss(talk(2), talk(1)))
    check(home)
    assert sorted(saved_in(home.out)) == ["02/2.mp3", "02/2.pdf"]
    podcast.serves(rss(talk(3), talk(2), talk(1)))
    audio = server.routes.pop("/3.mp3")
    check(home)
    assert sorted(saved_in(home.out)) == ["02/2.mp3", "02/2.pdf", "03/3.pdf"]
    server.routes["/3.mp3"] = audio
    check(home)
    assert sorted(path.name for path in home.out.rglob("*")) == ["03", "3.mp3", "3.pdf"]


def test_archives_are_named_kept_and_found_as_episodes_are(home, podcast, server):
    split = SplitArchive(server)
    volumes = entry("Cut", split.urls[0], "", more=on_day(1) + enclosed(*split.urls[1:]))
    home.client().follow(podcast.serves(rss(volumes)), home.out, keep_last=1, name="{title}")
    check(home)
    assert saved_in(home.out) == under("Cut/t", split.files)
    whole = entry("Whole", server.add("/9f.zip", zipped({"a": "a"})), "", more=on_day(2))
    podcast.serves(rss(whole, volumes))
    check(home)
    assert saved_in(home.out) == {"Whole/a": b"a"}
    [file] = home.client().files(search="tides")
    assert (file.title, file.collection) == ("Whole", "Tides")


def test_a_date_in_the_future_does_not_keep_newer_items_out(home, podcast, clock):
    misdated = podcast.episode("misdated", more=published(datetime(2099, 1, 1, tzinfo=UTC)))
    home.client().follow(podcast.serves(rss(misdated)), home.out, keep_last=1)
    check(home)
    clock.advance(days=1)
    podcast.serves(
        rss(misdated, podcast.episode("next", more=published(home.client().store.db.now())))
    )
    check(home)
    assert kept(home) == ["next"]


def test_keep_days_deletes_by_age_though_nothing_is_new(home, podcast, clock):
    now = datetime.now(UTC)
    ages = [podcast.episode(str(age), more=published(now - timedelta(age))) for age in (1, 5, 9)]
    home.client().follow(podcast.serves(rss(*ages)), home.out, keep_days=7)
    for expected in (["5", "1"], ["1"], []):
        check(home)
        assert kept(home) == expected
        clock.advance(days=4)
    assert podcast.fetches(*"159") == [1, 1, 0]


# Runs a check's jobs, and is killed by SIGKILL at one step of the clean-up.
KILLED = """
import os, pkgutil, signal, sys, tugline
from app.jobs.running.runner import run_job
module, name, when = sys.argv[1:]
module = pkgutil.resolve_name(module)
step = getattr(module, name)
def die(*arguments):
    if when == "after":
        step(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)
setattr(module, name, die)
client = tugline.connect()
[check] = client.check()
run_job(client.store, check.id)
for job in client.children(check):
    run_job(client.store, job.id)
"""


@pytest.mark.parametrize(
    "step",
    [
        "app.follows.retention delete_sources before",
        "app.results.deleting _delete after",
        "app.follows.retention delete_sources after",
    ],
)
def test_kill_9_during_a_clean_up_loses_nothing(any_home, podcast, step):
    home = any_home
    home.client().follow(podcast.days(2, 1), home.out, keep_last=2)
    check(home)
    (home.out / "Tides/mine.mp3").write_bytes(audio_of("mine"))
    podcast.days(4, 3, 2, 1)
    killed = home.execute([sys.executable, "-c", KILLED, *step.split()]).wait()
    assert killed.returncode == -signal.SIGKILL, killed
    assert {"2", "4", "mine"} <= set(kept(home))
    check(home)
    assert (kept(home), podcast.fetches(*"1234")) == (["3", "4", "mine"], [1] * 4)
    assert len(home.client().files()) == 2


def test_a_year_of_a_daily_feed_ends_with_the_right_ten_files(home, server, clock):
    """The show moves three times, its host and its feed go down, and every address has a token."""
    chance, client = random.Random(24), home.client()
    start, served = client.store.db.now(), []
    day, host, guids, feed_path = 0, "a", "a", "/feed"
    audio_outages = {*range(40, 47), *range(200, 215), 356, 357, 358}
    feed_outages = {*range(100, 104), *range(300, 309), 350}

    def episode(number):
        def play(request):
            if day in audio_outages:
                return request.reply(chance.choice([404, 500]))
            served.append(number)
            return request.serve(audio_of(str(number)), "audio/mpeg")

        url = server.route(f"/{host}/{number}/audio.mp3", play) + f"?t={chance.random()}"
        title = f"Day {number}" + " (corrected)" * (number % 17 == 0 and number < day - 1)
        date = published(start + timedelta(days=number, hours=-1))
        return entry(title, url, guid=f"{guids}-{number}", more=date)

    def feed(request, head=""):
        if day in feed_outages:
            return request.reply(404)
        return request.serve(rss(head, *map(episode, range(day, max(day - 14, -1), -1))))

    client.follow(server.route(feed_path, feed), home.out, every="20h", keep_last=10)
    for day in range(365):
        if day == 90:
            host, feed_path = "b", "/moved"
            server.route(
                "/feed", lambda request: request.reply(301, headers={"Location": "/moved"})
            )
        elif day == 180:
            guids, feed_path = "b", "/again"
            head = f"<itunes:new-feed-url>{server.url(feed_path)}</itunes:new-feed-url>"
            server.route("/moved", lambda request, head=head: feed(request, head))
        elif day == 270:
            host = guids = "c"
        elif day in (95, 185):
            del server.routes["/feed" if day == 95 else "/moved"]
        server.route(feed_path, feed)
        if the_follow(home).next_check_at <= client.store.db.now():
            check(home, due=True)
        assert len(list(home.out.rglob("*.mp3"))) == min(day + 1, 10)
        if day % 30 == 0:
            prune_all(home)
        clock.advance(days=1)

    assert kept(home) == [str(number) for number in range(355, 365)]
    assert len(saved_in(home.out)) == 10
    assert len(served) == len(set(served)) > 340
    assert (the_follow(home).url, the_follow(home).failed_items) == (server.url("/again"), 0)
