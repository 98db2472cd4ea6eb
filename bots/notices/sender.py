"""Sends one notice's messages.

When Discord refuses a destination for good, the next one is tried. Any other failure raises,
and the whole notice is tried again later: edits can be repeated, and sends carry a nonce. Discord
forgets a nonce after a few minutes, so a later try also looks for its message in the channel.
"""

import logging
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar

import discord

from app.core.errors import TuglineError
from bots.backend import Backend

T = TypeVar("T")

_OPENING_DMS_TOO_FAST = 40003  # This comes as a 403, but passes with time.
_THREAD_IS_ARCHIVED = 50083
_MOST_LOOKED_THROUGH = 500
_CLOCK_ERROR = timedelta(minutes=1)  # Between our clock and Discord's.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sender:
    bot: discord.Client
    backend: Backend
    nonce: str
    tried_at: datetime | None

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
            if message := await unless_refused(self._already_sent(channel, content, extras)):
                return message
            if message := await unless_refused(channel.send(content, nonce=self.nonce, **extras)):
                return message
        return None

    async def _already_sent(
        self, channel: discord.PartialMessageable, content: str, extras: dict[str, Any]
    ) -> discord.Message | None:
        if self.tried_at is None:
            return None
        embed, reference = extras.get("embed"), extras.get("reference")
        wanted = content.strip(), embed and embed.url, reference and reference.message_id
        since = self.tried_at - _CLOCK_ERROR
        async for old in channel.history(after=since, limit=_MOST_LOOKED_THROUGH):
            url = old.embeds[0].url if embed and old.embeds else None
            found = old.content, url, old.reference and old.reference.message_id
            if old.author == self.bot.user and found == wanted:
                return old
        return None

    async def edit(self, channel_id: int, message_id: int, **changes: Any) -> discord.Message:
        """An archived thread is opened for it, since Discord allows no edit there."""
        message = self.bot.get_partial_messageable(channel_id).get_partial_message(message_id)
        try:
            return await message.edit(**changes)
        except discord.HTTPException as error:
            if error.code != _THREAD_IS_ARCHIVED:
                raise
        await self.bot.http.edit_channel(channel_id, archived=False)
        return await message.edit(**changes)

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
