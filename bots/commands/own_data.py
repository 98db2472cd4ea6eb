"""Claiming one's imported recs, and erasing all that is stored about oneself."""

import hashlib
import re
from functools import partial

import discord
from discord import app_commands
from discord.app_commands import Choice, Range

from app.core.errors import InputError, NotFoundError
from app.core.units import counted
from app.fics.recs import editing, erasing, servers
from app.fics.recs.editing import Member
from bots import privacy
from bots.commands.options import CHOICE_LENGTH, CHOICES
from bots.interactions import PersistentButton, backend_of, member_of, view_of
from bots.text import clip, one_line


async def _unclaimed(interaction: discord.Interaction) -> dict[str, int]:
    server_id = member_of(interaction).server_id
    return await backend_of(interaction).read(editing.unclaimed_names, server_id)


async def _complete_name(interaction: discord.Interaction, typed: str) -> list[Choice[str]]:
    names = (name for name in await _unclaimed(interaction) if typed.casefold() in name.casefold())
    return [Choice(name=n, value=n) for n in names if n and n == clip(n, CHOICE_LENGTH)][:CHOICES]


@app_commands.command(description="Ask a mod for the recs that were imported under your name")
@app_commands.describe(name="Your name in the spreadsheet")
@app_commands.autocomplete(name=_complete_name)
async def claim(interaction: discord.Interaction, name: Range[str, 1, 200]) -> None:
    """Anyone can take any name in Discord, so a mod confirms every claim."""
    member = member_of(interaction)
    await interaction.response.defer()
    counts = await _unclaimed(interaction)
    if name not in counts:
        name = next((n for n in counts if n.casefold() == name.strip().casefold()), name)
    if name not in counts:
        raise NotFoundError(f"No imported rec is waiting to be claimed by {name}")
    text = (
        f"<@{member.user_id}> claims {counted(counts[name], 'rec')} imported as "
        f"**{one_line(name, 200)}**. A mod must confirm that it is them."
    )
    claimed = f"claim:{member.user_id}:{_digest(name)}"
    buttons = (ClaimButton(f"{claimed}:{label.lower()}", label) for label in ("Approve", "Refuse"))
    view, modmail = view_of(*buttons), await _modmail(interaction)
    if modmail:
        await modmail.send(text, view=view)
    await interaction.edit_original_response(content=text, view=None if modmail else view)


async def _modmail(interaction: discord.Interaction) -> discord.TextChannel | None:
    """The server's modmail channel, if the bot can post there."""
    guild = interaction.guild
    assert guild
    settings = await backend_of(interaction).read(servers.settings_of, guild.id)
    channel = guild.get_channel(settings.modmail_channel_id or 0)
    if not isinstance(channel, discord.TextChannel):
        return None
    return None if privacy.missing(privacy.granted_in(channel), privacy.TO_POST) else channel


def _digest(name: str) -> str:
    """A name may be too long for a button's id."""
    return hashlib.sha256(name.encode()).hexdigest()[:24]


class ClaimButton(
    PersistentButton,
    template=r"claim:(?P<user>[0-9]{1,19}):(?P<name>[0-9a-f]+):(?P<verdict>approve|refuse)",
):
    async def pressed(self, interaction: discord.Interaction, match: re.Match[str]) -> None:
        mod = member_of(interaction)
        editing.require_mod(mod, "decide this")
        await interaction.response.defer()
        outcome = "was refused"
        if match["verdict"] == "approve":
            outcome = await _grant(interaction, mod, int(match["user"]), match["name"])
        await interaction.edit_original_response(
            content=f"The claim of <@{match['user']}> {outcome} by <@{mod.user_id}>.", view=None
        )


async def _grant(interaction: discord.Interaction, mod: Member, user_id: int, digest: str) -> str:
    names = (name for name in await _unclaimed(interaction) if _digest(name) == digest)
    if (name := next(names, None)) is None:
        raise InputError("Those recs have been claimed or removed meanwhile")
    member = Member(mod.server_id, user_id, name)
    count = await backend_of(interaction).write(editing.grant_claim, mod, member)
    return f"to {counted(count, 'rec')} imported as **{one_line(name, 200)}** was approved"


@app_commands.command(description="Erase everything that the bot stores about you in this server")
async def forget(interaction: discord.Interaction) -> None:
    await interaction.response.send_message(
        "Erase your recommendations, notes, tags, requests and follows in this server? Recs that "
        "only you recommend go too. This cannot be undone.\n"
        "Recs that were imported under your name count as yours only after `/rec claim`.",
        view=view_of(ForgetButton("forget", "Erase", style=discord.ButtonStyle.danger)),
        ephemeral=True,
    )


class ForgetButton(PersistentButton, template="forget"):
    async def pressed(self, interaction: discord.Interaction, match: re.Match[str]) -> None:
        member = member_of(interaction)
        await interaction.response.defer()
        erase = partial(erasing.erase, server_id=member.server_id, user_id=member.user_id)
        count = await backend_of(interaction).in_steps(erase)
        await interaction.edit_original_response(
            content=f"Your data is erased, with {counted(count, 'recommendation')}.", view=None
        )
