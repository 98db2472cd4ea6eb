from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.fics.kind import FicKind
from app.fics.recs import stuck
from app.jobs import transitions
from app.jobs.limits import holds
from app.jobs.models import Hold, Job
from tests.fics.pages import work_page


@pytest.fixture
def skip_waits(home, members):
    def skip():
        now = home.client().store.db.now()
        members.write(
            lambda s: s.execute(update(Hold).where(Hold.ends_at > now).values(ends_at=now))
        )
        home.sql("UPDATE jobs SET next_attempt_after = NULL")

    return skip


def cooldown_s(members):
    hold = members.write(lambda session: session.scalar(select(Hold).order_by(Hold.id.desc())))
    return hold and (hold.ends_at - hold.started_at).total_seconds()


def age(home, members, job, minutes, *columns):
    then = home.client().store.db.now() - timedelta(minutes=minutes)
    moved = update(Job).where(Job.id == job.id).values(dict.fromkeys(columns, then))
    members.write(lambda session: session.execute(moved))


def claim(home, members, job):
    members.write(lambda session: transitions.claim(home.client().store, session, job.id, "w"))


@pytest.mark.parametrize(
    "answer",
    [
        *[(status,) for status in (418, 429, 445, 500, 502, 503, 525)],
        (403, b"", {"cf-mitigated": "challenge"}),
        (200, b"cut", {"Content-Length": 99, "Connection": "close"}),
    ],
    ids=lambda answer: str(answer[0]),
)
def test_an_outage_neither_fails_the_job_nor_uses_an_attempt(home, ao3, fetch, skip_waits, answer):
    job = fetch(ao3.answers("/works/1", *[answer] * 5, (200, work_page())))
    for _ in range(5):
        assert (job.status, job.attempt) == ("PENDING", 0)
        skip_waits()
        job = home.work(job)
    assert (job.status, job.attempt) == ("COMPLETED", 1)


def test_retry_after_holds_every_job(ao3, fetch, members):
    fetch(ao3.answers("/works/1", (429, b"", {"Retry-After": "300"})))
    assert cooldown_s(members) == 300
    assert (fetch(ao3.work(2)).status, ao3.targets) == ("PENDING", ["/works/1"])


def test_a_job_that_is_already_running_stops_for_a_cooldown(home, ao3, members):
    def cool_down_then_redirect(request):
        now = home.client().store.db.now()
        members.write(lambda s: holds.cool_down(s, "ao3", now, now + timedelta(hours=1), "down"))
        request.redirect("/works/1/chapters/2")

    [job] = home.client().submit_fics(ao3.server.route("/works/1", cool_down_then_redirect))
    job = home.work(job)
    assert (job.status, job.attempt, ao3.targets) == ("PENDING", 0, ["/works/1"])


def test_the_cooldown_starts_at_the_third_error_grows_and_is_announced_once(
    any_home, ao3, members, skip_waits
):
    any_home.client().config("ao3_queue_cooldown_ms", 10_000)
    any_home.client().config("fic_queue_channel", 7)
    members.configure(queue_channel_id=7)
    members.configure(server=2, queue_channel_id=8)
    [job] = any_home.client().submit_fics(
        ao3.answers("/works/1", *[(503,)] * 8, (200, work_page()))
    )
    lengths = []
    for _ in range(8):
        any_home.work(job)
        lengths.append(cooldown_s(members))
        skip_waits()
        FicKind().upkeep(any_home.client().store)
    assert lengths == [None, None, 10, 20, 40, 80, 160, 160]
    reason = "AO3 is unavailable (HTTP 503)"
    assert [(n.channel_id, n.cooldown_reason) for n in members.notices()] == [
        (7, reason),
        (8, reason),
    ]
    any_home.work(job)
    assert [(n.channel_id, n.cooldown_reason) for n in members.notices()] == [(7, None), (8, None)]


def test_an_answer_starts_the_count_of_errors_again(ao3, fetch, members):
    for number, status in enumerate((503, 503, 400, 503, 503), 1):
        fetch(ao3.answers(f"/works/{number}", (status,)))
    assert (len(ao3.targets), cooldown_s(members)) == (5, None)


def test_a_cooldown_with_no_job_left_is_announced_as_over(home, ao3, fetch, members, skip_waits):
    members.configure(queue_channel_id=7)
    home.client().cancel(fetch(ao3.answers("/works/1", (429, b"", {"Retry-After": "300"}))))
    FicKind().upkeep(home.client().store)
    assert len(members.notices()) == 1
    skip_waits()
    FicKind().upkeep(home.client().store)
    assert [notice.cooldown_reason for notice in members.notices()] == [None]


