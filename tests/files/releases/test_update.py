import io
import os
import shutil
import tarfile
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import event

from app.core.errors import ConflictError, InputError
from app.files.releases import submit, switch
from app.files.releases.request import ReleaseRequest
from app.files.releases.status import summarise
from tests.files.releases.mod import Mod, errors, warnings
from tests.support.samples import SplitArchive, tree, zipped

OLD = {"v.txt": "one", "gone/old.lua": "stale", "same.cfg": "same"}
NEW = {"v.txt": "two", "new/new.lua": "fresh", "same.cfg": "same"}


def under_a(files):
    return {f"a/{path}": content for path, content in files.items()}


def status(mod):
    with mod.store.db.read() as session:
        return summarise(session, "mod").status


def tarred(*entries):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, fields in entries:
            entry = tarfile.TarInfo(name)
            for field, value in fields.items():
                setattr(entry, field, value)
            archive.addfile(entry)
    return packed.getvalue()


def test_an_update_fetches_what_changed_drops_old_files_and_keeps_the_users(any_home, server):
    mod = Mod(any_home, server)
    steady = mod.asset("b", "plain", "b.txt")
    mod.install(mod.asset("a", OLD), steady, mod.asset("c", {"c": "dropped"}))
    (mod.root / "a/mine.cfg").write_text("mine")
    inode = (mod.root / "a").stat().st_ino
    mod.client.prune(timedelta(0))

    jobs = mod.install(mod.asset("a", NEW), steady)
    assert mod.files() == under_a(NEW) | {"b/b.txt": "plain", "a/mine.cfg": "mine"}
    assert sorted(os.listdir(mod.root)) == ["a", "b"]
    assert not (mod.root / "a/gone").exists()
    assert (mod.root / "a").stat().st_ino == inode
    assert mod.fetched() == [mod.url(NEW)]
    assert jobs[-1].result == {"added": 1, "replaced": 1, "removed": 2, "changed": True}
    assert (mod.record().state, mod.record().files, mod.differences()) == ("installed", 4, {})
    assert (mod.leftovers(), status(mod)) == ([], "COMPLETED")


def test_the_same_manifest_again_changes_nothing_with_or_without_its_jobs(mod):
    asset = mod.asset("a", OLD)
    request = ReleaseRequest.of(
        manifest={"releaseId": "mod", "assets": [asset]}, output_dir=mod.home.out
    )
    with mod.store.db.read() as session:
        assert not request.is_installed(session)
    first = mod.install(asset)
    assert [job.id for job in mod.install(asset)] == [job.id for job in first]
    mod.client.prune(timedelta(0))
    [job] = mod.install(asset)
    assert (job.output, job.result["changed"], mod.fetched()) == (str(mod.root), False, [])
    with mod.store.db.read() as session:
        assert request.is_installed(session)


def test_going_back_to_an_earlier_version_is_an_update_too(mod):
    for version in (OLD, NEW, OLD, NEW):
        mod.install(mod.asset("a", version), mod.asset("b", version["v.txt"], "b.txt"))
        assert mod.files() == under_a(version) | {"b/b.txt": version["v.txt"]}


def test_a_failed_update_leaves_the_old_version_and_a_retry_finishes_it(mod, server):
    mod.install(mod.asset("a", OLD), mod.asset("b", "1", "b.txt"))
    before = mod.files()
    jobs = mod.install(mod.asset("a", NEW), {"id": "b", "urls": [server.url("/b.txt")]})
    assert tree(mod.home.out).keys() == {f"mod/{path}" for path in before}
    assert (mod.files(), mod.differences(), mod.record().state) == (before, {}, "failed")
    assert "404" in mod.record().error
    assert status(mod) == "FAILED"

    server.add("/b.txt", "2")
    server.requests.clear()
    mod.finish(mod.client.retry(jobs[-1]))
    assert mod.files() == under_a(NEW) | {"b/b.txt": "2"}
    assert (mod.fetched(), status(mod)) == ([server.url("/b.txt")], "COMPLETED")


def test_the_old_manifest_gives_up_an_update_that_failed(mod, server):
    mod.install(mod.asset("a", OLD))
    mod.install(mod.asset("a", NEW), {"id": "b", "urls": [server.url("/absent.txt")]})
    assert errors(mod.install(mod.asset("a", OLD))) == []
    assert (mod.files(), mod.fetched(), status(mod)) == (under_a(OLD), [], "COMPLETED")


