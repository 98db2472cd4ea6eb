"""A plain client that asks for a source as its page's player did."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from app.media.formats import Format
from app.net.http.access import Access, referer_for
from app.net.http.address import AddressRule
from app.net.http.client import Http, Response

_FOR_EVERY_HOST = ("accept-language", "origin", "user-agent")


class PlayerHttp(Http):
    def __init__(
        self, source: Format, access: Access, rule: AddressRule | None, timeout_s: float, **how: Any
    ) -> None:
        super().__init__(access, rule, timeout_s, **how)
        self._source = source
        self._chosen_by_user = {name.lower() for name in access.headers} & {
            *_FOR_EVERY_HOST,
            "referer",
        }

    def open(  # type: ignore[override]
        self, url: str, headers: Mapping[str, str] | None = None, **how: Any
    ) -> AbstractContextManager[Response]:
        source = self._source
        sent = {k: v for k, v in source.headers.items() if k.lower() in _FOR_EVERY_HOST}
        sent |= source.headers_for(url)
        if source.referer:
            sent["Referer"] = referer_for(source.referer, url)
        tokens = {k: v for k, v in sent.items() if k.lower() not in self._chosen_by_user}
        return super().open(url, {**tokens, **(headers or {})}, **how)
