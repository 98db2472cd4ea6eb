"""From URLs to files, with each job run in process by the real runner."""

import json
import shutil
from pathlib import Path

import pytest

from app.core.errors import ConflictError, InputError
from tests.support.getting import named
from tests.support.samples import SplitArchive, tree, under, zipped

FILES = {"a.txt": b"a", "d/b.txt": b"b"}


def statuses(jobs):
    return [job.status for job in jobs]


def test_volumes_in_any_order_become_one_folder_and_other_files_stay_files(get, home, server):
    archive = SplitArchive(server)
    document = zipped({"word/document.xml": b""})
    jobs = get([archive.urls[2], server.add("/r.docx", document), *archive.urls[:2]])
    assert tree(home.out) == under("t", archive.files) | {"r.docx": document}
    assert [job.kind for job in jobs] == ["download"] * 3 + ["extract", "download"]
    assert jobs[3].output == str(home.out / "t")
    assert list((home.path / "parts").iterdir()) == []
    assert sorted(path.name for path in home.out.iterdir()) == ["r.docx", "t"]


def test_keep_puts_the_parts_beside_the_folder_and_no_extract_only_saves_them(get, home, server):
    archive = SplitArchive(server)
    parts = {path[1:]: volume for path, volume in zip(archive.paths, archive.volumes, strict=True)}
    get(archive.urls, extract=False)
    assert tree(home.out) == parts
    shutil.rmtree(home.out)
    jobs = get(archive.urls, keep=True)
    assert tree(home.out) == parts | under("t", archive.files)
    assert home.client().job(jobs[0]).output == str(home.out / "t.7z.001")


def test_a_url_without_a_name_is_named_by_its_response(get, home, server):
    server.add("/files/real.txt", "r")
    urls = [
        server.add("/download", zipped(FILES), headers=named("pack.zip")),
        server.add("/get.php", "n", headers=named("../note.txt")),
        server.route("/v1.2", lambda request: request.redirect("/files/real.txt")),
    ]
    first = get(urls)
    assert tree(home.out) == under("pack", FILES) | {"note.txt": b"n", "real.txt": b"r"}
    server.requests.clear()
    assert {job.id for job in home.client().submit_downloads(urls, home.out)} == {
        j.id for j in first
    }
    assert server.requests == []


def test_local_volumes_are_found_from_one_and_never_deleted(get, home, server):
    archive = SplitArchive(server)
    for path, volume in zip(archive.paths, archive.volumes, strict=True):
        Path(path[1:]).write_bytes(volume)
    Path("a b.txt").write_text("local")
    jobs = get(["t.7z.001", Path("a b.txt").absolute().as_uri()])
    assert set(statuses(jobs)) == {"COMPLETED"}
    assert tree(home.out) == under("t", archive.files) | {"a b.txt": b"local"}
    assert len(list(Path().glob("t.7z.*"))) == 3


def test_a_stranger_cannot_name_a_local_file_or_a_private_address(get, home, server):
    Path("secret.txt").touch()
    for url in ("secret.txt", Path("secret.txt").absolute().as_uri()):
        with pytest.raises(InputError, match="not an http"):
            get(url, trusted=False)
    assert get(server.add("/a.txt", ""), trusted=False)[0].error.code == "ADDRESS_REFUSED"
    assert server.requests == []


def test_running_again_reports_the_old_jobs_until_a_result_is_gone(get, home, server):
    archive = SplitArchive(server)
    first = get(archive.urls)
    assert [job.id for job in get(archive.urls[::-1])] == [job.id for job in first]
    assert len(server.requests) == 3
    (home.out / "t/data/noise.bin").unlink()
    assert get(archive.urls)[-1].id != first[-1].id
    assert tree(home.out) == under("t", archive.files)


@pytest.mark.parametrize("name", ["a.txt", "p.zip"])
def test_a_different_file_in_the_way_is_named_and_kept_unless_overwriting(get, home, server, name):
    url = server.add(f"/{name}", zipped(FILES) if name == "p.zip" else "a")
    mine = home.out / ("p/a.txt" if name == "p.zip" else name)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    error = get(url)[-1].error
    assert error.code == "FILE_EXISTS"
    assert str(mine) in error.message
    assert list(tree(home.out).values()) == [b"mine"]
    assert get(url, overwrite=True)[-1].status == "COMPLETED"
    assert mine.read_text() == "a"


