"""Saves a home folder that a release was killed in: python -m tests.saved.make_home COMMAND...

COMMAND starts that release's `tugline`. The files of earlier releases never change.
"""

import json
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from app.core.machine import machine_id
from app.files.demo import pack_volumes
from app.media.mp4.sample import write_sample
from tests.fics.pages import work_page
from tests.support.home import Home
from tests.support.samples import KIB, noise, zipped
from tests.support.server import Server
from tests.support.wait import wait_for

SITE = "http://saved.test"  # Reached through a proxy, so that no URL holds a port.
HALF = 40 * KIB
LONG = noise(KIB) * 100
PACKED = {"read me.txt": b"text", "data/noise.bin": noise(9 * KIB)}
# What stands for a folder, a server and a machine in the saved text.
PLACEHOLDERS = ("/saved/folder", "http://saved.proxy", "saved/machine")


def write_site(folder):
    (folder / "works").mkdir(parents=True)
    files = {"long.bin": LONG, "done.txt": b"done", "queued.txt": b"queued"}
    files |= {"unnamed": zipped(PACKED), "works/1": work_page("A Work", work_id=1)}
    for name, password in (("half", "secret"), ("waits", None)):
        volumes = enumerate(pack_volumes(PACKED, 3, password), 1)
        files |= {f"{name}.7z.{number:03}": volume for number, volume in volumes}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    muxer = {"hls_time": "1", "hls_playlist_type": "vod"}
    write_sample(folder / "clip.m3u8", 3, height=36, muxer=muxer)


def serve(server, folder, held=None):
    for path in filter(Path.is_file, folder.rglob("*")):
        name = str(path.relative_to(folder))
        headers = {"Content-Disposition": 'attachment; filename="named.zip"'}
        server.add(
            f"/{name}",
            path.read_bytes(),
            "text/html" if name.startswith("works") else "application/octet-stream",
            headers if name == "unnamed" else None,
            hold_after=(held or {}).get(name),
        )


def publish(server, version):
    """A version of the archives that are saved in the folder `kept`."""
    for name in ("followed", "fetched", version):
        server.add(f"/{name}.zip", zipped({"version": version, f"only-{version}": ""}))


def manifest_file(home, version):
    assets = [{"id": "a", "urls": [f"{SITE}/{version}.zip"]}]
    (path := home.cwd / "mod.json").write_text(json.dumps({"releaseId": "mod", "assets": assets}))
    return path


def fill(home, server, tugline):
    home.env |= {"http_proxy": server.base, "TUGLINE_AO3_BASE_URL": server.base}
    home.env |= {"TUGLINE_DOWNLOADS_CONCURRENCY": "2", "AO3_MIN_REQUEST_INTERVAL_MS": "1"}

    def submit(*arguments):
        done = home.execute([*tugline, *arguments]).wait()
        assert done.returncode == 0, done

    def volumes(name):
        return [f"{SITE}/{name}.7z.{number:03}" for number in (1, 2, 3)]

    publish(server, "one")
    kept = "-o", home.folder / "kept"
    submit("follow", f"{SITE}/followed.zip", *kept)
    submit("check")
    submit("release", manifest_file(home, "one"), *kept)
    submit("prune", "--older-than", "0")
    submit("get", f"{SITE}/fetched.zip", *kept)
    saving = "-o", home.out, "--detach"
    submit("get", f"{SITE}/done.txt", "-o", home.out)
    submit("get", *volumes("half"), "--password", "secret", *saving)
    submit("get", f"{SITE}/long.bin", "-H", "X-Key: saved", *saving)
    submit("get", f"{SITE}/queued.txt", f"{SITE}/unnamed", *saving)
    manifest = {"releaseId": "r", "assets": [{"id": "a", "urls": volumes("waits")}]}
    (home.cwd / "r.json").write_text(json.dumps(manifest))
    submit("release", "r.json", *saving)
    submit("media", f"{SITE}/clip.m3u8", *saving)
    submit("pause", "ao3")
    submit("fic", "https://archiveofourown.org/works/1", "--detach")
    service = home.execute([*tugline, "up"])

    def is_half_done():
        records = [path.read_text() for path in home.path.glob("parts/*/*/download.json")]
        written = [json.loads(record)["written"] for record in records]
        return [[0, HALF]] in written and [[0, KIB]] in written and server.hits("/clip2.ts")

    wait_for(is_half_done)
    service.kill_all()


def main():
    with tempfile.TemporaryDirectory() as name, Server() as server:
        home, site = Home(name), Path(name, "site")
        write_site(site)
        serve(server, site, {"long.bin": HALF, "half.7z.003": KIB, "clip2.ts": 0})
        fill(home, server, sys.argv[1:])
        with closing(sqlite3.connect(home.path / "tugline.db")) as connection:
            [(revision,)] = connection.execute("SELECT version_num FROM alembic_version")
            (home.folder / "dump.sql").write_text("\n".join(connection.iterdump()))
        home.close()
        for path in (home.folder / "dump.sql", *home.path.glob("parts/**/*.json")):
            text = path.read_text()
            for pair in zip((name, server.base, machine_id()), PLACEHOLDERS, strict=True):
                text = text.replace(*pair)
            path.write_text(text.replace(f" on {machine_id().partition('/')[0]} ", " on host "))
        with tarfile.open(Path(__file__).with_name(f"{revision}-home.tar.gz"), "w:gz") as saved:
            for member in ("dump.sql", "site", "out", "kept", "home/parts"):
                saved.add(home.folder / member, member)


if __name__ == "__main__":
    main()
