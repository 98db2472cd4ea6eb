"""Options that several commands share, and what is offered while they are typed."""

import discord
from discord.app_commands import Choice
from sqlalchemy.orm import Session

from app.fics.models import Rec
from app.fics.recs import library, search
from app.fics.recs.search import Query
from bots.interactions import backend_of, highest_rating, member_of
from bots.text import clip

CHOICES, CHOICE_LENGTH = 25, 100


async def query_in(interaction: discord.Interaction, **fields: object) -> Query:
    """A search of the member's server, within their channel's highest rating."""
    where = {
        "server_id": member_of(interaction).server_id,
        "highest_rating": await highest_rating(interaction),
        "ao3_base_url": backend_of(interaction).ao3_base_url,
    }
    return Query.model_validate(where | fields)


async def complete_rec(interaction: discord.Interaction, typed: str) -> list[Choice[int]]:
    """Recs with the number or the words that were typed. Before any, the member's own."""
    query = await query_in(interaction, text=str(typed), is_unfinished=True)
    own = query.model_copy(update={"recommender_id": interaction.user.id})

    def find(session: Session) -> list[Rec]:
        recs = [] if query.text else search.search(session, own, 0, CHOICES).recs
        return recs or search.search(session, query, 0, CHOICES).recs

    return [
        Choice(name=_label(rec), value=rec.id) for rec in await backend_of(interaction).read(find)
    ]


async def complete_tags(interaction: discord.Interaction, typed: str) -> list[Choice[str]]:
    """Completes the last of several tags."""
    *earlier, last = (tag.strip() for tag in typed.split(","))
    query = await query_in(interaction)
    tags = await backend_of(interaction).read(
        lambda db: search.suggest_tags(db, query, last, CHOICES)
    )
    lists = (", ".join(filter(None, [*earlier, tag])) for tag in tags if tag not in earlier)
    return [Choice(name=text, value=text) for text in lists if text == clip(text, CHOICE_LENGTH)]


def _label(rec: Rec) -> str:
    fic = library.details_of(rec)
    by = f" by {', '.join(fic.authors)}" if fic.authors else ""
    return clip(f"{rec.id} · {fic.title or fic.url}{by}", CHOICE_LENGTH)
