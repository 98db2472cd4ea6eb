"""Works through the outbox. Everything that it knows is in SQL, so a restart loses nothing."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import aiohttp
import discord
from discord.ext import tasks
from sqlalchemy.exc import OperationalError

from app.core.errors import TuglineError
from app.fics.recs import outbox
from bots.backend import Backend
from bots.notices import delivery
from bots.notices.sender import Sender

POLL_S = 1.0
_GRACE_S = 5.0
_TRANSIENT_ERRORS = (discord.HTTPException, aiohttp.ClientError, OSError, TuglineError)

log = logging.getLogger(__name__)


class Notifier:
    def __init__(self, bot: discord.Client, backend: Backend) -> None:
        self._bot = bot
        self._backend = backend
        self._held: set[str] = set()
        self._sending = asyncio.Lock()

    def start(self) -> None:
        if not self._poll.is_running():
            self._poll.start()

    async def stop(self) -> None:
        """Finish the current notice first, since one cut off half way would be sent again."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_GRACE_S):
                await self._sending.acquire()
        self._poll.cancel()

    @contextmanager
    def holding(self, subject: str) -> Iterator[None]:
        """Keep a quick result back while a command writes "pending", which would overwrite it."""
        self._held.add(subject)
        try:
            yield
        finally:
            self._held.discard(subject)

    async def deliver(self, only: str | None = None) -> None:
        backend = self._backend
        for notice_id, subject in await backend.read(
            lambda db: outbox.due(db, backend.now(), only)
        ):
            if subject not in self._held:
                async with self._sending:
                    await self._deliver_one(notice_id)

    async def _deliver_one(self, notice_id: int) -> None:
        backend = self._backend
        taken = await backend.write(lambda db: outbox.take(db, notice_id, backend.now()))
        if taken is None:
            return
        try:
            sender = Sender(self._bot, backend, taken.nonce, taken.tried_at)
            await delivery.deliver(taken.body, sender)
        except Exception as error:
            is_fault = not isinstance(error, _TRANSIENT_ERRORS)
            log.warning("Notice %s will be tried again: %s", notice_id, error, exc_info=is_fault)
        else:
            await backend.write(outbox.delivered, notice_id)

    @tasks.loop(seconds=POLL_S)
    async def _poll(self) -> None:
        # An exception that escaped would end the loop for good.
        try:
            await self.deliver()
        except OperationalError as error:
            log.warning("Cannot read the outbox: %s", error.orig)
        except Exception:
            log.exception("Cannot work through the outbox")
