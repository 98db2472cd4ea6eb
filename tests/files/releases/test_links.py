import os
from pathlib import Path

import pytest

from app.core.errors import TuglineError
from tests.files.releases.mod import Mod, errors, warnings
from tests.support.samples import tree

FILES = {"Mod/entry.lua": "entry", "hook.lua": "hook"}


def link(src, dest, root="GAME"):
    return {"src": src, "dest": dest, "destRoot": root}


LINKS = [link("Mod", "Mods/tech/Mod"), link("a/hook.lua", "Scripts/hook.lua")]


@pytest.fixture
def game():
    Path("game/Scripts").mkdir(parents=True)
    return Path("game").absolute()


def listing(folder):
    """Links with their targets, and everything else with None."""
    return {
        os.path.relpath(path, folder): os.readlink(path) if os.path.islink(path) else None
        for parent, folders, files in os.walk(folder)
        for path in (os.path.join(parent, name) for name in (*folders, *files))
    }


def test_enabling_makes_the_links_and_disabling_leaves_no_trace(any_home, server, game):
    mod, before = Mod(any_home, server), listing(game)
    mod.install(mod.asset("a", FILES), links=LINKS)
    assert listing(game) == before
    for _ in range(2):
        assert mod.client.enable("mod", {"GAME": "game"}).enabled
    assert (game / "Mods/tech/Mod/entry.lua").read_text() == "entry"
    assert os.readlink(game / "Scripts/hook.lua") == str(mod.root / "a/hook.lua")
    assert (mod.client.disable("mod").links, listing(game)) == ([], before)
    assert len(mod.client.enable("mod").links) == 2
    mod.client.remove("mod")
    assert listing(game) == before


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (link("Mod", "mine.txt"), "mine.txt already exists and is not this release's"),
        (link("Mod", "dangling"), "dangling already exists"),
        (link("Mod", "mine.txt/x"), "a file where a folder is needed"),
        (link("Mod", "elsewhere/x"), "nothing is made through one"),
        (link("hook.lua", "Mods/tech/Mod/x"), "would lie inside its link"),
        (link("hook.lua", "Mods/tech/Mod"), "two different links"),
        (link("absent", "x"), "'absent', which is not in"),
        (link("out", "x"), "leads out of the release's folder"),
        (link("Mod", "x", "OTHER"), "Say which folder is OTHER"),
    ],
)
def test_one_link_that_cannot_be_made_means_none(mod, game, extra, message):
    mod.install(mod.asset("a", FILES), links=[*LINKS, extra])
    (game / "mine.txt").touch()
    (game / "dangling").symlink_to("nowhere")
    (game / "elsewhere").symlink_to(mod.home.cwd)
    (mod.root / "out").symlink_to(mod.home.cwd)
    before = listing(game)
    with pytest.raises(TuglineError, match=message):
        mod.client.enable("mod", {"GAME": game})
    assert (listing(game), mod.record().enabled, mod.record().links) == (before, False, [])


def test_links_are_taken_back_if_the_file_system_refuses_one(mod, game, monkeypatch):
    def refuse_the_second(target, path, symlink=os.symlink):
        if path.endswith("hook.lua"):
            raise PermissionError(1, "Operation not permitted", path)
        symlink(target, path)

    mod.install(mod.asset("a", FILES), links=LINKS)
    monkeypatch.setattr(os, "symlink", refuse_the_second)
    with pytest.raises(TuglineError, match="No link was made: Operation not permitted"):
        mod.client.enable("mod", {"GAME": game})
    assert (listing(game), mod.record().links) == ({"Scripts": None}, [])


def test_what_the_user_put_in_a_links_place_is_a_difference_and_stays(mod, game):
    mod.install(mod.asset("a", FILES), links=LINKS)
    mod.client.enable("mod", {"GAME": game})
    (game / "Mods/tech/Mod").unlink()
    (game / "Scripts/hook.lua").unlink()
    (game / "Scripts/hook.lua").write_text("mine")
    assert list(mod.differences().values()) == ["missing", "changed"]
    (game / "Scripts/hook.lua").rename("mine")
    mod.repair()
    assert mod.differences() == {}
    Path("mine").rename(game / "Scripts/hook.lua")
    mod.client.disable("mod")
    assert tree(game) == {"Scripts/hook.lua": b"mine"}


@pytest.mark.parametrize("trusted", [True, False])
def test_links_follow_an_update_unless_a_stranger_sent_it(mod, game, trusted):
    mod.home.env["TUGLINE_ALLOWED_NETWORKS"] = "127.0.0.1/32"
    mod.install(mod.asset("a", FILES), links=LINKS, trusted=trusted)
    mod.client.enable("mod", {"GAME": game})
    before = listing(game)
    newer = mod.asset("a", FILES | {"Mod/entry.lua": "newer"})
    jobs = mod.install(newer, links=[link("Mod", "New")], trusted=trusted)
    assert errors(jobs) == []
    if not trusted:
        assert (listing(game), list(warnings(jobs))) == (before, ["LINKS_OUTDATED"])
        mod.client.enable("mod")
    assert listing(game) == {"Scripts": None, "New": str(mod.root / "a/Mod")}
    assert (game / "New/entry.lua").read_text() == "newer"
