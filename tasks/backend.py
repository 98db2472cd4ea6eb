"""The result backend, reduced to counting a chord's parts."""

from typing import Any

from celery import Celery, states
from celery.backends.redis import RedisBackend

import celeryconfig


class ChordBackend(RedisBackend):
    """Nobody here waits for a result, and the stock backend leaks a subscription for each part."""

    def on_chord_part_return(
        self, request: Any, state: str, result: Any, *args: Any, **kwargs: Any
    ) -> None:
        """A failed part counts too: the callback reads what became of it in SQL."""
        super().on_chord_part_return(request, states.SUCCESS, None, *args, **kwargs)

    def on_task_call(self, producer: Any, task_id: str) -> None:
        pass

    def add_pending_result(self, result: Any, *args: Any, **kwargs: Any) -> Any:
        return result

    def remove_pending_result(self, result: Any) -> Any:
        return result


class ChordApp(Celery):
    """Celery would search every installed package for its backend, at 40 ms in each process."""

    backend_url = celeryconfig.broker_url

    def _get_backend(self) -> ChordBackend:
        return ChordBackend(app=self, url=self.backend_url)
