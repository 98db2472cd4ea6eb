"""The site that `tugline demo` fetches from."""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from app.core.errors import TuglineError
from app.fics import demo as fic
from app.files.demo import pack_volumes
from app.media import demo as video

VOLUMES = ("/demo.7z.001", "/demo.7z.002", "/demo.7z.003")

_BLOCK = 64 * 1024
_PAUSE_S = 0.06  # Slow enough to see the bars move.


@cache
def _files() -> dict[str, bytes]:
    return {
        "README.txt": b"Tugline fetched this archive in three parts, then extracted it.\n",
        "data/noise.bin": random.Random(0).randbytes(3 * 1024 * 1024),
    }


@contextmanager
def serving() -> Iterator[str]:
    volumes = zip(VOLUMES, pack_volumes(_files(), len(VOLUMES)), strict=True)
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
                    time.sleep(_PAUSE_S if self.path in VOLUMES else 0)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def check_extracted(folder: Path) -> None:
    for name, content in _files().items():
        if (path := folder / "demo" / name).read_bytes() != content:
            raise TuglineError("DEMO_FAILED", f"{path} differs from the file that was packed")
