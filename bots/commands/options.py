"""Options that several commands share, and what is offered while they are typed."""

import inspect
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any

import discord
from discord.app_commands import Choice

from app.fics.models import Rec
from app.fics.recs import library, search
from app.fics.recs.search import Query
from bots.interactions import backend_of, highest_rating, member_of
from bots.text import clip

CHOICES, CHOICE_LENGTH = 25, 100

Callback = Callable[..., Coroutine[Any, Any, None]]


def shared_options(name: str, read: Callable[..., object]) -> Callable[[Callback], Any]:
    """Offer `read`'s parameters as options, and pass its result as the command's `name`."""
    shared = inspect.signature(read).parameters

    def decorate(command: Callback) -> Callback:
        @wraps(command)
        async def run(interaction: discord.Interaction, **given: Any) -> None:
            value = read(**{option: given.pop(option) for option in shared})
            await command(interaction, **given, **{name: value})

        options = list(inspect.signature(command).parameters.values())
        at = [option.name for option in options].index(name)
        options[at : at + 1] = shared.values()
        run.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
        return run

    return decorate


async def query_in(interaction: discord.Interaction, **fields: object) -> Query:
    """A search of the member's server, within their channel's highest rating."""
    where = {
        "server_id": member_of(interaction).server_id,
        "highest_rating": await highest_rating(interaction),
        "ao3_base_url": backend_of(interaction).ao3_base_url,
    }
    return Query.model_validate(where | fields)


async def complete_rec(interaction: discord.Interaction, typed: str) -> list[Choice[int]]:
    query = await query_in(interaction, text=str(typed), is_unfinished=True)
    recs = await backend_of(interaction).read(
        search.suggest_recs, query, interaction.user.id, CHOICES
    )
    return [Choice(name=_label(rec), value=rec.id) for rec in recs]


async def complete_tags(interaction: discord.Interaction, typed: str) -> list[Choice[str]]:
    """Completes the last of several tags."""
    *earlier, last = (tag.strip() for tag in typed.split(","))
    query = await query_in(interaction)
    tags = await backend_of(interaction).read(search.suggest_tags, query, last, CHOICES)
    lists = (", ".join(filter(None, [*earlier, tag])) for tag in tags if tag not in earlier)
    return [Choice(name=text, value=text) for text in lists if text == clip(text, CHOICE_LENGTH)]


def _label(rec: Rec) -> str:
    fic = library.details_of(rec)
    by = f" by {', '.join(fic.authors)}" if fic.authors else ""
    return clip(f"{rec.id} · {fic.title or fic.url}{by}", CHOICE_LENGTH)
