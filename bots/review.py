"""The buttons of a review."""

import re

import discord

from app.fics.recs import editing, outcomes
from bots.embeds import SUBMITTERS_NOTE
from bots.interactions import PersistentButton, backend_of, member_of, showing_errors, view_of
from bots.text import plain


class VerdictButton(
    PersistentButton, template=r"review:(?P<id>[0-9]{1,18}):(?P<verdict>approve|dismiss|explain)"
):
    async def pressed(self, interaction: discord.Interaction, match: re.Match[str]) -> None:
        editing.require_mod(member_of(interaction), "decide this")
        if match["verdict"] == "explain":
            await interaction.response.send_modal(_ReasonForm(int(match["id"])))
        else:
            await _decide(interaction, int(match["id"]), match["verdict"] == "approve")


class _ReasonForm(discord.ui.Modal, title="Dismiss this fic"):
    reason = discord.ui.TextInput[discord.ui.Modal](
        label="Reason, which the submitter will see", custom_id="reason", max_length=500
    )

    def __init__(self, review_id: int) -> None:
        super().__init__(timeout=3600)
        self._review_id = review_id

    async def on_submit(self, interaction: discord.Interaction) -> None:
        async with showing_errors(interaction):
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
    success, danger = discord.ButtonStyle.success, discord.ButtonStyle.danger
    return view_of(
        VerdictButton(f"review:{review_id}:approve", "Approve", style=success),
        VerdictButton(f"review:{review_id}:dismiss", "Dismiss", style=danger),
        VerdictButton(f"review:{review_id}:explain", "Dismiss with a reason", style=danger),
    )
