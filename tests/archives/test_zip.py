import shutil
import stat
import struct
import subprocess
import time
import zipfile
import zlib
from unittest import mock

import pytest

from app.archives import zip_crypto
from tests.archives.support import (
    FILES,
    cut_up,
    flip,
    make_zip,
    noise,
    pack,
    read_files,
    write_files,
)

LARGE = FILES | {"large": noise(200_000)}


@pytest.fixture
def with_7zip(tmp_path, seven_zip):
    return lambda *options, files=FILES: pack(tmp_path, [seven_zip, "a", *options], "t.zip", files)


@pytest.fixture
def with_info_zip(tmp_path):
    program = shutil.which("zip") or pytest.skip("missing: zip")
    return lambda *options, files=LARGE: pack(tmp_path, [program, "-r", *options], "t.zip", files)


def info(name, **fields):
    made = zipfile.ZipInfo(name, (2020, 6, 15, 12, 30, 10))
    for field, value in fields.items():
        setattr(made, field, value)
    return made


def declaring(size):
    """A zip whose one entry holds a megabyte, whatever its directory says."""
    made = make_zip({"zeros": bytes(2**20)})
    at = made.index(b"PK\1\2") + 24
    return {"t.zip": made[:at] + struct.pack("<I", size) + made[at + 4 :]}


@pytest.mark.parametrize("method", ["Copy", "Deflate", "Deflate64", "BZip2", "LZMA", "XZ"])
def test_methods_are_read_and_verified_with_nothing_installed(bare, with_7zip, method):
    files = FILES | {"text": noise(40_000).hex().encode() * 5}
    whole = with_7zip(f"-mm={method}", files=files)["t.zip"]
    assert bare.files({"t.zip": whole}) == files
    assert bare.error({"t.zip": flip(whole, len(whole) - 5000)}).code == "CORRUPT_ARCHIVE"


def test_a_rare_method_needs_seven_zip(bare, packaged, with_7zip):
    archive = with_7zip("-mm=PPMd")
    assert packaged.files(archive) == FILES
    error = bare.error(archive)
    assert error.code == "UNSUPPORTED_FORMAT"
    assert "apt install 7zip" in error.message


@pytest.mark.parametrize("cipher", ["ZipCrypto", "AES128", "AES256"])
def test_passwords(either, with_7zip, cipher):
    archive = with_7zip("-psecret", f"-mem={cipher}", files=LARGE)
    assert either.files(archive, password="secret") == LARGE
    assert either.error(archive).code == "PASSWORD_REQUIRED"
    assert either.error(archive, password="wrong").code == "WRONG_PASSWORD"


def test_aes_data_is_authenticated(bare, with_7zip):
    whole = with_7zip("-psecret", "-mem=AES256", "-mm=Copy")["t.zip"]
    assert bare.error({"t.zip": flip(whole, 20_000)}, password="secret").code == "CORRUPT_ARCHIVE"


def test_a_wrong_password_that_passes_the_one_byte_check_is_still_wrong(bare, with_info_zip):
    archive = with_info_zip("-P", "secret", files={"a": b"text" * 9})
    errors = (bare.error(archive, password=str(guess)) for guess in range(10_000))
    assert next(error for error in errors if "damaged" in error.message).code == "WRONG_PASSWORD"


def test_the_right_password_is_found_after_wrong_ones_that_pass_that_check(bare, with_info_zip):
    archive = with_info_zip("-P", "secret", files={"a": b"text" * 9})
    passwords = [*map(str, range(2000)), "secret"]
    assert bare.files(archive, passwords=passwords) == {"a": b"text" * 9}


def test_a_password_typed_in_a_windows_code_page_works(either, with_info_zip):
    """There are so many files that a wrong spelling passes the cipher's check for some."""
    files = {f"{number}.txt": b"text " * 9 for number in range(1000)}
    archive = with_info_zip("-P", "пароль".encode("cp866"), files=files)
    assert either.files(archive, password="пароль") == files


def test_the_spelling_of_a_password_is_searched_for_only_once(bare, with_info_zip):
    files = {f"{number}.txt": b"text " * 9 for number in range(100)}
    archive = with_info_zip("-P", "пароль".encode("cp866"), files=files)
    with mock.patch.object(zip_crypto, "decrypt", wraps=zip_crypto.decrypt) as decrypt:
        assert bare(archive, password="пароль").files == len(files)
    assert len(files) < decrypt.call_count < len(files) + 9


