import gzip
import os
import stat
import tarfile

import pytest

from tests.releases.archives.support import FILES, make_tar, make_zip, tar_member


def symlink(name, target):
    return tar_member(name, type=tarfile.SYMTYPE, linkname=target)


def hard_link(name, target):
    return tar_member(name, type=tarfile.LNKTYPE, linkname=target)


def folder(name, **fields):
    return tar_member(name, type=tarfile.DIRTYPE, **{"mode": 0o755} | fields)


def tar(*members):
    return {"t.tar": make_tar(members)}


ESCAPES = {
    "a name": [tar_member("../victim", b"x")],
    "a name that descends first": [tar_member("a/../../victim", b"x")],
    "a link": [symlink("link", "../victim")],
    "an absolute link": [symlink("link", "/")],
    "a link that leaves and comes back": [symlink("link", "../out/file")],
    "a file through a link": [symlink("up", ".."), tar_member("up/victim", b"x")],
    "a link through a link": [symlink("here", "."), symlink("here/up", "..")],
    "a chain": [symlink("a/root", ".."), symlink("up", "a/root/..")],
    "a chain in the other order": [symlink("up", "a/root/.."), symlink("a/root", "..")],
    "a chain that another archive could complete": [symlink("up", "later/..")],
    "a link over a folder": [tar_member("a/file", b"x"), symlink("a", ".")],
    "a hard link": [hard_link("link", "../victim")],
    "a hard link through a link": [symlink("up", ".."), hard_link("link", "up/victim")],
    "a hard link that moves a link": [symlink("a/up", ".."), hard_link("up", "a/up")],
    "endless depth": [tar_member("a/" * 300 + "file")],
}


@pytest.mark.parametrize("escape", ESCAPES)
def test_nothing_leaves_the_folder(bare, escape):
    assert bare.error(tar(*ESCAPES[escape])).code == "UNSAFE_ARCHIVE"
    assert sorted(os.listdir(bare.out.parent)) == ["0", "out", "scratch"]


def test_absolute_names_land_inside_and_cannot_be_linked_to(bare, tmp_path):
    (victim := tmp_path / "victim").write_bytes(b"mine")
    files = bare.files(tar(tar_member(str(victim), b"x"), tar_member("C:/win", b"y")))
    assert files == {str(victim)[1:]: b"x", "win": b"y"}
    assert bare.error(tar(hard_link("link", str(victim)))).code == "UNSAFE_ARCHIVE"
    assert (victim.read_bytes(), victim.stat().st_nlink) == (b"mine", 1)


def test_links_that_stay_inside_are_kept(bare):
    links = {"bin/tool": "../lib/tool.1", "lib/tool.1": "tool", "gone": "absent", "loop": "loop"}
    members = [symlink(*link) for link in links.items()]
    members += [tar_member("lib/tool", b"x"), hard_link("same", "./lib/tool")]
    assert bare.files(tar(*members)) == links | {"lib/tool": b"x", "same": b"x"}
    assert (bare.out / "bin/tool").samefile(bare.out / "same")


def test_the_last_entry_of_a_name_wins_without_writing_through_the_first(bare):
    members = [tar_member("a", b"old"), hard_link("b", "a"), symlink("c", "a")]
    members += [tar_member("b", b"newer"), tar_member("c", b"newest")]
    result = bare(tar(*members))
    assert [(bare.out / name).read_bytes() for name in "abc"] == [b"old", b"newer", b"newest"]
    assert (result.files, result.size) == (3, 14)


def test_modes_and_times_are_kept_but_not_privileges_or_devices(bare):
    bare(
        tar(
            folder(".", mode=0o500),
            folder("locked", mode=0o2555, mtime=1000),
            tar_member("locked/run", b"x", mode=0o6775, mtime=2000.5),
            tar_member("device", type=tarfile.CHRTYPE),
            tar_member("pipe", type=tarfile.FIFOTYPE),
        )
    )
    assert os.listdir(bare.out) == ["locked"]
    assert bare.out.stat().st_mode & stat.S_IWUSR
    for name, expected in {"locked": (0o555, 1000), "locked/run": (0o775, 2000.5)}.items():
        found = (bare.out / name).stat()
        assert (stat.S_IMODE(found.st_mode), found.st_mtime) == expected


def test_a_stream_of_undeclared_size_stops_at_the_limit(bare):
    error = bare.error({"t.gz": gzip.compress(bytes(5_000_000))}, max_bytes=1_000_000)
    assert error.code == "LIMIT_EXCEEDED"
    assert "TUGLINE_MAX_EXTRACT_BYTES" in error.message
    assert (bare.out / "t").stat().st_size <= 1_000_000


def test_padding_after_a_tar_cannot_go_on_for_ever(bare):
    archive = {"t.tgz": gzip.compress(make_tar() + bytes(5_000_000))}
    assert bare.error(archive, max_bytes=1_000_000).code == "LIMIT_EXCEEDED"


def test_implied_folders_count_as_entries(bare):
    error = bare.error(tar(tar_member("a/b/c/d")), max_entries=3)
    assert error.code == "LIMIT_EXCEEDED"
    assert "TUGLINE_MAX_EXTRACT_ENTRIES" in error.message


def test_an_archive_exactly_at_the_limits_passes(bare):
    limits = {"max_bytes": sum(map(len, FILES.values())), "max_entries": 6}
    assert bare.files({"t.zip": make_zip(FILES | {"sub/": b""})}, **limits) == FILES


def test_a_declared_size_past_the_free_space_is_refused_at_once(bare):
    huge, _ = tar_member("huge", size=2**59)
    assert bare.error({"t.tar": huge.tobuf(tarfile.GNU_FORMAT)}).code == "NO_SPACE"
    assert not os.listdir(bare.out)
