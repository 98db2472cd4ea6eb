"""Which programs `get` unpacks, and which it saves."""

import io

import py7zr
import pytest

from app.archives.self_extractors import is_plain_self_extractor
from tests.archives.old_writers import cab, lzh
from tests.archives.rar_writer import member, rar4, rar5
from tests.support.getting import named
from tests.support.samples import noise, tree, zipped


def seven_zipped():
    with py7zr.SevenZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(b"1", "a")
    return packed.getvalue()


PROGRAM, SEVEN_ZIP, ZIP = b"MZ" + noise(5000), seven_zipped(), zipped({"a": "1"})
UNPACKED = {
    "7z": PROGRAM + SEVEN_ZIP,
    "signed 7z": PROGRAM + SEVEN_ZIP + noise(10_000),
    "RAR 4": PROGRAM + rar4({b"a": b"1"}),
    "RAR 5": PROGRAM + rar5(member("a", b"1")),
    "lzh": PROGRAM + lzh({b"a": b"1"}),
    "zip": PROGRAM + "WinZip Self-Extractor".encode("utf-16-le") + ZIP,
}
SAVED = {
    "a program": PROGRAM,
    "a launcher": PROGRAM + ZIP,
    "a 7z installer": PROGRAM + b';!@Install@!UTF-8!\nRunProgram="setup.exe"' + SEVEN_ZIP,
    "a RAR installer": PROGRAM + rar5(member("CMT", b"Silent=1\r\nSetup=setup.exe")),
    "a cab installer": PROGRAM + cab({b"a": b"1"}),
    "a 7z among its resources": PROGRAM + SEVEN_ZIP + noise(100_000),
    "no program": ZIP,
}


@pytest.mark.parametrize("kind", UNPACKED | SAVED)
def test_only_a_program_that_just_unpacks_is_taken_for_an_archive(tmp_path, kind):
    (tmp_path / "t.exe").write_bytes((UNPACKED | SAVED)[kind])
    assert is_plain_self_extractor(tmp_path / "t.exe") == (kind in UNPACKED)


def test_a_self_extractor_gets_a_folder_however_it_comes(get, home, server):
    (home.cwd / "local.exe").write_bytes(UNPACKED["7z"])
    urls = [
        server.add("/Mod.EXE", UNPACKED["zip"]),
        server.add("/dl", UNPACKED["7z"], headers=named("late.exe")),
        server.add("/setup.exe", SAVED["a 7z installer"]),
        str(home.cwd / "local.exe"),
    ]
    first = get(urls)
    unpacked = dict.fromkeys(["Mod/a", "late/a", "local/a"], b"1")
    assert tree(home.out) == unpacked | {"setup.exe": SAVED["a 7z installer"]}
    assert {job.id for job in get(urls)} == {job.id for job in first}


def test_no_extract_saves_a_self_extractor(get, home, server):
    get(server.add("/t.exe", UNPACKED["7z"]), extract=False)
    assert tree(home.out) == {"t.exe": UNPACKED["7z"]}
