"""Where an archive that belongs to no release ends up."""

import os
from datetime import timedelta
from pathlib import Path

import pytest

from app.files import extract
from app.jobs import saving, transitions
from tests.support.samples import tree, under, zipped


@pytest.mark.parametrize("backwards", [False, True])
def test_archives_with_one_name_get_a_folder_each(home, server, backwards):
    urls = [
        server.add("/base/m.zip", zipped({"x": "base", "y": "base"})),
        server.add("/patch/m.zip", zipped({"x": "patch"})),
    ]
    jobs = home.client().submit_downloads(urls, home.out, keep=True)
    home.finish(jobs[2:] + jobs[:2] if backwards else jobs)
    assert tree(home.out / "m") == {"x": b"base", "y": b"base"}
    assert tree(home.out / "m (patch)") == {"x": b"patch"}
    assert len([path for path in home.out.iterdir() if path.is_file()]) == 2
    again = home.client().submit_downloads(urls, home.out, keep=True)
    assert [job.id for job in again] == [job.id for job in jobs]
    before = tree(home.out)
    home.client().prune(timedelta(0))
    urls = [server.add("/new/m.zip", zipped({"x": "new"})), *urls[::-1]]
    home.finish(home.client().submit_downloads(urls, home.out, refresh=True))
    assert tree(home.out) == before | {"m (new)/x": b"new"}


@pytest.mark.parametrize("moment", ["stamps_below", "flush_tree"])
@pytest.mark.parametrize("is_merged", [False, True])
def test_files_that_vanish_from_staging_fail_the_attempt(home, server, moment, is_merged):
    files = {"d/a": b"a", "d/b": b"b"}
    real = getattr(extract, moment)

    def delete_first(staged, *arguments):
        monkeypatch.undo()
        (staged / "d/a").unlink()
        return real(staged, *arguments)

    if is_merged:
        (home.out / "m/d").mkdir(parents=True)
    url = server.add("/m.zip", zipped(files))
    download, extraction = home.client().submit_downloads(url, home.out)
    home.work(download)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(extract, moment, delete_first)
        assert home.work(extraction).status == "PENDING"
    assert "1 unpacked file(s) were deleted" in home.client().history(extraction)[-1].message
    assert tree(home.out) == {}
    home.work(extraction)
    assert tree(home.out) == under("m", files)


def test_a_long_merge_is_begun_before_the_transaction_that_completes_it(home, server, monkeypatch):
    files, seen, complete = {f"f{n}": b"" for n in range(4)}, [], transitions.complete

    def look_and_complete(store, session, finished):
        seen.extend(tree(home.out) for _ in finished)
        return complete(store, session, finished)

    monkeypatch.setattr(saving, "MOVES_IN_A_TRANSACTION", 3)
    monkeypatch.setattr(transitions, "complete", look_and_complete)
    (home.out / "m").mkdir(parents=True)
    home.finish(home.client().submit_downloads(server.add("/m.zip", zipped(files)), home.out))
    assert len(seen[-1].keys() & under("m", files)) == 3
    assert tree(home.out) == under("m", files)


def test_a_long_merge_stops_when_its_job_is_taken_away(home, server, monkeypatch):
    files, apply = {f"f{n}": b"" for n in range(9)}, saving.Saving.apply
    (home.out / "m").mkdir(parents=True)
    jobs = home.client().submit_downloads(server.add("/m.zip", zipped(files)), home.out)

    def rescue_after_the_first_slice(self):
        if self.steps_left == 6:
            home.sql("UPDATE jobs SET fence = fence + 1 WHERE kind = 'extract'")

    def watch(self, most=None):
        self.check = lambda: rescue_after_the_first_slice(self)
        apply(self, most)

    monkeypatch.setattr(saving, "MOVES_IN_A_TRANSACTION", 3)
    monkeypatch.setattr(saving.Saving, "apply", watch)
    home.finish(jobs)
    assert len(tree(home.out / "m")) == 3


def test_an_archives_own_folder_may_not_be_a_link(home, server):
    home.out.mkdir()
    Path("outside").mkdir()
    (home.out / "m").symlink_to(Path("outside").absolute())
    url = server.add("/m.zip", zipped({"a": ""}))
    failed = home.finish(home.client().submit_downloads(url, home.out, overwrite=True))[-1]
    assert (failed.error.code, os.listdir("outside")) == ("FILE_EXISTS", [])


def test_a_part_that_another_machine_kept_to_itself_is_explained(home, server):
    url = server.add("/m.zip", zipped({"a": ""}))
    download, extraction = home.client().submit_downloads(url, home.out)
    os.unlink(home.work(download).output)
    assert "must share TUGLINE_PARTS_DIR" in home.work(extraction).error.message
