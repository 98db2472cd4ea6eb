"""Finds a server's recs."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Select, and_, delete, false, func, or_, select
from sqlalchemy.orm import Session

from app.core.errors import InputError, NotFoundError
from app.fics.details import maturity
from app.fics.links import AO3, parse_link
from app.fics.models import Indexed, Note, Rec, SavedSearch
from app.fics.recs import library, terms
from app.fics.recs.fulltext import Field, Term, matching
from app.fics.recs.library import NO_NAME
from app.fics.recs.servers import settings_of
from app.fics.recs.words import words_of

SAVED_FOR = timedelta(days=30)

_RECS_BEHIND_SUGGESTIONS = 100

Sort = Literal["best match", "newest", "longest", "shortest", "kudos"]
_ORDERS: dict[Sort, Any] = {
    "newest": Indexed.added_at.desc(),
    "longest": Indexed.words.desc().nulls_last(),
    "shortest": Indexed.words.asc().nulls_last(),
    "kudos": Indexed.kudos.desc().nulls_last(),
}


class Query(BaseModel):
    server_id: int
    text: str = ""  # Words, a link or an id.
    author: str = ""
    tags: str = ""  # Separated by commas, as `excluded` is.
    excluded: str = ""
    rating: str | None = None
    min_words: int | None = None
    max_words: int | None = None
    complete: bool | None = None
    recommender_id: int | None = None
    recommender_names: list[str] = []  # By which an import may know them.
    highest_rating: str | None = None  # The channel's.
    sort: Sort = "best match"
    is_unfinished: bool = False  # The text is still being typed.
    ao3_base_url: str = AO3


@dataclass(frozen=True)
class Found:
    recs: list[Rec]
    total: int


@dataclass(frozen=True)
class Stats:
    ratings: Counter[str]
    words: int
    complete: int
    added_in_30_days: int
    recommenders: Counter[int | str]  # By id, or by the name that an import gave.


def search(session: Session, query: Query, offset: int, limit: int) -> Found:
    """Of recs that sort equal, the last one stored comes first."""
    ids = _ids(session, query, ranked=True)
    rows = session.execute(ids.add_columns(func.count().over()).offset(offset).limit(limit)).all()
    if not rows and offset:
        return Found([], search(session, query, 0, 1).total)
    return Found(_load(session, [rec_id for rec_id, _ in rows]), rows[0][1] if rows else 0)


def pick(session: Session, query: Query) -> Rec | None:
    """At random, of those that can still be read."""
    ids = _ids(session, query).where(Indexed.available).order_by(None).order_by(func.random())
    rec_id = session.scalar(ids.limit(1))
    return session.get(Rec, rec_id) if rec_id else None


def suggest_recs(session: Session, query: Query, user_id: int, most: int) -> list[Rec]:
    """The newest whose titles match, then others. Before any text, the member's own.

    They are neither scored nor counted, since a few letters can match most of a library.
    """

    def newest(query: Query, field: Field | None = None) -> list[int]:
        return list(session.scalars(_ids(session, query, field=field).limit(most)))

    if not query.text:
        ids = newest(query.model_copy(update={"recommender_id": user_id})) or newest(query)
    elif len(ids := newest(query, "title")) < most:
        ids = list(dict.fromkeys(ids + newest(query)))[:most]
    return _load(session, ids)


def suggest_tags(session: Session, query: Query, typed: str, most: int) -> list[str]:
    """The commonest tags that have what was typed at the start of a word, in recent recs."""
    ids, start = _ids(session, query), " ".join(words_of(typed))

    def tags_of(ids: Select[Any]) -> list[str]:
        counts = Counter[str]()
        for rec in _load(session, session.scalars(ids.limit(_RECS_BEHIND_SUGGESTIONS)).all()):
            counts.update(library.details_of(rec).tags + [t for n in rec.notes for t in n.tags])
        tags = (tag for tag, _ in counts.most_common() if "||" not in tag)
        return [tag for tag in tags if f" {start}" in f" {' '.join(words_of(tag))}"][:most]

    # The index is slowest for the first letters, which the newest recs can answer by themselves.
    if len(found := tags_of(ids)) == most or not start:
        return found
    matches = matching(session, [terms.unfinished(typed, "tags")])
    return tags_of(ids.where(Indexed.rec_id.in_(matches)))


def stats(session: Session, query: Query, now: datetime) -> Stats:
    ours = _filtered(query)
    by_rating = ours.with_only_columns(Indexed.rating, func.count()).group_by(Indexed.rating)
    ratings = Counter[str]()
    for rating, count in session.execute(by_rating):
        ratings[rating or "Not Rated"] += count
    words, complete, recent = session.execute(
        ours.with_only_columns(
            func.sum(Indexed.words),
            func.count().filter(Indexed.complete.is_(True)),
            func.count().filter(Indexed.added_at > now - timedelta(days=30)),
        )
    ).one()
    notes = select(Note.user_id, Note.user_name).where(Note.rec_id.in_(ours))
    members = Counter(id or name for id, name in session.execute(notes) if id or name != NO_NAME)
    return Stats(ratings, int(words or 0), complete, recent, members)


def save(session: Session, query: Query, user_id: int, now: datetime) -> int:
    session.execute(delete(SavedSearch).where(SavedSearch.created_at < now - SAVED_FOR))
    saved = SavedSearch(query=query.model_dump(), user_id=user_id, created_at=now)
    session.add(saved)
    session.flush()
    return saved.id


def load(session: Session, search_id: int) -> tuple[Query, int]:
    """The query, and whose it is."""
    if (saved := session.get(SavedSearch, search_id)) is None:
        raise NotFoundError("This search is too old to page through; run it again")
    return Query.model_validate(saved.query), saved.user_id


def _load(session: Session, ids: Sequence[int]) -> list[Rec]:
    by_id = {rec.id: rec for rec in session.scalars(select(Rec).where(Rec.id.in_(ids)))}
    return [by_id[id] for id in ids if id in by_id]


def _ids(
    session: Session, query: Query, *, ranked: bool = False, field: Field | None = None
) -> Select[Any]:
    """With `field`, the query's text must be found there."""

    def exists(term: Term) -> bool:
        return session.scalar(matching(session, [term]).limit(1)) is not None

    ids = _filtered(query)
    reader = terms.QueryReader(settings_of(session, query.server_id).ship_rule, exists)
    words, unwanted = list[Term](), list[Term]()
    if (named := _named(session, query)) is not None:
        ids = ids.where(Indexed.rec_id == named)
    elif query.text.strip():
        words, unwanted = reader.free(query.text, query.is_unfinished)
        if not (words or unwanted):
            return ids.where(false())
        words = [[[replace(part, field=field) for part in way] for way in term] for term in words]
    wanted = words + reader.listed(query.author, "authors") + reader.listed(query.tags, "tags")
    if unwanted := unwanted + reader.listed(query.excluded, "tags"):
        any_of_them = [way for term in unwanted for way in term]
        ids = ids.where(Indexed.rec_id.not_in(matching(session, [any_of_them])))
    if query.sort in _ORDERS:
        ids = ids.order_by(_ORDERS[query.sort])
    if words and ranked and query.sort == "best match":
        # Materialised, or SQLite would run the match again for each rec of the server.
        hits = matching(session, wanted, scored=True).cte().prefix_with("MATERIALIZED")
        ids = ids.join(hits, hits.c.rec_id == Indexed.rec_id).order_by(hits.c.score.desc())
    elif wanted:
        ids = ids.where(Indexed.rec_id.in_(matching(session, wanted)))
    return ids.order_by(Indexed.rec_id.desc())


