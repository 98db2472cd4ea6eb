"""Through the command line, a real broker and real workers."""

import json
import os
import signal

import psutil

from app.follows import job as check_job
from tests.follows.following import check, rss, saved_in, the_follow
from tests.support.samples import zipped
from tests.support.wait import wait_for


def test_cron_needs_no_service_to_fetch_and_to_tell(home, podcast, server):
    server.route("/phone", lambda request: request.reply())
    home.env["TUGLINE_NOTIFY_URLS"] = f"json://{server.host}:{server.port}/phone"
    asset = {"id": "a", "urls": [server.add("/t.zip", zipped({"a.txt": b"a"}))]}
    manifest = server.add("/m.json", json.dumps({"releaseId": "mod", "assets": [asset]}))
    added = home.run("follow", podcast.lists("a", "b"), "--every", "90m", "--json")
    [follow] = json.loads(added.stdout)["follows"]
    assert (follow["every_s"], follow["folder"], follow["options"]) == (5400, str(home.cwd), {})
    for url in (manifest, server.add("/list.csv", "1"), server.url("/gone")):
        home.client().follow(url, home.cwd)

    done = home.run("check")
    assert done.returncode == 1, done
    assert ("Tides: 2 new" in done.stderr, "404 Not Found" in done.stderr) == (True, True)
    assert sorted(saved_in(home.cwd)) == ["Tides/a.mp3", "Tides/b.mp3", "list.csv", "mod/a/a.txt"]
    assert sorted(json.loads(seen.body)["title"] for seen in server.hits("/phone")) == [
        f"Could not check {server.host}:{server.port}/gone",
        *("Tides: 2 new", "list.csv: 1 new", "mod: 1 new"),
    ]
    assert home.run("unfollow", follow["id"]).returncode == 0
    assert home.run("check", follow["id"]).returncode == 2


def test_kill_9_in_the_middle_of_a_check_misses_and_doubles_nothing(home, podcast, server):
    """First while it reads the feed, then after the first transaction that adds its items."""
    names = [f"e{number}" for number in range(4 * check_job._ITEMS_IN_A_TRANSACTION)]
    document = rss(*map(podcast.episode, names))
    url = server.add("/feed", document, "text/xml", hold_after=len(document) // 2)
    client = home.client()
    client.follow(url, home.out, type="feed")
    home.sql(  # The second attempt's second transaction never ends.
        f"""CREATE TRIGGER stall BEFORE INSERT ON follow_debts
        WHEN (SELECT attempt FROM jobs WHERE kind = 'check') = 2
        AND (SELECT count(*) FROM follow_debts) >= {check_job._ITEMS_IN_A_TRANSACTION}
        BEGIN
            SELECT (WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n)
            SELECT count(*) FROM n);
        END"""
    )
    home.env |= {"TUGLINE_DOWNLOADS_CONCURRENCY": "2", "TUGLINE_MAX_ATTEMPTS": "5"}
    home.start_workers("downloads", "media")

    def checker():
        [(worker,)] = home.sql("SELECT worker FROM jobs WHERE kind = 'check'")
        return psutil.Process(int(worker.rpartition("/")[2]))

    def recorded():
        with client.store.db.read() as session:
            count = session.connection().exec_driver_sql("SELECT count(*) FROM follow_debts")
            return count.scalar()

    wait_for(lambda: server.hits("/feed"), what="the reconciler to queue the check")
    os.kill(checker().pid, signal.SIGKILL)
    wait_for(lambda: len(server.hits("/feed")) == 2)
    second = checker()
    server.release()
    assert wait_for(recorded) < len(names)
    second.kill()

    wait_for(lambda: the_follow(home).last_check_at)
    [job] = client.jobs(kind="check")
    assert (job.attempt, job.result["new"], len(job.children)) == (3, len(names), len(names))
    assert {job.status for job in client.wait(job)} == {"COMPLETED"}
    assert sorted(saved_in(home.out)) == sorted(f"Tides/{name}.mp3" for name in names)
    assert set(podcast.fetches(*names)) == {1}


def test_follows_move_with_their_home(home, server):
    home.env["TUGLINE_OUTPUT_DIR"] = str(home.path / "output")
    url = server.add("/a.bin", "one")
    before = home.client().follow(url, home.path / "output")
    check(home)
    home.client().close()
    moved = home.path.rename(home.folder / "moved")
    home.env |= {"TUGLINE_HOME": str(moved), "TUGLINE_OUTPUT_DIR": str(moved / "output")}
    server.add("/a.bin", "two")
    check(home)
    assert (saved_in(moved / "output"), home.path.exists()) == ({"a.bin": b"two"}, False)
    assert home.client().follow(url, moved / "output").id == before.id
