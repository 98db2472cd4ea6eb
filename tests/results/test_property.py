"""Random histories lose no byte of the user's, and refuse no untouched file of ours."""

import os
import random
from contextlib import suppress
from datetime import timedelta

import pytest

import tugline
from app.core.errors import NotFoundError
from tests.follows.following import work_off
from tests.support.samples import tree, zipped

# What each way of fetching saves. A version has one of the two optional files.
SAVES = {
    "a.bin": ["a.bin"],
    "m.zip": ["m/x", "m/even", "m/odd"],
    "f.bin": ["f.bin"],
    "g.zip": ["g/x", "g/even", "g/odd"],
    "mod": ["mod/a/x", "mod/a/even", "mod/a/odd"],
}
FOLLOWED = ("f.bin", "g.zip")


class History:
    def __init__(self, home, server, seed):
        self.home, self.server, self.random = home, server, random.Random(seed)
        self.version, self.mine, self.backup, self.steps = 0, {}, None, []
        self.publish()
        for name in FOLLOWED:
            home.client().follow(server.url(f"/{name}"), home.out)

    def content(self, name):
        optional = 1 + self.version % 2
        paths = [path for number, path in enumerate(SAVES[name]) if number in (0, optional)]
        return {path: f"version {self.version:03}".encode() for path in paths}

    def publish(self):
        self.version += 1
        for name in SAVES:
            files = {os.path.basename(path): body for path, body in self.content(name).items()}
            body = files[name] if name in files else zipped(files)
            self.server.add(f"/{self.version}.zip" if name == "mod" else f"/{name}", body)

    def expect_current(self, name):
        work_off(self.home)
        if self.mine.keys().isdisjoint(SAVES[name]):
            assert tree(self.home.out).items() >= self.content(name).items(), " ".join(self.steps)

    def get(self):
        url = self.server.url("/" + self.random.choice(["a.bin", "m.zip"]))
        self.home.client().submit_downloads(url, self.home.out)
        work_off(self.home)

    def refresh(self):
        name = self.random.choice(["a.bin", "m.zip"])
        url = self.server.url(f"/{name}")
        self.home.client().submit_downloads(url, self.home.out, refresh=True)
        self.expect_current(name)

    def check(self):
        self.publish()
        self.home.client().check()
        for name in FOLLOWED:
            self.expect_current(name)

    def update(self):
        assets = [{"id": "a", "urls": [self.server.url(f"/{self.version}.zip")]}]
        self.home.client().submit_release({"releaseId": "mod", "assets": assets}, self.home.out)
        self.expect_current("mod")

    def edit(self):
        """In place, with the size and the time that the file had."""
        name = self.random.choice(self.random.choice(list(SAVES.values())))
        path = self.home.out / name
        before = path.exists() and path.stat()
        path.parent.mkdir(parents=True, exist_ok=True)
        self.mine[name] = f"my text {len(self.steps):03}".encode()
        path.write_bytes(self.mine[name])
        if before:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def take_mine_away(self):
        while self.mine:
            (self.home.out / self.mine.popitem()[0]).unlink()

    def prune(self):
        self.home.client().prune(timedelta(0))

    def restore(self):
        if self.backup:
            self.home.client().close()
            tugline.restore(self.backup, **dict(self.home.settings()))
        self.backup = self.home.client().backup(f"{len(self.steps)}.db")

    def forget(self):
        if jobs := self.home.client().jobs():
            self.home.client().forget([self.random.choice(jobs)], delete_files=True)

    def remove(self):
        with suppress(NotFoundError):
            self.home.client().remove("mod")


@pytest.mark.parametrize("seed", range(8, 8 + int(os.environ.get("TUGLINE_TEST_HISTORIES", 3))))
def test_a_random_history(home, server, seed):
    history = History(home, server, seed)
    names = "get refresh check update publish edit take_mine_away prune restore forget remove"
    for _ in range(40):
        history.steps.append(step := history.random.choice(names.split()))
        getattr(history, step)()
        assert tree(home.out).items() >= history.mine.items(), history.steps
