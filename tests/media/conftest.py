import itertools
import mimetypes
from unittest import mock

import pytest

from app.media.browser.chromium import find_chromium
from app.media.fetch.assembly import assemble
from app.media.fetch.output import OutputSpec
from app.media.find.sites import SITES
from app.media.mp4.parts import Part
from tests.media.made_streams import ADVERT, OTHER, clip
from tests.support.server import Server


@pytest.fixture
def chromium():
    if not find_chromium(None):
        pytest.skip("missing: Chromium")


@pytest.fixture
def no_chromium(home):
    home.env["TUGLINE_CHROMIUM"] = str(home.folder / "absent")


@pytest.fixture
def save(home):
    """Run one attempt of a URL's job in this process, which keeps the browser warm."""

    def run(url, output_dir=home.out, **options):
        (job,) = home.client().submit_media([url], output_dir, **options)
        return home.work(job)

    return run


@pytest.fixture
def assembled(tmp_path):
    """Join and judge tracks that are already here, with no job around them."""
    numbers = itertools.count()

    def run(*tracks, **order):
        folder = tmp_path / f"assembly-{next(numbers)}"
        folder.mkdir()
        paths = [folder / f"track{number}" for number in range(len(tracks))]
        for path, data in zip(paths, tracks, strict=True):
            path.write_bytes(data)
        context = mock.Mock(**{"latest.bytes_done": 0})
        parts = [[Part.whole(path)] for path in paths]
        return assemble(parts, OutputSpec(folder / "made.mp4", **order), context, {})

    return run


class Site:
    """A server with three videos: the page's own, a longer advert and a longer suggestion."""

    def __init__(self, server):
        self.server = server
        self.files({"main.mp4": clip(), "ads/spot.mp4": clip(ADVERT, 3), "b.mp4": clip(OTHER, 3)})
        self.files({"a.mp4": clip(ADVERT, 1)})

    def files(self, files, folder=""):
        """Serve each under its name; return the URL of the folder's playlist."""
        for name, body in files.items():
            kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
            self.server.add(f"{folder}/{name}", body, kind)
        return self.server.url(f"{folder}/index.m3u8")

    def page(self, html, path="/watch", **options):
        head = '<!doctype html><meta charset="utf-8"><title>Rain</title>'
        return self.server.add(path, head + html, "text/html", **options)


@pytest.fixture
def posts_on_loopback(monkeypatch):
    """Register the site handlers for the test server's host."""
    for handler in SITES:
        monkeypatch.setattr(handler, "domains", (*handler.domains, "127.0.0.1"))


@pytest.fixture
def site(server):
    return Site(server)


@pytest.fixture
def elsewhere():
    """Another origin, at another address."""
    try:
        server = Server("127.0.0.2")
    except OSError:
        pytest.skip("this system has only one loopback address")
    with server:
        yield Site(server)