@pytest.mark.parametrize("in_a_step", [1, 200])
def test_a_newer_manifest_cancels_the_work_that_only_the_last_one_wanted(
    mod, monkeypatch, in_a_step
):
    monkeypatch.setattr(submit, "CANCELLED_IN_A_STEP", in_a_step)
    overtaken = mod.submit(mod.asset("a", OLD))
    mod.install(mod.asset("a", NEW))
    assert [mod.client.job(job).status for job in overtaken] == ["CANCELLED"] * 2
    assert errors(mod.finish(mod.client.retry(overtaken[-1])[::-1])) == ["SUPERSEDED"]
    assert mod.files() == under_a(NEW)


def test_a_release_is_not_completed_once_its_failed_jobs_are_forgotten(mod, server):
    jobs = mod.install(mod.asset("a", OLD), {"id": "b", "urls": [server.url("/absent.txt")]})
    mod.home.sql("DELETE FROM jobs WHERE id = :id", id=jobs[-1].id)
    assert (mod.files(), mod.record().state) == (under_a(OLD), "incomplete")
    assert (status(mod), mod.differences()) == ("FAILED", {"b": "missing"})


@pytest.mark.parametrize(
    ("option", "expected"),
    [("overwrite", NEW), ("keep_both", NEW | {"v.txt": "mine", "v (2).txt": "two"})],
)
def test_an_edited_file_stops_an_update_until_told_what_to_do(mod, option, expected):
    mod.install(mod.asset("a", OLD))
    (mod.root / "a/v.txt").write_text("mine")
    failed = mod.install(mod.asset("a", NEW))[-1]
    assert failed.error.code == "FILE_EXISTS"
    assert f"{mod.root}/a/v.txt was edited" in failed.error.message
    assert mod.files() == under_a(OLD | {"v.txt": "mine"})
    assert errors(mod.install(mod.asset("a", NEW), **{option: True})) == []
    assert (mod.files(), mod.fetched(), mod.differences()) == (under_a(expected), [], {})


def test_an_edit_that_the_update_has_no_quarrel_with_stays_and_is_mentioned(mod):
    mod.install(mod.asset("a", OLD))
    edits = {"same.cfg": "mine", "gone/old.lua": "mine too"}
    for path, content in edits.items():
        (mod.root / "a" / path).write_text(content)
    assert "a/same.cfg" in warnings(mod.install(mod.asset("a", OLD)))["EDITED_FILE_KEPT"]
    assert mod.fetched() == []
    said = mod.install(mod.asset("a", NEW))[-1].warnings
    assert [w.message.rpartition(": ")[2] for w in said] == [f"a/{path}" for path in edits]
    assert (mod.files(), mod.differences()) == (under_a(NEW | edits), {"a/same.cfg": "changed"})


@pytest.mark.parametrize("gone", ["a/gone", "."])
def test_the_same_manifest_brings_back_what_was_deleted(mod, gone):
    assets = mod.asset("a", OLD), mod.asset("b", "b", "b.txt")
    mod.install(*assets)
    shutil.rmtree(mod.root / gone)
    mod.install(*assets)
    assert mod.files() == under_a(OLD) | {"b/b.txt": "b"}
    assert len(mod.fetched()) == (2 if gone == "." else 1)


def test_refreshing_asks_the_server_and_takes_what_changed_as_an_update(mod, server):
    latest = {"id": "a", "urls": [server.add("/latest.zip", zipped(OLD))]}
    assets = latest, mod.asset("b", {"b": "b"})
    mod.install(*assets)
    assert mod.install(*assets, refresh=True)[-1].result["changed"] is False
    assert mod.fetched() == []
    server.add("/latest.zip", zipped(NEW))
    mod.install(*assets, refresh=True)
    assert (mod.files(), mod.fetched()) == (under_a(NEW) | {"b/b": "b"}, latest["urls"])


def test_other_ways_of_unpacking_are_another_version(mod):
    asset = mod.asset("a", {"top/x": "x"})
    mod.install(asset)
    mod.install(asset, strip_components=1, keep=True)
    assert tree(mod.root).keys() == {"a/x", "a.parts/m.zip"}
    assert mod.differences() == {}


