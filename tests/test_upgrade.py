"""A home that a release was killed in, with queued and half-done jobs, opens and finishes."""

import os
import re
import sqlite3
import tarfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import av
import pytest

from app.core.machine import machine_id
from app.media.mp4.sample import FPS
from tests.follows.following import work_off
from tests.saved.make_home import (
    HALF,
    LONG,
    PACKED,
    PLACEHOLDERS,
    SITE,
    manifest_file,
    publish,
    serve,
)
from tests.support.samples import KIB, tree, under

SAVED = sorted((Path(__file__).parent / "saved").glob("*-home.tar.gz"))


def unpack(saved, home, server):
    with tarfile.open(saved) as packed:
        # The attribute, unlike the `filter` argument, is accepted by Python 3.11.0 to 3.11.3.
        packed.extraction_filter = getattr(tarfile, "data_filter", None)
        packed.extractall(home.folder)
    dump = home.folder / "dump.sql"
    for path in (dump, *home.path.glob("parts/**/*.json")):
        text = path.read_text()
        for pair in zip(PLACEHOLDERS, (str(home.folder), server.base, machine_id()), strict=True):
            text = text.replace(*pair)
        path.write_text(text)
    # A tar file rounds times, and those releases knew their files by size and exact time.
    times = re.findall(r'"(\d+)-([0-9a-f]{16})-[0-9a-f]+\\?"', dump.read_text())
    for path in filter(Path.is_file, home.folder.rglob("*")):
        for size, ns in ((int(size), int(ns, 16)) for size, ns in times):
            if path.stat().st_size == size and abs(path.stat().st_mtime_ns - ns) < 1000:
                os.utime(path, ns=(ns, ns))
    with closing(sqlite3.connect(home.path / "tugline.db")) as connection:
        connection.executescript(dump.read_text())
    serve(server, home.folder / "site")


@pytest.mark.parametrize("saved", SAVED, ids=lambda path: path.name)
def test_a_released_home_finishes_its_jobs_and_keeps_its_bytes(home, server, saved):
    unpack(saved, home, server)
    home.env |= {"TUGLINE_AO3_BASE_URL": server.base, "AO3_MIN_REQUEST_INTERVAL_MS": "1"}
    client = home.client()
    jobs = client.jobs()
    assert {job.status for job in jobs} == {"COMPLETED", "IN_PROGRESS", "PENDING"}
    assert [queue.name for queue in client.status().queues if queue.paused] == ["ao3"]
    client.resume("ao3")

    jobs = client.wait(jobs, timeout=100)
    assert [(job.name, job.error) for job in jobs if job.status != "COMPLETED"] == []
    [video] = home.out.rglob("*.mp4")
    with av.open(str(video)) as opened:
        assert sum(packet.size > 0 for packet in opened.demux(video=0)) == 3 * FPS
    files = {name: data for name, data in tree(home.out).items() if video.stem not in name}
    assert files == {
        "done.txt": b"done",
        "queued.txt": b"queued",
        "long.bin": LONG,
        **under("half", PACKED) | under("named", PACKED) | under("r/a", PACKED),
    }
    assert [job.result["title"] for job in jobs if job.kind == "fic"] == ["A Work"]

    assert server.bytes_sent("/long.bin") == len(LONG) - HALF
    assert server.hits("/long.bin")[0].headers["X-Key"] == "saved"
    last_volume = (home.folder / "site" / "half.7z.003").stat().st_size
    assert server.bytes_sent("/half.7z.003") == last_volume - KIB
    for kept in ("/done.txt", "/half.7z.001", "/half.7z.002", "/clip0.ts", "/clip1.ts"):
        assert server.hits(kept) == []
    assert list(home.path.glob("parts/*")) == []


@pytest.mark.parametrize("saved", SAVED, ids=lambda path: path.name)
def test_a_released_homes_files_are_known_as_ours(home, server, saved, monkeypatch):
    unpack(saved, home, server)
    monkeypatch.setenv("http_proxy", server.base)
    client, kept = home.client(), home.folder / "kept"
    client.cancel([job for job in client.jobs() if job.status.is_live])
    client.prune(timedelta(0))
    assert [file.url for file in client.files(home.out)] == [f"{SITE}/done.txt"]
    server.add("/done.txt", "newer")
    client.submit_downloads(f"{SITE}/done.txt", home.out, refresh=True)
    work_off(home)
    assert (home.out / "done.txt").read_text() == "newer"
    if kept.exists():
        publish(server, "two")
        client.check()
        client.submit_downloads(f"{SITE}/fetched.zip", kept, refresh=True)
        client.submit_release(manifest_file(home, "two"), kept)
        work_off(home)
        for folder in ("followed", "fetched", "mod/a"):
            assert tree(kept / folder) == {"version": b"two", "only-two": b""}
