"""nginx over HTTPS, for the rows in which the server must not be what limits the speed."""

import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.bench import Bench, background, require, run, wait_until

_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    log_format connections $connection;
    access_log connections.log connections;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    default_type application/octet-stream;
    ssl_certificate both.pem; ssl_certificate_key both.pem;
    server { listen 127.0.0.1:%d ssl; root "%s"; autoindex on; }
}
"""


class Nginx(NamedTuple):
    url: str
    certificate: Path
    log: Path  # The number of each request's connection.


def make_certificate(folder: Path) -> Path:
    """Signed by itself, with its key in the same file."""
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate -subj /CN=t"
    run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder)
    both = folder / "both.pem"
    both.write_text((folder / "certificate").read_text() + (folder / "key").read_text())
    return both


@contextmanager
def nginx(bench: Bench) -> Iterator[Nginx]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_listening() -> bool:
        require(server.status() != "zombie", "nginx did not start")
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with bench.scratch() as folder:
        (folder / "nginx.conf").write_text(_CONFIGURATION % (port, bench.www))
        certificate = make_certificate(folder)
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        with background([program, "-p", folder, "-c", "nginx.conf"], {}) as server:
            wait_until(is_listening)
            yield Nginx(f"https://127.0.0.1:{port}", certificate, folder / "connections.log")