def test_an_assets_files_of_one_name_keep_their_own_through_updates_and_repairs(mod):
    urls = [mod.url(year, "data.csv") for year in ("2023", "2024", "2025")]
    mod.install({"id": "a", "urls": urls[:2]})
    before = mod.files()
    mod.client.prune(timedelta(0))
    mod.install({"id": "a", "urls": urls})
    after = mod.files()
    assert (after, mod.fetched()) == (before | {"a/data (2).csv": "2025"}, urls[2:])
    mod.client.prune(timedelta(0))
    for path in after.keys() - {"a/data.csv"}:
        (mod.root / path).unlink()
    mod.repair()
    assert (mod.files(), len(after)) == (after, 3)


def test_volumes_that_only_the_server_names_are_updated_as_one_archive(mod, server):
    def asset(name):
        archive = SplitArchive(server, name)
        names = [{"Content-Disposition": f"attachment; filename=t.7z.00{n}"} for n in (1, 2, 3)]
        urls = [
            server.add(f"/{name}/{n}", volume, headers=names[n])
            for n, volume in enumerate(archive.volumes)
        ]
        return {"id": "a", "urls": urls}, archive.files

    for version, files in map(asset, ("one", "two")):
        assert errors(mod.install(version)) == []
        assert (tree(mod.root), mod.record().state) == (under_a(files), "installed")


