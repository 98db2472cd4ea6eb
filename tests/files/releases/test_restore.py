"""A release that was first installed after the backup that is restored."""

import shutil
from pathlib import Path

import pytest

import tugline
from tests.files.releases.mod import Mod, errors, warnings
from tests.files.releases.test_update import NEW, OLD, under_a


@pytest.fixture
def forgotten(mod, home):
    assert mod.client.releases() == []
    backup = mod.client.backup("backup.db")
    mod.install(mod.asset("a", OLD))
    (mod.root / "a/mine").write_text("mine")
    home.sql("UPDATE releases SET is_switching = true")  # A restore does not carry such a one over.
    mod.client.close()
    tugline.restore(backup, **dict(home.settings()))
    assert mod.client.releases() == []


@pytest.mark.parametrize("version", [OLD, NEW])
@pytest.mark.usefixtures("forgotten")
def test_a_manifest_takes_its_files_over(mod, version):
    assert errors(mod.install(mod.asset("a", version))) == []
    assert mod.files() == under_a(version | {"mine": "mine"})
    assert (mod.record().state, mod.differences()) == ("installed", {})
    assert mod.client.remove("mod").removed == 3
    assert mod.files() == {"a/mine": "mine"}


@pytest.mark.usefixtures("forgotten")
def test_an_edit_stays_unless_the_new_version_changes_that_file(mod):
    (mod.root / "a/v.txt").write_text("edited")
    assert "a/v.txt was edited" in mod.install(mod.asset("a", NEW))[-1].error.message
    assert "a/v.txt" in warnings(mod.install(mod.asset("a", OLD)))["EDITED_FILE_KEPT"]
    assert mod.files() == under_a(OLD | {"v.txt": "edited", "mine": "mine"})


@pytest.mark.usefixtures("forgotten")
def test_a_deleted_folder_is_installed_as_for_the_first_time(mod):
    shutil.rmtree(mod.root)
    assert [job.kind for job in mod.install(mod.asset("a", NEW))] == ["download", "extract"]
    assert mod.files() == under_a(NEW)


def test_it_keeps_its_links_and_its_previous_version(home, server):
    mod, game = Mod(home, server), Path("game")
    game.mkdir()
    backup = mod.client.backup("backup.db")
    links = [{"src": "v.txt", "dest": "v", "destRoot": "GAME"}]
    mod.install(mod.asset("a", OLD), links=links)
    mod.install(mod.asset("a", NEW), links=links)
    before = mod.client.enable("mod", {"GAME": game})
    mod.client.close()
    tugline.restore(backup, **dict(home.settings()))
    assert (mod.record(), mod.differences()) == (before, {})
    assert (errors(mod.finish(mod.client.rollback("mod"))), mod.files()) == ([], under_a(OLD))
    mod.client.remove("mod")
    assert (mod.files(), list(game.iterdir())) == ({}, [])
