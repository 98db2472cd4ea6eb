"""The Follow and Unfollow buttons."""

import re
from typing import Any, Literal, cast

import discord

from app.fics.following import members
from app.fics.links import Link, LinkType, ao3_link
from app.fics.models import Rec
from bots.embeds import rec_card
from bots.interactions import PersistentButton, backend_of, member_of, view_of
from bots.text import one_line


class FollowButton(
    PersistentButton, template=r"(?P<act>follow|unfollow):(?P<type>work|series):(?P<id>[0-9]{1,18})"
):
    async def pressed(self, interaction: discord.Interaction, match: re.Match[str]) -> None:
        await interaction.response.defer(ephemeral=True, thinking=True)
        link = ao3_link(cast(LinkType, match["type"]), int(match["id"]))
        await (start_following if match["act"] == "follow" else stop_following)(interaction, link)


def follow_view(label: Literal["Follow", "Unfollow"], link: Link) -> discord.ui.View:
    return view_of(FollowButton(f"{label.lower()}:{link.key}", label))


def card_of(rec: Rec, first_user_id: int | None = None) -> dict[str, Any]:
    """The parts of a message in a server that shows a rec."""
    parts: dict[str, Any] = {"embed": rec_card(rec, first_user_id)}
    if members.can_be_followed(rec):
        parts["view"] = follow_view("Follow", rec.fetched.link)
    return parts


async def show_card(interaction: discord.Interaction, rec: Rec, text: str | None = None) -> None:
    """Answer a command with a rec's card. After an edit, the member's own note comes first."""
    card = card_of(rec, interaction.user.id if text else None)
    message = await interaction.edit_original_response(content=text, **card)
    await backend_of(interaction).remember_card(message, rec)


async def start_following(interaction: discord.Interaction, link: Link) -> None:
    name = await backend_of(interaction).submit(members.follow, member_of(interaction), link)
    await interaction.edit_original_response(
        content=f"You follow **{one_line(name, 200)}**. It is checked at most daily, and its news "
        "comes by DM, so keep DMs from this server open.",
        view=follow_view("Unfollow", link),
    )


async def stop_following(interaction: discord.Interaction, link: Link) -> None:
    name = await backend_of(interaction).submit(members.unfollow, interaction.user.id, link)
    await interaction.edit_original_response(
        content=f"You no longer follow **{one_line(name, 200)}**."
    )