def _filtered(query: Query) -> Select[Any]:
    ids = select(Indexed.rec_id).where(Indexed.server_id == query.server_id)
    if query.highest_rating:
        ids = ids.where(Indexed.maturity <= maturity(query.highest_rating))
    if query.rating:
        ids = ids.where(func.coalesce(Indexed.rating, "Not Rated") == query.rating)
    if query.min_words is not None:
        ids = ids.where(Indexed.words >= query.min_words)
    if query.max_words is not None:
        ids = ids.where(Indexed.words <= query.max_words)
    if query.complete is not None:
        ids = ids.where(Indexed.complete == query.complete)
    if query.recommender_id:
        by_name = and_(Note.user_id.is_(None), Note.user_name.in_(query.recommender_names))
        theirs = select(Note.rec_id).where(or_(Note.user_id == query.recommender_id, by_name))
        ids = ids.where(Indexed.rec_id.in_(theirs))
    return ids


def _named(session: Session, query: Query) -> int | None:
    """The rec that a link or a number names. 0 for a link that is not in the library."""
    ours = select(Rec.id).where(Rec.server_id == query.server_id)
    if found := re.fullmatch(r"(?:#|rec )?([0-9]{1,18})", query.text.strip(), re.IGNORECASE):
        by_id = session.scalar(ours.where(Rec.id == int(found[1])))
        return by_id or session.scalar(ours.where(Rec.key == f"work:{found[1]}"))
    if re.search(r"://|\.[a-z]{2,}/", query.text):
        with suppress(InputError):
            key = parse_link(query.text, query.ao3_base_url).key
            return session.scalar(ours.where(Rec.key == key)) or 0
    return None
