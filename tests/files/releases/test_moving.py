"""A release that lives in a home folder which is moved."""

import shutil
from pathlib import Path

import pytest

from tests.files.releases.mod import Mod, errors
from tests.files.releases.test_adoption import upgrade
from tests.files.releases.test_links import FILES, LINKS


def in_its_home(home, server):
    home.out = home.path / "output"
    return Mod(home, server)


def move(mod):
    """As to another disk, where every file has a new inode."""
    home, new = mod.home, mod.home.folder / "moved"
    home.client().close()
    shutil.copytree(home.path, new, symlinks=True)
    shutil.rmtree(home.path)
    home.path, home.out, mod.root = new, new / "output", new / "output/mod"
    home.env["TUGLINE_HOME"] = str(new)


@pytest.mark.parametrize("is_adopted", [False, True])
def test_it_is_verified_repaired_and_updated_where_it_is_now(home, server, is_adopted):
    mod = in_its_home(home, server)
    steady = mod.asset("a", FILES), mod.asset("b", "b", "b.txt")
    mod.install(*steady)
    if is_adopted:
        upgrade(home)
    move(mod)
    assert (mod.record().folder, mod.differences()) == (str(mod.root), {})
    (mod.root / "b/b.txt").unlink()
    assert (errors(mod.repair()), mod.fetched()) == ([], steady[1]["urls"])
    mod.install(*steady, added := mod.asset("c", "c", "c.txt"))
    assert (mod.fetched(), mod.record().files, mod.differences()) == (added["urls"], 4, {})


def test_an_update_under_way_finishes_and_mends_the_links(any_home, server):
    mod, game = in_its_home(any_home, server), Path("game").absolute()
    game.mkdir()
    mod.install(mod.asset("a", FILES), links=LINKS)
    mod.client.enable("mod", {"GAME": game})
    *_, fetched = any_home.finish(
        mod.submit(mod.asset("a", FILES | {"hook.lua": "2"}), links=LINKS)
    )
    move(mod)
    assert list(mod.differences().values()) == ["changed", "changed"]
    assert errors(mod.finish(mod.client.children(fetched))) == []
    assert ((game / "Scripts/hook.lua").read_text(), mod.differences()) == ("2", {})


def test_the_folder_that_it_left_can_hold_another_of_its_name(home, server):
    mod = in_its_home(home, server)
    left, asset = home.out, mod.asset("a", "a", "a.txt")
    waiting = mod.submit(asset)
    move(mod)
    assert errors(mod.install(asset, out=left) + mod.finish(waiting)) == []
    assert [(found.state, found.files) for found in mod.client.releases()] == [("installed", 1)] * 2
    assert (left / "mod/a/a.txt").exists()
    assert mod.files() == {"a/a.txt": "a"}
