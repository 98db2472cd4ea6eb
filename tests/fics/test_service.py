"""With a real broker and real workers."""

import psutil

from tests.fics.pages import work_page
from tests.fics.stand_in import DELETED, HTML


def test_two_workers_and_a_kill_never_bring_two_requests_too_close(any_home, ao3):
    any_home.env |= {"AO3_MIN_REQUEST_INTERVAL_MS": "300", "TUGLINE_LEASE_S": "3"}
    workers = [any_home.start_workers("ao3") for _ in range(2)]
    links = [ao3.redirect(f"/works/{n}", f"/works/{n}/chapters/1") for n in range(1, 5)]
    for number in range(1, 5):
        ao3.page(f"/works/{number}/chapters/1", work_page())
    killed = []

    def kill_the_asker(request):
        if not killed:
            [(worker,)] = any_home.sql("SELECT worker FROM jobs WHERE url = :url", url=links[1])
            family = psutil.Process(int(worker.rpartition("/")[2])).parents()
            killed.extend(w for w in workers if w.pid in {parent.pid for parent in family})
            killed[0].kill_all()
        request.serve(work_page(), HTML)

    ao3.server.route("/works/2/chapters/1", kill_the_asker)
    jobs = any_home.client().submit_fics(links)
    for job in jobs:
        any_home.wait_until(job, "COMPLETED")
    assert "RECOVERED_FROM_RESTART" in any_home.events(jobs[1])
    assert len(ao3.targets) >= 10
    assert min(ao3.gaps) >= 0.3


def test_the_command_shows_a_fic_and_fails_for_a_deleted_one(home, ao3):
    done = home.run("fic", ao3.work(1, "The [bold]Title"), ao3.answers("/works/2", DELETED))
    assert done.returncode == 1, done
    assert "The [bold]Title" in done.stdout
    assert "deleted" in done.stdout + done.stderr


def test_recs_are_imported_and_exported_at_the_command_line(home):
    (home.cwd / "recs.csv").write_text("Title;Link\nCafé;ao3.org/works/1\nLost;\n", "cp1252")
    done = home.run("recs", "import", "recs.csv", "--server", "7")
    assert done.returncode == 0, done
    guess, rest = done.stdout.split("\n", 1)
    assert guess.startswith("The file's encoding was guessed as cp125")
    assert rest.startswith("Row 3 was not used: It has no link (Lost)\nAdded 1 rec.")
    assert '"Café"' in home.run("recs", "export", "--server", "7").stdout
    again = home.run("recs", "import", "recs.csv", "--server", "7", "--encoding", "cp1252")
    assert again.stdout.startswith("Row 3 was not used: It has no link (Lost)\nAdded 0 recs.")
