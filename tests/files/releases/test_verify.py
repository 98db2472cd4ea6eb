"""Verifying, repairing and removing."""

import json
import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from app.core.errors import ConflictError, InputError, NotFoundError
from app.files.releases import install
from tests.files.releases.mod import Mod, errors, warnings
from tests.support.samples import SplitArchive, tree, under, zipped
from tests.support.server import Server

FILES = {"x": "right", "d/y": "y"}


def test_a_repair_fetches_only_the_assets_that_differ(any_home, server):
    mod = Mod(any_home, server)
    assets = mod.asset("a", FILES), mod.asset("b", {"b": "b"}), mod.asset("c", "c", "c.txt")
    mod.install(*assets)
    whole = mod.files()
    mod.client.prune(timedelta(0))
    times = (mod.root / "a/x").stat()
    (mod.root / "a/x").write_text("wrong")
    os.utime(mod.root / "a/x", ns=(times.st_atime_ns, times.st_mtime_ns))
    shutil.rmtree(mod.root / "c")
    (mod.root / "b/b").touch()
    (mod.root / "b/mine").write_text("mine")
    assert mod.differences() == {"a/x": "changed", "c/c.txt": "missing"}

    assert errors(mod.repair()) == []
    assert mod.fetched() == sorted(assets[0]["urls"] + assets[2]["urls"])
    assert (mod.files(), mod.differences()) == (whole | {"b/mine": "mine"}, {})
    assert (mod.record().state, mod.leftovers()) == ("installed", [])


def test_a_repair_needs_the_password_again(mod, server):
    archive = SplitArchive(server, password="word")
    mod.install({"id": "a", "urls": archive.urls, "password": "word"})
    shutil.rmtree(mod.root)
    assert len(errors(mod.repair())) == 1
    assert errors(mod.repair(password="wrong", passwords=["word"])) == []
    assert (tree(mod.root), mod.fetched()) == (under("a", archive.files), [])


def test_a_repair_says_when_the_server_has_something_else_by_now(mod, server):
    mod.install({"id": "a", "urls": [server.add("/latest.zip", zipped(FILES))]})
    server.add("/latest.zip", zipped(FILES | {"x": "newer"}))
    (mod.root / "a/d/y").unlink()
    assert warnings(mod.repair())["SOURCE_CHANGED"].endswith(": a")


def test_a_repair_gives_up_a_failed_update_and_completes_a_first_install(mod, server):
    late = {"id": "b", "urls": [server.url("/late.txt")]}
    mod.install(mod.asset("a", FILES), late)
    server.add("/late.txt", "late")
    assert (errors(mod.repair()), mod.fetched()) == ([], late["urls"])
    whole = mod.files()
    mod.install(mod.asset("a", {"x": "2"}), {"id": "b", "urls": [server.url("/absent.txt")]})
    (mod.root / "a/x").unlink()
    assert errors(mod.repair()) == []
    assert (mod.files(), mod.record().state) == (whole, "installed")


def test_a_name_that_is_not_utf8_is_on_record_as_it_is(mod):
    mod.install(mod.asset("a", {"x": "x"}))
    inventory = mod.home.sql("SELECT inventory FROM release_pieces")[0][0]
    mod.home.sql("UPDATE release_pieces SET inventory = :i", i=inventory.replace("/x", "/\\udce9"))
    mod.home.sql("UPDATE saved_files SET path = replace(path, '/a/x', '/a///e9')")
    assert mod.differences() == {"a/?": "missing"}
    (mod.root / "a/x").rename(mod.root / "a/\udce9")
    assert [file.path for file in mod.client.files()] == [f"{mod.root}/a/?"]
    assert (mod.client.remove("mod").removed, mod.root.exists()) == (1, False)


def test_removing_takes_only_what_is_ours_and_unedited(mod):
    mod.install(mod.asset("a", FILES | {"e/z": "z"}), mod.asset("b", {"b": "b"}), keep=True)
    (mod.root / "a/x").write_text("edited")
    (mod.root / "a/d/mine").write_text("mine")
    (mod.root / "b").rename(moved := Path("moved").absolute())
    (mod.root / "b").symlink_to(moved)
    removed = mod.client.remove("mod")
    assert (removed.removed, removed.kept) == (4, ["a/x", "b"])
    assert (mod.files(), tree(moved)) == ({"a/x": "edited", "a/d/mine": "mine"}, {"b": b"b"})
    assert sorted(os.listdir(mod.root / "a")) == ["d", "x"]
    with pytest.raises(NotFoundError):
        mod.client.remove("mod")


def test_a_release_cannot_be_removed_under_its_jobs_and_can_be_installed_again(mod):
    jobs = mod.submit(mod.asset("a", FILES))
    with pytest.raises(ConflictError, match="unfinished jobs"):
        mod.client.remove("mod")
    mod.finish(jobs)
    with pytest.raises(ConflictError, match="the operator's"):
        mod.client.remove("mod", trusted=False)
    mod.client.remove("mod")
    assert os.listdir(mod.home.out) == []
    mod.install(mod.asset("a", FILES))
    assert mod.files() == {"a/x": "right", "a/d/y": "y"}


def test_one_id_in_two_folders_is_two_releases_and_one_folder_by_two_paths_is_one(mod):
    mod.install(mod.asset("a", FILES))
    mod.install(mod.asset("a", {"x": "other"}), out="second")
    Path("alias").symlink_to("second")
    mod.install(mod.asset("a", {"x": "newer"}), out="alias")
    assert [release.files for release in mod.client.releases()] == [2, 1]
    assert [release.files for release in mod.client.releases("second")] == [1]
    with pytest.raises(InputError, match="say which folder"):
        mod.client.verify("mod")
    assert tree("second") == {"mod/a/x": b"newer"}
    mod.client.remove("mod", "second/mod")
    assert (os.listdir("second"), mod.differences()) == ([], {})


def test_a_long_repair_is_queued_in_several_transactions(mod, monkeypatch):
    monkeypatch.setattr(install, "DOWNLOADS_IN_A_STEP", 2)
    mod.install(*(mod.asset(name, name, "f.txt") for name in "abcde"))
    whole = mod.files()
    shutil.rmtree(mod.root)
    steps = [job.result.get("fetching") for job in mod.repair() if job.kind == "install"]
    assert steps == [["a", "b"], ["c", "d"], ["e"], None]
    assert (mod.files(), len(mod.server.requests)) == (whole, 5)


def test_a_repair_reaches_no_more_than_the_fetched_manifest_could(mod, home, server):
    url = server.add("/a.txt", "a")
    manifest = {"releaseId": "mod", "assets": [{"id": "a", "urls": [url]}]}
    mod.finish(mod.client.submit_release(server.add("/m.json", json.dumps(manifest)), home.out))
    (mod.root / "a/a.txt").unlink()
    with Server("127.0.0.2") as private:
        server.route("/a.txt", lambda request: request.redirect(private.add("/a.txt", "a")))
        codes = {job.error.code for job in mod.repair() if job.error}
    assert ("ADDRESS_REFUSED" in codes, private.requests) == (True, [])
