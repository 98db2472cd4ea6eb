"""The Follow and Unfollow buttons. Their ids name the fic, so they outlive a restart."""

import re
from typing import Any, Self, cast

import discord

from app.fics.following import members
from app.fics.links import Link, LinkType, ao3_link, link_of
from app.fics.models import Rec
from app.follows.records import name_of
from bots.embeds import rec_card
from bots.interactions import Button, backend_of, explaining, member_of, view_of
from bots.text import one_line


class FollowButton(
    discord.ui.DynamicItem[Button],
    template=r"(?P<act>follow|unfollow):(?P<type>work|series):(?P<id>[0-9]{1,18})",
):
    def __init__(self, link: Link, starts: bool) -> None:
        label = "Follow" if starts else "Unfollow"
        super().__init__(Button(label=label, custom_id=f"{label.lower()}:{link.key}"))
        self._link = link
        self._starts = starts

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: discord.ui.Item[Any], match: re.Match[str]
    ) -> Self:
        link = ao3_link(cast(LinkType, match["type"]), int(match["id"]))
        return cls(link, match["act"] == "follow")

    async def callback(self, interaction: discord.Interaction) -> None:
        async with explaining(interaction):
            await interaction.response.defer(ephemeral=True, thinking=True)
            await (start_following if self._starts else stop_following)(interaction, self._link)


def card_of(rec: Rec, first_user_id: int | None = None) -> dict[str, Any]:
    """The parts of a message in a server that shows a rec."""
    parts: dict[str, Any] = {"embed": rec_card(rec, first_user_id)}
    if members.can_be_followed(rec):
        parts["view"] = view_of(FollowButton(link_of(rec.fetched), starts=True))
    return parts


async def show_card(interaction: discord.Interaction, rec: Rec, text: str | None = None) -> None:
    """Answer a command with a rec's card. After an edit, the member's own note comes first."""
    card = card_of(rec, interaction.user.id if text else None)
    message = await interaction.edit_original_response(content=text, **card)
    await backend_of(interaction).remember_card(message, rec)


async def start_following(interaction: discord.Interaction, link: Link) -> None:
    member = member_of(interaction)
    name = await backend_of(interaction).submit(
        lambda batch: name_of(members.follow(batch, member, link))
    )
    await interaction.edit_original_response(
        content=f"You follow **{one_line(name, 200)}**. It is checked at most daily, and its news "
        "comes by DM, so keep DMs from this server open.",
        view=view_of(FollowButton(link, starts=False)),
    )


async def stop_following(interaction: discord.Interaction, link: Link) -> None:
    name = await backend_of(interaction).submit(
        lambda batch: members.unfollow(batch, interaction.user.id, link)
    )
    await interaction.edit_original_response(
        content=f"You no longer follow **{one_line(name, 200)}**."
    )
