"""How servers really behave, and what a download must make of it."""

import errno
import gzip
import hashlib
import os
import shutil
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from email.utils import formatdate

import pytest

from app.net.download.remote_file import RemoteFile
from tests.support.getting import in_turn, saved
from tests.support.samples import KIB, MIB, noise, tree
from tests.support.server import Server
from tests.support.wait import wait_for

DATA = noise(300 * KIB)
LARGE = noise(6 * MIB, 1)
NO_VALIDATOR = {"ETag": None}


@pytest.fixture
def get(home):
    def run(url, **options):
        return home.finish(home.client().submit_downloads(url, home.out, **options))[0]

    return run


class Crowd:
    """A route that counts simultaneous requests, and refuses those past `allowed`."""

    def __init__(self, data, allowed=100, refusal=503):
        self.data, self.allowed, self.refusal = data, allowed, refusal
        self.now = self.most = 0
        self.lock = threading.Lock()

    def __call__(self, request):
        with self.lock:
            if self.now >= self.allowed:
                return request.reply(self.refusal)
            self.now += 1
            self.most = max(self.most, self.now)
        try:
            return request.serve(self.data, rate=4 * MIB)
        finally:
            with self.lock:
                self.now -= 1


def test_a_small_file_costs_one_request_and_leaves_nothing_else(get, home, server):
    job = get(server.add("/a.bin", DATA))
    assert tree(home.out) == {"a.bin": DATA}
    assert (job.progress_percent, job.bytes_done, job.attempt) == (100, len(DATA), 1)
    assert [seen.method for seen in server.requests] == ["GET"]
    assert list((home.path / "parts").iterdir()) == []


def test_a_large_file_comes_in_several_ranges_at_once(get, server):
    crowd = Crowd(LARGE)
    assert saved(get(server.route("/a.bin", crowd))) == LARGE
    assert crowd.most > 1


