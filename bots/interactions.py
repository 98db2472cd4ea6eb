"""What every command and button shares: who is asking, and how a refusal is shown."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Protocol, Self, cast

import discord
from sqlalchemy.exc import OperationalError

from app.core.errors import InputError, TuglineError
from app.fics.recs import servers
from app.fics.recs.editing import Member
from bots.backend import Backend
from bots.text import plain

log = logging.getLogger(__name__)


class PersistentButton(discord.ui.DynamicItem[discord.ui.Button[discord.ui.View]], template=""):
    """Its id holds all that it needs to know, so it outlives a restart."""

    def __init__(self, custom_id: str, label: str = "", **look: Any) -> None:
        super().__init__(discord.ui.Button(custom_id=custom_id, label=label, **look))

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: discord.ui.Item[Any], match: re.Match[str]
    ) -> Self:
        return cls(match.string)

    async def callback(self, interaction: discord.Interaction) -> None:
        async with showing_errors(interaction):
            if match := self.template.fullmatch(self.custom_id):
                await self.pressed(interaction, match)

    async def pressed(self, interaction: discord.Interaction, match: re.Match[str]) -> None:
        raise NotImplementedError


class _HasBackend(Protocol):
    backend: Backend


def backend_of(interaction: discord.Interaction) -> Backend:
    return cast(_HasBackend, interaction.client).backend


def parent_id(channel: object) -> int | None:
    return channel.parent_id if isinstance(channel, discord.Thread) else None


async def highest_rating(interaction: discord.Interaction) -> str | None:
    channel_id = parent_id(interaction.channel) or interaction.channel_id or 0
    return (await backend_of(interaction).read(servers.channel_settings, channel_id)).highest_rating


def view_of(*buttons: discord.ui.Item[Any]) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for button in buttons:
        view.add_item(button)
    return view


def member_of(interaction: discord.Interaction) -> Member:
    user = _server_member(interaction)
    # Server-wide permissions: running one channel of one's own does not make a mod.
    is_mod = user.guild_permissions.manage_messages or user.guild_permissions.manage_guild
    return Member(user.guild.id, user.id, user.display_name, is_mod)


def require_admin(interaction: discord.Interaction) -> discord.Guild:
    """Discord ignores `default_permissions` on subcommands, and lets servers override it."""
    user = _server_member(interaction)
    if not user.guild_permissions.manage_guild:
        raise InputError("Only an admin, with the Manage Server permission, can do that")
    return user.guild


@asynccontextmanager
async def showing_errors(interaction: discord.Interaction) -> AsyncIterator[None]:
    """Answer with the message of any error that was raised on purpose."""
    try:
        yield
    except TuglineError as error:
        await refuse(interaction, error.message)
    except OperationalError as error:
        log.warning("Cannot use the database: %s", error.orig)
        await refuse(interaction, "The database is not answering. Try again in a moment")


async def refuse(interaction: discord.Interaction, message: str) -> None:
    text = plain(f"{message.rstrip('.')}.", 1900)
    if not interaction.response.is_done():
        await interaction.response.send_message(text, ephemeral=True)
    elif interaction.type is not discord.InteractionType.application_command:
        await interaction.followup.send(text, ephemeral=True)
    else:
        await interaction.edit_original_response(content=text)


def comma_list(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(item.split()) for item in text.split(",")))))


def _server_member(interaction: discord.Interaction) -> discord.Member:
    if not isinstance(interaction.user, discord.Member):
        raise InputError("This works only in a server")
    return interaction.user
