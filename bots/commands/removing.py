"""Withdrawing one's own rec, removing one note, and removing a whole rec, which asks first."""

import re
from typing import Any, Self

import discord
from discord import app_commands
from discord.app_commands import Choice, Range

from app.core.errors import InputError
from app.core.units import counted
from app.fics.models import Rec
from app.fics.recs import editing, library
from bots.commands.options import CHOICE_LENGTH, CHOICES, complete_rec
from bots.interactions import Button, backend_of, explaining, member_of, view_of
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
    async with explaining(interaction):
        backend, member = backend_of(interaction), member_of(interaction)
        if note_from and everything:
            raise InputError("Choose either one note or everything")
        await interaction.response.defer(ephemeral=True)
        rec = await backend.read(lambda db: library.get(db, member.server_id, id))
        if note_from:
            name = await backend.write(lambda db: editing.remove_note(db, member, id, note_from))
            text = f"The note from {one_line(name, 100)} is removed. Rec {id} stays."
        elif everything or (member.is_mod and not editing.note_of(rec, member)):
            editing.require_mod(member, "remove a whole rec")
            await _ask_first(interaction, rec)
            return
        elif await backend.write(lambda db: editing.withdraw(db, member, id)):
            text = f"Rec {id} is removed."
        else:
            text = f"Your part of rec {id} is removed. It stays, since others recommend it too."
        await interaction.edit_original_response(content=text)


async def _ask_first(interaction: discord.Interaction, rec: Rec) -> None:
    fic, count = library.details_of(rec), len(rec.notes)
    await interaction.edit_original_response(
        content=f"Remove rec {rec.id}, **{one_line(fic.title or fic.url, 200)}**, with its "
        f"{counted(count, 'recommendation')} and their notes? This cannot be undone.",
        view=view_of(RemovalButton(rec.id, is_sure=True), RemovalButton(rec.id, is_sure=False)),
    )


class RemovalButton(
    discord.ui.DynamicItem[Button], template=r"removal:(?P<id>[0-9]{1,18}):(?P<choice>remove|keep)"
):
    def __init__(self, rec_id: int, is_sure: bool) -> None:
        label = "Remove" if is_sure else "Keep"
        style = discord.ButtonStyle.danger if is_sure else discord.ButtonStyle.secondary
        super().__init__(
            Button(label=label, style=style, custom_id=f"removal:{rec_id}:{label.lower()}")
        )
        self._rec_id = rec_id
        self._is_sure = is_sure

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: discord.ui.Item[Any], match: re.Match[str]
    ) -> Self:
        return cls(int(match["id"]), match["choice"] == "remove")

    async def callback(self, interaction: discord.Interaction) -> None:
        async with explaining(interaction):
            mod = member_of(interaction)
            await interaction.response.defer()
            if self._is_sure:
                await backend_of(interaction).write(
                    lambda db: editing.remove(db, mod, self._rec_id)
                )
            text = f"Rec {self._rec_id} {'is removed' if self._is_sure else 'stays'}."
            await interaction.edit_original_response(content=text, view=None)
