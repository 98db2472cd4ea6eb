"""A loopback SOCKS5 proxy that applies the address rule to programs that connect by themselves.

Hooks inside a browser or yt-dlp miss redirects. A proxy sees every connection, resolves the name
itself and connects to the very address that it judged.
"""

import selectors
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress

from app.core.errors import PermanentError

Connect = Callable[[str, int], socket.socket]

_VERSION = 5
_CONNECT = 1
_IPV4, _NAME, _IPV6 = 1, 3, 4
_GRANTED, _NOT_ALLOWED, _UNREACHABLE, _UNSUPPORTED = 0, 2, 4, 7
_HANDSHAKE_S = 10
_BLOCK = 256 * 1024


class GuardProxy:
    """`connect` is an `AddressRule`'s, or wraps it. Closing the proxy cuts every connection."""

    def __init__(self, connect: Connect) -> None:
        self._connect = connect
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self._wake, self._waker = socket.socketpair()
        self._lock = threading.Lock()
        self._open: set[socket.socket] = set()
        self._closed = False
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.refusals: list[PermanentError] = []
        self._acceptor = threading.Thread(target=self._accept, name="guard-proxy", daemon=True)
        self._acceptor.start()

    def __enter__(self) -> "GuardProxy":
        return self

    def __exit__(self, *_: object) -> None:
        self._waker.close()
        self._acceptor.join()
        with self._lock:
            self._closed = True
            for connection in self._open:
                _shut(connection, socket.SHUT_RDWR)

    def _accept(self) -> None:
        with self._listener, self._wake, selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(self._wake, selectors.EVENT_READ)
            while all(key.fileobj is self._listener for key, _ in selector.select()):
                with suppress(OSError):
                    client, _ = self._listener.accept()
                    threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError, UnicodeError):
            client.settimeout(_HANDSHAKE_S)
            if target := _handshake(client):
                try:
                    server = self._connect(*target)
                except PermanentError as refusal:
                    self.refusals.append(refusal)
                    _reply(client, _NOT_ALLOWED)
                except (OSError, UnicodeError):
                    _reply(client, _UNREACHABLE)
                else:
                    with server:
                        _reply(client, _GRANTED)
                        self._relay(client, server)

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        for end in (client, server):
            end.settimeout(None)
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with self._lock:
            if self._closed:
                return
            self._open |= {client, server}
        upload = threading.Thread(target=_pump, args=(client, server), daemon=True)
        upload.start()
        _pump(server, client)
        upload.join()
        with self._lock:
            self._open -= {client, server}


def _handshake(client: socket.socket) -> tuple[str, int] | None:
    """The host and port asked for (RFC 1928), or None for anything but a TCP connection."""
    version, methods = _receive(client, 2)
    if version != _VERSION:
        return None
    _receive(client, methods)
    client.sendall(bytes([_VERSION, 0]))
    _, command, _, kind = _receive(client, 4)
    if kind == _NAME:
        host = _receive(client, _receive(client, 1)[0]).decode()
    elif kind == _IPV6:
        host = socket.inet_ntop(socket.AF_INET6, _receive(client, 16))
    else:
        host = socket.inet_ntoa(_receive(client, 4))
    (port,) = struct.unpack(">H", _receive(client, 2))
    if command != _CONNECT:
        _reply(client, _UNSUPPORTED)
        return None
    return host, port


def _receive(client: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (block := client.recv(size - len(data))):
            raise ConnectionResetError
        data += block
    return data


def _reply(client: socket.socket, status: int) -> None:
    client.sendall(bytes([_VERSION, status, 0, _IPV4]) + bytes(6))


def _pump(source: socket.socket, sink: socket.socket) -> None:
    try:
        while block := source.recv(_BLOCK):
            sink.sendall(block)
    except OSError:
        _shut(source, socket.SHUT_RDWR)
        _shut(sink, socket.SHUT_RDWR)
    else:
        _shut(sink, socket.SHUT_WR)


def _shut(connection: socket.socket, how: int) -> None:
    with suppress(OSError):
        connection.shutdown(how)
