import gc
import json
import runpy
from pathlib import Path

import pytest
from yt_dlp.globals import extractors

from app.media.ytdlp.session import all_extractors

PLUGINS = Path(__file__).with_name("plugins")


class Tube:
    """A site that yt-dlp has an extractor for. Its pages show no video by themselves."""

    def __init__(self, site):
        self.site, self.server = site, site.server

    def form(self, name="main.mp4", **facts):
        return {"url": self.server.url(f"/{name}"), "ext": "mp4", **facts}

    def add(self, name, page="<p>Loading", **info):
        self.server.add(f"/api/{name}", json.dumps(info), "application/json")
        return self.site.page(page, f"/tube/{name}")

    def video(self, name="tides", *forms, **info):
        return self.add(name, formats=list(forms) or [self.form()], **info)

    def link(self, name, **facts):
        return {"_type": "url", "url": self.server.url(f"/tube/{name}"), "id": name, **facts}

    def playlist(self, name, entries, **info):
        return self.add(name, _type="playlist", entries=entries, **info)


@pytest.fixture
def tube(site, home, monkeypatch):
    all_extractors()
    plugin = runpy.run_path(str(PLUGINS / "yt_dlp_plugins/extractor/tube.py"))["TubeIE"]
    monkeypatch.setattr(extractors, "value", {"TubeIE": plugin} | extractors.value)
    home.env["PYTHONPATH"] = str(PLUGINS)
    yield Tube(site)
    gc.collect()


def pytest_itemcollected(item):
    """After an HTTP error yt-dlp leaves its socket and its file to the garbage collector."""
    item.add_marker(pytest.mark.filterwarnings("ignore:unclosed :ResourceWarning"))