@pytest.mark.parametrize("name", ["a.txt", "p.zip"])
def test_a_result_that_was_changed_is_not_reported_as_done(get, home, server, name):
    url = server.add(f"/{name}", zipped(FILES) if name == "p.zip" else "a")
    get(url)
    result = home.out / ("p/a.txt" if name == "p.zip" else name)
    result.write_text("")
    assert get(url)[-1].error.code == "FILE_EXISTS"
    get(url, overwrite=True)
    assert result.read_text() == "a"


def test_kept_parts_are_results_too(get, home, server):
    url = server.add("/p.zip", zipped(FILES))
    get(url, keep=True)
    (home.out / "p.zip").unlink()
    get(url, keep=True)
    assert (home.out / "p.zip").exists()


def test_junk_under_an_archives_name_is_fetched_again_with_the_same_login(get, home, server):
    failed = get(server.add("/p.zip", '{"error": "quota"}').replace("//", "//me:pw@"))[-1]
    assert (failed.error.code, len(server.requests)) == ("NOT_AN_ARCHIVE", 3)
    server.add("/p.zip", zipped(FILES))
    home.finish(home.client().retry(failed)[::-1])
    assert tree(home.out) == under("p", FILES)
    assert [seen.headers["Authorization"] for seen in server.requests] == ["Basic bWU6cHc="] * 4
    assert home.sql("SELECT * FROM job_secrets") == []


def test_cancelling_a_failed_extraction_frees_its_parts(get, home, server):
    failed = get(SplitArchive(server).urls[:2])[-1]
    assert statuses(home.client().cancel(failed)) == ["FAILED"]
    assert list((home.path / "parts").iterdir()) == []
    assert home.sql("SELECT * FROM extract_download_join") == []


@pytest.mark.parametrize(
    "names", [{0: "v.7z.001", 1: "p2", 2: "p3"}, {1: "d.002", 0: "d.001", 2: "d.003"}]
)
def test_a_declared_archives_volumes_need_not_be_named_as_a_set(home, server, names):
    archive = SplitArchive(server)
    urls = [server.add(f"/{name}", archive.volumes[index]) for index, name in names.items()]
    manifest = {"releaseId": "r", "assets": [{"id": "a", "isArchive": True, "urls": urls}]}
    home.finish(home.client().submit_release(manifest, home.out))
    assert tree(home.out) == under("r/a", archive.files)


def test_an_extraction_waits_for_every_part(home, server):
    *parts, extraction = home.client().submit_downloads(SplitArchive(server).urls, home.out)
    home.finish(parts[:2])
    waiting = home.work(extraction)
    assert (waiting.attempt, waiting.waiting.reason) == (0, "Waiting for 1 part")


@pytest.mark.parametrize("retried", [1, 3], ids=["the part", "the extraction"])
def test_a_failed_part_is_named_and_retry_fetches_only_it(get, home, server, retried):
    archive = SplitArchive(server)
    route = server.routes.pop("/t.7z.002")
    jobs = get(archive.urls)
    assert (jobs[-1].error.code, jobs[-1].attempt) == ("PART_FAILED", 1)
    assert "t.7z.002 failed" in jobs[-1].error.message
    server.routes["/t.7z.002"] = route
    server.requests.clear()
    home.client().retry(jobs[retried])
    assert set(statuses(home.finish(jobs))) == {"COMPLETED"}
    assert [seen.path for seen in server.requests] == ["/t.7z.002"]


def test_a_missing_volume_is_named_and_the_other_parts_are_not_lost(get, home, server):
    archive = SplitArchive(server)
    error = get(archive.urls[::2])[-1].error
    assert error.message == "t.7z.002 is missing from the set (have .001, .003)"
    get(archive.urls)
    assert (tree(home.out), len(server.requests)) == (under("t", archive.files), 3)


def test_the_right_password_after_a_wrong_one_needs_no_second_download(get, home, server):
    archive = SplitArchive(server, password="right")
    failed = get(archive.urls, password="wrong")[-1]
    assert (failed.error.code, failed.attempt) == ("WRONG_PASSWORD", 1)
    assert not home.out.exists()
    assert get(archive.urls, password="right")[-1].id == failed.id
    assert (tree(home.out), len(server.requests)) == (under("t", archive.files), 3)
    assert home.sql("SELECT * FROM job_secrets") == []


