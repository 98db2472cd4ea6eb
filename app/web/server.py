"""Runs the web application until the process is told to stop."""

import gc
import socket
from types import FrameType

import uvicorn

from app.client import Client
from app.web.application import create_app
from app.web.feed import Feed

_GRACE_S = 0.4


class WebServer(uvicorn.Server):
    def __init__(self, client: Client) -> None:
        app = create_app(client)
        self._feed: Feed = app.state.feed
        config = uvicorn.Config(
            app,
            log_config=None,
            log_level="error",
            access_log=False,  # The login link carries the token.
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_GRACE_S,  # type: ignore[arg-type]
        )
        super().__init__(config)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.should_exit = True  # The base class would also raise the signal again afterwards.

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._feed.close()  # Event streams never end by themselves.
        await super().shutdown(sockets)


def serve(client: Client, listener: socket.socket) -> None:
    """Blocks until SIGTERM or Ctrl-C."""
    gc.enable()
    # Connections inherit this. asyncio sets it only on sockets that name their protocol.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    WebServer(client).run([listener])
