import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.archives.volumes import (
    archive_stem,
    check_complete,
    find_volumes,
    group_volumes,
    is_numbered_volume,
    set_stem,
)
from app.core.errors import PermanentError

SETS = [
    ["t.7z.001", "T.7Z.002", "t.7z.003"],
    ["t.tar.gz.00", "t.tar.gz.01"],
    ["t.z01", "t.Z02", "t.z64", "t.z100", "t.zip"],
    ["t.part1.rar", "t.PART2.RAR", "t.part10.rar"],
    ["t.rar", "t.r00", "t.r99", "t.s00"],
    ["u.tar.gz.aa", "u.tar.gz.ab", "u.tar.gz.az", "u.tar.gz.ba"],
    ["u.tar.gz.sh"],
    ["u.tar.gz.asc"],
    ["v.zip.partaa", "v.zip.partab"],
    ["v.tgz.part-00", "v.tgz.part-01"],
    ["w.tgz_aa", "w.tgz_ab"],
    ["f.001", "f.002"],
    ["g.aa", "g.ab"],
    ["s.part1.exe", "s.part2.rar"],
    ["tool-1.01"],
    ["tool-1.02"],
    ["main.cc"],
    ["main.hh"],
    ["notes.txt"],
    ["other.7z"],
]


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("t.7z.001", "t"),
        ("a.b.tar.gz", "a.b"),
        ("A.TAR.ZST.002", "A"),
        ("x.part01.rar", "x"),
        ("x.r00", "x"),
        ("x.z01", "x"),
        ("x.tgz", "x"),
        ("x.tar.Z", "x"),
        ("x.tar.lz4.partab", "x"),
        ("x.part01.exe", "x"),
        ("data.xml.bz2", "data.xml"),
        ("code.lzma86", "code"),
        (".zip", "archive"),
        ("..7z", "archive"),
        ("...tar.gz", "archive"),
    ],
)
def test_the_stem_is_the_name_without_its_archive_suffixes(name, stem):
    assert archive_stem(name) == stem


@pytest.mark.parametrize(
    "name",
    [
        "a.docx",
        "a.epub",
        "a.jar",
        "a.whl",
        "a.iso",
        "zip",
        "a.001",
        "a.z64",
        "a.s19",
        "a.tgz.2024",
        "a.exe",
        "a.pkl.z",
        "a.zip.md",
        "a.zip.part",
        "a.zip.txt",
        "a.zipped",
        "a.target",
    ],
)
def test_other_names_have_no_stem_and_lack_no_volume(name):
    assert archive_stem(name) is None
    check_complete([name])


@given(st.permutations([name for names in SETS for name in names]))
def test_sets_are_found_in_any_order_and_case(names):
    groups = group_volumes(names)
    assert sorted([names[index] for index in group] for group in groups) == sorted(SETS)
    assert groups == sorted(groups, key=min)


def test_a_repeated_name_starts_another_set():
    assert group_volumes(["a.zip", "a.zip", "t.7z.001", "t.7z.001"]) == [[0], [1], [2], [3]]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["t.7z.003", "t.7z.001"], "t.7z.002 is missing from the set (have .001, .003)"),
        (["t.7z.003"], "t.7z.001, t.7z.002 are missing from the set (have .003)"),
        (["x.part02.rar"], "x.part01.rar is missing from the set (have .part02.rar)"),
        (["X.R00"], "X.RAR is missing from the set (have .R00)"),
        (["x.rar", "x.r01"], "x.r00 is missing from the set (have .rar, .r01)"),
        (["t.tgz.aa", "t.tgz.ac"], "t.tgz.ab is missing from the set (have .aa, .ac)"),
        (["t.zip.partab"], "t.zip.partaa is missing from the set (have .partab)"),
        (["f.001", "f.003"], "f.002 is missing from the set (have .001, .003)"),
        (["x.z01"], "x.zip is missing from the set (have .z01)"),
        (["x.zip", "x.z02"], "x.z01 is missing from the set (have .z02, .zip)"),
    ],
)
def test_a_gap_is_named(names, message):
    with pytest.raises(PermanentError) as raised:
        check_complete(names)
    assert (raised.value.code, raised.value.message) == ("MISSING_VOLUME", message)


def test_a_long_gap_makes_a_short_message():
    with pytest.raises(PermanentError, match=r"t\.7z\.008 and 990 more are missing"):
        check_complete(["t.7z.999"])


def test_a_file_on_disk_finds_its_set(tmp_path):
    for name in (name for names in SETS for name in names):
        (tmp_path / name).touch()
    (tmp_path / "t.7z.004").mkdir()
    for names in SETS:
        assert find_volumes(tmp_path / names[-1]) == [tmp_path / name for name in names]


def test_bare_pieces_are_a_set_only_together():
    assert (set_stem(["film.mkv.001", "film.mkv.002"]), set_stem(["film.mkv.001"])) == (
        "film",
        None,
    )


def test_a_numbered_volume_is_told_from_what_may_be_whole():
    assert all(map(is_numbered_volume, ["t.7z.001", "t.part2.rar", "t.z01", "t.r00", "t.tgz.aa"]))
    assert not any(map(is_numbered_volume, ["t.zip", "t.rar", "t.7z", "t.z64", "f.001"]))
