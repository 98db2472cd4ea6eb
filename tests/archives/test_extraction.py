"""The child process: what crosses its boundary, and that it never outlives its caller."""

import gzip
import os
import pickle
import signal
import subprocess
import sys
from unittest import mock

import psutil
import pytest

from app.archives.engines import describe_engines
from app.archives.extraction import extract
from app.core.errors import Interrupted, PermanentError, RetryableError, Snooze
from app.core.idle import IdleResources
from tests.archives.support import FILES, Extractor, make_zip, pack, read_files
from tests.support.wait import wait_for

CALLER = """
import pickle, sys
from app.archives.extraction import extract
extract(pickle.load(sys.stdin.buffer), lambda done, total: None)
"""


@pytest.fixture
def archive(tmp_path, seven_zip):
    return pack(tmp_path, [seven_zip, "a", "-phunter2"], "t.7z")


@pytest.fixture
def faulty(tmp_path, seven_zip):
    """An extractor whose 7-Zip lists as usual, but runs `script` when asked for the data."""

    def make(script):
        program = tmp_path / "7zz"
        program.write_text(f'#!/bin/sh\n[ "$1" = x ] || exec {seven_zip} "$@"\n{script}\n')
        program.chmod(0o755)
        return Extractor(tmp_path, str(program))

    return make


@pytest.fixture
def stuck(faulty, tmp_path):
    """Returns the extractor, and a function that gives its 7-Zip and child once both run."""
    note = tmp_path / "pid"

    def processes():
        if not note.exists():
            return []
        program = psutil.Process(int(note.read_text()))
        return [program, program.parent()]

    return faulty(f"echo $$ > {note}.new; mv {note}.new {note}; exec sleep 600"), processes


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_result_and_progress_come_back_and_the_volumes_are_untouched(either, archive):
    reports, size = [], sum(map(len, FILES.values()))
    request = either.request(archive, password="hunter2")
    result = extract(request, lambda *progress: reports.append(progress))
    assert read_files(either.out) == FILES
    assert (result.files, result.size, reports[-1]) == (4, size, (size, size))
    assert request.volumes[0].path.read_bytes() == archive["t.7z"]


def test_each_extraction_is_a_fresh_fork_of_one_kept_process(faulty, archive, seven_zip, tmp_path):
    parents = tmp_path / "parents"
    extractor = faulty(f'cut -d" " -f1,4 /proc/$PPID/stat >> {parents}; exec {seven_zip} "$@"')

    def fork_and_parent():
        assert extractor.in_child(archive, password="hunter2").files == 4
        return [int(pid) for pid in parents.read_text().split()[-2:]]

    with mock.patch("app.archives.extraction.IDLE", IdleResources()) as idle:
        with mock.patch("app.core.idle.IDLE_S", 600):
            (first, kept), (second, same) = fork_and_parent(), fork_and_parent()
            assert (first != second, kept) == (True, same)
            os.kill(kept, signal.SIGKILL)
            wait_for(lambda: has_ended(psutil.Process(kept)))
            _, replacement = fork_and_parent()
        assert replacement != kept
        idle.take(idle._idle[0].key).communicate()


def test_errors_keep_their_class(bare):
    with pytest.raises(PermanentError, match="is empty"):
        bare.in_child({"t.zip": b""})
    with pytest.raises(RetryableError, match=r"t\.zip is damaged: it ends too early"):
        bare.in_child({"t.zip": make_zip()[:-30]})


