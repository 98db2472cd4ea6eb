"""Runs the web application until the process is told to stop."""

import gc
import socket
from types import FrameType

import uvicorn
from fastapi import FastAPI
from fastapi.responses import JSONResponse

from app.client import Client


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.should_exit = True  # The base class would also raise the signal again afterwards.


def serve(client: Client, listener: socket.socket) -> None:
    gc.enable()
    app = FastAPI()

    @app.get("/healthz")
    def health() -> JSONResponse:
        status = client.status()
        healthy = status.broker == "up" and all(queue.workers for queue in status.queues)
        return JSONResponse({"status": "ok" if healthy else "down"}, 200 if healthy else 503)

    _Server(uvicorn.Config(app, log_config=None, access_log=False, log_level="warning")).run(
        [listener]
    )
