"""The bot's way to SQL and the broker. Both can block, so every call runs in a thread."""

import asyncio
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from sqlalchemy.orm import Session

from app.client import Client
from app.jobs.batch import Batch
from app.jobs.models import Job

T = TypeVar("T")


class Backend:
    def __init__(self, client: Client) -> None:
        self._client = client
        self.store = client.store

    async def read(self, work: Callable[[Session], T]) -> T:
        def run() -> T:
            with self.store.db.read() as session:
                return work(session)

        return await asyncio.to_thread(run)

    async def write(self, work: Callable[[Session], T]) -> T:
        def run() -> T:
            with self.store.db.write(durable=True) as session:
                return work(session)

        return await asyncio.to_thread(run)

    async def submit(self, work: Callable[[Batch], T]) -> T:
        """Commit what `work` does, then enqueue the jobs that it added or requeued."""
        answers: list[T] = []

        def build(batch: Batch) -> list[Job]:
            answers.append(work(batch))
            return list(batch.queued)

        await asyncio.to_thread(self._client.submit, build)
        return answers[-1]  # A batch that lost a race was run again.

    def now(self) -> datetime:
        """Call this only inside `work`: it may ask the database."""
        return self.store.db.now()