def test_downloads_share_the_connection_limit_of_their_host(home, server, monkeypatch):
    home.env["TUGLINE_HOST_CONNECTIONS"] = "3"
    opened, counts, real = set(), [], RemoteFile.open

    class Counted:
        def __init__(self, *arguments):
            self.inner = real(*arguments)

        def __enter__(self):
            opened.add(self)
            counts.append(len(opened))
            return self.inner.__enter__()

        def __exit__(self, *exception):
            opened.discard(self)
            return self.inner.__exit__(*exception)

    monkeypatch.setattr(RemoteFile, "open", lambda *arguments: Counted(*arguments))
    urls = [server.add(f"/{n}.bin", LARGE[: 3 * MIB], rate=4 * MIB) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        jobs = list(pool.map(home.work, home.client().submit_downloads(urls, home.out)))
    assert [saved(job) for job in jobs] == [LARGE[: 3 * MIB]] * 4
    assert max(counts) == 3


@pytest.mark.parametrize("refusal", [429, 503, 403])
def test_a_host_that_allows_one_connection_costs_no_attempt(get, server, refusal):
    job = get(server.route("/a.bin", Crowd(LARGE[: 3 * MIB], 1, refusal)))
    assert (saved(job), job.attempt) == (LARGE[: 3 * MIB], 1)


def test_files_take_turns_at_a_host_that_allows_one_connection(home, server):
    crowd = Crowd(LARGE[:MIB], allowed=1, refusal=429)
    jobs = home.client().submit_downloads(
        [server.route(f"/{n}.bin", crowd) for n in range(3)], home.out
    )

    def finish(job):
        wait_for(lambda: not home.work(job).status.is_live)  # A refusal holds the host briefly.
        return home.client().job(job)

    with ThreadPoolExecutor(3) as pool:
        jobs = list(pool.map(finish, jobs))
    assert [(saved(job), job.attempt) for job in jobs] == [(LARGE[:MIB], 1)] * 3


@pytest.mark.parametrize("headers", [None, NO_VALIDATOR])
def test_drops_are_resumed_at_once_without_fetching_bytes_again(get, server, headers):
    job = get(server.add("/a.bin", DATA, headers=headers, drop_after=50 * KIB))
    assert (saved(job), job.attempt) == (DATA, 1)
    assert server.bytes_sent("/a.bin") <= len(DATA) + (56 * KIB if headers else 0)


def test_a_stall_is_resumed_at_once(get, home, server):
    home.env["TUGLINE_HTTP_TIMEOUT_S"] = "1"
    answers = in_turn(lambda r: r.serve(DATA, hold_after=1000), lambda r: r.serve(DATA))
    job = get(server.route("/a.bin", answers))
    assert (saved(job), job.attempt) == (DATA, 1)
    assert server.requests[-1].headers["Range"] == "bytes=1000-"


def test_a_body_that_is_always_short_never_completes(get, home, server):
    job = get(server.add("/a.bin", DATA, ranges=False, drop_after=1000))
    assert (job.status, job.error.code, job.attempt) == ("FAILED", "NETWORK", 3)
    assert not home.out.exists()


def test_a_chunked_body_without_its_end_never_completes(get, server):
    def cut(request):
        headers = {"Content-Length": None, "Transfer-Encoding": "chunked"}
        request.reply(200, b"5\r\nhello\r\n", headers)
        request.close_connection = True

    assert get(server.route("/a.bin", cut)).status == "FAILED"


@pytest.mark.parametrize("honours_if_range", [True, False])
@pytest.mark.parametrize("headers", [None, NO_VALIDATOR])
def test_a_file_that_changes_between_requests_is_never_spliced(
    get, server, headers, honours_if_range
):
    newer = noise(len(DATA), 2)

    def later(request):
        if not honours_if_range:
            del request.headers["If-Range"]
        request.serve(newer, headers=headers)

    first = lambda request: request.serve(DATA, headers=headers, drop_after=100 * KIB)  # noqa: E731
    assert saved(get(server.route("/a.bin", in_turn(first, later)))) == newer


def test_a_change_seen_by_a_second_connection_restarts_the_download(get, server):
    newer = noise(len(LARGE), 2)
    answers = in_turn(lambda r: r.serve(LARGE, rate=200 * KIB), lambda r: r.serve(newer))
    assert saved(get(server.route("/a.bin", answers))) == newer


@pytest.mark.parametrize("first", [None, NO_VALIDATOR])
def test_a_change_near_the_start_is_seen_without_a_validator(get, server, first):
    newer = b"new" + DATA[3:]

    def later(request):
        del request.headers["If-Range"]
        request.serve(newer, headers=NO_VALIDATOR)

    answers = in_turn(lambda r: r.serve(DATA, headers=first, drop_after=100 * KIB), later)
    assert saved(get(server.route("/a.bin", answers))) == newer


@pytest.mark.parametrize("body", ["<html>busy</html>", ""])
def test_a_notice_with_status_200_never_replaces_the_file(get, server, body):
    def notice(request):
        request.reply(200, body, {"Content-Type": "text/html" if body else None})

    crowded = in_turn(lambda r: r.serve(LARGE, rate=8 * MIB), notice)
    assert saved(get(server.route("/crowded.xyz", crowded))) == LARGE
    dropped = in_turn(lambda r: r.serve(DATA, drop_after=1000), notice, lambda r: r.serve(DATA))
    job = get(server.route("/dropped.xyz", dropped))
    assert (saved(job), job.attempt) == (DATA, 2)
    assert server.requests[-1].headers["Range"] == "bytes=1000-"


def test_a_link_that_works_once_is_read_to_its_end_while_other_requests_hang(get, server):
    finished = threading.Event()

    def refuse_late(request):
        finished.wait(10)
        request.reply(403)

    url = server.route("/a.bin", in_turn(lambda r: r.serve(LARGE, rate=4 * MIB), refuse_late))
    job = get(url)
    finished.set()
    assert saved(job) == LARGE
    assert len(server.requests) > 1


@pytest.mark.parametrize("status", [400, 403, 501])
def test_a_server_that_rejects_the_range_header_is_asked_without_it(get, server, status):
    url = server.route("/a.bin", lambda r: r.reply(status) if r.headers["Range"] else r.serve(DATA))
    assert saved(get(url)) == DATA


def test_a_server_that_refuses_only_open_ranges_still_resumes(get, server):
    def answer(request):
        if request.headers.get("Range", "").endswith("-"):
            return request.reply(403)
        return request.serve(DATA, drop_after=200 * KIB)

    assert saved(get(server.route("/a.bin", answer))) == DATA
    assert server.bytes_sent("/a.bin") == len(DATA)


def test_early_hints_are_not_the_answer(get, server):
    def hinted(request):
        request.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n")
        request.serve(DATA)

    assert saved(get(server.route("/a.bin", hinted))) == DATA


def test_a_server_that_ignores_ranges_is_read_again_from_the_start(get, server):
    answers = in_turn(
        lambda r: r.serve(DATA, ranges=False, drop_after=1000),
        lambda r: r.serve(DATA, ranges=False),
    )
    job = get(server.route("/a.bin", answers))
    assert (saved(job), job.attempt) == (DATA, 1)


def test_a_server_that_answers_every_if_range_in_full_gives_one_stream(get, server):
    def answer(request):
        request.serve(LARGE, ranges="If-Range" not in request.headers, rate=8 * MIB)

    assert saved(get(server.route("/a.bin", answer))) == LARGE


def test_a_range_other_than_the_one_asked_for_is_not_used(get, server):
    def wrong(request):
        if "Range" in request.headers:
            request.headers.replace_header("Range", "bytes=10-")
        request.serve(DATA)

    answers = in_turn(lambda r: r.serve(DATA, drop_after=1000), wrong)
    assert saved(get(server.route("/a.bin", answers))) == DATA


def test_a_server_that_caps_its_ranges_is_asked_for_the_rest(get, server):
    def capped(request):
        start = int(request.headers["Range"][6:].partition("-")[0])
        request.headers.replace_header("Range", f"bytes={start}-{start + 99_999}")
        request.serve(DATA)

    assert saved(get(server.route("/a.bin", capped))) == DATA


def test_a_link_that_works_only_once_is_enough(get, server):
    answers = in_turn(lambda r: r.serve(LARGE, rate=8 * MIB), lambda r: r.reply(410))
    assert saved(get(server.route("/a.bin", answers))) == LARGE


def test_an_expired_signed_target_is_resolved_again(get, server):
    server.route("/old", in_turn(lambda r: r.serve(DATA, drop_after=1000), lambda r: r.reply(403)))
    server.add("/new", DATA)
    url = server.route(
        "/a.bin", in_turn(lambda r: r.redirect("/old"), lambda r: r.redirect("/new"))
    )
    job = get(url)
    assert (saved(job), job.attempt, job.name) == (DATA, 1, "a.bin")
    assert server.bytes_sent("/new") == len(DATA) - 1000


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_a_snooze_that_says_why_and_until_when(get, server, status, as_date):
    value = formatdate(time.time() + 600, usegmt=True) if as_date else "600"
    job = get(server.route("/a.bin", lambda r: r.reply(status, headers={"Retry-After": value})))
    assert (job.status, job.attempt) == ("PENDING", 0)
    assert str(status) in job.waiting.reason
    assert timedelta(seconds=540) < job.waiting.until - job.updated_at < timedelta(seconds=601)


@pytest.mark.parametrize(
    ("status", "code", "attempts"),
    [
        (404, "NOT_FOUND", 1),
        (403, "ACCESS_DENIED", 1),
        (451, "HTTP_ERROR", 1),
        (500, "SERVER_ERROR", 3),
    ],
)
def test_only_errors_that_may_pass_are_retried(get, server, status, code, attempts):
    job = get(server.route("/a.bin", lambda request: request.reply(status)))
    assert (job.status, job.error.code, job.attempt) == ("FAILED", code, attempts)
    with_a_range = [seen for seen in server.requests if seen.headers["Range"]]
    assert (len(with_a_range), len(server.requests)) == (attempts, attempts + (status == 403))


@pytest.mark.parametrize(
    ("name", "encoding", "sent", "kept"),
    [
        ("a.csv", "gzip", gzip.compress(b"a,b"), b"a,b"),
        ("a.csv", "deflate", zlib.compress(b"a,b"), b"a,b"),
        ("a.csv", "gzip", b"a,b", b"a,b"),
        ("a.csv", "UTF-8", b"a,b", b"a,b"),
        ("a.csv.gz", "gzip", ONCE := gzip.compress(b"a,b"), ONCE),
        ("a.csv.gz", "gzip", gzip.compress(ONCE), ONCE),
    ],
    ids=["gzip", "deflate", "mislabelled", "a charset", "the file itself", "twice"],
)
def test_content_encoding_is_undone_unless_it_is_the_files_own(
    get, server, name, encoding, sent, kept
):
    url = server.add(f"/{name}", sent, headers={"Content-Encoding": encoding})
    assert saved(get(url, extract=False)) == kept


def test_an_encoded_file_is_checked_after_decoding_and_a_cut_one_fails(get, server):
    packed, headers = gzip.compress(DATA), {"Content-Encoding": "gzip"}
    url = server.add("/a.bin", packed, headers=headers)
    assert saved(get(url, sha256=hashlib.sha256(DATA).hexdigest())) == DATA
    assert "cut short" in get(server.add("/b.bin", packed[:-9], headers=headers)).error.message


def test_a_checksum_of_the_encoded_bytes_keeps_them(get, server):
    packed = gzip.compress(DATA)
    url = server.add("/a.tar.gz", packed, headers={"Content-Encoding": "gzip"})
    assert saved(get(url, extract=False, sha256=hashlib.sha256(packed).hexdigest())) == packed
    assert server.requests[0].headers["Accept-Encoding"] == "identity"


@pytest.mark.parametrize("content_type", ["text/html", "application/octet-stream"])
@pytest.mark.parametrize("name", ["a.zip", "a.7z.002", "a.iso"])
def test_a_web_page_under_an_archives_name_fails_as_one(get, server, name, content_type):
    page = "\n<!-- login -->\n<!DOCTYPE html><title>Sign in</title>"
    job = get(server.add(f"/{name}", page, content_type), sha256="0" * 64)
    assert (job.error.code, job.attempt) == ("WEB_PAGE", 1)
    assert "web page" in job.error.message


def test_a_web_page_that_was_asked_for_is_saved(get, server):
    assert saved(get(server.add("/a.html", "<html>", "text/html"))) == b"<html>"


def test_no_content_length_and_an_empty_file_both_complete(get, server):
    headers = {"Content-Length": None, "Connection": "close"}
    assert saved(get(server.route("/a.bin", lambda r: r.reply(200, DATA, headers)))) == DATA
    assert saved(get(server.add("/empty.bin", b""))) == b""


def test_a_wrong_checksum_is_fetched_afresh_and_never_saved(get, home, server):
    answers = in_turn(lambda r: r.serve(DATA[::-1]), lambda r: r.serve(DATA))
    job = get(server.route("/a.bin", answers), sha256=hashlib.sha256(DATA).hexdigest().upper())
    assert (saved(job), job.attempt) == (DATA, 2)
    assert get(server.add("/b.bin", DATA), sha256="0" * 64).error.code == "CHECKSUM_MISMATCH"
    assert list(tree(home.out)) == ["a.bin"]


@pytest.mark.parametrize("data", [DATA, LARGE], ids=["small", "large"])
def test_a_wrong_size_fails(home, server, data):
    asset = {"id": "a", "urls": [{"url": server.add("/a.bin", data), "size": 5}]}
    jobs = home.client().submit_release({"releaseId": "r", "assets": [asset]}, home.out)
    assert home.finish(jobs)[0].error.code == "SIZE_MISMATCH"


def test_a_full_disk_snoozes_and_keeps_what_was_fetched(home, server, monkeypatch):
    real = os.pwrite

    def fill_up(descriptor, data, offset):
        if offset >= 100 * KIB:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(descriptor, data, offset)

    [job] = home.client().submit_downloads(
        server.add("/a.bin", DATA, drop_after=100 * KIB), home.out
    )
    with monkeypatch.context() as patch:
        patch.setattr(os, "pwrite", fill_up)
        job = home.work(job)
    assert (job.status, job.attempt, job.waiting.reason) == ("PENDING", 0, "The disk is full")
    server.requests.clear()
    assert saved(home.finish(home.client().retry(job))[0]) == DATA
    assert server.requests[0].headers["Range"] == f"bytes={100 * KIB}-"


def test_the_rate_limit_is_shared_by_one_commands_files(home, server):
    urls = [server.add(f"/{n}.bin", DATA) for n in range(2)]
    jobs = home.client().submit_downloads(urls, home.out, limit_rate="500K")
    with ThreadPoolExecutor(2) as pool:
        jobs = list(pool.map(home.work, jobs))
    took = max(job.finished_at for job in jobs) - min(job.started_at for job in jobs)
    assert [saved(job) for job in jobs] == [DATA, DATA]
    assert took > timedelta(seconds=0.9)  # A floor, which no load on the machine can break.


@pytest.mark.parametrize("length", [len(DATA), None], ids=["declared", "unknown"])
def test_a_download_leaves_the_disks_reserve_alone(get, home, server, length):
    home.env["TUGLINE_MIN_FREE_BYTES"] = str(shutil.disk_usage(home.folder).total)
    headers = {"Content-Length": length, "Connection": "close"}
    job = get(server.route("/a.bin", lambda request: request.reply(200, DATA, headers)))
    assert job.error.code == "DISK_TOO_SMALL"
    assert not any(path.stat().st_size for path in home.path.rglob("*.partial"))


def test_the_machines_limit_binds_separate_commands_and_can_be_lifted_at_once(home, server):
    client = home.client()
    client.config("limit_rate", 10 * KIB)
    jobs = [client.submit_downloads(server.add(f"/{n}.bin", LARGE), home.out)[0] for n in (1, 2)]
    began = time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        running = pool.map(home.work, jobs)
        wait_for(lambda: all(client.job(job).bytes_done for job in jobs))
        done = sum(client.job(job).bytes_done for job in jobs)
        assert done <= (time.monotonic() - began + 0.1) * 10 * KIB
        client.config("limit_rate", 0)
        assert [saved(job) for job in running] == [LARGE, LARGE]


def test_a_job_with_no_connection_makes_way_for_another_hosts(home, server):
    home.env["TUGLINE_HOST_CONNECTIONS"] = "1"
    client = home.client()
    urls = [server.add("/a.bin", DATA, hold_after=1000), server.add("/b.bin", DATA)]
    with Server() as other, ThreadPoolExecutor(1) as pool:
        first, second, _ = client.submit_downloads([*urls, other.add("/c.bin", "c")], home.out)
        running = pool.submit(home.work, first)
        wait_for(lambda: server.requests)
        waiting = home.work(second)
        server.release()
    assert (waiting.status, waiting.attempt) == ("PENDING", 0)
    assert "free connection" in waiting.waiting.reason
    assert saved(running.result()) == saved(home.finish(client.retry(second))[0]) == DATA


def test_a_stalled_body_is_stopped_but_a_moving_one_never_is(home, server):
    home.env |= {"TUGLINE_STALL_LIMIT_S": "2", "TUGLINE_MAX_ATTEMPTS": "1"}
    urls = [
        server.add("/stuck.bin", DATA, hold_after=10),
        server.add("/slow.bin", DATA, rate=100 * KIB),
    ]
    with ThreadPoolExecutor(2) as pool:
        stuck, slow = pool.map(home.work, home.client().submit_downloads(urls, home.out))
    assert stuck.error.code == "TIME_LIMIT"
    assert saved(slow) == DATA


def test_a_cancel_stops_a_blocked_download_and_removes_its_bytes(home, server):
    client = home.client()
    [job] = client.submit_downloads(server.add("/a.bin", DATA, hold_after=1000), home.out)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(home.work, job)
        wait_for(lambda: client.job(job).bytes_done)
        client.cancel(job)
        assert running.result(timeout=15).status == "CANCELLED"
    assert list((home.path / "parts").iterdir()) == []