@pytest.mark.parametrize("can_exchange", [True, False])
def test_files_folders_and_links_may_turn_into_each_other(mod, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(switch, "exchange", lambda first, second: False)
    link = {"type": tarfile.SYMTYPE, "linkname": "d"}
    first = tarred(("x", {}), ("y/in", {}), ("d/f", {}), ("z", link), ("run", {"mode": 0o644}))
    second = tarred(("x/in", {}), ("y", {}), ("d/f", {}), ("z/f", {}), ("run", {"mode": 0o755}))
    mod.install(mod.asset("a", first, "m.tar"))
    assert errors(mod.install(mod.asset("a", second, "m.tar"))) == []
    assert mod.files() == under_a(dict.fromkeys(["x/in", "y", "d/f", "z/f", "run"], ""))
    assert not (mod.root / "a/z").is_symlink()
    assert (mod.root / "a/run").stat().st_mode & 0o100
    assert errors(mod.install(mod.asset("a", first, "m.tar"))) == []
    assert (os.readlink(mod.root / "a/z"), mod.differences()) == ("d", {})


def test_a_file_saved_in_the_middle_of_an_update_is_not_lost(mod, monkeypatch):
    exchange, saved = switch.exchange, {}

    def save_and_exchange(first, second):
        saved[name := f"a/save-{len(saved)}"] = "progress"
        (mod.root / name).write_text("progress")
        return exchange(first, second)

    mod.install(mod.asset("a", OLD))
    monkeypatch.setattr(switch, "exchange", save_and_exchange)
    mod.install(mod.asset("a", NEW))
    assert (mod.files(), len(saved)) == (under_a(NEW) | saved, 2)


def test_an_update_crosses_file_systems(mod, tmp_path):
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as parts:
        mod.home.env["TUGLINE_PARTS_DIR"] = parts
        for version in (OLD, NEW):
            mod.install(mod.asset("a", version), mod.asset("b", version["v.txt"], "b.txt"))
        assert (mod.files(), mod.differences()) == (under_a(NEW) | {"b/b.txt": "two"}, {})
        assert os.listdir(parts) == ["previous"]
        assert errors(mod.finish(mod.client.rollback("mod"))) == []
        assert (mod.files(), tree(parts)) == (under_a(OLD) | {"b/b.txt": "one"}, {})


class TestSharedFolder:
    @pytest.fixture
    def base(self, mod):
        return mod.asset("base", {"x": "base", "y": "base", "z": "base"}, targetDirectory="d")

    def patch(self, mod, **files):
        return mod.asset("patch", files, targetDirectory="d")

    @pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
    def test_the_later_listed_wins_whichever_arrives_first(self, mod, base, order):
        loose = mod.asset("loose", "loose", "y", targetDirectory="d", isArchive=False)
        jobs = mod.submit(base, self.patch(mod, x="patch", y="patch"), loose)
        for number in order:
            assert errors(mod.finish(jobs[2 * number : 2 * number + 2])) == []
        assert mod.files() == {"d/x": "patch", "d/y": "loose", "d/z": "base"}
        assert mod.differences() == {}

    def test_the_base_is_fetched_again_only_for_a_file_that_its_patch_no_longer_hides(
        self, mod, base
    ):
        mod.install(base, self.patch(mod, x="1", y="1"))
        mod.install(base, patch := self.patch(mod, x="2", y="2"))
        assert mod.fetched() == patch["urls"]
        mod.install(base, self.patch(mod, x="3"))
        assert mod.files() == {"d/x": "3", "d/y": "base", "d/z": "base"}
        mod.install(self.patch(mod, x="3"), base)
        assert (set(mod.files().values()), mod.leftovers()) == ({"base"}, [])


class TestLinks:
    @pytest.fixture
    def outside(self):
        Path("outside").mkdir()
        return Path("outside").absolute()

    @pytest.mark.parametrize("is_update", [False, True])
    @pytest.mark.parametrize("content", [{"f": "f"}, "f"], ids=["archive", "file"])
    def test_no_asset_is_written_through_anothers_link(self, mod, outside, content, is_update):
        link = tarred(("l", {"type": tarfile.SYMTYPE, "linkname": str(outside)}))
        first = mod.asset("a", link, "m.tar")
        name = "m.zip" if isinstance(content, dict) else "f.txt"
        second = mod.asset("b", content, name, targetDirectory="a/l/sub")
        if is_update:
            mod.install(first, keep_links=True)
        jobs = mod.install(first, second, keep_links=True, overwrite=True)
        assert errors(jobs) == ([] if is_update else ["FILE_EXISTS"])
        assert os.listdir(outside) == []

    def test_an_update_neither_writes_nor_deletes_through_the_users_link(self, mod, outside):
        mod.install(mod.asset("a", OLD))
        (mod.root / "a").rename(outside / "a")
        (mod.root / "a").symlink_to(outside / "a")
        before = tree(outside)
        failed = mod.install(mod.asset("a", NEW), overwrite=True)[-1]
        assert "is a link where a folder is needed" in failed.error.message
        assert tree(outside) == before

    def test_the_operator_may_keep_the_whole_release_elsewhere(self, mod, outside):
        mod.home.out.mkdir()
        mod.root.symlink_to(outside)
        with pytest.raises(InputError, match="a link where a folder is needed"):
            mod.submit(mod.asset("a", OLD), trusted=False)
        for version in (OLD, NEW):
            mod.install(mod.asset("a", version))
        assert (mod.root.is_symlink(), tree(outside).keys()) == (True, under_a(NEW).keys())


def test_a_stranger_can_change_neither_the_operators_release_nor_a_part_of_it(mod):
    asset = mod.asset("a", OLD)
    mod.install(asset)
    for release_id, folder in (("mod", None), ("a", "mod")):
        manifest = {"releaseId": release_id, "assets": [asset]}
        with pytest.raises(ConflictError):
            mod.client.submit_release(manifest, mod.home.out, folder=folder, trusted=False)
    with pytest.raises(InputError, match="hidden"):
        mod.client.submit_release({"releaseId": ".ssh", "assets": [asset]}, trusted=False)
    with pytest.raises(ConflictError):
        mod.repair(trusted=False)


def test_the_record_keeps_no_secret_once_an_update_is_in(mod):
    for version in (OLD, NEW):
        asset = {"id": "a", "urls": [mod.url(version).replace("//", "//me:s3cret@")]}
        asset |= {"password": "s3cret", "pasword": "s3cret"}
        jobs = mod.install(asset, headers={"X-Key": "s3cret"}, password="s3cret")
        assert "did you mean 'password'" in warnings(jobs)["MANIFEST_KEY_IGNORED"]
        assert "s3cret" not in repr(mod.home.sql("SELECT * FROM releases"))
    assert mod.files() == under_a(NEW)


def test_saving_one_file_does_not_read_the_list_of_all_files(mod):
    mod.install(mod.asset("a", "1", "a.txt"), mod.asset("b", "1", "b.txt"))
    jobs = mod.submit(mod.asset("a", "2", "a.txt"), mod.asset("b", "2", "b.txt"))
    statements = []
    event.listen(mod.store.db.engine, "before_cursor_execute", lambda *a: statements.append(a[2]))
    assert mod.home.work(jobs[0]).status == "COMPLETED"
    assert [text for text in statements if "releases.revision" in text]
    assert not [text for text in statements if "releases.recipe" in text]
