import json
from io import BytesIO
from zipfile import ZipFile

from tests.support.samples import tree, zipped
from tests.web.serving import drain, error_of, install, look, manifest, texts

FILES = {"x.txt": b"x", "y.txt": b"y"}


def test_a_release_is_listed_verified_repaired_and_removed(any_home, web, server):
    install(web, any_home, server, "mod 1#", FILES)
    at, root = "/api/releases/mod%201%23", any_home.out / "mod 1#"
    web.api.delete(f"{at}/jobs").raise_for_status()
    [listed] = web.api.get("/api/releases").json()["releases"]
    assert (listed["folder"], listed["state"], listed["files"]) == (str(root), "installed", 2)
    assert web.api.post(f"{at}/verify").json()["ok"]

    (root / "a/x.txt").unlink()
    assert web.api.post(f"{at}/verify").json()["differences"] == [
        {"path": "a/x.txt", "problem": "missing", "asset_id": "a"}
    ]
    assert web.api.post(f"{at}/repair", json={"headers": {"X-Key": "1"}}).status_code == 202
    assert error_of(web.api.delete(at))[:2] == (409, "CONFLICT")
    drain(any_home)
    assert (tree(root / "a"), server.requests[-1].headers["X-Key"]) == (FILES, "1")

    (root / "a/y.txt").write_bytes(b"edited")
    assert web.api.delete(at).json()["kept"] == ["a/y.txt"]
    assert tree(root) == {"a/y.txt": b"edited"}
    assert error_of(web.api.post(f"{at}/verify"))[:2] == (404, "NOT_FOUND")


def test_an_id_in_two_folders_needs_its_folder_and_the_operators_stays(web, home, server):
    install(web, home, server, "mod", FILES, folder="theirs")
    home.client().submit_release(manifest("mod", a=[server.add("/a.zip", zipped(FILES))]), home.cwd)
    drain(home)
    at, ours = "/api/releases/mod", {"folder": str(home.cwd / "mod")}
    assert error_of(web.api.delete(at))[:2] == (422, "AMBIGUOUS_RELEASE")
    assert web.api.post(f"{at}/verify", params=ours).json()["ok"]
    for refused in (web.api.delete(at, params=ours), web.api.post(f"{at}/repair", params=ours)):
        assert error_of(refused)[:2] == (409, "CONFLICT")
    assert len(look(web, "/?view=installed").css("[title=Remove]")) == 1

    web.api.delete(at, params={"folder": "theirs"}).raise_for_status()
    assert (tree(home.out), tree(home.cwd / "mod/a")) == ({}, FILES)


def test_an_updated_releases_card_saves_all_of_it_and_never_uninstalls(web, home, server):
    install(web, home, server, "mod", FILES)
    install(web, home, server, "mod", FILES | {"z.txt": b"z"}, version=2)
    saving = look(web).css(".release [data-key=zip]")[-1].attrs["href"]
    with ZipFile(BytesIO(web.page.get(saving).content)) as saved:
        assert sorted(saved.namelist()) == ["a/x.txt", "a/y.txt", "a/z.txt"]
    web.page.post("/ui/cards/release/mod/remove", json={"delete_files": True}).raise_for_status()
    assert (len(tree(home.out)), home.client().verify("mod").ok, home.client().jobs()) == (
        3,
        True,
        [],
    )


def test_a_release_that_lacks_an_asset_is_not_done_once_its_failure_is_forgotten(web, home, server):
    urls = {"a": [server.add("/a.bin", b"a")], "b": [server.url("/b.bin")]}
    web.api.post("/api/releases", json=manifest("mod", **urls))
    drain(home)
    home.client().forget(home.client().jobs(status="FAILED"))
    assert texts(look(web, "/?show=completed")) == []
    assert "never arrived" in texts(look(web), "article[data-status=FAILED] .failure")[0]
    assert texts(look(web, "/?view=installed"), ".pill") == ["Incomplete"]


def test_a_release_is_installed_from_a_url_listed_with_its_files_and_rolled_back(web, home, server):
    for version in "12":
        document = manifest("mod", a=[server.add(f"/{version}/a.txt", version)])
        url = server.add("/mod.json", json.dumps(document))
        web.api.post("/api/release_url", json={"url": url}).raise_for_status()
        drain(home)
    web.api.post("/api/releases/mod/rollback").raise_for_status()
    drain(home)
    [file] = web.api.get("/api/files", params={"folder": "mod", "search": "txt"}).json()["files"]
    assert (file["url"], tree(home.out)) == (server.url("/1/a.txt"), {"mod/a/a.txt": b"1"})
