"""A submission as a whole, and the children that jobs add to it."""

from datetime import timedelta
from functools import partial
from typing import Any

import pytest

from app.core.errors import ConflictError, PermanentError
from app.jobs.outcome import Outcome
from app.jobs.request import Request
from app.jobs.submission import discard_abandoned
from tests.support.engine import claim, finding, raising, succeed, urls


class InSteps(Request):
    """A step for each item: a URL to add or join, or a function to call."""

    items: list[Any]

    def steps(self, settings):
        return [partial(step, item) for item in self.items]


def step(item, batch):
    if callable(item):
        return item(batch) or []
    return [batch.find(item) or batch.add("download", item, name=item, url=item)]


def interrupt(batch):
    raise KeyboardInterrupt


def left_open(home, links, process="other-host/x/1"):
    """What a submitter leaves while it is between two steps."""
    jobs = home.client().submit(InSteps(items=links))
    home.sql(
        "INSERT INTO open_submissions SELECT trace_id, :by, created_at FROM jobs WHERE id = :id",
        by=process,
        id=jobs[0].id,
    )
    return jobs


def test_an_interrupted_submission_leaves_nothing_of_its_own(client):
    [earlier] = client.submit(InSteps(items=urls("a", 1)))
    with pytest.raises(KeyboardInterrupt):
        client.submit(InSteps(items=[*urls("a", 3), interrupt]))
    assert [job.id for job in client.jobs()] == [earlier.id]
    assert claim(client, earlier)


def test_no_job_starts_before_the_last_step_and_a_dead_submitters_never_do(any_home, client):
    [job, _] = left_open(any_home, urls("a", 2))
    discard_abandoned(client.store)
    assert claim(client, job) is None
    assert client.job(job).waiting.reason == "Its submission is still being recorded"
    any_home.sql("UPDATE open_submissions SET seen_at = '2020-01-01 00:00:00'")
    discard_abandoned(client.store)
    assert client.jobs() == any_home.sql("SELECT * FROM open_submissions") == []


def test_jobs_that_a_whole_submission_joined_outlive_the_interrupted_one(any_home, client):
    shared, _ = left_open(any_home, urls("a", 2))
    client.submit(InSteps(items=[shared.url, *urls("b", 1)]))
    any_home.sql("UPDATE open_submissions SET process = NULL")
    discard_abandoned(client.store)
    assert [job.url for job in client.jobs()] == ["http://b/0.bin", shared.url]
    assert claim(client, shared)


def test_a_submission_that_lost_jobs_it_had_joined_is_refused_whole(any_home, client):
    [shared] = left_open(any_home, urls("a", 1))

    def discard_the_other(batch):
        batch.session.delete(batch.find(shared.url))

    with pytest.raises(ConflictError, match="nothing was queued"):
        client.submit(InSteps(items=[shared.url, *urls("b", 1), discard_the_other, *urls("c", 1)]))
    assert client.jobs() == []


def test_a_submission_can_begin_paused_and_a_repeat_changes_only_a_priority_it_names(client):
    [job] = client.submit(InSteps(items=urls("a", 1), priority=3), paused=True)
    assert (job.priority, job.paused, claim(client, job)) == (3, True, None)
    assert client.submit(InSteps(items=urls("a", 1)))[0].priority == 3
    assert client.submit(InSteps(items=urls("a", 1), priority=-2))[0].priority == -2


def test_children_inherit_and_are_waited_for(any_home, client):
    [parent] = client.submit(InSteps(items=urls("list", 1), priority=4))
    any_home.sql("UPDATE jobs SET trusted = false")
    [joined] = client.submit(InSteps(items=urls("item", 1)))
    parent = any_home.work_as(parent, finding(urls("item", 2)))
    first, added = client.children(parent)
    assert (first.id, first.parent_id, first.priority) == (joined.id, None, 4)
    assert (added.parent_id, added.trace_id, added.priority) == (parent.id, parent.trace_id, 4)
    assert not claim(client, added).trusted

    client.retry(client.pause(added))
    grandchild = client.children(any_home.work_as(added, finding(urls("deep", 1))))[0]
    any_home.work_as(first, succeed)
    client.prune(timedelta())
    assert client.job(added).children == [grandchild.id]
    any_home.work_as(grandchild, raising(PermanentError("X", "x")))
    assert [job.status for job in client.wait(added)] == ["COMPLETED", "FAILED"]


def test_children_are_added_with_their_parents_completion_or_not_at_all(any_home, client):
    [parent] = client.submit_downloads(urls("list", 1))

    def add_then_fail(batch):
        batch.add("download", "child", name="child")
        raise PermanentError("TOO_MANY", "Too many")

    parent = any_home.work_as(parent, lambda _: Outcome(children=add_then_fail))
    assert (parent.error.code, len(client.jobs())) == ("TOO_MANY", 1)


def test_warnings_come_from_the_submission_and_from_the_attempt_that_completed(any_home, client):
    def warn(batch):
        batch.warn(batch.find("http://a/0.bin"), "EARLY", "See http://me:pw@a/")

    def body(code, then):
        return lambda context: [context.warn(code, "Hm") for _ in range(2)] and then(context)

    [job] = client.submit(InSteps(items=[*urls("a", 1), warn]))
    any_home.work_as(job, body("LOST", raising(RuntimeError())))
    job = any_home.work_as(job, body("KEPT", succeed))
    assert [(w.code, w.message) for w in job.warnings] == [
        ("EARLY", "See http://a/"),
        ("KEPT", "Hm"),
    ]


def test_a_job_that_was_forgotten_under_its_waiter_is_no_success(client):
    [job] = client.submit_downloads(urls("a", 1))
    client.forget(client.cancel(job))
    [seen] = client.wait([job])
    assert (seen.status, seen.error.code) == ("FAILED", "FORGOTTEN")
