"""The registry. The engine, the tasks and the front ends know lanes only through it."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from app.fics.lane import FICS
from app.files.lane import FILES
from app.follows.lane import FOLLOWS
from app.jobs.lane import Registry, load
from app.media.lane import VIDEOS

if TYPE_CHECKING:
    from app.jobs.request import Request

REGISTRY = Registry()
REGISTRY.register(FILES, VIDEOS, FICS, FOLLOWS)


def request_model(name: str) -> "type[Request]":
    model: type[Request] = load(REGISTRY.requests[name])
    return model


def load_kinds(queues: Collection[str]) -> None:
    for kind in REGISTRY.kinds.values():
        if kind.queue in queues:
            load(kind.rules)
            load(kind.body)
