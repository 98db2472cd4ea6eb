import json
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest

from app.core.errors import ConflictError
from app.files.releases import management
from tests.files.releases.mod import Mod, errors
from tests.files.releases.test_crashes import is_killed, rescue
from tests.files.releases.test_links import link
from tests.files.releases.test_update import NEW, OLD, under_a
from tests.follows.following import check
from tests.support.samples import tree, zipped

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def roll_back(mod, **options):
    mod.server.requests.clear()
    return mod.finish(mod.client.rollback("mod", **options))


def test_a_rollback_needs_no_server_keeps_the_users_files_and_moves_the_links(any_home, server):
    mod, game = Mod(any_home, server), Path("game")
    game.mkdir()
    mod.install(mod.asset("a", OLD), links=[link("gone", "old")])
    mod.client.enable("mod", {"GAME": game})
    inode = (mod.root / "a/v.txt").stat().st_ino
    assert mod.record().previous_size is None
    mod.install(mod.asset("a", NEW), links=[link("new", "new")])
    assert mod.record().previous_size == len("one" + "stale")
    mod.client.prune(timedelta(0))
    edits = {"mine": "mine", "same.cfg": "edited"}
    for name, text in edits.items():
        (mod.root / "a" / name).write_text(text)

    assert (errors(roll_back(mod)), server.requests) == ([], [])
    assert (mod.files(), [p.name for p in game.iterdir()]) == (under_a(OLD | edits), ["old"])
    assert (mod.root / "a/v.txt").stat().st_ino == inode
    assert (mod.record().state, tree(any_home.path / "parts")) == ("installed", {})
    with pytest.raises(ConflictError, match="no previous version"):
        roll_back(mod)


def test_only_the_last_version_is_kept_and_a_repair_is_no_version(mod):
    for text in "123":
        mod.install(mod.asset("a", {"v": text}))
    (mod.root / "a/v").unlink()
    mod.repair()
    (mod.root / "a/v").unlink()
    mod.install(mod.asset("a", {"v": "3"}))
    assert list(tree(mod.home.path / "parts").values()) == [b"2"]
    assert (errors(roll_back(mod)), mod.files()) == ([], {"a/v": "2"})
    mod.install(mod.asset("a", {"v": "4"}))
    mod.client.remove("mod")
    assert tree(mod.home.path / "parts") == {}


def test_a_refreshed_url_is_rolled_back_once(mod, server):
    for files in (OLD, NEW):
        mod.install({"id": "a", "urls": [server.add("/latest.zip", zipped(files))]}, refresh=True)
    assert (errors(roll_back(mod)), mod.files(), server.requests) == ([], under_a(OLD), [])
    assert mod.record().previous_size is None


def test_a_file_that_a_patch_hid_comes_back(mod):
    base = mod.asset("base", {"x": "base"}, targetDirectory="d")
    mod.install(base)
    mod.install(base, mod.asset("patch", {"x": "patch"}, targetDirectory="d"))
    assert (errors(roll_back(mod)), mod.files(), mod.fetched()) == ([], {"d/x": "base"}, [])


def test_an_edit_stops_a_rollback_until_told_what_to_do(mod):
    for version in (OLD, NEW):
        mod.install(mod.asset("a", version))
    (mod.root / "a/v.txt").write_text("mine")
    assert (errors(roll_back(mod)), mod.record().state) == (["FILE_EXISTS"], "failed")
    assert (errors(roll_back(mod, keep_both=True)), mod.server.requests) == ([], [])
    assert mod.files() == under_a(OLD | {"v.txt": "mine", "v (2).txt": "one"})


def test_rolling_back_a_failed_update_gives_it_up(mod, server):
    mod.install(mod.asset("a", OLD))
    mod.install({"id": "a", "urls": [server.url("/absent.zip")]})
    assert (errors(roll_back(mod)), mod.record().state) == ([], "installed")
    assert mod.files() == under_a(OLD)


def test_a_killed_rollback_leaves_one_whole_version_and_the_next_finishes_it(mod):
    old, new = ([mod.asset(name, text, "f.txt") for name in ("a", text)] for text in "12")
    files = {text: {"a/f.txt": text, f"{text}/f.txt": text} for text in "12"}
    mod.install(*old)
    for step in count():
        mod.install(*new)
        if not is_killed(mod, step, lambda: roll_back(mod)):
            break
        assert mod.files() in files.values(), step
        rescue(mod)
        if mod.record().previous_size is not None:
            assert (errors(roll_back(mod)), mod.server.requests) == ([], []), step
        assert (mod.files(), mod.record().state) == (files["1"], "installed"), step
    assert step > 5


def test_a_request_that_comes_during_a_removal_stops_it_and_is_installed_whole(mod, monkeypatch):
    asset = mod.asset("a", OLD)
    mod.install(asset)

    def pause_between_slices(store, slices):
        first, *others = (paths for some in slices for paths in zip(some, strict=True))
        yield first
        assert mod.record().state == "removing"
        mod.finish(mod.submit(asset))
        yield from others

    monkeypatch.setattr(management, "sharing_the_lock", pause_between_slices)
    with pytest.raises(ConflictError, match="asked for again"):
        mod.client.remove("mod")
    assert (mod.files(), mod.record().state) == (under_a(OLD), "installed")


class TestFollowed:
    @pytest.fixture
    def publish(self, mod):
        downloads = count()

        def publish(files):
            document = {"id": "changes", "modId": "mod", "downloadsCount": next(downloads)}
            document["assets"] = [mod.asset("a", files)]
            url = mod.server.add("/latest", json.dumps(document), "application/json")
            if not mod.client.follows():
                mod.client.follow(url, mod.home.out)
            return check(mod.home)

        return publish

    def test_a_version_that_was_rolled_back_is_skipped_but_not_the_next(self, mod, publish):
        for version in (OLD, NEW):
            publish(version)
        roll_back(mod)
        assert (publish(NEW).result["new"], mod.files()) == (0, under_a(OLD))
        publish({"v.txt": "three"})
        assert mod.files() == {"a/v.txt": "three"}

    def test_removing_ends_the_follow(self, mod, publish):
        publish(OLD)
        assert mod.client.remove("mod").unfollowed == [mod.server.url("/latest")]
        assert mod.client.follows() == []

    def test_removing_ends_a_follow_that_names_it_and_was_never_checked(self, mod, publish):
        publish(OLD)
        second = mod.server.url("/mirror")
        mod.client.follow(second, mod.root.parent, release="mod")
        other = mod.client.follow(mod.server.url("/other"), mod.root.parent, release="other")
        assert second in mod.client.remove("mod").unfollowed
        assert [follow.id for follow in mod.client.follows()] == [other.id]

    def test_an_update_goes_on_once_the_edit_in_its_way_is_gone(self, mod, publish):
        publish(OLD)
        (mod.root / "a/v.txt").write_text("mine")
        for _ in range(5):
            publish(NEW)
        assert "was edited" in mod.record().error
        (mod.root / "a/v.txt").unlink()
        publish(NEW)
        assert (mod.files(), mod.record().state) == (under_a(NEW), "installed")


def test_the_rollback_command_says_what_it_did_and_refuses_a_second_time(home, server):
    mod = Mod(home, server)
    mod.install(mod.asset("a", OLD))
    mod.install(mod.asset("a", NEW))
    done = home.run("rollback", "mod")
    assert (done.returncode, mod.files()) == (0, under_a(OLD)), done
    assert "mod is rolled back" in done.stderr
    again = home.run("rollback", "mod")
    assert (again.returncode, "has no previous version" in again.stderr) == (2, True)
