"""The Discord client, with its commands and its notifier."""

import logging
from contextlib import suppress

import discord
from discord import app_commands

from app.client import Client
from bots.backend import Backend
from bots.interactions import refuse
from bots.notifier import Notifier
from bots.rec_commands import RecCommands
from bots.review import VerdictButton
from bots.settings_commands import SettingsCommands, queue_channel_command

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
        super().__init__(
            intents=discord.Intents(guilds=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
        )
        self.backend = Backend(client)
        self.notifier = Notifier(self, self.backend)
        self.tree = app_commands.CommandTree(self)
        self.tree.add_command(RecCommands(self.backend, self.notifier))
        self.tree.add_command(SettingsCommands(self.backend))
        self.tree.add_command(queue_channel_command(self.backend))
        self.tree.error(_apologise)

    async def setup_hook(self) -> None:
        self.add_dynamic_items(VerdictButton)
        await self.tree.sync()

    async def on_ready(self) -> None:
        invite = discord.utils.oauth_url(self.application_id or 0, permissions=PERMISSIONS)
        log.info("Logged in as %s. Add the bot to a server at %s", self.user, invite)
        # Not before now: choosing a notice's channel needs the list of each server's channels.
        self.notifier.start()


async def _apologise(interaction: discord.Interaction, error: app_commands.AppCommandError) -> None:
    log.error("A command failed", exc_info=error)
    with suppress(discord.HTTPException):
        await refuse(interaction, "Something went wrong; the bot's log has the details")
