"""The result backend, reduced to counting a chord's parts."""

from typing import Any

from celery.backends.redis import RedisBackend


class ChordBackend(RedisBackend):
    """Nobody here waits for a result, and the stock backend leaks a subscription for each part."""

    def on_task_call(self, producer: Any, task_id: str) -> None:
        pass

    def add_pending_result(self, result: Any, *args: Any, **kwargs: Any) -> Any:
        return result

    def remove_pending_result(self, result: Any) -> Any:
        return result
