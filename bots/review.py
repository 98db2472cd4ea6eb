"""The Approve and Dismiss buttons. Their ids name the review, so they outlive a restart."""

import re
from typing import Any, Self

import discord

from app.fics.recs import editing, outcomes
from bots.interactions import Button, backend_of, explaining, member_of, view_of


class VerdictButton(
    discord.ui.DynamicItem[Button],
    template=r"review:(?P<id>[0-9]{1,18}):(?P<verdict>approve|dismiss)",
):
    def __init__(self, review_id: int, approve: bool) -> None:
        label = "Approve" if approve else "Dismiss"
        style = discord.ButtonStyle.success if approve else discord.ButtonStyle.danger
        custom_id = f"review:{review_id}:{label.lower()}"
        super().__init__(discord.ui.Button(label=label, style=style, custom_id=custom_id))
        self._review_id = review_id
        self._approve = approve

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: discord.ui.Item[Any], match: re.Match[str]
    ) -> Self:
        return cls(int(match["id"]), match["verdict"] == "approve")

    async def callback(self, interaction: discord.Interaction) -> None:
        backend = backend_of(interaction)
        async with explaining(interaction):
            mod = member_of(interaction)
            editing.require_mod(mod, "decide this")
            await interaction.response.defer()
            await backend.write(
                lambda db: outcomes.decide(db, mod, self._review_id, self._approve, backend.now())
            )
            verdict = "Approved" if self._approve else "Dismissed"
            await interaction.edit_original_response(
                content=f"**{verdict}** by <@{mod.user_id}>.", view=None
            )


def verdict_buttons(review_id: int) -> discord.ui.View:
    return view_of(VerdictButton(review_id, approve=True), VerdictButton(review_id, approve=False))
