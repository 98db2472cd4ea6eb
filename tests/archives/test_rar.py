import stat

import pytest

from app.archives.volumes import check_complete
from app.core.errors import PermanentError
from tests.archives import rar_writer
from tests.archives.rar_writer import COPY, HARD_LINK, SYMLINK, member, rar4, rar5
from tests.archives.support import cut_up, flip, noise

DATA = noise(3000)
SET = rar_writer.rar5_set("x", "big", DATA, 3)


def test_files_links_modes_and_times_are_kept(rar_reader):
    archive = rar5(
        member("bin", mode=0o40750),
        member("bin/rün", DATA, 0o104755),
        member("soft", mode=0o120777, link=(SYMLINK, "bin"), size=3),
        member("first", b"one"),
        member("hard", link=(HARD_LINK, "first"), size=3),
        member("last", b"end"),
    )
    expected = {"bin/rün": DATA, "soft": "bin", "first": b"one", "hard": b"one", "last": b"end"}
    assert rar_reader.files({"x.rar": archive}) == expected
    found = (rar_reader.out / "bin/rün").stat()
    assert (stat.S_IMODE(found.st_mode), found.st_mtime) == (0o755, rar_writer.MTIME)


def test_a_reference_to_an_identical_file_is_filled_or_refused(full, libarchive):
    copy = member("b", link=(COPY, "a"), size=len(DATA))
    archive = {"x.rar": rar5(member("a", DATA), copy, member("c", b"end"))}
    assert full.files(archive) == {"a": DATA, "b": DATA, "c": b"end"}
    error = libarchive.error(archive)
    assert error.code == "UNSUPPORTED_FORMAT"
    assert "full 7-Zip" in error.message


def test_a_link_out_of_the_folder_is_left_out(rar_reader):
    archive = rar5(member("out", mode=0o120777, link=(SYMLINK, "../x"), size=4))
    assert rar_reader.files({"x.rar": archive}) == {}


CUT_AGAIN = {k: v for name, body in SET.items() for k, v in cut_up(name, body, 300).items()}


@pytest.mark.parametrize(
    "volumes",
    [
        dict(reversed(SET.items())),
        dict(zip(["q", "c", "k"], SET.values(), strict=True)),
        dict(zip(["q.rar", "c.rar", "k.rar"], SET.values(), strict=True)),
        cut_up("x.rar", rar5(member("big", DATA)), 1000),
        dict(reversed(CUT_AGAIN.items())),
    ],
    ids=["reversed", "nameless", "unrelated names", "cut at bytes", "volumes cut again"],
)
def test_volumes_are_joined(rar_reader, volumes):
    assert rar_reader.files(volumes) == {"big": DATA}


def test_a_missing_last_volume_is_named_even_between_two_files(rar_reader):
    first = rar5(member("a", DATA), number=0, is_last=False)
    error = rar_reader.error({"x.part1.rar": first})
    assert error.message == "x.part2.rar is missing from the set (have .part1.rar)"


def test_a_set_with_encrypted_headers_needs_the_full_seven_zip(full, libarchive):
    volumes = rar_writer.rar5_set("x", "big", DATA, 3, password="sécret")
    assert full.files(volumes, password="sécret") == {"big": DATA}
    assert full.error(volumes).code == "PASSWORD_REQUIRED"
    assert full.error(volumes, password="wrong").code == "WRONG_PASSWORD"
    assert libarchive.error(volumes, password="sécret").code == "UNSUPPORTED_FORMAT"
    del volumes["x.part3.rar"]
    assert full.error(volumes, password="sécret").message.startswith("x.part3.rar is missing")


def test_whole_archives_named_like_volumes_are_all_unpacked(rar_reader):
    archives = {"x.part1.rar": rar5(member("a", b"1")), "x.part2.rar": rar5(member("b", b"2"))}
    assert rar_reader.files(archives) == {"a": b"1", "b": b"2"}


@pytest.mark.parametrize("whole", [rar5(member("a", DATA)), rar4({b"a": DATA})], ids=["5", "4"])
def test_damage_is_noticed(rar_reader, whole):
    for damaged in (flip(whole, 1500), flip(whole, 30), whole[:1500], whole[:-2]):
        assert rar_reader.error({"x.rar": damaged}).code == "CORRUPT_ARCHIVE"


def test_the_end_block_is_required_only_where_the_format_requires_it(rar_reader):
    assert rar_reader.error({"x.rar": rar5(member("a", DATA))[:-8]}).code == "CORRUPT_ARCHIVE"
    assert rar_reader.files({"x.rar": rar4({b"a": DATA})[:-7]}) == {"a": DATA}


@pytest.mark.parametrize(
    ("name", "encoding"), [("Документы/отчёт.txt", "cp866"), ("表だよ/ソフト.txt", "cp932")]
)
def test_legacy_names_are_decoded(rar_reader, name, encoding):
    archive = {"x.rar": rar4({name.replace("/", "\\").encode(encoding): b"1"})}
    assert rar_reader.files(archive) == {name: b"1"}


def test_with_nothing_installed_the_error_names_the_packages(bare):
    with pytest.raises(PermanentError, match=r"libarchive13.*full 7-Zip") as raised:
        bare.in_child({"x.rar": rar5(member("a", DATA))})
    assert raised.value.code == "UNSUPPORTED_FORMAT"


@pytest.mark.parametrize("lost", [".part2.rar.002", ".part2.rar."])
def test_what_is_missing_from_volumes_that_were_cut_again_is_named(lost):
    names = [name for name in CUT_AGAIN if lost not in name]
    with pytest.raises(PermanentError, match=f"{lost.rstrip('.')} is missing"):
        check_complete(names)
