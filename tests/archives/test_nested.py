import gzip
import tarfile

import pytest

from app.core.errors import PermanentError
from tests.archives.support import (
    cut_up,
    flip,
    make_tar,
    make_zip,
    noise,
    pack,
    read_files,
    tar_member,
)

INNER = make_zip({"x": noise(1000)})
X = noise(1000)


def test_inner_archives_take_their_own_place_only_when_asked(bare):
    deep = gzip.compress(make_tar([tar_member("deep.zip", INNER)]))
    files = {"a/in.zip": INNER, "b.tgz": deep, "log.txt.gz": gzip.compress(b"log")}
    files |= cut_up("set.zip", INNER, 600) | {"doc.docx": INNER, "fake.zip": b"text"}
    archive = {"t.zip": make_zip(files)}
    assert bare.files(archive) == files
    result = bare(archive, nested=True)
    expected = {"a/in/x": X, "b/deep/x": X, "log.txt": b"log", "set/x": X}
    expected |= {"doc.docx": INNER, "fake.zip": b"text"}
    assert read_files(bare.out) == expected
    assert (result.files, result.size) == (len(expected), sum(map(len, expected.values())))


def test_an_inner_archive_replaces_nothing_and_follows_no_link(bare, tmp_path):
    link = tar_member("b", type=tarfile.SYMTYPE, linkname=str(tmp_path))
    members = [tar_member("a/x", b"outer"), tar_member("a.zip", INNER), tar_member("b.zip", INNER)]
    files = bare.files({"t.tar": make_tar([link, *members])}, nested=True, keep_links=True)
    assert files == {"a/x": b"outer", "a (2)/x": X, "b": str(tmp_path), "b (2)/x": X}


@pytest.mark.parametrize("limit", [{"max_bytes": 250_000}, {"max_entries": 5}])
def test_the_limits_hold_for_all_levels_together(bare, limit):
    inner = make_zip({"zeros": bytes(100_000)})
    archive = {"t.zip": make_zip({f"{n}.zip": inner for n in range(3)})}
    assert bare.error(archive, nested=True, **limit).code == "LIMIT_EXCEEDED"


def test_nesting_has_an_end(bare):
    data = INNER
    for _ in range(9):
        data = make_zip({"t.zip": data})
    assert bare.error({"t.zip": data}, nested=True).code == "LIMIT_EXCEEDED"


def test_a_damaged_inner_archive_fails_for_good(bare):
    error = bare.error({"t.zip": make_zip({"in.zip": flip(INNER, 500)})}, nested=True)
    assert isinstance(error, PermanentError)
    assert error.message.startswith("Inside the archive, in.zip is damaged")


def test_each_level_finds_its_own_password_or_stays_packed(either, tmp_path, seven_zip):
    inner = pack(tmp_path, [seven_zip, "a", "-pinner"], "in.7z", {"x": X})
    outer = pack(tmp_path, [seven_zip, "a", "-pouter"], "t.zip", inner)
    assert either.files(outer, nested=True, passwords=["inner", "outer"]) == {"in/x": X}
    result = either(outer, nested=True, passwords=["outer"])
    assert (read_files(either.out), result.warnings[0][0]) == (inner, "NESTED_LEFT_PACKED")