def test_members_may_have_one_password_in_different_spellings(bare, with_info_zip, tmp_path):
    """With so many files, each spelling passes the cipher's check for some of the other's."""
    files = {f"{number}.txt": b"text " * 9 for number in range(2000)}
    source, names = write_files(tmp_path / "source", files), list(files)
    path = tmp_path / "t.zip"
    for some, encoding in ((names, "cp866"), (names[::2], "utf-8")):
        command = ["zip", "-q", "-P", "пароль".encode(encoding), path, *some]
        subprocess.run(command, cwd=source, check=True)
    result = bare({"t.zip": path.read_bytes()}, password="пароль")
    assert (read_files(bare.out), result.files, result.size) == (files, 2000, 2000 * 45)


@pytest.mark.parametrize("options", [[], ["-fz"], ["-P", "secret"]], ids=["32", "64", "encrypted"])
def test_split_sets_are_read(either, with_info_zip, options):
    volumes = with_info_zip("-s", "64k", *options)
    assert len(volumes) == 4
    assert either.files(dict(reversed(volumes.items())), password="secret") == LARGE
    del volumes["t.z03"]
    assert either.error(volumes).message.startswith("t.z03 is missing")
    assert either.error({"t.zip": volumes["t.zip"]}).message.startswith("t.z01 is missing")


def test_a_zip_cut_into_pieces_is_read(bare):
    pieces = cut_up("t.zip", make_zip(), 12_000)
    assert bare.files(pieces) == FILES
    del pieces["t.zip.003"]
    assert bare.error(pieces).message.startswith("t.zip.003 is missing")


def test_a_program_in_front_and_padding_behind_are_ignored(bare):
    assert bare.files({"setup.exe": b"MZ" + noise(5000) + make_zip() + bytes(100)}) == FILES


def test_a_cut_zip_is_not_mistaken_for_the_zip_stored_in_it(bare):
    whole = make_zip({"inner.zip": make_zip(), "more": noise(5000)}, zipfile.ZIP_STORED)
    assert bare.error({"t.zip": whole[:-3000]}).code == "CORRUPT_ARCHIVE"


def test_modes_times_and_links_are_kept(bare):
    files = {
        info("run", external_attr=0o106750 << 16): b"#!",
        info("link", external_attr=0o120777 << 16): b"run",
        info("stamped", extra=struct.pack("<HHBI", 0x5455, 5, 1, 1_000_000_001)): b"",
        info("win\\file", create_system=0, external_attr=0x20): b"w",
    }
    expected = {"run": b"#!", "link": "run", "stamped": b"", "win/file": b"w"}
    assert bare.files({"t.zip": make_zip(files)}) == expected
    found = (bare.out / "run").stat()
    assert stat.S_IMODE(found.st_mode) == 0o750
    assert time.localtime(found.st_mtime)[:6] == (2020, 6, 15, 12, 30, 10)
    assert (bare.out / "stamped").stat().st_mtime == 1_000_000_001


@pytest.mark.parametrize("name", ["../x", "..\\x", "a/../../x"])
def test_a_name_that_climbs_out_is_refused(bare, name):
    assert bare.error({"t.zip": make_zip({name: b"x"})}).code == "UNSAFE_ARCHIVE"


def test_an_entry_larger_than_declared_is_stopped(bare):
    assert bare.error(declaring(10), max_bytes=1000).code == "CORRUPT_ARCHIVE"
    assert (bare.out / "zeros").stat().st_size <= 10


def test_a_given_encoding_is_used_and_reported(bare):
    result = bare({"t.zip": make_zip({"κόσμος.txt".encode("cp737"): b"1"})}, encoding="cp737")
    assert (bare.out / "κόσμος.txt").exists()
    assert (result.encoding, result.encoding_guessed) == ("cp737", False)


@pytest.mark.parametrize("encoding", ["klingon", "utf-16", "hex", "utf-8", "ascii"])
def test_an_unknown_or_unfit_encoding_is_named(bare, encoding):
    error = bare.error({"t.zip": make_zip({b"caf\x82.txt": b""})}, encoding=encoding)
    assert error.code == "BAD_ENCODING"
    assert encoding in error.message


def test_unmarked_utf8_needs_no_guess(bare):
    result = bare({"t.zip": make_zip({"café.txt".encode(): b""})})
    assert (bare.out / "café.txt").exists()
    assert (result.encoding, result.encoding_guessed) == (None, False)


def test_a_legacy_name_that_is_valid_utf8_by_chance_follows_the_others(bare):
    names = ["目录.txt", "使用说明.txt"]
    files = bare.files({"t.zip": make_zip({name.encode("gbk"): b"" for name in names})})
    assert sorted(files) == sorted(names)


def test_a_unicode_path_field_beats_the_legacy_name(bare):
    field = b"\1" + struct.pack("<I", zlib.crc32(b"_.txt")) + "表.txt".encode()
    entry = info("_.txt", extra=struct.pack("<HH", 0x7075, len(field)) + field)
    assert bare.files({"t.zip": make_zip({entry: b"1"})}) == {"表.txt": b"1"}
