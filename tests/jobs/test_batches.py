"""A task that goes on to its host's next jobs. Bodies are stand-ins; the engine is real."""

import hashlib
import os
from unittest import mock

import pytest

from app.core.errors import HostBusy, PermanentError
from app.files.releases.folder_lock import lock_folder
from app.jobs import transitions
from app.jobs.outcome import Outcome
from app.jobs.running import core_slot, runner
from app.jobs.sending.admission import Admission
from app.jobs.upkeep.reconciler import Reconciler
from app.net.limits import Slots
from tests.support.engine import urls
from tests.support.history import illegal_steps
from tests.support.samples import SplitArchive, tree
from tests.support.wait import wait_for


@pytest.fixture
def run(any_home, client, monkeypatch):
    """Runs one task, and returns the jobs that it started. The batches are of 1, 4 and 16 jobs."""
    monkeypatch.setattr(runner, "BATCH_S", 1000)

    def run(job, **special):
        started = []

        def body(context):
            started.append(context.job.url.removeprefix("http://").removesuffix(".bin"))
            return special.get(f"at_{len(started) - 1}", lambda _: None)(context) or Outcome()

        run.task = runner.TaskRun(admission=Admission(client.store))
        with mock.patch.object(runner, "load", return_value=body):
            runner.run_job(client.store, job.id, task=run.task)
        assert not any(illegal_steps(any_home.events(each)) for each in client.jobs())
        return started

    return run


def run_for_real(client, first, monkeypatch):
    monkeypatch.setattr(runner, "BATCH_S", 1000)
    runner.run_job(client.store, first.id, task=runner.TaskRun(admission=Admission(client.store)))


def states(client):
    return [(job.status, job.attempt) for job in reversed(client.jobs())]


def fail(error):
    def raise_it(_):
        raise error

    return raise_it


def test_one_task_runs_a_list_in_order_and_a_batch_takes_one_slot(client, run):
    first, *_ = client.submit_downloads(urls("a", 30))

    def count_free_slots(_):
        assert len(client.jobs(status="in_progress")) == 4
        client.submit_downloads(urls("b", 9))
        sent = Admission(client.store).admit(["downloads"])
        client.cancel(client.jobs(search="//b/"))
        assert len(sent) == 3

    assert run(first, at_1=count_free_slots)[:5] == [f"a/{n}" for n in range(5)]
    assert states(client)[:5] == [("COMPLETED", 1)] * 5
    second, *_ = client.submit_downloads(urls("c", 30), priority=1)
    assert run(second) == [f"c/{n}" for n in range(30)]


@pytest.mark.parametrize("rival", [{"priority": 1}, {}])
def test_the_task_ends_for_a_better_job_or_another_hosts_turn(client, run, rival):
    first, *_ = client.submit_downloads(urls("a", 30))
    submit_rival = lambda _: client.submit_downloads(urls("b", 1), **rival) and None  # noqa: E731
    assert len(run(first, at_2=submit_rival)) == (5 if rival else 21)


def test_an_archives_parts_stay_with_their_chord(client, run, server):
    first, *_ = client.submit_downloads([server.url("/a.bin"), *SplitArchive(server).urls])
    assert len(run(first)) == 1


def test_a_failure_in_a_body_or_in_publishing_costs_only_its_own_job(client, run):
    jobs = client.submit_downloads(urls("a", 5))
    refused = Outcome(publish=fail(PermanentError("FILE_EXISTS", "x")))
    run(jobs[0], at_2=fail(PermanentError("NOT_FOUND", "x")), at_3=lambda _: refused)
    errors = [job.error and job.error.code for job in reversed(client.jobs())]
    assert errors == [None, None, "NOT_FOUND", "FILE_EXISTS", None]
    assert [job.id for job in run.task.incomplete] == [jobs[2].id, jobs[3].id]
    assert states(client).count(("COMPLETED", 1)) == 3


def test_a_busy_host_is_not_asked_for_the_rest_of_the_batch(client, run):
    first, *_ = client.submit_downloads(urls("a", 5))
    assert len(run(first, at_2=fail(HostBusy("RATE_LIMITED", "x", 60)))) == 3
    assert states(client) == [("COMPLETED", 1)] * 2 + [("PENDING", 0)] * 3


def test_a_job_that_turns_out_slow_holds_up_no_other(client, run):
    first, *_ = client.submit_downloads(urls("a", 5))
    split = [("COMPLETED", 1)] * 2 + [("IN_PROGRESS", 1)] + [("PENDING", 0)] * 2
    run(first, at_2=lambda _: wait_for(lambda: states(client) == split) and None)
    assert states(client) == [("COMPLETED", 1)] * 5


def test_a_job_that_locks_a_folder_leaves_its_batch_at_once(any_home, client, run):
    first, *_ = client.submit_downloads(urls("a", 5))

    def lock(context):
        lock_folder(context, any_home.out)
        assert (
            states(client) == [("COMPLETED", 1)] * 2 + [("IN_PROGRESS", 1)] + [("PENDING", 0)] * 2
        )

    run(first, at_2=lock)
    assert states(client) == [("COMPLETED", 1)] * 5


def test_a_job_that_is_cancelled_in_a_batch_publishes_nothing(client, run):
    jobs, published = client.submit_downloads(urls("a", 5)), []
    outcome = Outcome(publish=published.append)
    run(jobs[0], at_1=lambda _: outcome, at_2=lambda _: client.cancel(jobs[1]) and None)
    assert (published, [status for status, _ in states(client)].count("COMPLETED")) == ([], 4)


