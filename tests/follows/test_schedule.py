from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from app.core.errors import InputError, NotFoundError
from app.follows import records
from app.follows.schedule import queue_due
from tests.follows.following import change_follows, check, the_follow, work_off

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


def hours_to_wait(home):
    follow = the_follow(home)
    return (follow.next_check_at - follow.last_check_at) / timedelta(hours=1)


def test_missed_checks_and_rival_reconcilers_make_one_low_priority_check(any_home, podcast):
    client = any_home.client()
    client.follow(podcast.lists("a"), any_home.out, every="1h", priority=3)
    for _ in range(2):
        change_follows(any_home, next_check_at=LONG_AGO)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(queue_due, [client.store] * 4))
    [job] = client.jobs()
    assert (job.kind, job.priority, the_follow(any_home).check_job_id) == ("check", -10, job.id)
    assert [(joined.id, joined.priority) for joined in client.check()] == [(job.id, 0)]

    assert [child.priority for child in client.children(any_home.work(job))] == [3]
    queue_due(client.store)
    assert (len(client.jobs(kind="check")), client.check(due=True)) == (1, [])
    assert 1 <= hours_to_wait(any_home) <= 1.1


def test_follows_that_are_due_together_are_spread_out(home, server):
    client = home.client()
    for number in range(40):
        client.follow(server.url(f"/{number}"), home.out)
    queue_due(client.store)
    assert len(client.jobs()) == 25
    queue_due(client.store)
    times = [follow.next_check_at for follow in client.follows()]
    assert max(times) - min(times) > timedelta(minutes=15)
    assert len({job.trace_id for job in client.jobs()}) == 40


def test_a_follow_that_keeps_failing_backs_off_until_it_works(home, podcast):
    home.client().follow(podcast.url, home.out, every="1d", type="feed")
    for days in (1, 2, 4, 7, 7):
        check(home)
        assert days <= hours_to_wait(home) / 24 <= 1.1 * days
    assert "Failed 5 times in a row, so it backs off" in home.run("follows").stdout
    podcast.lists()
    check(home)
    assert hours_to_wait(home) <= 1.1 * 24


def test_checks_that_found_nothing_do_not_pile_up(home, podcast):
    home.client().follow(podcast.lists("a"), home.out)
    fruitful, _ = check(home), check(home)
    home.sql("UPDATE jobs SET finished_at = '2020-01-01 00:00:00'")
    last = check(home)
    assert [job.id for job in home.client().jobs(kind="check")] == [last.id, fruitful.id]


def test_following_again_changes_only_what_it_gives(home, podcast):
    client = home.client()
    first = client.follow(
        podcast.lists("a"),
        home.out,
        every="2 hours",
        max_height=720,
        priority=3,
        headers={"X-Key": "k"},
    )
    check(home)
    again = client.follow(podcast.url, home.out, subtitles="en,de")
    assert (again.id, again.every_s, again.options) == (
        first.id,
        7200,
        {"max_height": 720, "subtitles": ["de", "en"]},
    )
    assert check(home).result["is_quiet"]
    assert podcast.server.requests[-1].headers["X-Key"] == "k"
    home.run("follow", podcast.url, "-o", home.out, "--keep-last", "2")
    assert (the_follow(home).priority, len(the_follow(home).options)) == (3, 3)
    assert "max_height" not in client.follow(podcast.url, home.out, max_height=None).options
    home.run("follow", podcast.url, "-o", home.out, "--reset", "--audio-only")
    assert (the_follow(home).priority, the_follow(home).options) == (0, {"audio_only": True})
    assert client.follow(podcast.url, home.out / "other").id != first.id


def test_a_paused_follow_is_not_checked_until_it_is_resumed(home, podcast):
    client = home.client()
    follow = client.follow(podcast.lists("a"), home.out)
    [waiting] = client.check()
    assert home.run("pause", follow.id[:8]).returncode == 0
    queue_due(client.store)
    assert (client.check(), [job.status for job in client.jobs()]) == ([], ["CANCELLED"])
    assert "paused" in home.run("follows").stdout
    client.resume(follow.id)
    assert check(home, due=True).id != waiting.id
    assert podcast.fetches("a") == [1]


def test_unfollowing_cancels_the_check_and_leaves_no_row(any_home, podcast):
    client = any_home.client()
    follow = client.follow(podcast.lists("a"), any_home.out)
    any_home.work(*client.check())
    [waiting] = client.check()
    assert client.unfollow(follow.id[:6]).followers == 0
    work_off(any_home)
    assert (client.job(waiting).status, podcast.fetches("a")) == ("CANCELLED", [1])
    for table in ("follows", "followers", "follow_items", "follow_debts"):
        assert any_home.sql(f"SELECT * FROM {table}") == []
    with pytest.raises(NotFoundError):
        client.check(follow)


def test_a_shared_follow_outlasts_the_operators_interest(home, podcast):
    client = home.client()
    follow = client.follow(podcast.url, home.out)
    plan = records.Plan(podcast.url, None, str(home.out), trusted=True)
    client.transact(lambda batch: records.add(batch, plan, "discord:1"))
    assert (client.unfollow(follow).followers, the_follow(home).followers) == (1, 1)
    assert (client.unfollow(podcast.url).followers, client.follows()) == (0, [])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"every": "6"}, "not a time such as"),
        ({"every": "1 month"}, "not a time such as"),
        ({"every": 0}, "from a second to a year"),
        ({"every": float("nan")}, "from a second to a year"),
        ({"type": "blog"}, "must be one of"),
        ({"colour": "red"}, "no option 'colour'"),
        ({"sha256": "0" * 64}, "no option 'sha256'"),
        ({"type": "file", "max_height": 720}, "no option 'max_height'"),
        ({"max_height": -1}, "max_height is not valid"),
        ({"keep_links": True, "trusted": False}, "no option 'keep_links'"),
        ({"options": {"output_dir": "/"}, "trusted": False}, "no option 'output_dir'"),
        ({"since": "01/02/2024"}, "not a date such as"),
        ({"min_duration": "2h", "max_duration": "1h"}, "longer than the maximum"),
        ({"keep_last": 0}, "keep_last is not valid"),
        ({"type": "file", "keep_days": 3}, "no older items"),
        ({"name": "{title}", "layout": "tv"}, "a name and a layout"),
        ({"url": "https://archiveofourown.org/downloads/1/a.epub?v=1"}, "no file is saved"),
        ({"url": "https://archiveofourown.org/works/1", "output_dir": "books"}, "no file is saved"),
        ({"url": "/etc/hostname"}, "not an http"),
    ],
)
def test_bad_input_records_nothing(home, fields, words):
    with pytest.raises(InputError, match=words):
        home.client().follow(**{"url": "http://127.0.0.1:9/feed"} | fields)
    assert home.client().follows() == []
