"""A marked secret goes through every lane, and must turn up only at its own origin.

The other origin is another port of the same host, which is the hardest one to tell apart.
"""

import base64
import hashlib
import json
import logging

import pytest

from tests.follows.following import entry, rss, work_off
from tests.media.conftest import Site, chromium, site  # noqa: F401
from tests.media.ytdlp.conftest import tube  # noqa: F401
from tests.support.samples import zipped
from tests.support.server import Server

SECRET, TOKEN = "s3cret", "t0ken"  # The token is in the URL's query, which the job itself keeps.
LOGIN = base64.b64encode(f"me:{SECRET}".encode()).decode()
HEADERS = {"X-Key": SECRET, "Cookie": f"id={SECRET}"}

pytestmark = pytest.mark.filterwarnings("ignore:unclosed :ResourceWarning")


class Lanes:
    def __init__(self, home, tube, other):  # noqa: F811
        self.client, self.out, self.tube = home.client(), home.out, tube
        self.own, self.other = tube.server, other.server
        self.file = self.other.add("/a.zip", zipped({"a.txt": b"a"}))
        self.video = self.other.url("/main.mp4")

    def marked(self, url):
        return url.replace("//", f"//me:{SECRET}@") + f"?token={TOKEN}"

    def detour(self, path, url):
        return self.own.route(path, lambda request: request.redirect(url))

    def get(self, url, **options):
        self.client.submit_downloads(self.marked(url), self.out, headers=HEADERS, **options)

    def media(self, url):
        self.client.submit_media([self.marked(url)], self.out, headers=HEADERS)

    def follow(self, url):
        self.client.follow(self.marked(url), self.out, headers=HEADERS)
        self.client.check()

    def redirect(self):
        self.get(self.detour("/a.zip", self.file))

    def mirror(self):
        self.get(self.own.url("/gone/a.zip"), mirrors=[self.file.replace("//", "//guest:guest@")])

    def checksum_list(self):
        sums = self.other.add("/sums", f"{hashlib.sha256(b'b').hexdigest()}  b.bin")
        self.get(self.own.add("/b.bin", b"b"), checksums=sums)

    def followed_manifest(self):
        assets = [{"id": "a", "urls": [self.file.replace("//", "//guest:guest@")]}]
        self.follow(self.own.add("/m.json", json.dumps({"releaseId": "m", "assets": assets})))

    def followed_feed(self):
        guest = self.video.replace("//", "//guest:guest@")
        feed = rss(entry("a", self.file, "application/zip"), entry("b", guest, "video/mp4"))
        self.follow(self.own.add("/feed", feed, "text/xml"))

    def direct_video(self):
        self.media(self.detour("/v.mp4", self.video))

    def page(self):
        self.media(self.tube.site.page(f'<video controls width="640" src="{self.video}"></video>'))

    def extractor(self):
        self.detour("/hop", self.video)
        self.media(self.tube.video("tides", self.tube.form("hop")))

    def impersonating_extractor(self):
        self.detour("/hop", self.video)
        self.media(self.tube.video("picky", self.tube.form("hop", impersonate=True)))

    def playlist(self):
        self.media(self.tube.playlist("list", [{"_type": "url", "url": self.video, "id": "a"}]))

    def repeat_of_a_playlists_entry(self):
        self.playlist()
        yield
        self.client.submit_media([self.video], self.out)

    def fic(self):
        page = self.other.add("/story", '<meta property="og:title" content="Story">', "text/html")
        self.client.submit_fics(self.marked(self.detour("/story", page)))


WAYS = [
    *("redirect", "mirror", "checksum_list", "followed_manifest", "followed_feed", "direct_video"),
    *("page", "extractor", "impersonating_extractor", "playlist", "repeat_of_a_playlists_entry"),
    "fic",
]


@pytest.mark.parametrize("way", WAYS)
def test_a_secret_is_found_nowhere_but_at_its_origin(home, tube, way, caplog, request):  # noqa: F811
    caplog.set_level(logging.INFO)
    if way == "page":
        request.getfixturevalue("chromium")
    client = home.client()
    with Server() as other:
        for _ in getattr(Lanes(home, tube, Site(other)), way)() or ():
            home.finish(client.jobs())
        work_off(home)
    assert {job.status for job in client.jobs()} == {"COMPLETED"}
    assert any(LOGIN in str(seen.headers) for seen in tube.server.requests)
    if way != "fic":
        sent = [seen.headers for seen in tube.server.requests]
        assert {headers["Cookie"] for headers in sent} == {f"id={SECRET}"}
        assert any(headers["X-Key"] == SECRET for headers in sent) or "impersonating" in way

    heard = "".join(f"{seen.target}{seen.headers}" for seen in other.requests)
    saved = b"".join(path.read_bytes() for path in home.out.rglob("*") if path.is_file())
    assert heard
    for mark in (SECRET, LOGIN, TOKEN):
        assert mark not in heard + caplog.text
        assert mark.encode() not in saved
    for follow in client.follows():
        client.unfollow(follow.id)
    assert home.run("backup", str(backup := home.folder / "backup.db")).returncode == 0
    for mark in (SECRET, LOGIN):
        assert mark not in repr(client.jobs())
        assert mark.encode() not in backup.read_bytes()
