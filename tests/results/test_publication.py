import os
import stat
import tempfile
from pathlib import Path

import pytest

from app.core.errors import PermanentError, Snooze
from app.results.policy import OnConflict, state_of
from app.results.publication import Publication
from app.results.publish import numbered_names, stamps_below
from app.results.record import Source
from tests.support.samples import tree


def folder(name, files):
    for path, content in files.items():
        Path(name, path).parent.mkdir(parents=True, exist_ok=True)
        Path(name, path).write_bytes(content)
    return Path(name).absolute()


@pytest.fixture
def publish(home):
    def plan(staged, target, on_conflict=OnConflict.FAIL):
        db, source = home.client().store.db, Source("key", str(target))
        staging = folder("staging", {"x": b""})
        publication = Publication(db, source, lambda: staging, "intent", on_conflict)
        if staged.is_dir():
            states = {path: state_of(staged / path, lambda: None) for path in stamps_below(staged)}
            publication.add_tree(staged, target, states)
        else:
            publication.add_file(staged, target)
        return publication

    return plan


@pytest.mark.parametrize(
    ("name", "second"),
    [("a.txt", "a (2).txt"), ("a.tar.gz", "a (2).tar.gz"), (".rc", ".rc (2)"), ("a", "a (2)")],
)
def test_a_number_goes_before_the_suffix(name, second):
    assert next(numbered_names(name)) == second


def test_keeping_both_gives_the_same_names_every_time(publish):
    target = folder("target", {"a.txt": b"mine", "b": b"same"})
    for staged in ("first", "again"):
        files = {"a.txt": b"new", "a (2).txt": b"its own", "b": b"same"}
        publication = publish(folder(staged, files), target, OnConflict.KEEP_BOTH)
        publication.apply()
        assert tree(target) == files | {"a.txt": b"mine", "a (3).txt": b"new"}
        assert publication.renamed == {target / "a.txt": target / "a (3).txt"}


def test_what_is_saved_in_a_setgid_folder_takes_its_group(publish):
    others = [100] if os.getuid() == 0 else [g for g in os.getgroups() if g != os.getgid()]
    if not others:
        pytest.skip("this user has only one group")
    target = folder("target", {"d/old": b""})
    for shared in (target, target / "d"):
        os.chown(shared, -1, others[0])
        shared.chmod(0o2775)
    publish(folder("work", {"f": b""}) / "f", target / "new" / "f").apply()
    publication = publish(folder("staged", {"d/a": b"", "e/deep/b": b""}), target)
    publication.apply()
    saved = ["new", "new/f", "d/a", "e", "e/deep", "e/deep/b"]
    assert {(target / name).stat().st_gid for name in saved} == {others[0]}
    assert (target / "e/deep").stat().st_mode & stat.S_ISGID


def test_a_tree_is_merged_around_identical_and_unrelated_files(publish):
    target = folder("target", {"d/same": b"1", "d/mine": b"2"})
    publication = publish(folder("staged", {"d/same": b"1", "d/new": b"3", "e/f": b"4"}), target)
    publication.apply()
    assert tree(target) == {"d/same": b"1", "d/mine": b"2", "d/new": b"3", "e/f": b"4"}


def test_an_archives_read_only_folder_is_filled_and_stays_read_only(publish):
    staged, target = folder("staged", {"ro/new": b"1"}), folder("target", {"ro/old": b"2"})
    for root in (staged, target):
        (root / "ro").chmod(0o555)
    publication = publish(staged, target)
    publication.apply()
    assert tree(target) == {"ro/new": b"1", "ro/old": b"2"}
    assert (target / "ro").stat().st_mode & 0o777 == 0o555


def test_a_file_that_appears_after_the_plan_is_not_replaced(publish):
    publication = publish(folder("staged", {"a": b"ours"}), Path("target").absolute())
    target = folder("target", {"a": b"theirs"})
    with pytest.raises(Snooze, match="target changed while it was being saved"):
        publication.apply()
    assert tree(target) == {"a": b"theirs"}


def test_a_link_in_the_target_is_never_followed(publish):
    outside, target = folder("outside", {"keep": b""}), folder("target", {"x": b""})
    (target / "d").symlink_to(outside)
    with pytest.raises(PermanentError, match="a link where a folder is needed"):
        publish(folder("staged", {"d/a": b"1"}), target, OnConflict.OVERWRITE)


def test_a_file_crosses_file_systems_through_staging(publish, tmp_path):
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        source = folder(elsewhere, {"a": b"1"}) / "a"
        publication = publish(source, tmp_path / "out" / "a")
        assert not (tmp_path / "out").exists()
        publication.apply()
    assert tree("out") == {"a": b"1"}
