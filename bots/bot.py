"""The Discord client, with its commands and its notifier, and the process that runs it."""

import asyncio
import logging
import signal
from contextlib import suppress
from functools import partial

import aiohttp
import discord
from discord import app_commands

from app.client import Client
from app.core.errors import InputError, TuglineError
from app.fics.recs import erasing, library, servers
from bots import pasted
from bots.backend import Backend
from bots.commands.adding import recommend_this
from bots.commands.finding import PageButton
from bots.commands.group import rec_group
from bots.commands.own_data import ClaimButton, ForgetButton
from bots.commands.removing import RemovalButton
from bots.commands.settings import SettingsCommands, setficqueuechannel
from bots.follow_button import FollowButton
from bots.interactions import refuse, showing_errors
from bots.notices.notifier import Notifier
from bots.review import VerdictButton

PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    create_public_threads=True,
    embed_links=True,
    attach_files=True,
    read_message_history=True,
)

log = logging.getLogger(__name__)


class RecBot(discord.Client):
    def __init__(self, client: Client) -> None:
        reads = client.settings.discord_message_content
        super().__init__(
            intents=discord.Intents(guilds=True, guild_messages=reads, message_content=reads),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
        )
        self.backend = Backend(client)
        self.notifier = Notifier(self, self.backend)
        self.tree = app_commands.CommandTree(self)
        self.tree.add_command(rec_group())
        self.tree.add_command(SettingsCommands())
        self.tree.add_command(setficqueuechannel)
        self.tree.add_command(recommend_this)
        self.tree.error(_answer_failure)

    async def setup_hook(self) -> None:
        await asyncio.to_thread(library.index_missing, self.backend.store)
        self.add_dynamic_items(
            VerdictButton, PageButton, RemovalButton, FollowButton, ClaimButton, ForgetButton
        )
        await self.tree.sync()

    async def on_ready(self) -> None:
        invite = discord.utils.oauth_url(self.application_id or 0, permissions=PERMISSIONS)
        log.info("Logged in as %s. Add the bot to a server at %s", self.user, invite)
        # Not before now: choosing a notice's channel needs the list of each server's channels.
        self.notifier.start()
        present = [guild.id for guild in self.guilds]
        await self.backend.in_steps(partial(erasing.note_servers, present=present))

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.backend.write(servers.configure, guild.id, has_bot=True)

    async def on_message(self, message: discord.Message) -> None:
        await pasted.offer_cards(self.backend, message)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        await self.backend.in_steps(partial(erasing.note_removal, server_id=guild.id))


async def _answer_failure(
    interaction: discord.Interaction, error: app_commands.AppCommandError
) -> None:
    """Every command's errors end here, those that it raised on purpose too."""
    try:
        async with showing_errors(interaction):
            raise error.original if isinstance(error, app_commands.CommandInvokeError) else error
    except Exception:
        log.exception("A command failed")
        with suppress(discord.HTTPException):
            await refuse(interaction, "Something went wrong; the bot's log has the details")


def run_bot(client: Client) -> None:
    """Block until SIGTERM or SIGINT."""
    token = client.store.settings.discord_token
    if not token:
        raise InputError("Set DISCORD_TOKEN to the bot's token from Discord's developer portal")
    if not (token.isascii() and token.isprintable()):
        raise InputError("DISCORD_TOKEN holds a character that no token has; copy it again")
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    try:
        asyncio.run(_serve(client, token.removeprefix("Bot ")))
    except discord.LoginFailure:
        raise InputError(
            "Discord rejected DISCORD_TOKEN; reset it in the developer portal"
        ) from None
    except discord.PrivilegedIntentsRequired:
        raise InputError(
            "TUGLINE_DISCORD_MESSAGE_CONTENT needs the Message Content intent; turn that on, on "
            "the Bot page of the developer portal"
        ) from None
    except (discord.DiscordException, aiohttp.ClientError, OSError) as error:
        raise TuglineError("DISCORD_UNAVAILABLE", f"Cannot use Discord: {error}") from None


async def _serve(client: Client, token: str) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with RecBot(client) as bot:
        running = asyncio.create_task(bot.start(token))
        running.add_done_callback(lambda _: stopping.set())
        await stopping.wait()
        await bot.notifier.stop()
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running
