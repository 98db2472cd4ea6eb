"""Where an archive that belongs to no release ends up."""

import os
from pathlib import Path

import pytest

from app.files import extract
from app.jobs import transitions
from app.results import publish
from tests.support.samples import tree, under, zipped


@pytest.mark.parametrize("backwards", [False, True])
def test_of_archives_that_share_a_folder_the_later_listed_wins(home, server, backwards):
    urls = [
        server.add("/base/m.zip", zipped({"x": "base", "y": "base"})),
        server.add("/patch/m.zip", zipped({"x": "patch"})),
    ]
    jobs = home.client().submit_downloads(urls, home.out, keep=True)
    home.finish(jobs[2:] + jobs[:2] if backwards else jobs)
    assert tree(home.out / "m") == {"x": b"patch", "y": b"base"}
    assert len([path for path in home.out.iterdir() if path.is_file()]) == 2
    again = home.client().submit_downloads(urls, home.out, keep=True)
    assert [job.id for job in again] == [job.id for job in jobs]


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


def test_a_long_merge_is_done_before_the_transaction_that_completes_it(home, server, monkeypatch):
    files, seen, complete = {f"f{n}": b"" for n in range(4)}, [], transitions.complete

    def look_and_complete(*arguments):
        seen.append(tree(home.out))
        return complete(*arguments)

    monkeypatch.setattr(publish, "MOVES_IN_A_TRANSACTION", 3)
    monkeypatch.setattr(transitions, "complete", look_and_complete)
    (home.out / "m").mkdir(parents=True)
    home.finish(home.client().submit_downloads(server.add("/m.zip", zipped(files)), home.out))
    assert seen[-1].items() >= under("m", files).items()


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
