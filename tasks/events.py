"""Sends Flower's task events in batches. One publish for each is a third of a worker's own time."""

from typing import Any

from celery import bootsteps

_DELAY_S = 0.25


class BatchedEvents(bootsteps.StartStopStep):
    requires = ("celery.worker.consumer.events:Events",)

    def start(self, parent: Any) -> None:
        dispatcher, is_scheduled = parent.event_dispatcher, False

        def flush() -> None:
            nonlocal is_scheduled
            is_scheduled = False
            dispatcher.flush()

        def flush_soon() -> None:
            nonlocal is_scheduled
            if not is_scheduled:
                is_scheduled = True
                parent.timer.call_after(_DELAY_S, flush)

        dispatcher.on_send_buffered = flush_soon
