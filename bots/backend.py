"""The bot's way to SQL and the broker. Both can block, so every call runs in a thread."""

import asyncio
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TypeVar

from sqlalchemy.orm import Session

from app.client import Client
from app.core.db import chunks
from app.core.textfiles import decode
from app.fics.following import members
from app.fics.recs import member_requests
from app.fics.recs.importing import ImportReport, import_text
from app.jobs.batch import Batch

T = TypeVar("T")


class Backend:
    def __init__(self, client: Client) -> None:
        self._client = client
        self.store = client.store
        self.ao3_base_url = client.settings.ao3_base_url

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
        return await asyncio.to_thread(self._enqueue, work)

    def _enqueue(self, work: Callable[[Batch], T]) -> T:
        """Commit what `work` does, then enqueue the jobs that it added or requeued."""
        with self._client.committed(work) as (answer, tasks):
            for task in tasks:
                task.delay()
        return answer

    async def import_recs(self, data: bytes, server_id: int) -> ImportReport:
        def run() -> ImportReport:
            return import_text(self.store, self._enqueue, decode(data, errors="replace"), server_id)

        return await asyncio.to_thread(run)

    async def forget_server(self, server_id: int) -> None:
        job_ids = await self.submit(partial(member_requests.forget_server, server_id=server_id))
        for some in chunks(job_ids):
            await self.submit(partial(member_requests.cancel_unwanted, job_ids=some))
        for follower in await self.read(partial(members.in_server, server_id=server_id)):
            await self.submit(partial(members.drop, follower=follower))

    def now(self) -> datetime:
        """Call this only inside `work`: it may ask the database."""
        return self.store.db.now()
