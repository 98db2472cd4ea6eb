"""`--exec`."""

import io
import json
import zipfile

import pytest

from app.core.errors import InputError
from tests.support.wait import wait_for

RECORD = "sh -c '(echo $TUGLINE_STATUS; sort) >> log'"


def told(home):
    return (home.cwd / "log").read_text().replace(f"{home.out}/", "").splitlines()


def test_the_command_gets_every_saved_file_and_runs_no_name(home, server):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("d/in.txt", "x")
    urls = server.add("/$(touch no).txt", "x"), server.add("/latest", packed.getvalue())
    done = home.run("get", *urls, server.url("/missing.txt"), "-o", home.out, "--exec", RECORD)
    assert done.returncode == 1
    assert told(home) == ["FAILED", "$(touch no).txt", "latest/d/in.txt"]
    assert not (home.cwd / "no").exists()


def test_a_detached_and_repeated_submission_runs_it_once_in_the_service(home, server):
    url = server.add("/a.bin", bytes(100_000), hold_after=10)
    home.up()
    for _ in range(2):
        assert home.run("get", url, "-o", home.out, "--exec", RECORD, "--detach").returncode == 0
    [command] = home.client().jobs(kind="exec")
    wait_for(lambda: server.hits("/a.bin"))
    assert command.waiting.reason == "Waiting for the other jobs"
    server.release()
    home.wait_until(command, "COMPLETED")
    assert told(home) == ["COMPLETED", "a.bin"]


def test_a_release_gives_its_files_when_installed_and_when_updated(home, server):
    for version in ("1", "2"):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr(f"{version}.txt", "x")
        urls = {"a": f"/{version}.zip", "b": "/b.bin"}
        assets = [{"id": k, "urls": [server.add(v, packed.getvalue())]} for k, v in urls.items()]
        (home.cwd / "m.json").write_text(json.dumps({"releaseId": "r", "assets": assets}))
        assert home.run("release", "m.json", "-o", home.out, "--exec", RECORD).returncode == 0
        assert told(home) == ["COMPLETED", f"r/a/{version}.txt", "r/b/b.bin"]
        (home.cwd / "log").unlink()


def test_its_failure_is_reported_and_the_files_stay(home, server):
    failing = "sh -c 'echo no room >&2; exit 3'"
    done = home.run("get", server.add("/a.txt", "a"), "-o", home.out, "--exec", failing)
    assert (done.returncode, (home.out / "a.txt").read_text()) == (1, "a")
    assert "exited with status 3: no room [EXEC_FAILED" in done.stderr


@pytest.mark.parametrize(
    "options", [{"exec": ""}, {"exec": "no-such-program"}, {"exec": "true", "trusted": False}]
)
def test_a_command_that_cannot_run_queues_nothing(home, server, options):
    with pytest.raises(InputError):
        home.client().submit_downloads(server.url("/a"), home.out, **options)
    assert not home.client().jobs()
