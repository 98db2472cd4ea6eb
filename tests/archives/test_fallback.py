"""What our own readers leave to libarchive and 7-Zip, and that damage does not pass that way."""

import gzip
import lzma
import struct
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.archives.old_writers import END_MARK, cab, lzh, pax_entry, tar_entry
from tests.archives.rar_writer import member, rar4, rar5, rar5_set
from tests.archives.support import FILES, flip, make_tar, make_zip, noise, pack, read_files

DATA = noise(3000)
A, B = tar_entry("a", b"1"), tar_entry("b", b"2")
BOTH = {"a": b"1", "b": b"2"}
OLD_STYLE = [(100, b"   644 \0"), (257, bytes(8))]


def written(layout, compressor, files):
    import libarchive as binding  # noqa: PLC0415 - this fails where the library is missing

    blocks = []
    with binding.custom_writer(
        lambda block: blocks.append(bytes(block)) or len(block), layout, compressor, block_size=0
    ) as archive:
        for name, data in files.items():
            archive.add_file_from_memory(name, len(data), data)
    return b"".join(blocks)


@pytest.mark.parametrize(("suffix", "kind"), [("Z", "compress"), ("lz4", "lz4"), ("lz", "lzip")])
def test_other_compressors_hold_a_tar_or_one_file(libarchive, suffix, kind):
    tar = written("raw", kind, {"-": make_tar()})
    assert libarchive.files({f"t.tar.{suffix}": tar}) == FILES
    assert libarchive.files({f"t.{suffix}": written("raw", kind, {"-": DATA})}) == {"t": DATA}
    assert libarchive.error({f"t.tar.{suffix}": tar[: len(tar) // 2]}).code == "CORRUPT_ARCHIVE"


@pytest.mark.parametrize("kind", ["lz4", "lzip"])
def test_every_stream_of_those_with_checksums_is_verified(libarchive, kind):
    one = written("raw", kind, {"-": DATA})
    assert libarchive.files({"t": one * 2}) == {"t": DATA * 2}
    for damaged in (flip(one, 1500), one[:-1], one + flip(one, 0)):
        assert libarchive.error({"t": damaged}).code == "CORRUPT_ARCHIVE"


@pytest.fixture(params=["libarchive", "7-Zip"])
def one_helper(request):
    """A machine with only one of the two."""
    if request.param == "libarchive":
        return request.getfixturevalue("libarchive")
    extractor = request.getfixturevalue("packaged")
    extractor.has_libarchive = False
    return extractor


@pytest.mark.parametrize("write", [cab, lzh])
def test_cab_and_lzh_are_read_and_verified(one_helper, write):
    name, whole = f"t.{write.__name__}", write({b"dir\\a": DATA, b"b": b"2"})
    assert one_helper.files({name: whole}) == {"dir/a": DATA, "b": b"2"}
    for damaged in (flip(whole, 1500), whole[:1500]):
        assert one_helper.error({name: damaged}).code == "CORRUPT_ARCHIVE"


def test_either_helper_reads_compress(one_helper):
    assert one_helper.files({"t.taz": written("raw", "compress", {"-": make_tar()})}) == FILES


@pytest.mark.parametrize("write", [cab, lzh])
def test_their_legacy_names_are_decoded(libarchive, write):
    name = "表だよ/ソフトの説明書.txt"
    result = libarchive({"t": write({name.replace("/", "\\").encode("cp932"): b"1"})})
    assert (read_files(libarchive.out), result.encoding) == ({name: b"1"}, "cp932")


def test_an_lzh_cut_between_two_entries_gets_a_warning(libarchive):
    whole = lzh({b"a": DATA})
    assert libarchive({"t.lzh": whole}).warnings == []
    assert libarchive({"t.lzh": whole[:-1]}).warnings[0][0] == "END_UNCONFIRMED"


@pytest.mark.parametrize("layout", ["cpio", "cpio_newc", "ar_bsd", "iso9660"])
def test_rarer_containers_are_read_when_asked_for(libarchive, layout):
    files = {"a": DATA, "b": noise(5000, seed=1)}
    whole = written(layout, None, files)
    assert libarchive.files({"t": whole}) == files
    assert libarchive.error({"t": whole[: whole.index(DATA) + 100]}).code == "CORRUPT_ARCHIVE"


def test_an_lzh_self_extractor_is_read(one_helper):
    decoy = b"MZ" + bytes(100) + b"-lh5-" + bytes(100)
    assert one_helper.files({"t.exe": decoy + lzh({b"a": DATA})}) == {"a": DATA}


def test_with_nothing_installed_the_error_names_the_package(bare):
    error = bare.error({"t.cab": cab({b"a": DATA})})
    assert error.code == "UNSUPPORTED_FORMAT"
    assert "libarchive13" in error.message


ODD_TARS = {
    "Solaris's access lists": tar_entry("a", b"1000001\0user::rw-\0", type=b"A") + A + B,
    "a global name": pax_entry(b"path=every", kind=tarfile.XGLTYPE) + A + B,
    "an empty pax name": pax_entry(b"path=") + A + B,
    "letters for an owner": A + tar_entry("b", b"2", [(108, b"abc\0")]),
    "GNU's times": tar_entry("a", b"1", [(257, b"ustar  \0"), (345, b"14214512131 " * 2)]) + B,
    "junk in an old header": tar_entry("a", b"1", [*OLD_STYLE, (345, b"junk")]) + B,
    "a folder listed as a file": tar_entry("d/") + A + B,
    "a name with a NUL": pax_entry(b"path=a\0x") + A + B,
}


@pytest.mark.parametrize("oddity", ODD_TARS)
def test_odd_tars_are_read_but_not_when_damaged(packaged, oddity):
    whole = ODD_TARS[oddity] + END_MARK
    packed, last = gzip.compress(whole), len(whole) - 2048
    assert packaged.files({"t.tar": whole}) == packaged.files({"t.tgz": packed}) == BOTH
    wiped = whole[:last] + bytes(512) + whole[last + 512 :]
    for damaged in (whole[: last + 100], flip(whole, last + 1), wiped, flip(packed, -6)):
        assert packaged.error({"t.tar": damaged}).code == "CORRUPT_ARCHIVE"


def test_only_a_tar_older_than_posix_may_lack_its_end_mark(packaged):
    result = packaged({"t.tar": tar_entry("a", b"1", OLD_STYLE) + B})
    assert (read_files(packaged.out), result.warnings[0][0]) == (BOTH, "END_UNCONFIRMED")
    odd = ODD_TARS["Solaris's access lists"]
    for cut in (A + B, odd, A + pax_entry(b"path=b"), odd + pax_entry(b"path=b") * 2):
        assert packaged.error({"t.tar": cut}).code == "CORRUPT_ARCHIVE"
    assert packaged.error({"t.tar.001": A + B}).code == "MISSING_VOLUME"


def test_a_sparse_file_whose_stored_size_is_in_a_pax_header_keeps_its_own(libarchive):
    fields = [b"major=1", b"minor=0", b"name=a", b"realsize=1000"]
    header = pax_entry(*(b"GNU.sparse." + field for field in fields), b"size=516")
    entry = tar_entry("GNUSparseFile.0/a", b"1\n996\n4\n".ljust(512, b"\0") + b"tail")
    found = libarchive.files({"t.tar": header + entry + B + END_MARK})
    assert found == {"a": bytes(996) + b"tail", "b": b"2"}


def test_content_that_comes_with_a_hard_link_reaches_both_names(libarchive):
    link = tar_entry("b", b"late", type=tarfile.LNKTYPE, linkname="a")
    whole = pax_entry(b"comment=x") + tar_entry("a") + pax_entry(b"comment=x") + link + END_MARK
    assert libarchive({"t.tar": whole}).size == 8
    assert read_files(libarchive.out) == {"a": b"late", "b": b"late"}


def test_an_xz_filter_that_python_lacks_goes_to_seven_zip(full, tmp_path):
    command = [full.seven_zip, "a", "-txz", "-mf=RISCV", "-si", tmp_path / "t.xz"]
    subprocess.run(command, input=make_tar(), check=True, capture_output=True)
    whole = (tmp_path / "t.xz").read_bytes()
    assert full.files({"t.tar.xz": whole}) == FILES
    assert full.error({"t.tar.xz": flip(whole, 20_000)}).code == "CORRUPT_ARCHIVE"


def test_every_stream_of_an_lzma_file_is_read(bare):
    one, two = (lzma.compress(data, lzma.FORMAT_ALONE) for data in (b"one", b"two"))
    assert bare.files({"t.lzma": one + two}) == {"t": b"onetwo"}


@pytest.mark.parametrize("error", [5, -5])
def test_a_zip_that_misstates_its_directorys_size_is_read(packaged, error):
    whole = make_zip()
    (size,) = struct.unpack("<I", whole[-10:-6])
    odd = whole[:-10] + struct.pack("<I", size + error) + whole[-6:]
    assert packaged.files({"t.zip": odd}) == FILES
    assert packaged.error({"t.zip": flip(odd, 5000)}).code == "CORRUPT_ARCHIVE"


def test_a_zip_whose_directory_lost_an_entry_is_refused_by_every_engine(packaged):
    whole = make_zip()
    for at in (whole.index(b"PK\1\2"), whole.rindex(b"PK\1\2")):
        assert packaged.error({"t.zip": flip(whole, at)}).code == "CORRUPT_ARCHIVE"


PROGRAMS = [b"MZ" + noise(5000) + b"7z\xbc\xaf\x27\x1c\0Rar!\x1a\x07\0..s" + bytes(99), b"#!sh\n"]


def test_a_7z_self_extractor_is_read(either, tmp_path, seven_zip):
    whole = pack(tmp_path, [seven_zip, "a"], "t.7z")["t.7z"]
    real_program = Path(sys.executable).read_bytes()[:3_000_000]
    for program in (*PROGRAMS, real_program):
        assert either.files({"setup.exe": program + whole + b"signature"}) == FILES
    assert either.error({"setup.exe": program + whole[:-5]}).code == "CORRUPT_ARCHIVE"
    assert either.error({"setup.exe": program}).code == "NOT_AN_ARCHIVE"
    assert either.files({"setup.exe": program + make_zip({"t.7z": whole}, 0)}) == {"t.7z": whole}


def test_a_rar_self_extractor_is_read_alone_or_as_a_first_volume(rar_reader):
    for whole in (rar5(member("a", DATA)), rar4({b"a": DATA})):
        assert rar_reader.files({"x.exe": PROGRAMS[0] + whole}) == {"a": DATA}
        assert rar_reader.files({"x.sfx": bytes(2000) + whole}) == {"a": DATA}
    volumes = rar5_set("x", "a", DATA, 3)
    volumes["x.part1.exe"] = PROGRAMS[0] + volumes.pop("x.part1.rar")
    assert rar_reader.files(volumes) == {"a": DATA}


def test_seven_zip_has_the_last_word_on_a_rar_block_that_we_do_not_know(full):
    error = full.error({"x.rar": rar4({b"a": DATA})[:-7] + bytes(64)})
    assert error.message == "x.rar is damaged: 7-Zip reports 'Headers Error'"
