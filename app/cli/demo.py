"""`tugline demo`: every lane, for real, against a site on loopback."""

import os
import random
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Annotated

import typer

from app.cli.flags import AsJson
from app.cli.output import say
from app.cli.waiting import run_to_the_end
from app.client import Client
from app.core.errors import TuglineError
from app.core.settings import absolute, load_settings
from app.fics import demo as fic
from app.files.demo import pack_volumes
from app.jobs.views.documents import JobView
from app.media import demo as video
from app.media.browser.chromium import find_chromium
from app.runtime.wiring import Wiring

_VOLUMES = ("/demo.7z.001", "/demo.7z.002", "/demo.7z.003")

_BLOCK = 64 * 1024
_PAUSE_S = 0.06  # Slow enough to see the bars move.


def demo(
    wiring: Wiring,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="[default: a new temporary folder]"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    folder = absolute(output or tempfile.mkdtemp(prefix="tugline-demo-"))
    os.environ["no_proxy"] = "*"
    # A home of its own keeps the made-up AO3 away from the real service and its history.
    with tempfile.TemporaryDirectory(prefix="tugline-") as home, _serving() as site:
        own = {"home": home, "parts_dir": f"{home}/parts", "ao3_base_url": site}
        isolated = {"database_url": f"sqlite:///{home}/demo.db", "broker_url": None}
        settings = load_settings(own | isolated | {"webhook_url": None, "notify_urls": None})
        has_browser = find_chromium(settings.chromium) is not None
        say(f"Serving a three-part archive, a video and a fic at {site}")
        if not has_browser:
            say("Chromium is not installed, so the video comes from a direct link, not a page.")

        def submit(client: Client) -> list[JobView]:
            page = video.PAGE_PATH if has_browser else video.DIRECT_PATH
            parts = [site + path for path in _VOLUMES]
            return [
                *client.submit_downloads(parts, folder),
                *client.submit_media(site + page, folder),
                *client.submit_fics(fic.DEMO_LINK),
            ]

        status = 1
        try:
            if (ended := run_to_the_end(wiring, submit, settings, as_json=as_json)) == 0:
                _check_extracted(folder)
                say(f"All three lanes work. The results are in {folder}")
            status = ended
        finally:
            if status:
                _keep_log(Path(home))
    raise typer.Exit(status)


def _keep_log(home: Path) -> None:
    for log in home.glob("logs/*.log"):
        kept = shutil.copy(log, tempfile.mkdtemp(prefix="tugline-demo-"))
        say(f"The demo did not finish. Its log is {kept}")


@cache
def _files() -> dict[str, bytes]:
    return {
        "README.txt": b"Tugline fetched this archive in three parts, then extracted it.\n",
        "data/noise.bin": random.Random(0).randbytes(3 * 1024 * 1024),
    }


@contextmanager
def _serving() -> Iterator[str]:
    volumes = zip(_VOLUMES, pack_volumes(_files(), len(_VOLUMES)), strict=True)
    pages = {path: ("application/octet-stream", body) for path, body in volumes}
    pages |= video.demo_pages() | fic.demo_pages()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            content_type, body = pages.get(self.path.partition("?")[0], (None, b""))
            self.send_response(200 if content_type else 404)
            self.send_header("Content-Type", content_type or "text/plain")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            with suppress(ConnectionError):
                for start in range(0, len(body), _BLOCK):
                    self.wfile.write(body[start : start + _BLOCK])
                    time.sleep(_PAUSE_S if self.path in _VOLUMES else 0)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _check_extracted(folder: Path) -> None:
    for name, content in _files().items():
        if (path := folder / "demo" / name).read_bytes() != content:
            raise TuglineError("DEMO_FAILED", f"{path} differs from the file that was packed")
