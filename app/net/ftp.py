"""FTP and FTPS, answered in HTTP's terms, so that one downloader serves both."""

import ftplib
import re
import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import format_datetime
from typing import Any
from urllib.parse import unquote, urlsplit

from urllib3 import HTTPResponse

from app.core.errors import PermanentError
from app.core.urls import without_query
from app.net.http.cookies import as_header_bytes
from app.net.http.responses import Response, network_errors
from app.net.http.tls import tls_context

LISTING = "text/x-ftp-listing"

_IMPLICIT_TLS_PORT = 990
_STATUSES = {"421": 503, "530": 403, "532": 403, "534": 403, "550": 404}


class _Connection(ftplib.FTP_TLS):
    """Latin-1 passes a name's bytes through, whichever encoding the server has."""

    def __init__(self, timeout_s: float) -> None:
        super().__init__(context=tls_context(), timeout=timeout_s, encoding="latin-1")
        self.home = ""
        self.is_secure = False
        self.lists_with = "MLSD"

    def log_in(self, url: str, login: str | None) -> None:
        parts = urlsplit(url)
        self.host, self.is_secure = parts.hostname or "", parts.scheme == "ftps"
        self.sock = socket.create_connection((self.host, parts.port or 21), self.timeout)
        if self.is_secure and parts.port == _IMPLICIT_TLS_PORT:
            self.sock = self.context.wrap_socket(self.sock, server_hostname=self.host)
        self.af, self.file = self.sock.family, self.sock.makefile("r", encoding=self.encoding)
        self.getresp()
        user, _, password = as_header_bytes(login or "").partition(":")
        self.login(user, password, secure=self.is_secure)
        if self.is_secure:
            self.prot_p()
        with suppress(ftplib.error_perm):
            self.sendcmd("OPTS UTF8 ON")
        self.voidcmd("TYPE I")
        self.home = self.pwd().rstrip("/")

    def transfer(self, command: str, start: int = 0) -> socket.socket:
        data, _ = ftplib.FTP.ntransfercmd(self, command, start or None)
        if isinstance(self.sock, ssl.SSLSocket):  # vsftpd and others insist on the same session.
            return self.context.wrap_socket(
                data, server_hostname=self.host, session=self.sock.session
            )
        return data

    def ask(self, command: str) -> str:
        """The reply's text, which is empty if the server does not know the command."""
        try:
            return self.sendcmd(command)[4:].strip()
        except ftplib.error_perm as error:
            if str(error).startswith("50"):
                return ""
            raise


class _Body:
    """A data connection. Only the server's reply after its end shows that it was not cut."""

    def __init__(self, control: _Connection, data: socket.socket) -> None:
        self._control, self._data, self._file = control, data, data.makefile("rb")
        self.closed = self.is_complete = False

    def read(self, size: int = -1) -> bytes:
        return self._file.read(size) or self._finish()

    def read1(self, size: int = -1) -> bytes:
        return self._file.read1(size) or self._finish()

    def shutdown(self, how: int) -> None:
        socket.socket.shutdown(self._data, how)

    def close(self) -> None:
        self.closed = True
        self._file.close()
        self._data.close()

    def _finish(self) -> bytes:
        if isinstance(self._data, ssl.SSLSocket):
            with suppress(OSError):
                self._data.unwrap()
        self.close()
        try:
            self._control.voidresp()
        except (ftplib.Error, EOFError) as error:
            raise ConnectionError(0, f"the transfer was cut ({error})") from None
        self.is_complete = True
        return b""


class Ftp:
    """One job's connections to one server. Safe to share between threads."""

    def __init__(self, login: str | None, timeout_s: float) -> None:
        self._login, self._timeout_s = login, timeout_s
        self._idle: list[_Connection] = []

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def open(self, url: str, headers: Mapping[str, str], method: str) -> Iterator[Response]:
        """A URL that ends with a slash gives the folder's listing."""
        path = unquote(as_header_bytes(urlsplit(url).path or "/"), "latin-1")
        if re.search("[\r\n\0]", path + (self._login or "")):
            raise PermanentError("BAD_URL", f"{without_query(url)} or its login has a line break")
        control, body, reason = self._connection(), None, None
        try:
            with network_errors(url):
                try:
                    if not control.sock:
                        control.log_in(url, self._login)
                    wanted = None if method == "HEAD" else headers.get("Range", "")
                    status, fields, body = _request(control, control.home + path, wanted)
                except EOFError:
                    raise ConnectionError from None
                except ftplib.Error as error:
                    reason, fields = str(error).partition("\n")[0][:200], {}
                    status = _STATUSES.get(reason[:3], 400 if reason.startswith("5") else 500)
            how: dict[str, Any] = {"preload_content": False, "enforce_content_length": False}
            how["sock_shutdown"] = body and body.shutdown
            raw = HTTPResponse(body or b"", fields, status, **how)  # type: ignore[arg-type]
            yield Response(raw, url, reason)
            if status in (200, 404) and control.sock and (body is None or body.is_complete):
                self._idle.append(control)
                control = _Connection(self._timeout_s)
        finally:
            if body:
                body.close()
            control.close()

    def _connection(self) -> _Connection:
        with suppress(IndexError):
            while control := self._idle.pop():
                with suppress(*ftplib.all_errors):  # The server may have closed it meanwhile.
                    control.voidcmd("NOOP")
                    return control
                control.close()
        return _Connection(self._timeout_s)


def _request(
    control: _Connection, path: str, wanted: str | None
) -> tuple[int, dict[str, str], _Body | None]:
    """`wanted` is a `Range` header: empty for the whole file, and None for no content."""
    if path.endswith("/"):
        control.cwd(path)
        return 200, {"Content-Type": LISTING}, None if wanted is None else _list(control)
    fields, size, stamp = {}, control.ask(f"SIZE {path}"), ""
    with suppress(ftplib.error_perm, ValueError):
        stamp = control.ask(f"MDTM {path}")
        modified = datetime.strptime(stamp[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        fields["Last-Modified"] = format_datetime(modified, usegmt=True)
    if size.isdecimal():
        fields["Content-Length"] = size
    if wanted is None:
        return 200, fields, None
    asked = re.match(r"bytes=(\d+)", wanted)
    if asked and size.isdecimal() and 0 < (start := int(asked[1])) < int(size):
        with suppress(ftplib.error_perm):  # The server may be unable to resume.
            body = _Body(control, control.transfer(f"RETR {path}", start))
            fields["Content-Range"] = f"bytes {start}-{int(size) - 1}/{size}"
            return 206, fields | {"Content-Length": str(int(size) - start)}, body
    return 200, fields, _Body(control, control.transfer(f"RETR {path}"))


def _list(control: _Connection) -> _Body:
    try:
        return _Body(control, control.transfer(control.lists_with))
    except ftplib.error_perm as error:
        if control.lists_with == "LIST" or not str(error).startswith("50"):
            raise
        control.lists_with = "LIST"
        return _list(control)
