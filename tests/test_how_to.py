"""The quickstart's and the how-to pages' commands, run by a shell against loopback servers."""

import hashlib
import json
import os
import re
import shlex

import pytest

from app.files.demo import pack_volumes
from tests.fics.stand_in import Ao3
from tests.follows.following import Podcast, heard_in, on_day, rss
from tests.media.ffmpeg import made
from tests.media.made_streams import clip
from tests.media.shapes import tweet, tweet_result, x_media, x_photo
from tests.support.file_servers import file_server
from tests.support.home import TUGLINE
from tests.support.manual import ROOT, blocks
from tests.support.samples import SplitArchive, tree
from tests.support.wait import wait_for


class Reader:
    """Types a page's `sh` blocks in order, with the example addresses moved to loopback."""

    def __init__(self, home, server):
        self.home, self.left = home, []
        self.swaps = {"https://example.org": server.base}
        (programs := home.folder / "bin").mkdir()
        script(programs / "tugline", f'exec {shlex.join(TUGLINE)} "$@"')
        home.env["PATH"] = f"{programs}:{os.environ['PATH']}"

    def opens(self, page):
        self.left = blocks(page, "sh")

    def adapted(self, text):
        for example, real in self.swaps.items():
            text = text.replace(example, str(real))
        return text

    def starts(self, suffix=""):
        commands = self.adapted(self.left.pop(0))
        return self.home.execute(["bash", "-e", "-c", commands + suffix])

    def types(self):
        command = self.starts().wait()
        assert command.returncode == 0, command
        return command.stdout


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def reader(home, server):
    reading = Reader(home, server)
    yield reading
    assert reading.left == [], "The test did not run these blocks"


def add_extractor(home, source):
    """Give every process a yt-dlp plug-in."""
    (folder := home.folder / "plugins/yt_dlp_plugins/extractor").mkdir(parents=True)
    (folder / "loopback.py").write_text(source)
    home.env["PYTHONPATH"] = str(home.folder / "plugins")


_CHANNEL = r"""
from yt_dlp.extractor.common import InfoExtractor

class ChannelIE(InfoExtractor):
    _VALID_URL = r"http://127[^/]+/(?P<id>@channel/videos|watch/\d+)"

    def _real_extract(self, url):
        return self._download_json(url + ".json", None)
"""

# yt-dlp's own extractor, with the test server in place of X's hosts.
_X = r"""
from yt_dlp.extractor import twitter
from app.media.find.sites.x import X

X.domains = (*X.domains, "127.0.0.1")

class LoopbackIE(twitter.TwitterIE):
    _VALID_URL = r"(?P<base>http://127[^/]+)/\w+/status/(?P<id>\d+)(?P<index>/)?"

    def _real_extract(self, url):
        self.base = self._match_valid_url(url)["base"]
        return super()._real_extract(url)

    def _call_graphql_api(self, endpoint, post_id):
        return self._download_json(f"{self.base}/api/{post_id}", post_id)["data"]
"""


def add_video(server, number, **facts):
    form = {"url": server.add(f"/{number}.mp4", clip(), "video/mp4"), "ext": "mp4"}
    info = {"id": str(number), "title": "Tides", "uploader": "Harbour", "formats": [form]}
    server.add(f"/watch/{number}.json", json.dumps(info | facts), "application/json")
    return {"_type": "url", "url": server.url(f"/watch/{number}"), "id": str(number), **facts}


def test_every_page_has_a_test():
    pages = {f"test_{page.stem.replace('-', '_')}" for page in ROOT.glob("docs/how-to/*.md")}
    assert pages <= globals().keys()


def test_quickstart(reader, home, server):
    archive = SplitArchive(server, count=2)
    add_extractor(home, _CHANNEL)
    add_video(server, 42)
    Ao3(server, home).work(123, "Low Water")
    server.add("/notes.txt", b"notes")
    reader.opens("quickstart.md")

    assert "Low Water" in reader.types()
    assert tree(home.cwd / "t") == archive.files
    assert str(home.cwd / "videos/harbour/Tides [42].mp4") in reader.types()
    service = reader.starts()
    wait_for(lambda: "Dashboard" in service.stdout)
    assert "downloads" in reader.types()
    wait_for((home.cwd / "notes.txt").exists)