def test_a_full_disk_is_a_snooze(bare, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import errno, os\n"
        "def write(*_): raise OSError(errno.ENOSPC, 'No space left on device')\n"
        "os.write = write\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(Snooze) as raised:
        bare.in_child({"t.gz": gzip.compress(b"text")})
    assert (raised.value.code, raised.value.delay_s) == ("DISK_FULL", 10)


def test_modules_in_the_working_folder_are_not_imported(bare, tmp_path, monkeypatch):
    for name in ("app.py", "json.py"):
        (tmp_path / name).write_text("raise SystemExit(9)")
    monkeypatch.chdir(tmp_path)
    assert bare.in_child({"t.zip": make_zip()}).files == 4


def test_cancelling_ends_and_reaps_both_processes_which_never_show_the_password(stuck, archive):
    extractor, processes = stuck
    seen, exposed = [], []

    def cancel_once_running(done, total):
        seen.extend(processes())
        exposed.extend(str((process.cmdline(), process.environ())) for process in seen)
        if seen:
            raise Interrupted

    with pytest.raises(Interrupted):
        extractor.in_child(archive, cancel_once_running, password="hunter2")
    assert [process.is_running() for process in seen] == [False, False]
    assert "hunter2" not in str(exposed)


def test_seven_zip_gets_no_password_among_its_arguments(faulty, archive, seven_zip, tmp_path):
    extractor = faulty(f'echo "$@" > {tmp_path}/arguments; exec {seven_zip} "$@"')
    assert extractor.files(archive, password="hunter2") == FILES
    assert "hunter2" not in (tmp_path / "arguments").read_text()


def test_neither_process_outlives_a_killed_caller(stuck, archive):
    extractor, processes = stuck
    with subprocess.Popen([sys.executable, "-c", CALLER], stdin=subprocess.PIPE) as caller:
        pickle.dump(extractor.request(archive, password="hunter2"), caller.stdin)
        caller.stdin.close()
        try:
            running = wait_for(processes)
        finally:
            caller.kill()
    wait_for(lambda: all(map(has_ended, running)))


def test_a_killed_child_is_a_retryable_failure_and_takes_seven_zip_along(stuck, archive):
    extractor, processes = stuck
    seen = []

    def kill_child(done, total):
        if not seen:
            seen.extend(processes())
            if seen:
                os.kill(seen[1].pid, signal.SIGKILL)

    with pytest.raises(RetryableError, match="killed by signal 9") as raised:
        extractor.in_child(archive, kill_child, password="hunter2")
    assert raised.value.code == "EXTRACTOR_FAILED"
    wait_for(lambda: has_ended(seen[0]))


@pytest.mark.parametrize(
    ("script", "code", "words"),
    [
        ("exit 8", "EXTRACTOR_FAILED", "ran out of memory"),
        ("exit 7", "EXTRACTOR_FAILED", "rejected its command line"),
        ("exit 255", "EXTRACTOR_FAILED", "was stopped"),
        ("echo out of luck >&2; exit 2", "EXTRACTOR_FAILED", "out of luck"),
        ("kill -9 $$", "EXTRACTOR_FAILED", "killed by signal 9"),
        ("exit 1", "CORRUPT_ARCHIVE", "ends too early"),
        ("exec yes", "CORRUPT_ARCHIVE", "more data than it declares"),
    ],
)
def test_the_way_seven_zip_ends_is_explained(faulty, archive, script, code, words):
    error = faulty(script).error(archive, password="hunter2")
    assert error.code == code
    assert words in error.message


def test_a_warning_passes_when_every_entry_came_out(faulty, archive, seven_zip):
    assert faulty(f'{seven_zip} "$@"; exit 1').files(archive, password="hunter2") == FILES


def test_seven_zip_is_found_on_the_path(packaged, archive):
    assert packaged(archive, password="hunter2", seven_zip=None).engine == "7-Zip"


def test_a_setting_that_names_no_program_is_reported(tmp_path, archive):
    absent = str(tmp_path / "absent")
    assert "TUGLINE_SEVEN_ZIP" in Extractor(tmp_path, absent).error(archive).message
    report = describe_engines(absent)[0]
    assert (report.available, report.remedy) == (False, "correct or unset it")


def test_engines_describe_themselves(seven_zip, monkeypatch):
    reports = {report.name: report for report in describe_engines(seven_zip)}
    assert list(reports) == ["7-Zip", "standard library", "py7zr", "libarchive"]
    assert reports["7-Zip"].available
    assert seven_zip in reports["7-Zip"].detail
    monkeypatch.setenv("PATH", "")
    assert "apt install 7zip" in describe_engines(None)[0].remedy
