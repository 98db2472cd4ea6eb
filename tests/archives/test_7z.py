import os
import random
import stat
import subprocess

import py7zr
import pytest

from tests.archives.support import FILES, flip, noise, pack, write_files


def program_like(size):
    """Dense in the opcodes that the branch filters rewrite."""
    alphabet = b"\xe8\xe9\x0f\x84\x94\x97\x90\xb0\xeb\xf0\x48\x40\0\0\0\0\0\0\xff\xff\x01"
    return bytes(random.Random(1).choices(alphabet, k=size))


@pytest.fixture
def make(tmp_path, seven_zip):
    return lambda *options, files=FILES: pack(tmp_path, [seven_zip, "a", *options], "t.7z", files)


@pytest.mark.parametrize(
    "options",
    [
        *(f"-m0={method}" for method in ("LZMA2", "LZMA", "PPMd", "BZip2", "Deflate", "Deflate64")),
        *(f"-mf={name}" for name in ("BCJ", "BCJ2", "ARM64", "ARM", "PPC", "SPARC", "Delta:4")),
        "-m0=Copy",
        "-ms=off",
        "-mhc=off",
        "-m0=BCJ -m1=PPMd",
    ],
)
def test_every_method_is_read_with_nothing_installed(bare, make, options):
    files = FILES | {"program": program_like(300_001) + b"\xe8"}
    assert bare.files(make(*options.split(), files=files)) == files


def test_seven_zip_is_used_when_it_is_installed(bare, packaged, make):
    archive, size = make(), sum(map(len, FILES.values()))
    for extractor, engine in ((bare, "py7zr"), (packaged, "7-Zip")):
        result = extractor(archive)
        assert (result.format, result.engine, result.files, result.size) == ("7z", engine, 4, size)


def test_a_method_that_seven_zip_lacks_goes_to_the_next_engine(packaged, tmp_path):
    with py7zr.SevenZipFile(tmp_path / "t.7z", "w") as archive:
        archive.writestr(b"plain", "first")
    zstd = [{"id": py7zr.FILTER_ZSTD, "level": 3}]
    with py7zr.SevenZipFile(tmp_path / "t.7z", "a", filters=zstd) as archive:
        archive.writestr(b"zstd", "second")
    files = packaged.files({"t.7z": (tmp_path / "t.7z").read_bytes()})
    assert files == {"first": b"plain", "second": b"zstd"}


def test_modes_times_links_and_odd_names_are_kept(either, make, tmp_path):
    files = {"bin/run": b"#!", "link": "bin/run", "-x @y *.? = z ": b"odd", "Path = a": b""}
    source = write_files(tmp_path / "source", files)
    (source / "empty").mkdir(mode=0o710)
    (source / "bin/run").chmod(0o4751)
    for name in ("bin/run", "bin"):
        os.utime(source / name, ns=(0, 1_500_000_000_123_456_700))
    assert either.files(make("-snl", files=source)) == files
    assert stat.S_IMODE((either.out / "bin/run").stat().st_mode) == 0o751
    assert stat.S_IMODE((either.out / "empty").stat().st_mode) == 0o710
    for name in ("bin/run", "bin"):
        assert (either.out / name).stat().st_mtime_ns == 1_500_000_000_123_456_700


def test_content_packed_from_a_pipe_is_named_after_the_archive(either, seven_zip, tmp_path):
    command = [seven_zip, "a", "-si", tmp_path / "piped.7z"]
    subprocess.run(command, input=b"rows", check=True, capture_output=True)
    assert either.files({"db.sql.7z": (tmp_path / "piped.7z").read_bytes()}) == {"db.sql": b"rows"}


def test_an_empty_archive_gives_an_empty_folder(either, make, tmp_path):
    (tmp_path / "nothing").mkdir()
    assert either.files(make(files=tmp_path / "nothing")) == {}


@pytest.mark.parametrize("options", ["-mhe=off", "-mhe=on", "-mf=BCJ2"])
def test_passwords(either, make, options):
    archive = make("-p sé cret", options)
    assert either.files(archive, password=" sé cret") == FILES
    assert either.error(archive).code == "PASSWORD_REQUIRED"
    error = either.error(archive, password="hunter2")
    assert error.code == "WRONG_PASSWORD"
    assert "hunter2" not in error.message


@pytest.mark.parametrize("options", ["-mhe=on", "-m0=Copy"])
def test_every_password_of_a_list_is_tried(either, make, options):
    archive = make("-psecret", options)
    assert either.files(archive, passwords=["one", "", " secret ", "three"]) == FILES
    error = either.error(archive, passwords=["one", "two"])
    assert (error.code, error.message[:14]) == ("WRONG_PASSWORD", "Every password")


def test_damage_behind_a_proven_password_is_not_blamed_on_it(either, make):
    archive = make("-psecret", "-mhe=on", "-m0=Copy")["t.7z"]
    assert (
        either.error({"t.7z": flip(archive, 20_000)}, password="secret").code == "CORRUPT_ARCHIVE"
    )


def test_damage_deep_in_an_encrypted_file_is_not_blamed_on_the_password(either, make):
    archive = make("-psecret", "-mx1", files={"big": noise(3_000_000)})["t.7z"]
    error = either.error({"t.7z": flip(archive, 2_900_000)}, password="secret")
    assert error.code == "CORRUPT_ARCHIVE"
    assert either.error({"t.7z": archive}, password="wrong").code == "WRONG_PASSWORD"


def test_a_password_that_is_not_needed_is_ignored(either, make):
    assert either.files(make(), password="spare") == FILES


def test_volumes_are_joined_by_name_or_else_as_given(either, make):
    volumes = make("-v8k")
    assert either.files(dict(reversed(volumes.items()))) == FILES
    assert either.files(dict(zip("zqak", volumes.values(), strict=True))) == FILES


def test_a_missing_last_volume_is_told_from_a_short_one(either, make):
    volumes = make("-v8k")
    error = either.error(volumes | {"t.7z.002": volumes["t.7z.002"][:100]})
    assert error.code == "CORRUPT_ARCHIVE"
    assert "t.7z.002 ends too early" in error.message
    del volumes["t.7z.004"]
    error = either.error(volumes)
    assert error.message == "t.7z.004 is missing from the set (have .001, .002, .003)"


@pytest.mark.parametrize("method", ["Copy", "LZMA2", "PPMd"])
def test_damage_anywhere_is_noticed(either, make, method):
    whole = make(f"-m0={method}")["t.7z"]
    for at in (10, 40, len(whole) // 2, len(whole) - 60, len(whole) - 3):
        assert either.error({"t.7z": flip(whole, at)}).code == "CORRUPT_ARCHIVE"
        assert either.error({"t.7z": whole[:at]}).code == "CORRUPT_ARCHIVE"


def test_an_entry_named_like_an_error_does_not_change_the_diagnosis(packaged, make):
    whole = make("-m0=Copy", files={"Wrong password": noise(1000)})["t.7z"]
    assert packaged.error({"t.7z": flip(whole, 500)}).code == "CORRUPT_ARCHIVE"


def test_a_link_out_of_the_folder_is_left_out(either, make):
    assert either.files(make("-snl", files=FILES | {"up": "../.."})) == FILES


def test_declared_sizes_are_refused_before_anything_is_written(either, make):
    archive = make()
    for limit in ({"max_bytes": 10_000}, {"max_entries": 3}):
        assert either.error(archive, **limit).code == "LIMIT_EXCEEDED"
        assert not list(either.out.iterdir())
