"""The database and the broker: commits work, and sends the messages of the jobs that it queued."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

from sqlalchemy.exc import DBAPIError

from app.jobs.batch import Batch, Terms, commit
from app.jobs.sending.admission import Admission
from app.jobs.sending.deliveries import BrokerUnavailable, Message
from app.jobs.store import JobStore
from app.runtime.connection import BrokerLink
from app.runtime.wiring import Wiring

log = logging.getLogger(__name__)

T = TypeVar("T")
PathLike = Path | str


class Connection:
    def __init__(self, store: JobStore, wiring: Wiring) -> None:
        self.store = store
        self.settings = store.settings
        self._wiring = wiring
        self._link = BrokerLink(store.settings, wiring.dispatcher)
        self._admission = Admission(store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._link.close()
        self.store.db.close()

    def transact(
        self, work: Callable[[Batch], T], terms: Terms | None = None, also: Iterable[str] = ()
    ) -> T:
        """Commit what `work` does, then send ready jobs to its queues and those in `also`."""
        with self.committed(work, terms, also) as (answer, messages):
            for message in messages:
                message.delay()
        return answer

    @contextmanager
    def committed(
        self, work: Callable[[Batch], T], terms: Terms | None = None, also: Iterable[str] = ()
    ) -> Iterator[tuple[T, Iterable[Message]]]:
        """Commit what `work` does, and leave the sending to the block, which no outage can fail."""
        queues = set(also)

        def record(batch: Batch) -> T:
            answer = work(batch)
            queues.update(batch.queues)
            return answer

        answer = commit(self.store, record, terms)
        # What is not sent here, a reconciler sends.
        with suppress(BrokerUnavailable), ExitStack() as stack:
            messages: Iterable[Message] = ()
            try:
                dispatcher = self._link.dispatcher() if queues else None
                if dispatcher and (deliveries := self._admission.admit(queues)):
                    messages = stack.enter_context(dispatcher.messages(deliveries))
            except (BrokerUnavailable, DBAPIError) as error:
                log.info("Queued, and left for the reconciler to send: %s", type(error).__name__)
            yield answer, messages
