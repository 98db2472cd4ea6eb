"""Mods as they are published: made on Windows, cut into pieces, and described by DCS Dropzone."""

import json
import random
from pathlib import Path

import pytest

from app.core.errors import InputError
from tests.files.releases.mod import errors, warnings
from tests.files.releases.test_links import link
from tests.support.samples import tree, zipped

BASE = {"Textures/Hull.dds": "base", "Textures/Wing.dds": "base"}
PATCH = {"textures/hull.dds": "patch", "textures/New/tail.dds": "patch"}
PATCHED = {
    "d/textures/hull.dds": "patch",
    "d/textures/wing.dds": "base",
    "d/textures/new/tail.dds": "patch",
}


def folded(mod):
    files = mod.files()
    assert len({path.lower() for path in files}) == len(files)
    assert len(list((mod.root / "d").iterdir())) == 1
    return {path.lower(): text for path, text in files.items()}


def seen_by_the_game(folder):
    entries = (path for path in Path(folder).iterdir())
    return {
        name: text
        for path in entries
        for name, text in (
            {f"{path.name}/{k}": v for k, v in seen_by_the_game(path).items()}.items()
            if path.is_dir()
            else [(path.name, path.read_text())]
        )
    }


@pytest.mark.parametrize("how", ["in order", "patch first", "as an update"])
def test_a_patch_replaces_a_file_however_it_spells_it(mod, how):
    base = mod.asset("base", BASE, targetDirectory="d")
    if how == "as an update":
        mod.install(base)
    jobs = mod.submit(base, mod.asset("patch", PATCH, targetDirectory="d"))
    assert errors(mod.finish(jobs[2:] + jobs[:2] if how == "patch first" else jobs)) == []
    assert (folded(mod), mod.differences()) == (PATCHED, {})
    mod.client.remove("mod")
    assert not mod.root.exists()


def test_a_loose_file_replaces_an_archives_however_it_is_spelt(mod):
    loose = mod.asset("loose", "loose", "HULL.DDS", targetDirectory="D/TEXTURES", isArchive=False)
    mod.install(mod.asset("base", BASE, targetDirectory="d"), loose)
    assert mod.files() == {"d/Textures/Hull.dds": "loose", "d/Textures/Wing.dds": "base"}


def test_no_file_of_one_asset_is_lost_to_its_letter_case(mod):
    urls = [mod.url(name, name) for name in ("a.txt", "A.txt")]
    mod.install(mod.asset("a", {"X/a": "1", "x/A": "2", "x/b": "3"}), {"id": "b", "urls": urls})
    assert sorted(mod.files().values()) == ["1", "2", "3", "A.txt", "a.txt"]
    assert (len(list((mod.root / "a").iterdir())), mod.differences()) == (1, {})


def test_a_link_shows_a_folder_that_is_spread_over_archives(mod):
    Path("game/liveries").mkdir(parents=True)
    first = mod.asset("a", {"Hornet/entry.lua": "1", "Hornet/Skins/a.dds": "1"})
    second = mod.asset("b", {"hornet/Entry.lua": "2", "hornet/skins/b.dds": "2"})
    links = [link("HORNET", "Liveries/Hornet")]
    mod.install(first, links=links)
    mod.client.enable("mod", {"GAME": "game"})
    alone = seen_by_the_game("game")
    assert warnings(mod.install(first, second, links=links)) == {}
    assert seen_by_the_game("game/liveries/Hornet") == {
        "entry.lua": "2",
        "Skins/a.dds": "1",
        "Skins/b.dds": "2",
    }
    assert warnings(mod.install(first, links=links)) == {}
    assert seen_by_the_game("game") == alone
    mod.client.disable("mod")
    assert list(Path("game").rglob("*")) == [Path("game/liveries")]


def test_the_registrys_document_installs_from_its_url_and_says_what_the_mod_lacks(mod, server):
    Path(mod.home.cwd, "game").mkdir()
    document = {
        "id": "r1",
        "modId": "mod",
        "version": "1.0",
        "versionHash": "5d" * 20,
        "assets": [mod.asset("a", {"Mod/load.lua": ""}, isArchive=True)],
        "symbolicLinks": [link("Mod", "Mod")],
        "missionScripts": [{"path": "Mod/load.lua", "root": "GAME", "runOn": "MISSION_START"}],
        "dependencies": ["base-mod"],
    }
    url = server.add("/latest", json.dumps(document))
    assert warnings(mod.finish(mod.client.submit_release(url, mod.home.out))) == {}
    assert (mod.record().version, mod.files()) == ("1.0", {"a/Mod/load.lua": ""})
    said = mod.home.run("enable", "mod", "--root", "GAME=game").stderr
    assert "not installed: base-mod" in said
    assert "mission scripts are not loaded" in said


def test_a_manifest_from_a_url_names_no_local_file(mod, server):
    Path("secret").write_text("secret")
    document = {
        "releaseId": "mod",
        "assets": [{"id": "a", "urls": [str(Path("secret").absolute())]}],
    }
    with pytest.raises(InputError, match="cannot name local files"):
        mod.client.submit_release(server.add("/m.json", json.dumps(document)), mod.home.out)


def test_names_that_are_too_long_are_shortened_and_stay_apart(mod):
    long = "海の歌" * 30
    jobs = mod.install(mod.asset("a", {f"{long}/{long}{n}.txt": str(n) for n in range(2)}))
    assert list(warnings(jobs)) == ["NAME_SHORTENED"]
    assert sorted((path[-4:], text) for path, text in mod.files().items()) == [
        (".txt", "0"),
        (".txt", "1"),
    ]


class TestNumberedBeforeTheSuffix:
    def install(self, mod, *bodies):
        urls = [mod.url(body, f"set-0{number}.zip") for number, body in enumerate(bodies)]
        return errors(mod.install({"id": "a", "isArchive": True, "urls": urls}))

    def test_pieces_are_joined(self, mod):
        whole = zipped(files := {"a": random.Random(1).randbytes(900)})
        assert self.install(mod, whole[:300], whole[300:600], whole[600:]) == []
        assert tree(mod.root / "a") == files

    def test_whole_archives_are_each_unpacked(self, mod):
        assert (self.install(mod, {"a": "1"}, {"b": "2"}), len(mod.files())) == ([], 2)

    @pytest.mark.parametrize("damaged", [0, 1])
    def test_a_damaged_archive_is_not_taken_for_a_piece(self, mod, damaged):
        bodies = [zipped({"a": "1"}), zipped({"b": "2"})]
        bodies[damaged] = bodies[damaged][5:-30]
        self.install(mod, *bodies)
        assert (mod.record().state, mod.root.exists()) == ("incomplete", False)
