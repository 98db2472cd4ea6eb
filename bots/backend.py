"""The bot's way to SQL and the broker. Both can block, so every call runs in a thread."""

import asyncio
from collections.abc import Callable
from datetime import datetime
from typing import Concatenate, ParamSpec, TypeVar

import discord
from sqlalchemy.orm import Session

from app.client import Client
from app.fics.models import Rec
from app.fics.recs import library
from app.fics.request import Transact
from app.jobs.batch import Batch

P = ParamSpec("P")
T = TypeVar("T")


class Backend:
    """`work` is called with a session or a batch, and then with the other arguments."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.store = client.store
        self.ao3_base_url = client.settings.ao3_base_url

    async def read(
        self, work: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def run() -> T:
            with self.store.db.read() as session:
                return work(session, *args, **kwargs)

        return await asyncio.to_thread(run)

    async def write(
        self, work: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def run() -> T:
            with self.store.db.write(durable=True) as session:
                return work(session, *args, **kwargs)

        return await asyncio.to_thread(run)

    async def submit(
        self, work: Callable[Concatenate[Batch, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await asyncio.to_thread(self._enqueue, lambda batch: work(batch, *args, **kwargs))

    def _enqueue(self, work: Callable[[Batch], T]) -> T:
        """Commit what `work` does, then enqueue the jobs that it added or requeued."""
        with self._client.committed(work) as (answer, tasks):
            for task in tasks:
                task.delay()
        return answer

    async def in_steps(self, work: Callable[[Transact], T]) -> T:
        """For work that takes several transactions."""
        return await asyncio.to_thread(work, self._enqueue)

    async def remember_card(self, message: discord.Message | None, rec: Rec) -> None:
        if message and rec.id:
            await self.write(library.remember_card, rec, message.channel.id, message.id)

    def now(self) -> datetime:
        """Call this only inside `work`: it may ask the database."""
        return self.store.db.now()
