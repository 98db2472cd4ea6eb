from datetime import UTC, datetime, timedelta

import pytest

from app.core.errors import InputError
from app.fics.recs.library import details_of
from app.fics.sites.ao3 import share
from tests.fics.pages import blurb, series_page, work_page
from tests.fics.stand_in import DELETED, LOGIN, days_pass


@pytest.fixture
def check(home, ao3):
    """Let days pass, run the checks that are then due, and return their news."""

    def run(days=15.5):
        days_pass(home, days)
        done = [home.work(job) for job in home.client().check(due=True)]
        return [
            line for job in done for line in job.result.get("news", [job.error and job.error.code])
        ]

    return run


def dms(members):
    return [(n.user_id, n.news) for n in members.notices() if n.to == "follower"]


def days_to_next_check(home):
    [follow] = home.client().follows()
    return (follow.next_check_at - follow.last_check_at) / timedelta(days=1)


def test_one_check_tells_each_follower_once_and_renews_every_library(any_home, ao3, members, check):
    link = ao3.work(1, chapters="1/?")
    any_home.work(members.add(link).id)
    members.add(link, server=2)
    for user, server in ((1, 1), (1, 2), (2, 3)):
        members.follow(link, user, server)
    any_home.client().follow("http://www.ao3.org/works/1/chapters/4?view_adult=true")
    ao3.work(1, chapters="3/3", freeform=["Sudden Dragons"])

    news = ["2 new chapters, now 3/3", "It is complete"]
    assert (check(), dms(members)) == (news, [(1, news), (2, news)])
    found = [rec for server in (1, 2) for rec in members.recs("dragons", server, complete=True)]
    assert [details_of(rec).chapters_posted for rec in found] == [3, 3]
    [follow] = any_home.client().follows()
    assert (follow.ended, follow.next_check_at, follow.followers) == ("It is complete", None, 1)
    assert (check(), any_home.client().check(), len(ao3.targets)) == ([], [], 2)


def test_a_series_announces_works_and_chapters_and_ends_with_its_last_work(home, ao3, check):
    def listed(*works, **facts):
        ao3.page("/series/1", series_page(works, **facts))
        return check()

    home.client().follow("https://ao3.org/series/1")
    assert listed(blurb(1), blurb(2, chapters="1/3")) == []
    assert listed(blurb(2, chapters="2/3"), blurb(3)) == [
        "1 new chapter in “Part 2”, now 2/3",
        "New work: “Part 3”",
    ]
    assert listed(blurb(3), blurb(1), blurb(2, chapters="2/3"), complete="Yes") == []
    many = listed(*map(blurb, range(4, 19)), complete="Yes")
    assert many[8:] == ["New work: “Part 12”", "And 6 more", "It is complete"]


def test_a_check_comes_at_most_daily_and_less_often_for_a_quiet_work(home, ao3, check):
    client, today = home.client(), datetime.now(UTC).date()
    with pytest.raises(InputError, match="not checked more often"):
        client.follow(ao3.work(1), every="6h")
    client.follow(ao3.work(1))
    for quiet_days, wait in ((0, 1), (35, 5), (900, 14)):
        ao3.work(1, chapters="1/?", published=today - timedelta(quiet_days))
        assert (check(), client.check()) == ([], [])
        assert wait <= days_to_next_check(home) <= 1.15 * wait
    ao3.work(1, chapters="2/?", published="2001-01-01")
    assert check() == ["1 new chapter, now 2/?"]
    assert days_to_next_check(home) < 1.15
    days_pass(home, 0.99)
    assert (client.check(), len(ao3.targets)) == ([], 4)


def test_checks_keep_to_their_share_of_the_day_and_stand_behind_members(
    home, ao3, members, check, monkeypatch
):
    monkeypatch.setattr(share, "SHARE", 5.5 / 86_400_000)  # Five requests a day.
    client = home.client()
    for number in range(1, 5):
        ao3.page(f"/works/{number}/chapters/1", work_page(chapters="1/?"))
        client.follow(ao3.redirect(f"/works/{number}", f"/works/{number}/chapters/1"))
    checks = client.check()
    asked = members.add(ao3.work(9))
    assert [job.priority < asked.priority for job in checks] == [True, True]
    home.finish([client.job(asked.id), *checks])
    assert (client.check(), len(ao3.targets)) == ([], 5)

    now = datetime.now(UTC)
    put_off = [follow.next_check_at for follow in client.follows() if not follow.last_check_at]
    assert [(then.date() - now.date()).days for then in put_off] == [1, 1]
    check(2)
    assert (all(follow.last_check_at for follow in client.follows()), len(ao3.targets)) == (True, 9)


def test_a_check_waits_out_ao3s_cooldown(home, ao3):
    client = home.client()
    client.follow(ao3.answers("/works/1", (429, b"", {"Retry-After": "600"})))
    client.follow(ao3.work(2))
    checks = sorted(client.check(), key=lambda job: job.url)
    assert [home.work(job).status for job in checks] == ["PENDING", "PENDING"]
    assert (ao3.targets, [follow.failures for follow in client.follows()]) == (["/works/1"], [0, 0])


def test_a_lock_is_news_once_and_a_deletion_ends_the_follow(home, ao3, members, check):
    link = ao3.work(1, chapters="1/?")
    home.work(members.add(link).id)
    members.follow(link)
    locked = "It is locked: only logged-in readers can see it"
    ao3.redirect("/works/1", LOGIN)
    assert (check(), check(), members.recs()[0].unavailable) == ([locked], ["RESTRICTED"], "locked")
    ao3.work(1, chapters="2/?")
    assert (check(), members.recs()[0].unavailable) == (["1 new chapter, now 2/?"], None)
    ao3.answers("/works/1", DELETED)
    assert (check(), members.recs()[0].unavailable) == (["It was deleted"], "deleted")
    assert [news for _, [news] in dms(members)] == [
        locked,
        "1 new chapter, now 2/?",
        "It was deleted",
    ]
    assert home.client().follows() == []


def test_the_login_serves_the_operator_for_as_long_as_they_follow(
    cookies, home, ao3, members, check
):
    link = ao3.locked(1, chapters="1/?")
    home.client().follow(link)
    members.follow(link)
    assert (check(), len(ao3.targets)) == ([], 2)
    home.client().unfollow(link)
    assert ("locked" in check()[0], len(ao3.targets)) == (True, 3)


def test_a_restricted_works_news_goes_only_to_servers_that_take_it(cookies, ao3, members, check):
    members.follow(ao3.work(1, chapters="1/?"), user=1, server=1)
    check()
    ao3.locked(1, chapters="2/?")
    check()
    assert (len(ao3.targets), "locked" in dms(members)[0][1][0]) == (2, True)
    members.configure(2, takes_restricted=True)
    members.follow("ao3.org/works/1", user=2, server=2)
    check()
    assert dms(members) == [(2, ["1 new chapter, now 2/?"])]


def test_a_followers_own_headers_never_reach_ao3(home, ao3, check):
    home.client().follow(ao3.work(1), trusted=False, headers={"User-Agent": "x", "X-Mine": "1"})
    assert check() == []
    [request] = ao3.server.requests
    assert ("X-Mine" in request.headers, request.headers["User-Agent"][:7]) == (False, "Tugline")


@pytest.mark.parametrize("path", ["tags/1/feed.atom", "users/writer", "chapters/5"])
def test_ao3s_other_pages_cannot_be_followed(home, path):
    with pytest.raises(InputError, match="work"):
        home.client().follow(f"https://archiveofourown.org/{path}")
