"""Searching the library. A page button's id names a saved search, so it outlives a restart."""

import math
import re
from typing import Any

import discord
from discord import app_commands
from discord.app_commands import Range

from app.core.errors import InputError, NotFoundError
from app.fics.details import Rating
from app.fics.recs import search
from app.fics.recs.search import Found, Query, Sort
from bots import embeds
from bots.commands.options import complete_tags, query_in, shared_options
from bots.follow_button import show_card
from bots.interactions import PersistentButton, backend_of, highest_rating, view_of

RESULTS_PER_PAGE = 10

_FILTERS = {
    "query": 'Words, a "phrase", A/B, this OR that, -unwanted, a link, or a rec\'s number',
    "author": "By this author",
    "tag": "With all of these tags, separated by commas",
    "exclude": "With none of these tags, separated by commas",
    "rating": "With this rating",
    "min_words": "At least this long",
    "max_words": "At most this long",
    "complete": "Only finished fics, or only unfinished ones",
    "recommender": "Recommended by this member",
}


def _filters(
    query: Range[str, 1, 500] = "",
    author: Range[str, 1, 200] = "",
    tag: Range[str, 1, 200] = "",
    exclude: Range[str, 1, 200] = "",
    rating: Rating | None = None,
    min_words: Range[int, 0, 100_000_000] | None = None,
    max_words: Range[int, 0, 100_000_000] | None = None,
    complete: bool | None = None,
    recommender: discord.User | None = None,
) -> dict[str, Any]:
    """As the fields of a `Query`."""
    return {
        "text": query,
        "author": author,
        "tags": tag,
        "excluded": exclude,
        "rating": rating,
        "min_words": min_words,
        "max_words": max_words,
        "complete": complete,
        "recommender_id": recommender and recommender.id,
        "recommender_names": [recommender.name, recommender.display_name] if recommender else [],
    }


@app_commands.command(name="search", description="Search this server's recs")
@app_commands.describe(sort="Which come first", page="Which page", **_FILTERS)
@app_commands.autocomplete(tag=complete_tags, exclude=complete_tags)
@shared_options("filters", _filters)
async def find(
    interaction: discord.Interaction,
    filters: dict[str, Any],
    sort: Sort = "best match",
    page: Range[int, 1, 100_000] = 1,
) -> None:
    await interaction.response.defer()
    asked = await query_in(interaction, **filters, sort=sort)
    found = await _search(interaction, asked, page)
    if found.total == 1:
        await show_card(interaction, found.recs[0])
    else:
        await interaction.edit_original_response(**await _list(interaction, asked, page, found))


@app_commands.command(description="Get a random rec")
@app_commands.describe(**_FILTERS)
@app_commands.autocomplete(tag=complete_tags, exclude=complete_tags)
@shared_options("filters", _filters)
async def random(interaction: discord.Interaction, filters: dict[str, Any]) -> None:
    await interaction.response.defer()
    asked = await query_in(interaction, **filters)
    rec = await backend_of(interaction).read(search.pick, asked)
    if rec is None:
        raise _no_match(asked)
    await show_card(interaction, rec)


@app_commands.command(description="See this server's library in numbers")
async def stats(interaction: discord.Interaction) -> None:
    await interaction.response.defer()
    backend, query = backend_of(interaction), await query_in(interaction)
    numbers = await backend.read(lambda db: search.stats(db, query, backend.now()))
    await interaction.edit_original_response(embed=embeds.stats_card(numbers))


class PageButton(PersistentButton, template=r"page:(?P<search>[0-9]{1,18}):(?P<page>[0-9]{1,6})"):
    async def pressed(self, interaction: discord.Interaction, match: re.Match[str]) -> None:
        """Anyone but the searcher gets a private copy of the results."""
        search_id, page = int(match["search"]), int(match["page"])
        await interaction.response.defer()
        query, user_id = await backend_of(interaction).read(search.load, search_id)
        query.highest_rating = await highest_rating(interaction)
        found = await _search(interaction, query, page)
        if user_id == interaction.user.id:
            shown = await _list(interaction, query, page, found, search_id)
            await interaction.edit_original_response(embed=shown["embed"], view=shown.get("view"))
        else:
            await interaction.followup.send(
                **await _list(interaction, query, page, found), ephemeral=True
            )


async def _search(interaction: discord.Interaction, query: Query, page: int) -> Found:
    backend, offset = backend_of(interaction), (page - 1) * RESULTS_PER_PAGE
    found = await backend.read(search.search, query, offset, RESULTS_PER_PAGE)
    if not found.recs:
        raise InputError(f"The last page is {_pages(found)}") if found.total else _no_match(query)
    return found


def _pages(found: Found) -> int:
    return math.ceil(found.total / RESULTS_PER_PAGE)


async def _list(
    interaction: discord.Interaction,
    query: Query,
    page: int,
    found: Found,
    search_id: int | None = None,
) -> dict[str, Any]:
    backend, pages = backend_of(interaction), _pages(found)
    shown: dict[str, Any] = {"embed": embeds.search_results(found.recs, found.total, page, pages)}
    if pages > 1:
        saved = search_id or await backend.write(
            lambda db: search.save(db, query, interaction.user.id, backend.now())
        )
        shown["view"] = view_of(
            PageButton(f"page:{saved}:{page - 1}", "Previous", disabled=page == 1),
            PageButton(f"page:{saved}:{page + 1}", "Next", disabled=page == pages),
        )
    return shown


def _no_match(query: Query) -> NotFoundError:
    asked = query.model_dump(exclude_defaults=True, exclude={"server_id", "sort", "ao3_base_url"})
    if not asked:
        return NotFoundError("This server has no recs yet, or none that can still be read")
    what = f" “{query.text}”" if query.text else ""
    is_limited = query.highest_rating not in (None, "Explicit")
    limit = f"; this channel shows none above {query.highest_rating}" if is_limited else ""
    return NotFoundError(f"No rec matches{what}{limit}")