@pytest.mark.parametrize(
    "answer",
    [(500,), (504,), (525,), (302, b"", {"Location": "/timeout_error"})],
    ids=lambda answer: str(answer[0]),
)
def test_a_page_that_alone_crashes_ao3_does_not_wait_for_ever(home, ao3, fetch, skip_waits, answer):
    job = fetch(ao3.answers("/works/1", answer))
    fetch(ao3.work(2))
    for _ in range(3):
        skip_waits()
        job = home.work(job)
    assert (job.status, job.error.code) == ("FAILED", "SERVER_ERROR")


@pytest.mark.parametrize(
    ("path", "running", "cutoff"),
    [("works", False, 1440), ("works", True, 90), ("series", True, 120)],
)
def test_a_job_past_its_cutoff_fails_and_its_subscriber_is_told(
    home, members, path, running, cutoff
):
    job = members.add(f"ao3.org/{path}/1")
    if running:
        claim(home, members, job)
    for minutes, status in ((cutoff - 1, "live"), (cutoff + 1, "over")):
        age(home, members, job, minutes, "started_at" if running else "queued_at")
        FicKind().upkeep(home.client().store)
        assert (home.client().job(job.id).status == "FAILED") == (status == "over")
    [notice] = members.notices()
    assert (notice.state, notice.alert) == ("error", True)
    assert f"more than {cutoff} minutes" in notice.text


@pytest.mark.parametrize("kind", [holds.COOLDOWN, holds.PAUSE])
def test_time_in_a_cooldown_or_a_pause_does_not_count(home, members, kind):
    job, now = members.add("ao3.org/works/1"), home.client().store.db.now()
    held = Hold(queue="ao3", type=kind, reason="", started_at=now - timedelta(hours=1), ends_at=now)
    members.write(lambda session: session.add(held))
    for minutes, status in ((1440 + 59, "PENDING"), (1440 + 61, "FAILED")):
        age(home, members, job, minutes, "queued_at")
        FicKind().upkeep(home.client().store)
        assert home.client().job(job.id).status == status


def test_a_reset_takes_only_this_servers_stuck_jobs(any_home, members):
    hung, healthy, waiting = (members.add(f"ao3.org/works/{n}") for n in (1, 2, 3))
    theirs = members.add("ao3.org/works/4", server=2)
    for job in (hung, healthy, theirs):
        claim(any_home, members, job)
    for job in (hung, theirs):
        age(any_home, members, job, 6, "started_at")
    age(any_home, members, waiting, 6, "queued_at")
    assert [job.id for job in members.submit(lambda b: stuck.requeue_stuck(b, 1))] == [hung.id]
    age(any_home, members, healthy, 6, "started_at")
    requeued = members.submit(lambda batch: stuck.requeue_stuck(batch, 1))
    assert [job.id for job in requeued] == [healthy.id, waiting.id]


def test_an_outage_that_follows_a_success_is_not_blamed_on_a_page(home, ao3, fetch, skip_waits):
    job = fetch(ao3.answers("/works/1", (525,)))
    fetch(ao3.work(2))
    for number in (3, 4, 5):
        fetch(ao3.answers(f"/works/{number}", (525,)))
    skip_waits()
    assert (home.work(job).attempt, len(ao3.targets)) == (0, 6)


def test_a_queue_that_moves_fails_nobody_as_stuck(any_home, ao3, members, fetch):
    job, other = members.add("ao3.org/works/1"), fetch(ao3.work(2))
    age(any_home, members, job, 5000, "queued_at")
    for minutes, status in ((1439, "PENDING"), (1441, "FAILED")):
        age(any_home, members, other, minutes, "updated_at")
        FicKind().upkeep(any_home.client().store)
        assert any_home.client().job(job.id).status == status


@pytest.mark.parametrize("status", [404, 410])
def test_a_proxys_bare_404_is_an_outage_and_not_a_deletion(home, ao3, fetch, skip_waits, status):
    job = fetch(ao3.answers("/works/1", (status, b"<h1>Not Found</h1><hr>nginx")))
    assert (job.status, job.attempt) == ("PENDING", 0)
    ao3.work(1)
    skip_waits()
    assert home.work(job).status == "COMPLETED"