def test_each_file_is_flushed_before_its_job_completes(any_home, client, server, monkeypatch):
    jobs = client.submit_downloads([server.add(f"/{n}.bin", "x") for n in range(9)], any_home.out)
    flushed, fsync, complete = set(), os.fsync, transitions.complete
    monkeypatch.setattr(os, "fsync", lambda fd: flushed.add(os.fstat(fd).st_ino) or fsync(fd))

    def checked(*arguments):
        before = set(flushed)
        completed = complete(*arguments)
        assert {os.stat(job.output).st_ino for job in completed} <= before
        return completed

    monkeypatch.setattr(transitions, "complete", checked)
    run_for_real(client, jobs[0], monkeypatch)
    assert states(client) == [("COMPLETED", 1)] * 9


def test_a_dead_workers_batch_loses_no_attempt_and_its_jobs_then_run_alone(any_home, client, run):
    first, *rest = client.submit_downloads(urls("a", 4))
    with client.store.db.write() as session:
        transitions.claim_all(client.store, session, [job.id for job in rest], "far/x/1", "")
    any_home.sql("UPDATE jobs SET lease_expires_at = created_at WHERE status = 'IN_PROGRESS'")
    Reconciler(client.store, dispatcher=None).rescue()
    assert states(client) == [("PENDING", 0)] * 4
    assert run(first) == ["a/0"]


def test_the_last_jobs_are_shared_with_the_hosts_other_tasks(client):
    done, running, *_ = client.submit_downloads(urls("a", 12))
    with client.store.db.write() as session:
        last = transitions.claim(client.store, session, done.id, "here/x/1")
        finished = transitions.Finished(last, Outcome(), transitions.Progress(0, 0, None))
        transitions.complete(client.store, session, [finished])
    admission = Admission(client.store)
    with client.store.db.write() as session:
        assert len(admission.next_batch(session, last, 32)) == 11
        transitions.claim(client.store, session, running.id, "here/x/2")
        assert len(admission.next_batch(session, last, 32)) == 5


def test_files_of_one_batch_may_clash_or_share_a_source(any_home, client, server, monkeypatch):
    first, taken, twice, other = (server.add(f"/{name}.bin", name) for name in "abcd")
    any_home.out.mkdir(exist_ok=True)
    (any_home.out / "c.bin").write_text("c")
    jobs = client.submit_downloads([first, taken, twice], any_home.out)
    client.submit_downloads(twice, any_home.out, sha256=hashlib.sha256(b"c").hexdigest())
    answer = server.routes["/d.bin"]
    server.route("/d.bin", lambda r: (any_home.out / "b.bin").write_text("mine") and answer(r))
    client.submit_downloads(other, any_home.out)
    run_for_real(client, jobs[0], monkeypatch)
    assert [status for status, _ in states(client)] == ["COMPLETED", "PENDING", *["COMPLETED"] * 3]
    assert (any_home.out / "b.bin").read_text() == "mine"
    assert sorted(os.path.basename(f.path) for f in client.files()) == ["a.bin", "c.bin", "d.bin"]


def test_a_quick_batch_holds_a_core_only_while_it_computes(client, run, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    monkeypatch.setattr(core_slot, "_SLACK_S", 0)
    first, *_ = client.submit_downloads(urls("a", 21))
    cores, held = Slots(client.settings, "cores", 1), []

    def wait_for_a_server(_):
        held.append(cores.in_use())
        monkeypatch.setattr(core_slot, "_BUSY_SHARE", float("inf"))

    def look(_):
        held.append(cores.in_use())

    run(first, at_4=look, at_5=wait_for_a_server, at_6=look)
    assert held == [0, 1, 0]


def test_a_batch_goes_on_if_no_core_comes_free(client, run, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    monkeypatch.setattr(core_slot, "_LONGEST_WAIT_S", 0.05)
    first, *_ = client.submit_downloads(urls("a", 21))
    frozen_worker = Slots(client.settings, "cores", 1).acquire()
    assert len(run(first)) == 21
    frozen_worker.release()


def test_a_job_that_is_forgotten_while_it_runs_leaves_no_file(any_home, client, run):
    [job] = client.submit_downloads(urls("a", 1))

    def forget(context):
        client.cancel(job)
        client.forget(job)
        (context.workdir / "late.partial").write_text("x")

    run(job, at_0=forget)
    assert list((any_home.path / "parts").iterdir()) == []


def test_one_task_copies_a_list_of_local_files(any_home, client, monkeypatch):
    files = {f"{number}.txt": b"%d" % number for number in range(7)}
    for name, content in files.items():
        (any_home.folder / name).write_bytes(content)
    first, *_ = client.submit_downloads([str(any_home.folder / n) for n in files], any_home.out)
    run_for_real(client, first, monkeypatch)
    assert tree(any_home.out) == files


def test_a_release_is_installed_by_the_batch_that_has_its_last_file(
    any_home, client, server, monkeypatch
):
    links = [server.add(f"/{number}.txt", str(number)) for number in range(9)]
    manifest = {"release_id": "r", "assets": [{"id": "a", "urls": links}]}
    first, *_ = client.submit_release(manifest, any_home.out)
    run_for_real(client, first, monkeypatch)
    assert any_home.sql("SELECT count(DISTINCT finished_at) FROM jobs") == [(3,)]
    [release] = client.releases()
    assert (release.state, release.files) == ("installed", 9)
    client.remove("r")
    assert tree(any_home.out) == {}
