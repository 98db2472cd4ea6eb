import bz2
import gzip
import lzma
import struct
import subprocess
import sys
import tarfile

import pytest

from tests.archives.support import FILES, cut_up, flip, make_tar, noise, pack, tar_member

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def lzma86(data):
    coder = {"id": lzma.FILTER_LZMA1, "dict_size": 65536}
    packed = lzma.compress(data, lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_X86}, coder])
    return struct.pack("<BBIQ", 1, 0x5D, 65536, len(data)) + packed


WITH_CHECKSUM = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
}
COMPRESSORS = WITH_CHECKSUM | {
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE),
    "lzma86": lzma86,
}
TAR = make_tar()
DATA = noise(20_000) + b"\xe8\0\0\0\0" * 100 + bytes(600_000)


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_stream_holds_a_tar_or_one_file(bare, suffix):
    compress = COMPRESSORS[suffix]
    assert bare.files({f"t.tar.{suffix}": compress(TAR)}) == FILES
    assert bare.files({f"data.xml.{suffix}": compress(DATA)}) == {"data.xml": DATA}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_cut_stream_is_refused(bare, suffix):
    for content in (TAR, DATA):
        whole = COMPRESSORS[suffix](content)
        # Where the header gives the size, the last few bytes carry nothing.
        for length in (len(whole) // 2, len(whole) - (20 if suffix == "lzma86" else 1)):
            assert bare.error({f"t.{suffix}": whole[:length]}).code == "CORRUPT_ARCHIVE"


@pytest.mark.parametrize("suffix", WITH_CHECKSUM)
def test_the_checksum_after_the_end_of_the_tar_is_verified(bare, suffix):
    whole = WITH_CHECKSUM[suffix](TAR + bytes(2**20))
    damaged = flip(whole, -6 if suffix == "gz" else -3)
    assert bare.error({f"t.tar.{suffix}": damaged}).code == "CORRUPT_ARCHIVE"


@pytest.mark.parametrize("suffix", WITH_CHECKSUM)
def test_every_stream_of_a_parallel_compressor_is_read(bare, suffix):
    one, two = map(WITH_CHECKSUM[suffix], (b"one", b"two"))
    assert bare.files({f"t.{suffix}": one + two + bytes(8)}) == {"t": b"onetwo"}
    assert bare.error({f"t.{suffix}": one + flip(two, 0)}).code == "CORRUPT_ARCHIVE"


def test_what_follows_a_whole_compressed_tar_is_ignored(bare):
    assert bare.files({"t.tgz": gzip.compress(TAR) + b"signature"}) == FILES


def test_the_content_decides_the_format(bare):
    assert bare({"t.tar.gz": TAR}).format == "tar"
    assert bare({"t.zip": lzma.compress(TAR)}).format == "tar+xz"
    assert bare.files({"t.tar": make_tar([tar_member("BZh91AY&SY", b"x")])}) == {"BZh91AY&SY": b"x"}


def test_an_empty_tar_is_told_from_a_file_of_zeros(bare):
    empty = bytes(10240)
    assert bare.files({"t.tar": empty}) == bare.files({"t.tgz": gzip.compress(empty)}) == {}
    assert bare.files({"disk.gz": gzip.compress(empty)}) == {"disk": empty}


def test_a_plain_tar_that_is_cut_or_has_a_bad_header_is_refused(bare):
    whole = make_tar([tar_member(name, b"x" * 512) for name in "abc"])
    blanked = whole[:1024] + bytes(512) + whole[1536:]
    for damaged in (whole[:700], whole[:1024], whole[:1100], flip(whole, 1030), blanked):
        assert bare.error({"t.tar": damaged}).code == "CORRUPT_ARCHIVE"


@pytest.mark.parametrize(
    ("name", "data"), [("t.tar", TAR), ("t.tgz", gzip.compress(TAR))], ids=[0, 1]
)
def test_a_tar_cut_into_pieces_is_read(bare, name, data):
    pieces = cut_up(name, data, 14_000)
    assert bare.files(dict(reversed(pieces.items()))) == FILES
    del pieces[f"{name}.003"]
    assert bare.error(pieces).message.startswith(f"{name}.003 is missing")


@pytest.mark.parametrize("layout", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_long_names_are_kept(bare, layout):
    name = "/".join(["é" * 60] * 4)
    assert bare.files({"t.tar": make_tar([tar_member(name, b"x")], format=layout)}) == {name: b"x"}


def test_legacy_names_are_guessed_from_the_whole_archive(bare):
    names = ["я.txt", "Документы/годовой отчёт.txt"]
    members = [tar_member(name, b"x") for name in names]
    archive = make_tar(members, format=tarfile.GNU_FORMAT, encoding="cp1251")
    result = bare({"t.tgz": gzip.compress(archive)})
    assert (result.encoding, result.encoding_guessed) == ("cp1251", True)
    assert all((bare.out / name).exists() for name in names)


@pytest.mark.skipif(sys.platform != "linux", reason="needs GNU tar")
@pytest.mark.parametrize("layout", ["gnu", "posix"])
def test_a_sparse_file_is_filled_in(bare, tmp_path, layout):
    with (tmp_path / "holes").open("wb") as file:
        file.seek(1_000_000)
        file.write(b"middle")
        file.truncate(2_000_000)
    (tmp_path / "next").write_bytes(b"next")
    command = ["tar", "-cS", f"--format={layout}", "holes", "next"]
    archive = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert len(archive) < 100_000
    expected = {"holes": (tmp_path / "holes").read_bytes(), "next": b"next"}
    assert bare.files({"t.tar": archive}) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="needs GNU tar")
def test_an_incremental_dump_keeps_its_names(bare, tmp_path):
    command = ["tar", "-g", tmp_path / "state", "-cf"]
    assert bare.files(pack(tmp_path, command, "t.tar")) == FILES
