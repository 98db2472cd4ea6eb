import gzip
import os
import stat
import tarfile

import pytest

from app.core.errors import PermanentError, Snooze
from tests.archives.support import FILES, make_tar, make_zip, read_files, tar_member


def symlink(name, target):
    return tar_member(name, type=tarfile.SYMTYPE, linkname=target)


def hard_link(name, target):
    return tar_member(name, type=tarfile.LNKTYPE, linkname=target)


def folder(name, **fields):
    return tar_member(name, type=tarfile.DIRTYPE, **{"mode": 0o755} | fields)


def tar(*members):
    return {"t.tar": make_tar(members)}


OUTWARD_LINKS = {
    "a link": [symlink("link", "../victim")],
    "an absolute link": [symlink("link", "/")],
    "a link that leaves and comes back": [symlink("link", "../out/file")],
    "a chain": [symlink("a/root", ".."), symlink("up", "a/root/..")],
    "a chain in the other order": [symlink("up", "a/root/.."), symlink("a/root", "..")],
    "a chain that another archive could complete": [symlink("up", "later/..")],
    "a hard link that moves a link": [symlink("a/up", ".."), hard_link("up", "a/up")],
}
ESCAPES = {
    "a name": [tar_member("../victim", b"x")],
    "a name that descends first": [tar_member("a/../../victim", b"x")],
    "a file through a link": [symlink("up", ".."), tar_member("up/victim", b"x")],
    "a link through a link": [symlink("here", "."), symlink("here/up", "..")],
    "a link over a folder": [tar_member("a/file", b"x"), symlink("a", ".")],
    "a hard link": [hard_link("link", "../victim")],
    "a hard link through a link": [symlink("up", ".."), hard_link("link", "up/victim")],
    "endless depth": [tar_member("a/" * 300 + "file")],
}


@pytest.mark.parametrize("escape", ESCAPES)
def test_nothing_leaves_the_folder(bare, escape):
    assert bare.error(tar(*ESCAPES[escape])).code == "UNSAFE_ARCHIVE"
    assert sorted(os.listdir(bare.out.parent)) == ["0", "out", "scratch"]


@pytest.mark.parametrize("case", OUTWARD_LINKS)
def test_a_link_that_may_lead_outside_is_left_out_with_a_warning(bare, case):
    result = bare(tar(*OUTWARD_LINKS[case], tar_member("file", b"x")))
    files = read_files(bare.out)
    assert files in ({"file": b"x"}, {"file": b"x", "a/root": ".."}, {"file": b"x", "a/up": ".."})
    assert ([code for code, _ in result.warnings], result.files) == (["LINK_LEFT_OUT"], len(files))


def test_many_links_make_one_short_warning(bare):
    result = bare.in_child(tar(*(symlink(f"zone{n}", "/etc/localtime") for n in range(500))))
    ((_, message),) = result.warnings
    assert "'zone0' -> '/etc/localtime'" in message
    assert message.endswith("and 495 more")


def test_outward_links_can_be_kept_but_nothing_is_written_through_one(bare, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    link = symlink("out", str(outside))
    assert bare(tar(link), keep_links=True).warnings == []
    assert read_files(bare.out) == {"out": str(outside)}
    for intruder in (tar_member("out/x", b"x"), folder("out/x"), symlink("out/x", "y")):
        for members in ((link, intruder), (intruder, link)):
            assert bare.error(tar(*members), keep_links=True).code == "UNSAFE_ARCHIVE"
    assert os.listdir(outside) == []


def test_a_folder_and_a_file_can_take_each_others_name(bare):
    members = [tar_member("a", b"lost"), tar_member("a/x", b"1"), tar_member("a")]
    members += [folder("b"), tar_member("b", b"2"), symlink("c", "a"), folder("c")]
    result = bare(tar(*members, tar_member("c/y", b"3")))
    assert read_files(bare.out) == {"a/x": b"1", "b": b"2", "c/y": b"3"}
    assert result.warnings == [
        ("ENTRY_LEFT_OUT", "Entries were left out: 'a' (a folder took its name)")
    ]


def test_leading_folders_are_stripped_as_tar_strips_them(bare):
    members = [folder("top"), tar_member("top/a/x", b"1"), hard_link("top/y", "top/a/x")]
    members += [symlink("top/in", "a/x"), symlink("top/out", "../z"), tar_member("z", b"2")]
    result = bare(tar(*members, tar_member("./w", b"3")), strip_components=1)
    assert read_files(bare.out) == {"a/x": b"1", "y": b"1", "in": "a/x", "w": b"3"}
    assert [code for code, _ in result.warnings] == ["ENTRY_LEFT_OUT", "LINK_LEFT_OUT"]
    assert bare.error(tar(*members[:2]), strip_components=3).code == "NOTHING_LEFT"
    assert bare.error(tar(tar_member("top/../x")), strip_components=1).code == "UNSAFE_ARCHIVE"
    assert bare.files({"one.gz": gzip.compress(b"1")}, strip_components=1) == {"one": b"1"}


def test_files_that_stripping_makes_alike_are_all_kept(bare):
    names = "win/a.cfg", "mac/a.cfg", "bsd/a.cfg", "sun/a (2).cfg", "win/a.cfg"
    members = [tar_member(name, b"%d" % n) for n, name in enumerate(names)]
    result = bare(tar(*members, hard_link("mac/same", "mac/a.cfg")), strip_components=1)
    kept = {"a.cfg": b"4", "a (2).cfg": b"1", "a (3).cfg": b"2", "a (2) (2).cfg": b"3"}
    assert read_files(bare.out) == kept | {"same": b"1"}
    assert [code for code, _ in result.warnings] == ["ENTRY_RENAMED"]


@pytest.mark.parametrize("name", ["t.tar.gz", "t.tgz", "t.tar.gz.gz"])
def test_a_tarball_that_was_gzipped_twice_gives_its_files(bare, name):
    once = gzip.compress(make_tar([tar_member("a", b"1")]))
    assert bare.files({name: gzip.compress(once)}) == {"a": b"1"}


def test_other_gzip_data_inside_a_gzip_file_stays_as_it_is(bare):
    assert bare.files({"a.rds.gz": gzip.compress(inner := gzip.compress(b"1"))}) == {"a.rds": inner}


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


def disk_of(room, refusal):
    def reserve(folder, size):
        if sum(path.stat().st_size for path in folder.iterdir()) + size > room:
            raise refusal

    return reserve


def test_a_declared_size_past_the_free_space_is_refused_at_once(bare):
    huge, _ = tar_member("huge", size=2**59)
    reserve = disk_of(2**40, PermanentError("DISK_TOO_SMALL", "It needs more"))
    with pytest.raises(PermanentError) as raised:
        bare.in_child({"t.tar": huge.tobuf(tarfile.GNU_FORMAT)}, reserve=reserve)
    assert raised.value.code == "NO_SPACE"
    assert not os.listdir(bare.out)


def test_a_stream_writes_only_what_it_was_given_room_for(bare):
    bomb, room = gzip.compress(bytes(2**20)) * 1000, 100 * 2**20
    with pytest.raises(Snooze, match="No room"):
        bare.in_child({"t.gz": bomb}, reserve=disk_of(room, Snooze("DISK_FULL", "No room")))
    assert 0 < (bare.out / "t").stat().st_size <= room
