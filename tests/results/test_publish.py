import os
import stat
from pathlib import Path

import pytest

from app.results.publish import Publication, numbered_names
from tests.net.test_files import folder
from tests.support.samples import tree


@pytest.mark.parametrize(
    ("name", "second"),
    [("a.txt", "a (2).txt"), ("a.tar.gz", "a (2).tar.gz"), (".rc", ".rc (2)"), ("a", "a (2)")],
)
def test_a_number_goes_before_the_suffix(name, second):
    assert next(numbered_names(name)) == second


def test_keeping_both_gives_the_same_names_every_time():
    target = folder("target", {"a.txt": b"mine", "b": b"same"})
    for staged in ("first", "again"):
        publication = Publication(keep_both=True)
        files = {"a.txt": b"new", "a (2).txt": b"its own", "b": b"same"}
        publication.plan_tree(folder(staged, files), target)
        publication.apply()
        assert tree(target) == files | {"a.txt": b"mine", "a (3).txt": b"new"}
        assert publication.renamed == {target / "a.txt": target / "a (3).txt"}


def test_what_is_saved_in_a_setgid_folder_takes_its_group():
    others = [100] if os.getuid() == 0 else [g for g in os.getgroups() if g != os.getgid()]
    if not others:
        pytest.skip("this user has only one group")
    target = folder("target", {"d/old": b""})
    for shared in (target, target / "d"):
        os.chown(shared, -1, others[0])
        shared.chmod(0o2775)
    publication = Publication()
    publication.plan_file(folder("work", {"f": b""}) / "f", target / "new" / "f", Path)
    publication.plan_tree(folder("staged", {"d/a": b"", "e/deep/b": b""}), target)
    publication.apply()
    saved = ["new", "new/f", "d/a", "e", "e/deep", "e/deep/b"]
    assert {(target / name).stat().st_gid for name in saved} == {others[0]}
    assert (target / "e/deep").stat().st_mode & stat.S_ISGID
