import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.core.errors import ConflictError, InputError, NotFoundError, PermanentError
from app.jobs.running.context import JobContext
from tests.support.engine import claim, finding, raising, succeed, urls
from tests.support.samples import KIB, SplitArchive, noise, tree
from tests.support.wait import wait_for

FAIL = raising(PermanentError("X", "x"))


def statuses(client):
    return [job.status for job in reversed(client.jobs())]


def test_a_paused_job_stops_and_keeps_its_bytes_and_its_attempt(any_home, client, server):
    data = noise(200 * KIB)
    [job] = client.submit_downloads(server.add("/a.bin", data, hold_after=150 * KIB), any_home.out)
    with ThreadPoolExecutor(1) as pool:
        attempt = pool.submit(any_home.work, job)
        wait_for(lambda: client.job(job).bytes_done == 150 * KIB)
        client.pause(job)
        job = attempt.result()
    assert (job.status, job.attempt, job.waiting.reason) == ("PENDING", 0, "Paused")
    assert claim(client, job) is None
    client.resume(job.id[:6])
    assert any_home.work(job).attempt == 1
    assert (tree(any_home.out), server.bytes_sent("/a.bin")) == ({"a.bin": data}, len(data))
    with pytest.raises(ConflictError, match="already completed"):
        client.pause(job)


def test_what_is_done_to_an_extraction_is_done_to_its_parts(client, server):
    *_, extraction = client.submit_downloads(SplitArchive(server).urls)
    client.pause(extraction)
    client.priority(extraction, 7)
    assert {(job.paused, job.priority) for job in client.jobs()} == {(True, 7)}
    client.resume(extraction)
    assert not any(job.paused for job in client.jobs())


def test_a_group_is_steered_as_a_whole_and_other_work_is_left_alone(any_home, client):
    done, failed, waiting = client.submit_downloads(urls("a", 3))
    client.submit_downloads(urls("b", 1))
    any_home.work_as(done, succeed)
    any_home.work_as(failed, FAIL)
    assert [job.paused for job in client.pause(group=done)] == [False, False, True]
    assert [job.priority for job in client.priority(None, -3, group=done.id)] == [0, 0, -3]
    client.cancel(group=failed)
    assert statuses(client) == ["COMPLETED", "FAILED", "CANCELLED", "PENDING"]
    client.retry(group=waiting, priority=2)
    assert [(job.status, job.priority) for job in client.jobs(group=done)[:2]] == [
        ("PENDING", 2)
    ] * 2
    assert [job.id for job in client.forget(group=done)] == [done.id]
    assert statuses(client) == ["PENDING"] * 3


def test_retrying_a_set_skips_work_that_another_job_is_doing(any_home, client):
    jobs = client.submit_downloads(urls("a", 4))
    client.cancel(jobs)
    for job, twin in (jobs[:2], jobs[2:]):
        key = "(SELECT dedupe_key FROM jobs WHERE id = :twin)"
        any_home.sql(f"UPDATE jobs SET dedupe_key = {key} WHERE id = :id", id=job.id, twin=twin.id)
    client.retry(jobs[1])
    client.retry(jobs)
    assert statuses(client)[:2] == ["CANCELLED", "PENDING"]
    assert sorted(statuses(client)[2:]) == ["CANCELLED", "PENDING"]


def test_a_completed_job_passes_cancel_and_retry_on_to_its_children(any_home, client):
    [parent] = client.submit_downloads(urls("list", 1))
    first, _ = client.children(any_home.work_as(parent, finding(urls("item", 2))))
    any_home.work_as(first, finding(urls("deep", 1)))
    with pytest.raises(ConflictError, match="has not finished"):
        client.forget(parent)
    client.cancel(parent)
    assert statuses(client) == ["COMPLETED", "COMPLETED", "CANCELLED", "CANCELLED"]
    assert len(client.forget(parent)) == 4


def test_forget_deletes_only_unchanged_results_and_only_when_asked(any_home, client, server):
    out, archive = any_home.out, SplitArchive(server)
    links = [server.add(f"/{name}.txt", name) for name in ("kept", "edited", "gone")]
    kept, edited, gone = any_home.finish(client.submit_downloads(links, out))
    part, *_, extraction = any_home.finish(client.submit_downloads(archive.urls, out))
    (out / "mine.txt").write_text("mine")
    [own] = any_home.finish(client.submit_downloads(out / "mine.txt", out))
    (out / "edited.txt").write_text("EDITED")
    client.forget(kept)
    client.forget([edited, gone, extraction, own], delete_files=True)
    assert sorted(path.name for path in out.iterdir()) == ["edited.txt", "kept.txt", "mine.txt"]
    assert client.jobs() == []
    with pytest.raises(NotFoundError):
        client.forget(part)


def test_a_part_that_an_extraction_needs_is_not_forgotten(any_home, client, server):
    part, *_ = client.submit_downloads(SplitArchive(server).urls, any_home.out)
    part = any_home.work(part)
    with pytest.raises(ConflictError, match="still needs"):
        client.forget(part)
    assert (client.forget([part]), os.path.isfile(part.output)) == ([], True)


def test_search_finds_every_word_in_any_case(any_home, client):
    names = ["Über_100%.bin", "über alles.bin", "Война и мир.bin", "a.b.bin"]
    jobs = client.submit_downloads(urls("Mirror.test", 4))
    for job, name in zip(jobs, names, strict=True):
        any_home.sql("UPDATE jobs SET name = :name WHERE id = :id", name=name, id=job.id)
    any_home.sql("""UPDATE jobs SET result = '{"title": "A Tale"}' WHERE name = 'a.b.bin'""")
    for words, expected in {
        "ÜBER": [0, 1],
        "alles MIRROR über": [1],
        "войнА": [2],
        "tale": [3],
        "%": [0],
        "r_1": [0],
        "ü.er": [],
        "(é[\\": [],
    }.items():
        assert [job.name for job in client.jobs(search=words)][::-1] == [names[i] for i in expected]


def test_a_running_job_sees_the_speed_limit_change(client):
    context = JobContext(client.store, claim(client, *client.submit_downloads(urls("a", 1))), {})
    assert context.speed_limit is None
    assert client.config("limit_rate", "2M") == 2 * 1024**2
    wait_for(lambda: context.speed_limit == 2 * 1024**2)
    client.config("limit_rate", 0)
    assert client.status().speed_limit is None
    with pytest.raises(InputError, match="such as 500K"):
        client.config("limit_rate", "fast")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda client: client.cancel(), "Name a job"),
        (lambda client: client.pause("abcd", release="r"), "only one"),
        (lambda client: client.resume(release="r"), "no release 'r'"),
        (lambda client: client.priority([], 10**9), "from -1000000 to 1000000"),
    ],
)
def test_a_wrong_selection_is_refused(home, call, message):
    with pytest.raises(InputError, match=message):
        call(home.client())
