"""A plain client that asks for a source as its page's player did."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from app.media.formats import Format
from app.net.http.access import Access
from app.net.http.address import AddressRule
from app.net.http.client import Http, Response

_FOR_EVERY_HOST = ("accept-language", "origin", "user-agent")


class PlayerHttp(Http):
    def __init__(
        self, source: Format, access: Access, rule: AddressRule | None, timeout_s: float
    ) -> None:
        headers = {k: v for k, v in source.headers.items() if k.lower() in _FOR_EVERY_HOST}
        headers |= {"Referer": source.referer} if source.referer else {}
        self._source = source
        self._given = {name.lower() for name in access.headers} & {*_FOR_EVERY_HOST}
        own = access.model_copy(update={"headers": headers | access.headers})
        super().__init__(own, rule, timeout_s)

    def open(  # type: ignore[override]
        self, url: str, headers: Mapping[str, str] | None = None, **how: Any
    ) -> AbstractContextManager[Response]:
        sent = self._source.headers_for(url)
        tokens = {name: value for name, value in sent.items() if name.lower() not in self._given}
        return super().open(url, {**tokens, **(headers or {})}, **how)
