import hashlib

import pytest

from app.core.hashing import FileHashes
from app.net.download.partial import PartialFile, Remote
from app.net.download.ranges import MIB, is_worth_splitting


@pytest.fixture
def create(tmp_path):
    def create():
        remote = Remote(9, '"v1"', None, None, None, "", splits=True)
        opened.append(PartialFile.create(tmp_path / "job" / "1", remote, tmp_path / "job.spool"))
        return opened[-1]

    opened = []
    yield create
    for file in opened:
        file.close()


def test_a_file_gets_its_folder_when_its_progress_is_first_recorded(create, tmp_path):
    file = create()
    file.write(0, b"abc")
    assert [path.name for path in tmp_path.iterdir()] == ["job.spool"]
    file.save()
    assert [path.name for path in tmp_path.iterdir()] == ["job"]
    resumed = PartialFile.resume(file.folder)
    resumed.close()
    assert (resumed.written, resumed.path.read_bytes()) == ([(0, 3)], b"abc")


def test_a_spool_file_that_was_left_behind_is_never_written_to(create, tmp_path):
    """It may be a hard link to a published file."""
    (tmp_path / "job.spool").write_bytes(b"published")
    create().write(0, b"new")
    assert (tmp_path / "job.spool").read_bytes() == b"published"


def test_hashing_follows_the_leading_bytes_and_ends_with_the_whole_files_digest(create):
    file = create()
    file.hashes = FileHashes(["sha256"])
    file.write(6, b"ghi")
    file.write(0, b"abc")
    file.sync(keep_cached=False)
    assert file.hashes.position == 3
    file.write(3, b"def")
    found = file.hashes.finish(file.path, lambda: None)
    assert found == {"sha256": hashlib.sha256(b"abcdefghi").hexdigest()}


def test_hashes_are_dropped_if_bytes_that_they_have_read_are_written_again(create):
    file = create()
    file.hashes = FileHashes(["sha256"])
    file.write(0, b"abcdef")
    file.sync()
    file.write(3, b"DEFghi")
    assert file.hashes is None


@pytest.mark.parametrize(
    ("missing", "received", "elapsed_s", "expected"),
    [
        (20 * MIB, 0, 0.01, True),
        (4 * MIB, 0, 0.01, False),
        (4 * MIB, MIB // 5, 0.2, True),
        (MIB, 2 * MIB, 0.2, False),
        (1000 * MIB, 0, 0.01, False),
        (1000 * MIB, 20 * MIB, 0.2, True),
        (1000 * MIB, 150 * MIB, 0.2, False),
    ],
)
def test_more_connections_open_only_where_they_help(missing, received, elapsed_s, expected):
    assert is_worth_splitting(missing, received, elapsed_s) is expected
