"""A way of asking a server for a file: `Http` is the plain one, and the browser has two more."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Protocol

from app.net.http.client import Response


class Transport(Protocol):
    def open(
        self, url: str, headers: Mapping[str, str] | None = None
    ) -> AbstractContextManager[Response]: ...
