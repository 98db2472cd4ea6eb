"""What Tugline needs to know about one site."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, ClassVar
from urllib.parse import urlsplit

from app.core.urls import hostname
from app.media.find.posts import Post


class Site(ABC):
    name: ClassVar[str]
    domains: ClassVar[tuple[str, ...]]  # Subdomains count too.
    post_path: ClassVar[re.Pattern[str]]  # Its first group is the post's id.
    refresh_on_403: ClassVar[bool] = False  # A 403 for a file means only that its URL is stale.

    @abstractmethod
    def read(self, data: Any, post_id: str, source_url: str) -> Post | None:
        """The post, from one JSON document that its page holds or loads from `source_url`.

        None if the document is about something else. Raises `Unavailable` if it refuses this post.
        """

    def read_any(self, documents: Iterable[tuple[bytes | str, str]], post_id: str) -> Post | None:
        """`documents` are JSON texts, each with the URL that it came from."""
        for document, source_url in documents:
            with suppress(ValueError, RecursionError):
                if post := self.read(json.loads(document), post_id, source_url):
                    return post
        return None

    def owns(self, url: str) -> bool:
        host = f".{hostname(url)}"
        return any(host.endswith(f".{domain}") for domain in self.domains)

    def post_id(self, url: str) -> str | None:
        match = self.post_path.match(urlsplit(url).path)
        return match[1] if match else None


def dig(data: Any, *keys: str) -> Any:
    """`data[key][key]...`, or None where the shape is another."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def objects(data: Any) -> Iterator[dict[str, Any]]:
    """Every object in a JSON document, in document order."""
    pending = [data]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending.extend(reversed(node.values()))
        elif isinstance(node, list):
            pending.extend(reversed(node))


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str | None:
    return value.strip() or None if isinstance(value, str) else None


def number(value: Any) -> int | None:
    """Sites write some numbers as strings."""
    match = re.fullmatch(r"(\d{1,18})(\.\d*)?", str(value))
    return int(match[1]) if match else None
