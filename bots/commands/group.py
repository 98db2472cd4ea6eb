"""The `/rec` group, and its help."""

from typing import Any

import discord
from discord import app_commands

from bots.commands import adding, finding, following, import_export, own_data, queue, removing
from bots.commands.settings import SettingsCommands, setficqueuechannel

_TIPS = (
    "To recommend a link that someone posted, choose **Apps**, then **Recommend this fic**, in "
    "its message's menu. Every member can find a rec and its notes, wherever it was added."
)


@app_commands.command(name="help", description="See what the bot can do")
async def show_help(interaction: discord.Interaction) -> None:
    lines = [f"`/rec {command.name}` {command.description}" for command in _COMMANDS]
    embed = discord.Embed(title="Recs", description="\n".join([*lines, "", _TIPS]))
    for_admins: list[Any] = [setficqueuechannel, *SettingsCommands().commands]
    settings = [f"`/{c.qualified_name}` {c.description}" for c in for_admins]
    embed.add_field(name="For admins", value="\n".join(settings))
    await interaction.response.send_message(embed=embed, ephemeral=True)


_COMMANDS: tuple[app_commands.Command[Any, ..., None], ...] = (
    *(adding.add, adding.update, removing.remove, finding.find, finding.random, finding.stats),
    *(following.follow, following.unfollow, following.following),
    *(queue.show, queue.cancel, queue.notifytag, own_data.claim, own_data.forget),
    *(import_export.export, show_help),
    *(import_export.import_, queue.resetqueue, queue.clearqueue),
)


def rec_group() -> app_commands.Group:
    group = app_commands.Group(
        name="rec", description="Recommend fics, and find recs", guild_only=True
    )
    for command in _COMMANDS:
        group.add_command(command)
    return group