def test_mod(reader, home, server):
    [example] = blocks("how-to/mod.md", "json")
    manifest = reader.adapted(example)
    for version in ("1.2", "1.3"):
        volumes = pack_volumes({"Hornet/skin.dds": version.encode()}, 2)
        for number, volume in enumerate(volumes, 1):
            server.add(f"/{version}/t.7z.00{number}", volume)
    (home.cwd / "manifest.json").write_text(manifest)
    server.add("/hornet.json", manifest.replace("/1.2/", "/1.3/"), "application/json")
    (game := home.folder / "Saved Games/DCS").mkdir(parents=True)
    reader.swaps["$HOME"] = home.folder
    skin = game / "Liveries/Hornet/skin.dds"
    reader.opens("how-to/mod.md")

    assert "installed,enabled" in reader.types()
    assert skin.read_text() == "1.2"
    reader.types()
    assert skin.read_text() == "1.3"
    reader.types()
    assert skin.read_text() == "1.2"
    skin.write_text("damaged")
    reader.types()
    assert skin.read_text() == "1.2"
    reader.types()
    assert len(home.client().follows()) == 1
    reader.types()
    assert (tree(game), tree(home.cwd / "mods"), home.client().follows()) == ({}, {}, [])


def test_podcast(reader, home, server):
    podcast = Podcast(server)
    names = [*map(str, range(1, 12)), "A trailer"]
    episodes = [podcast.episode(name, more=on_day(day)) for day, name in enumerate(names, 1)]
    feed = server.add("/podcast.xml", rss(*episodes), "text/xml")
    other = podcast.lists("other")
    (home.cwd / "shows.opml").write_text(f'<opml><body><outline xmlUrl="{other}"/></body></opml>')
    kept = {f"Tides/2024-01-{day:02} {day}.mp3": str(day) for day in range(2, 12)}
    reader.opens("how-to/podcast.md")

    reader.types()
    assert heard_in(home.cwd / "podcasts") == kept
    asked = len(server.hits("/podcast.xml"))
    reader.types()
    assert len(server.hits("/podcast.xml")) == asked  # It is not due yet.
    assert re.search(r"feed +60 min", reader.types())
    reader.types()
    assert feed in (home.cwd / "exported.opml").read_text()
    reader.types()
    assert [follow.url for follow in home.client().follows()] == [other]
    assert heard_in(home.cwd / "podcasts") == kept


def test_jellyfin(reader, home, server):
    add_extractor(home, _CHANNEL)
    entries = [add_video(server, 2, duration=0.5), add_video(server, 1, upload_date="20260314")]
    channel = {"_type": "playlist", "id": "c", "title": "Harbour", "entries": entries}
    server.add("/@channel/videos.json", json.dumps(channel), "application/json")
    # The test's clips last only two seconds.
    reader.swaps |= {"/srv/media/tugline": home.out, "--min-duration 2m": "--min-duration 1s"}
    reader.opens("how-to/jellyfin.md")

    reader.types()
    episode = "Harbour/Season 2026/s2026e031401 - Tides [1]"
    saved = set(tree(home.out / "shows"))
    assert {f"{episode}.mp4", f"{episode}.nfo", "Harbour/tvshow.nfo"} <= saved
    assert server.hits("/2.mp4") == []


