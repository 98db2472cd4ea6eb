"""Withdrawing one's own rec, removing one note, and removing a whole rec, which asks first."""

import re

import discord
from discord import app_commands
from discord.app_commands import Choice, Range

from app.core.errors import InputError
from app.core.units import counted
from app.fics.models import Rec
from app.fics.recs import editing, library
from bots.commands.options import CHOICE_LENGTH, CHOICES, complete_rec
from bots.interactions import PersistentButton, backend_of, member_of, view_of
from bots.text import clip, one_line


async def _complete_writer(interaction: discord.Interaction, typed: str) -> list[Choice[str]]:
    rec_id, server_id = interaction.namespace.id, member_of(interaction).server_id
    if not isinstance(rec_id, int):
        return []
    rec = await backend_of(interaction).read(lambda db: db.get(Rec, rec_id))
    choices = [
        Choice(name=name, value=f"<@{note.user_id}>" if note.user_id else name)
        for note in (rec.notes if rec and rec.server_id == server_id else ())
        if typed.casefold() in (name := clip(note.user_name, CHOICE_LENGTH)).casefold() and name
    ]
    return choices[:CHOICES]


@app_commands.command(description="Withdraw your rec; a mod can remove a note, or the whole rec")
@app_commands.describe(
    id="The rec's number",
    note_from="Mods: remove only this member's note",
    everything="Mods: remove the rec with everyone's notes",
)
@app_commands.autocomplete(id=complete_rec)
@app_commands.autocomplete(note_from=_complete_writer)
async def remove(
    interaction: discord.Interaction,
    id: Range[int, 1],
    note_from: Range[str, 1, 200] | None = None,
    everything: bool = False,
) -> None:
    backend, member = backend_of(interaction), member_of(interaction)
    if note_from and everything:
        raise InputError("Choose either one note or everything")
    await interaction.response.defer(ephemeral=True)
    rec = await backend.read(library.get, member.server_id, id)
    if note_from:
        name = await backend.write(editing.remove_note, member, id, note_from)
        text = f"The note from {one_line(name, 100)} is removed. Rec {id} stays."
    elif everything or (member.is_mod and not editing.note_of(rec, member)):
        editing.require_mod(member, "remove a whole rec")
        await _ask_first(interaction, rec)
        return
    elif await backend.write(editing.withdraw, member, id):
        text = f"Rec {id} is removed."
    else:
        text = f"Your part of rec {id} is removed. It stays, since others recommend it too."
    await interaction.edit_original_response(content=text)


async def _ask_first(interaction: discord.Interaction, rec: Rec) -> None:
    fic, count = library.details_of(rec), len(rec.notes)
    await interaction.edit_original_response(
        content=f"Remove rec {rec.id}, **{one_line(fic.title or fic.url, 200)}**, with its "
        f"{counted(count, 'recommendation')} and their notes? This cannot be undone.",
        view=view_of(
            RemovalButton(f"removal:{rec.id}:remove", "Remove", style=discord.ButtonStyle.danger),
            RemovalButton(f"removal:{rec.id}:keep", "Keep"),
        ),
    )


class RemovalButton(
    PersistentButton, template=r"removal:(?P<id>[0-9]{1,18}):(?P<choice>remove|keep)"
):
    async def pressed(self, interaction: discord.Interaction, match: re.Match[str]) -> None:
        mod = member_of(interaction)
        rec_id, is_sure = int(match["id"]), match["choice"] == "remove"
        await interaction.response.defer()
        if is_sure:
            await backend_of(interaction).write(editing.remove, mod, rec_id)
        text = f"Rec {rec_id} {'is removed' if is_sure else 'stays'}."
        await interaction.edit_original_response(content=text, view=None)
