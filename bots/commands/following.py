"""The commands for following a fic."""

import discord
from discord import app_commands
from discord.app_commands import Choice, Range

from app.core.errors import InputError
from app.fics.following import members
from app.fics.links import Link, parse_link
from app.fics.recs import library
from app.follows.records import name_of
from bots import embeds
from bots.commands.options import CHOICE_LENGTH, CHOICES, complete_rec
from bots.follow_button import start_following, stop_following
from bots.interactions import backend_of, member_of
from bots.text import clip

FOLLOWS_PER_PAGE = 15

_WHICH = {"id": "A rec's number", "url": "Or an AO3 work or series, in the library or not"}


async def _complete_followed(interaction: discord.Interaction, typed: str) -> list[Choice[str]]:
    member = member_of(interaction)
    follows = await backend_of(interaction).read(members.followed_by, member)
    return [
        Choice(name=clip(name_of(one), CHOICE_LENGTH), value=one.url)
        for one in follows
        if typed.casefold() in f"{name_of(one)} {one.url}".casefold()
    ][:CHOICES]


@app_commands.command(description="Get a DM when an AO3 fic is updated")
@app_commands.describe(**_WHICH)
@app_commands.autocomplete(id=complete_rec)
async def follow(
    interaction: discord.Interaction,
    id: Range[int, 1] | None = None,
    url: Range[str, 1, 2000] | None = None,
) -> None:
    await interaction.response.defer(ephemeral=True)
    await start_following(interaction, await _chosen(interaction, id, url))


@app_commands.command(description="Stop the DMs about a fic")
@app_commands.describe(url="A fic that you follow", id="Or a rec's number")
@app_commands.autocomplete(url=_complete_followed)
@app_commands.autocomplete(id=complete_rec)
async def unfollow(
    interaction: discord.Interaction,
    url: Range[str, 1, 2000] | None = None,
    id: Range[int, 1] | None = None,
) -> None:
    await interaction.response.defer(ephemeral=True)
    await stop_following(interaction, await _chosen(interaction, id, url))


@app_commands.command(description="See the fics that you follow")
@app_commands.describe(page="Which page")
async def following(interaction: discord.Interaction, page: Range[int, 1, 1000] = 1) -> None:
    member = member_of(interaction)
    await interaction.response.defer(ephemeral=True)
    follows = await backend_of(interaction).read(members.followed_by, member)
    if not follows:
        raise InputError("You follow nothing here. Press Follow on a card, or use /rec follow")
    pages = -(-len(follows) // FOLLOWS_PER_PAGE)
    if page > pages:
        raise InputError(f"The last page is {pages}")
    shown = follows[(page - 1) * FOLLOWS_PER_PAGE :][:FOLLOWS_PER_PAGE]
    await interaction.edit_original_response(embed=embeds.follow_list(shown, page, pages))


async def _chosen(interaction: discord.Interaction, rec_id: int | None, url: str | None) -> Link:
    backend, server_id = backend_of(interaction), member_of(interaction).server_id
    if url and not rec_id:
        return parse_link(url, backend.ao3_base_url)
    if rec_id and not url:
        return await backend.read(lambda db: library.get(db, server_id, rec_id).fetched.link)
    raise InputError("Give either a rec's id or a url")
