"""Sends jobs' messages, as `.delay()` calls and chords, and looks into the queues."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import redis
from celery import chord
from kombu.exceptions import KombuError
from redis.backoff import NoBackoff
from redis.retry import Retry

import celeryconfig
from app.jobs.models import WITH_ITS_PARTS
from app.jobs.sending.deliveries import BrokerUnavailable, Delivery, Message, Ticket
from tasks.backend import ChordApp

STAMP_HEADER = "tugline_stamp"

_MOST_SEEN = 1000
_PROBE_TIMEOUT_S = 0.4
_REST_S = 0.5


class _Publisher(ChordApp):
    """Bound to one broker, whatever `CELERY_BROKER_URL` says in the host program's environment."""

    def __init__(self, url: str) -> None:
        super().__init__("tugline", set_as_current=False, fixups=[])
        self.backend_url = url
        self.config_from_object(celeryconfig)

    def connection_for_write(self, url: str | None = None, **kwargs: Any) -> Any:
        return super().connection_for_write(url or self.backend_url, **kwargs)


class CeleryDispatcher:
    def __init__(self, url: str) -> None:
        self._app = _Publisher(url)
        self._redis = redis.Redis.from_url(
            url,
            socket_timeout=_PROBE_TIMEOUT_S,
            socket_connect_timeout=_PROBE_TIMEOUT_S,
            retry=Retry(NoBackoff(), 0),
        )
        self._failure: tuple[float, str] | None = None

    @contextmanager
    def messages(self, deliveries: Sequence[Delivery]) -> Iterator[Iterable[Message]]:
        with self._answering():
            self._redis.ping()  # A frozen broker is found out here, well before Celery's timeouts.
            yield map(self._message, deliveries)

    def send(self, deliveries: Sequence[Delivery]) -> None:
        with self.messages(deliveries) as messages:
            for message in messages:
                message.delay()

    def queued_job_ids(self, queue: str) -> set[str]:
        with self._answering():
            messages: Any = self._redis.lrange(queue, -_MOST_SEEN, -1)
        return {_headers(message).get("tugline_job", "") for message in messages}

    def close(self) -> None:
        with suppress(redis.RedisError, KombuError, OSError):
            self._redis.close()
            self._app.close()

    def _message(self, delivery: Delivery) -> Any:
        header = [self._signature(ticket, delivery.stamp) for ticket in delivery.jobs]
        if delivery.callback:
            return chord(header, self._signature(delivery.callback, WITH_ITS_PARTS), app=self._app)
        return header[0]

    def _signature(self, ticket: Ticket, stamp: int | None) -> Any:
        task = self._app.tasks[f"tugline.{ticket.kind}"]
        headers: dict[str, Any] = {STAMP_HEADER: stamp, "tugline_job": ticket.job_id}
        return task.s(ticket.job_id).set(headers=headers)

    @contextmanager
    def _answering(self) -> Iterator[None]:
        """After a failure, callers are refused for a moment instead of each waiting in turn."""
        if self._failure and time.monotonic() < self._failure[0]:
            raise BrokerUnavailable(self._failure[1])
        try:
            yield
        except (redis.RedisError, KombuError, OSError) as error:
            self._failure = (time.monotonic() + _REST_S, str(error))
            raise BrokerUnavailable(str(error)) from error


def _headers(message: bytes) -> dict[str, Any]:
    with suppress(ValueError, KeyError, TypeError):
        return dict(json.loads(message)["headers"])
    return {}