@pytest.mark.parametrize("real", ["word", " word "])
def test_spaces_around_a_password_may_be_its_own_or_stray(get, server, real):
    assert (
        get(SplitArchive(server, password=real).urls, password=" word ")[-1].status == "COMPLETED"
    )


def test_a_corrupt_archive_publishes_nothing_and_is_fetched_afresh_on_retry(get, home, server):
    archive = SplitArchive(server)
    server.add("/t.7z.002", archive.volumes[1][::-1])
    failed = get(archive.urls)[-1]
    assert (failed.error.code, failed.attempt) == ("CORRUPT_ARCHIVE", 3)
    assert not home.out.exists()
    server.add("/t.7z.002", archive.volumes[1])
    home.finish(home.client().retry(failed)[::-1])
    assert tree(home.out) == under("t", archive.files)


def test_a_release_puts_assets_in_their_folders_which_they_may_share(home, server):
    archive = SplitArchive(server)
    nameless = [server.add(f"/blob/{n}", volume) for n, volume in enumerate(archive.volumes)]
    assets = [
        {"id": "textures", "urls": archive.urls, "name": "ignored"},
        {"id": "x", "targetDirectory": "shared", "urls": [server.add("/x.zip", zipped(FILES))]},
        {"id": "y", "target_directory": "shared", "is_archive": True, "urls": nameless},
        {"id": 7, "isArchive": False, "urls": [{"id": 1, "url": server.add("/raw.zip", "z")}]},
    ]
    Path("m.json").write_text(json.dumps({"releaseId": "mod-1.2", "modId": 3, "assets": assets}))
    jobs = home.finish(home.client().submit_release("m.json", home.out))
    expected = under("textures", archive.files) | under("shared", FILES | archive.files)
    assert tree(home.out / "mod-1.2") == expected | {"7/raw.zip": b"z"}
    assert {job.id for job in home.client().jobs("mod-1.2")} == {job.id for job in jobs}


def test_cancelling_a_release_removes_its_parts_and_join_rows_and_retry_undoes_it(any_home, server):
    home, archive = any_home, SplitArchive(server)
    client = home.client()
    manifest = {"releaseId": "r", "assets": [{"id": "a", "urls": archive.urls}]}
    jobs = client.submit_release(manifest, home.out)
    home.work(jobs[0])
    assert sorted(statuses(client.cancel_release("r"))) == ["CANCELLED"] * 3 + ["COMPLETED"]
    assert home.sql("SELECT * FROM extract_download_join") == []
    assert list((home.path / "parts").iterdir()) == []
    client.retry(jobs[-1])
    assert set(statuses(home.finish(jobs))) == {"COMPLETED"}
    assert tree(home.out) == under("r/a", archive.files)
    with pytest.raises(ConflictError, match="already completed"):
        client.cancel(jobs[-1])


def test_cancelling_one_part_fails_its_extraction_by_name(home, server):
    jobs = home.client().submit_downloads(SplitArchive(server).urls, home.out)
    home.client().cancel(jobs[1])
    assert home.finish(jobs)[-1].error.message == "Cannot extract: t.7z.002 was cancelled"


def test_a_caller_can_queue_an_extraction_of_its_own(home, server):
    client, archive = home.client(), SplitArchive(server)
    parts = client.submit_downloads(archive.urls, "incoming", extract=False)
    arguments = ("r", "a", "my-job", "incoming/t.7z.001", home.out, [part.id for part in parts])
    job = client.submit_extract(*arguments)
    assert (job.id, home.work(job).status) == ("my-job", "PENDING")
    assert client.submit_extract(*arguments).id == "my-job"
    home.finish([*parts, job])
    assert tree(home.out) == archive.files
    shutil.rmtree(home.out)
    home.work(client.submit_extract(*arguments))
    assert tree(home.out) == archive.files
    assert [found.id for found in client.jobs("r")] == ["my-job"]
    with pytest.raises(ConflictError):
        client.submit_extract("r", "a", "my-job", "other.zip", home.out, [])
    with pytest.raises(InputError, match="job id"):
        client.submit_extract("r", "a", "../up", "other.zip", home.out, [])
