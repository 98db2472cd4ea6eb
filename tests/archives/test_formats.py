import gzip
import lzma

import pytest

from app.archives.formats import Format, is_wanted_archive, sniff
from tests.archives.support import FILES, cut_up, make_tar, make_zip, noise

ZIP = make_zip()


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "file").write_bytes(data)
        return tmp_path / "file"

    return save


def test_formats_are_told_by_content(saved):
    assert sniff(saved(ZIP)) is Format.ZIP
    assert sniff(saved(make_tar())) is Format.TAR
    assert sniff(saved(gzip.compress(make_tar()))) is Format.GZIP
    assert sniff(saved(lzma.compress(b"text", lzma.FORMAT_ALONE))) is Format.LZMA


def test_other_content_has_no_format(saved):
    others = [b"", bytes(2000), b"PK is a name", b"BZh is not enough", b"\0\0\0\x20ftypisom" * 9]
    for data in others + [noise(600, seed) for seed in range(200)]:
        assert sniff(saved(data)) is None


@pytest.mark.parametrize("name", ["download", "get.php", "mod-1.2", "file.bin", "t.zip"])
def test_an_archive_is_wanted_when_its_name_says_so_or_says_nothing(saved, name):
    assert is_wanted_archive(saved(ZIP), name)
    assert not is_wanted_archive(saved(b"plain text"), name)


@pytest.mark.parametrize("name", ["a.docx", "a.cbz", "a.pk3", "a.3mf", "a.svgz", "data.001"])
def test_a_name_of_another_type_is_believed(saved, name):
    assert not is_wanted_archive(saved(ZIP), name)


@pytest.mark.parametrize(
    "member", ["[Content_Types].xml", "mimetype", "META-INF/MANIFEST.MF", "a-1.dist-info/WHEEL"]
)
def test_a_nameless_document_is_known_by_its_members(saved, member):
    path = saved(make_zip({"first": b"", member: b""}))
    assert not is_wanted_archive(path, "download")
    assert is_wanted_archive(path, "download.zip")


def test_whole_archives_listed_together_are_all_unpacked(bare):
    archives = {"a.zip": make_zip({"a": b"1"}), "b.gz": gzip.compress(b"2")}
    assert bare.files(archives) == {"a": b"1", "b": b"2"}


@pytest.mark.parametrize(
    ("volumes", "message"),
    [
        ({"t.zip": b""}, "t.zip is empty"),
        ({"t.zip": b"\n<!DOCTYPE html><p>Log in"}, "t.zip is a web page"),
        ({"t.7z": b"text"}, "t.7z is not an archive"),
        ({"t.zip": ZIP, "notes.txt": b"text"}, "notes.txt is neither an archive nor a volume"),
    ],
)
def test_what_is_not_an_archive_is_named(bare, volumes, message):
    error = bare.error(volumes)
    assert error.code == "NOT_AN_ARCHIVE"
    assert error.message.startswith(message)


@pytest.mark.parametrize(
    "names", [["t.zip.aa", "t.zip.ab", "t.zip.ac"], ["f.001", "f.002", "f.003"]]
)
def test_pieces_that_split_named_are_joined_and_the_last_is_missed(bare, names):
    pieces = dict(zip(names, cut_up("", ZIP, 12_000).values(), strict=True))
    assert bare.files(dict(reversed(pieces.items()))) == FILES
    del pieces[names[2]]
    assert bare.error(pieces).message.startswith(f"{names[2]} is missing")


def test_pieces_that_hold_no_archive_are_joined_only_if_they_look_cut(bare):
    data = noise(2500)
    assert bare.files(cut_up("film.mkv", data, 1000)) == {"film.mkv": data}
    assert bare(cut_up("film.mkv", data, 500)).warnings[0][0] == "END_UNCONFIRMED"
    for results in (cut_up("run", data, 1000), {"a.log.001": b"1", "a.log.002": b"22"}):
        assert bare.files(results) == results
