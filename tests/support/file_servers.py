"""Real servers of a folder, on loopback: nginx, Apache, Caddy, `http.server` and pyftpdlib."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.wait import wait_for

_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .; access_log requests.log; default_type application/octet-stream;
    server {{ listen 127.0.0.1:{port}; root {root}; autoindex on; {more} }}
}}
"""
_APACHE = """
ServerName localhost
Listen 127.0.0.1:{port}
PidFile {run}/apache.pid
ErrorLog {run}/errors.log
TransferLog {run}/requests.log
DocumentRoot {root}
IndexOptions FancyIndexing {more}
<Directory {root}>
Options Indexes FollowSymLinks
</Directory>
"""
_CADDY = """
{{
    admin off
    auto_https off
}}
http://127.0.0.1:{port} {{
    bind 127.0.0.1
    root * {root}
    file_server browse
    log {{
        output file {run}/requests.log
    }}
}}
"""
_FTP = """
import logging, sys
from pyftpdlib import authorizers, handlers, servers
port, root, run, more = sys.argv[1:]
handler = handlers.TLS_FTPHandler if "tls" in more else handlers.FTPHandler
handler.authorizer = authorizers.DummyAuthorizer()
handler.auth_failed_timeout = 0
if "login" in more:
    handler.authorizer.add_user("me", "p@ss", root)
else:
    handler.authorizer.add_anonymous(root)
if "tls" in more:
    handler.certfile, handler.keyfile = "ftp.pem", "ftp.key"
    handler.tls_control_required = handler.tls_data_required = True
if "implicit" in more:
    class handler(handler):
        def handle(self):
            self.secure_connection(self.ssl_context)
        def handle_ssl_established(self):
            handlers.FTPHandler.handle(self)
if "list" in more:
    handler.proto_cmds = {k: v for k, v in handler.proto_cmds.items() if k != "MLSD"}
logging.basicConfig(filename=f"{run}/requests.log", level=logging.DEBUG)
servers.FTPServer(("127.0.0.1", int(port)), handler).serve_forever()
"""


@dataclass
class FileServer:
    url: str
    root: Path
    log: Path

    def put(self, files, age_s=3600):
        for name, body in files.items():
            (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(body)
            os.utime(path, (time.time() - age_s,) * 2)

    def requests(self, part):
        return [line for line in self.log.read_text(errors="replace").splitlines() if part in line]


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@contextmanager
def file_server(name, more=""):
    """Its folder is outside pytest's own, which a server that drops root's rights cannot read."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        (run := Path(folder)).chmod(0o755)
        (root := run / "www").mkdir()
        command = _command(name, {"port": port, "root": root, "run": run, "more": more})
        env = os.environ | dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), folder)
        with (
            (run / "requests.log").open("a") as log,
            subprocess.Popen(command, env=env, stdout=log, stderr=log) as process,
        ):
            try:
                wait_for(lambda: _is_listening(port) or process.poll() is not None)
                assert process.poll() is None, (run / "requests.log").read_text()
                scheme = "http" if name != "ftp" else "ftps" if "tls" in more else "ftp"
                yield FileServer(f"{scheme}://127.0.0.1:{port}", root, run / "requests.log")
            finally:
                process.terminate()


def _command(name, values):
    port, root, run, more = map(str, values.values())
    if name == "ftp":
        return [sys.executable, "-c", _FTP, port, root, run, more]
    if name == "http.server":
        return [sys.executable, "-m", name, "-b", "127.0.0.1", "-d", root, port]
    if not (program := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        pytest.skip(f"missing: {name}")
    text = {"nginx": _NGINX, "apache2": _APACHE, "caddy": _CADDY}[name].format(**values)
    if name == "apache2":
        modules = ("mpm_event", "authz_core", "autoindex", "dir")
        text = (
            "".join(f"LoadModule {m}_module /usr/lib/apache2/modules/mod_{m}.so\n" for m in modules)
            + text
        )
    (configuration := Path(run, "server.conf")).write_text(text)
    return {
        "nginx": [program, "-p", run, "-c", configuration, "-e", "stderr"],
        "apache2": [program, "-d", run, "-f", configuration, "-DFOREGROUND"],
        "caddy": [program, "run", "--adapter", "caddyfile", "--config", configuration],
    }[name]


def _is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
