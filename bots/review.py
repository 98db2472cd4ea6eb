"""The buttons of a review. Their ids name the review, so they outlive a restart."""

import re
from typing import Any, Self

import discord

from app.fics.recs import editing, outcomes
from bots.embeds import SUBMITTERS_NOTE
from bots.interactions import Button, backend_of, explaining, member_of, view_of
from bots.text import plain

_LABELS = {"approve": "Approve", "dismiss": "Dismiss", "explain": "Dismiss with a reason"}


class VerdictButton(
    discord.ui.DynamicItem[Button],
    template=r"review:(?P<id>[0-9]{1,18}):(?P<verdict>approve|dismiss|explain)",
):
    def __init__(self, review_id: int, verdict: str) -> None:
        style = discord.ButtonStyle.success if verdict == "approve" else discord.ButtonStyle.danger
        custom_id = f"review:{review_id}:{verdict}"
        super().__init__(Button(label=_LABELS[verdict], style=style, custom_id=custom_id))
        self._review_id = review_id
        self._verdict = verdict

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: discord.ui.Item[Any], match: re.Match[str]
    ) -> Self:
        return cls(int(match["id"]), match["verdict"])

    async def callback(self, interaction: discord.Interaction) -> None:
        async with explaining(interaction):
            editing.require_mod(member_of(interaction), "decide this")
            if self._verdict == "explain":
                await interaction.response.send_modal(_ReasonForm(self._review_id))
            else:
                await _decide(interaction, self._review_id, self._verdict == "approve")


class _ReasonForm(discord.ui.Modal, title="Dismiss this fic"):
    reason = discord.ui.TextInput[discord.ui.Modal](
        label="Reason, which the submitter will see", custom_id="reason", max_length=500
    )

    def __init__(self, review_id: int) -> None:
        super().__init__(timeout=3600)
        self._review_id = review_id

    async def on_submit(self, interaction: discord.Interaction) -> None:
        async with explaining(interaction):
            await _decide(interaction, self._review_id, False, self.reason.value.strip())


async def _decide(
    interaction: discord.Interaction, review_id: int, approve: bool, reason: str = ""
) -> None:
    backend, mod = backend_of(interaction), member_of(interaction)
    await interaction.response.defer()
    await backend.write(
        lambda db: outcomes.decide(db, mod, review_id, approve, backend.now(), reason)
    )
    # The note is taken off, since nothing would find this copy if the member removed it later.
    embeds = interaction.message.embeds if interaction.message else []
    for embed in embeds:
        if SUBMITTERS_NOTE in (names := [field.name for field in embed.fields]):
            embed.remove_field(names.index(SUBMITTERS_NOTE))
    text = (
        f"**{'Approved' if approve else 'Dismissed'}** by <@{mod.user_id}>. {plain(reason, 1000)}"
    )
    await interaction.edit_original_response(content=text.strip(), embeds=embeds, view=None)


def verdict_buttons(review_id: int) -> discord.ui.View:
    return view_of(*(VerdictButton(review_id, verdict) for verdict in _LABELS))
