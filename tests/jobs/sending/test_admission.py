"""What runs next. The queue is a list here; tests/tasks has the same on Redis and Celery."""

from collections import Counter
from datetime import timedelta

import pytest

from app.core.errors import RetryableError
from app.jobs import transitions
from app.jobs.limits import holds
from app.jobs.outcome import Outcome
from app.jobs.sending import admission, backlog
from app.jobs.sending.admission import AHEAD, Admission
from tests.support.engine import claim, raising, urls


def parts(count):
    return [f"http://a/t.7z.{number:03}" for number in range(1, count + 1)]


class Worker:
    """Takes messages in order while it has a free slot, and admits more when it settles a job."""

    def __init__(self, client, queue="downloads"):
        self.client, self.queue = client, queue
        self.admission = Admission(client.store)
        self.messages, self.running, self.started = [], [], []

    def admit(self, **how):
        for delivery in self.admission.admit([self.queue], **how):
            self.messages += [(ticket.job_id, delivery.stamp) for ticket in delivery.jobs]

    def fill(self):
        self.admit()
        while self.messages and len(self.running) < self.client.settings.concurrency(self.queue):
            job_id, stamp = self.messages.pop(0)
            if job := claim(self.client, job_id, stamp=stamp):
                self.running.append(job)
                self.started.append(job.url.removeprefix("http://"))
        return Counter(job.host for job in self.running)

    def finish(self, host=None):
        job = next(job for job in self.running if host in (None, job.host))
        self.running.remove(job)
        with self.client.store.db.write() as session:
            done = transitions.Finished(job, Outcome(), transitions.Progress(0, 0, None))
            transitions.complete(self.client.store, session, [done])
        return self.fill()

    def drain(self):
        self.fill()
        while self.running:
            self.finish()
        return self.started


@pytest.fixture
def one_slot(any_home):
    any_home.env["TUGLINE_DOWNLOADS_CONCURRENCY"] = "1"
    return any_home.client()


def test_a_backlog_stays_in_sql_and_runs_in_order(client):
    client.submit_downloads(urls("a", 45))
    worker = Worker(client)
    worker.admit()
    assert len(worker.messages) == 4
    assert worker.drain() == [f"a/{n}.bin" for n in range(45)]


def test_raising_or_lowering_a_sent_jobs_priority_moves_it(one_slot):
    first, second, *_, last, _ = one_slot.submit_downloads(parts(AHEAD))
    worker = Worker(one_slot)
    worker.admit()
    assert len(worker.messages) == AHEAD
    one_slot.priority(last, 1)
    one_slot.priority(first, -1)
    started = [url.removeprefix("a/") for url in worker.drain()]
    assert (started[:2], started[-1]) == ([last.name, second.name], first.name)


def test_a_retried_set_keeps_its_order(one_slot):
    jobs = one_slot.submit_downloads(urls("a", 12))
    one_slot.cancel(jobs)
    one_slot.retry(jobs[::-1])
    assert Worker(one_slot).drain() == [f"a/{n}.bin" for n in range(12)]


def test_priority_beats_messages_that_were_already_sent(one_slot):
    *_, last = one_slot.submit_downloads(urls("a", 3))
    worker = Worker(one_slot)
    worker.admit()
    one_slot.submit_downloads(urls("late", 1), priority=-1)
    one_slot.submit_downloads(urls("urgent", 1), priority=5)
    one_slot.priority(last, 9)
    assert worker.drain() == ["a/2.bin", "urgent/0.bin", "a/0.bin", "a/1.bin", "late/0.bin"]


def test_hosts_take_turns_even_in_one_slot(one_slot):
    one_slot.submit_downloads([*urls("z", 3), *urls("b", 2), *urls("c", 1)])
    assert "".join(url[0] for url in Worker(one_slot).drain()) == "zbczbz"


def test_a_host_whose_jobs_never_end_gets_no_more_than_its_share(client):
    client.submit_downloads(urls("silent", 50))
    worker = Worker(client)
    assert worker.fill() == {"silent": 4}
    client.submit_downloads(urls("good", 12))
    assert worker.finish("silent") == {"silent": 3, "good": 1}
    assert worker.finish("silent") == {"silent": 2, "good": 2}
    for _ in range(10):
        assert worker.finish("good") == {"silent": 2, "good": 2}


def test_every_host_is_reached_when_there_are_more_than_one_look_takes(one_slot):
    hosts = [f"h{number:03}" for number in range(backlog.MOST_HOSTS + 6)]
    one_slot.submit_downloads([url for host in hosts for url in urls(host, 3)])
    worker = Worker(one_slot)
    worker.fill()
    for _ in range(len(hosts) + 10):
        worker.finish()
    assert {url.partition("/")[0] for url in worker.started} == set(hosts)


def test_a_host_with_every_slot_makes_way_after_a_while_and_loses_nothing(
    any_home, client, monkeypatch
):
    client.submit_downloads(urls("trickle", 6))
    worker = Worker(client)
    worker.fill()
    any_home.sql("UPDATE jobs SET bytes_done = 9 WHERE name != '1.bin'")
    client.submit_downloads(urls("good", 1))
    worker.admission.preempt("downloads")
    assert len(client.jobs(status="in_progress")) == 4

    monkeypatch.setattr(admission, "PREEMPT_AFTER", timedelta())
    for _ in range(3):
        worker.admission.preempt("downloads")
    victim = client.job(worker.running.pop(1).id)
    assert (victim.status, victim.attempt) == ("PENDING", 0)
    assert worker.fill() == {"trickle": 3, "good": 1}


def test_what_cannot_start_takes_no_room_from_what_can(one_slot):
    one_slot.pause(one_slot.submit_downloads(urls("paused", 2), priority=3))
    one_slot.submit_downloads(urls("cooling", 2), priority=2)
    one_slot.submit_downloads(urls("open", 1))
    with one_slot.store.db.write() as session:
        now = one_slot.store.db.now()
        holds.cool_down(session, "downloads", now, now + timedelta(hours=1), "Down", "cooling")
    assert Worker(one_slot).drain() == ["open/0.bin"]
    assert {job.waiting.reason for job in one_slot.jobs(status="pending")} == {"Paused", "Down"}


def test_a_job_keeps_its_place_after_an_error_unless_sent_to_the_back(any_home, one_slot):
    first, second, _ = one_slot.submit_downloads(urls("a", 3))
    any_home.work_as(first, raising(RetryableError("X", "x", to_back=True)))
    any_home.work_as(second, raising(RetryableError("X", "x")))
    assert Worker(one_slot).drain() == ["a/1.bin", "a/2.bin", "a/0.bin"]


def test_a_rate_limited_queue_gets_one_message_a_slot(client):
    client.submit_fics([f"https://archiveofourown.org/works/{n}" for n in range(1, 6)])
    worker = Worker(client, "ao3")
    worker.admit()
    worker.admit()
    assert len(worker.messages) == 1


def test_a_host_gets_no_more_slots_than_it_has_connections(any_home):
    any_home.env["TUGLINE_HOST_CONNECTIONS"] = "2"
    any_home.client().submit_downloads(urls("a", 9), priority=1)
    worker = Worker(any_home.client())
    assert worker.fill() == worker.finish() == {"a": 2}
    any_home.client().submit_downloads(urls("b", 1))
    assert worker.fill() == {"a": 2, "b": 1}
