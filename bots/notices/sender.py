"""Sends one notice's messages.

When Discord refuses a destination for good, the next one is tried. Any other failure raises,
and the whole notice is tried again later: edits can be repeated, and sends carry a nonce.
"""

import logging
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import discord

from app.core.errors import TuglineError
from bots.backend import Backend

T = TypeVar("T")

_OPENING_DMS_TOO_FAST = 40003  # This comes as a 403, but passes with time.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sender:
    bot: discord.Client
    backend: Backend
    nonce: str

    def guild(self, server_id: int) -> discord.Guild | None:
        """None if the bot is no longer in it."""
        guild = self.bot.get_guild(server_id)
        if (guild and guild.unavailable) or not self.bot.is_ready():
            raise TuglineError("DISCORD_UNAVAILABLE", f"Server {server_id} is unavailable")
        return guild

    async def post(
        self, channel_ids: Iterable[int], content: str, **extras: Any
    ) -> discord.Message | None:
        """Send to the first channel that takes it."""
        for channel_id in dict.fromkeys(channel_ids):
            channel = self.bot.get_partial_messageable(channel_id)
            if message := await unless_refused(channel.send(content, nonce=self.nonce, **extras)):
                return message
        return None

    async def dm(self, user_id: int, content: str, **extras: Any) -> discord.Message | None:
        inbox = await unless_refused(self.bot.create_dm(discord.Object(user_id)))
        return await self.post([inbox.id], content, **extras) if inbox else None


async def unless_refused(request: Awaitable[T]) -> T | None:
    """None for a deleted message or channel, closed DMs, a dead token, or a missing permission."""
    try:
        return await request
    except discord.HTTPException as error:
        if error.status not in (400, 401, 403, 404) or error.code == _OPENING_DMS_TOO_FAST:
            raise
        log.info("Discord refused a notice: %s", error)
        return None