def test_x_posts(reader, home, server):
    add_extractor(home, _X)
    video = x_media((server.add("/a.mp4", clip(), "video/mp4"), 900)) | {"id_str": "a"}
    photo = x_photo(server.add("/p.jpg", made("-i base.mp4 -frames:v 1 a.jpg")["a.jpg"]))
    for post in (tweet("7", video, photo, text="Rain"), tweet("8", video, text="More rain")):
        post["core"]["user_results"]["result"]["legacy"] = {"screen_name": "Night_Owl"}
        server.add(f"/api/{post['rest_id']}", json.dumps(tweet_result(post)), "application/json")
    links = (server.url(f"/night_owl/status/{number}\n") for number in "78")
    (home.cwd / "links.txt").write_text("".join(links))
    (home.cwd / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tsesame\n")
    reader.swaps |= {"https://x.com": server.base, "x.com": "127.0.0.1"}
    reader.opens("how-to/x-posts.md")

    reader.types()
    assert {"Rain [7].mp4", "Rain [7] photo 1.jpg"} <= set(tree(home.cwd / "saved/night_owl"))
    reader.types()
    assert "More rain [8].mp4" in reader.types()
    assert len(server.hits("/api/7")) == 1
    assert [seen.headers["Cookie"] for seen in server.hits("/api/8")] == ["session=sesame"]
    reader.types()
    assert home.client().logins() == []


def test_dataset(reader, home):
    tables = {"a.csv": b"1,2", "2024/b.csv": b"3,4"}
    sums = f"{hashlib.sha256(tables['a.csv']).hexdigest()}  a.csv\n".encode()
    others = {"notes.txt": b"notes", "SHA256SUMS": sums}
    script(home.cwd / "reindex", "cat > reindexed")
    reader.opens("how-to/dataset.md")
    with file_server("http.server") as site:
        site.put({f"data/{name}": body for name, body in (tables | others).items()})
        reader.swaps["https://example.org"] = site.url

        reader.types()
        assert tree(home.cwd / "data") == tables
        (site.root / "data/2024/b.csv").unlink()
        del tables["2024/b.csv"]
        reader.types()
        assert tree(home.cwd / "data") == tables
        reader.types()
        assert tree(home.cwd / "checked") == tables
        reader.types()
    assert tree(home.cwd / "mirror") == tables | others
    told = (home.cwd / "reindexed").read_text().splitlines()
    assert sorted(told) == sorted(str(home.cwd / "mirror" / name) for name in tables | others)


def test_rec_bot(reader, home, server):
    """It goes as far as the bot's login. The tests in `bots/` cover what happens in Discord."""
    (patches := home.folder / "patches").mkdir()
    moved = f"import discord.http; discord.http.Route.BASE = {server.base!r}"
    (patches / "sitecustomize.py").write_text(moved)
    home.env["PYTHONPATH"] = str(patches)
    server.route("/users/@me", lambda request: request.reply(401, b"{}", hold_after=0))
    link = Ao3(server, home).work(123, "Low Water")
    (home.cwd / "recs.csv").write_text(f"Link,Notes\n{link},A slow burn\n")
    reader.opens("how-to/rec-bot.md")

    reader.starts()
    wait_for(lambda: server.hits("/users/@me"))
    assert server.hits("/users/@me")[0].headers["Authorization"] == "Bot paste-it-here"
    reader.types()
    assert "A slow burn" in (home.cwd / "library.csv").read_text()


def test_service(reader, home, server, postgres):
    """`runtime/` has the tests of the page's systemd unit and of the compose file."""
    [example] = blocks("how-to/service.md", "dotenv")
    settings = dict(line.split("=", 1) for line in example.splitlines())
    (shared := home.folder / "shared").mkdir()
    reader.swaps |= {
        settings["TUGLINE_DATABASE_URL"]: postgres.new_database(),
        settings["TUGLINE_BROKER_URL"]: home.start_broker().url,
        "/mnt/tugline": shared,
    }
    for name in settings:
        home.env.pop(name, None)
    (home.cwd / "cluster.env").write_text(reader.adapted(example))
    server.add("/notes.txt", b"notes")
    reader.opens("how-to/service.md")

    reader.starts("wait")
    wait_for(lambda: home.run("--env-file", "cluster.env", "health", "downloads").returncode == 0)
    reader.types()
    assert (shared / "output/notes.txt").read_bytes() == b"notes"
    assert not (home.path / "tugline.db").exists()
