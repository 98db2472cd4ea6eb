"""Finds a server's recs."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Select, and_, delete, false, func, or_, select
from sqlalchemy.orm import Session

from app.core.errors import InputError, NotFoundError
from app.fics.details import maturity
from app.fics.links import AO3, parse_link
from app.fics.models import Indexed, Note, Rec, SavedSearch
from app.fics.recs import library
from app.fics.recs.fulltext import Field, Phrase, matching
from app.fics.recs.words import words_of

SAVED_FOR = timedelta(days=30)

_TERM = re.compile(r'((?<!\S)-)?(?:["“”]([^"“”]*)["“”]?|([^\s,;/&|+"“”]+))')
_RECS_BEHIND_SUGGESTIONS = 100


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
    is_unfinished: bool = False  # The text is still being typed.
    ao3_base_url: str = AO3


@dataclass(frozen=True)
class Found:
    recs: list[Rec]
    total: int


def search(session: Session, query: Query, offset: int, limit: int) -> Found:
    """The best matches first, and of equal ones the newest."""
    ids = _ids(session, query, ranked=True)
    rows = session.execute(ids.add_columns(func.count().over()).offset(offset).limit(limit)).all()
    if not rows and offset:
        return Found([], search(session, query, 0, 1).total)
    recs = session.scalars(select(Rec).where(Rec.id.in_([rec_id for rec_id, _ in rows])))
    by_id = {rec.id: rec for rec in recs}
    return Found([by_id[id] for id, _ in rows if id in by_id], rows[0][1] if rows else 0)


def pick(session: Session, query: Query) -> Rec | None:
    """At random, of those that can still be read."""
    ids = _ids(session, query).where(Indexed.available).order_by(None).order_by(func.random())
    rec_id = session.scalar(ids.limit(1))
    return session.get(Rec, rec_id) if rec_id else None


def suggest_tags(session: Session, query: Query, typed: str, most: int) -> list[str]:
    """The commonest tags that have what was typed at the start of a word, in recent recs."""
    words, ids = words_of(typed), _ids(session, query)
    if words:
        ids = ids.where(Indexed.rec_id.in_(matching(session, [Phrase(words, "tags", True)])))
    recent = session.scalars(ids.limit(_RECS_BEHIND_SUGGESTIONS)).all()
    counts = Counter(
        tag
        for rec in session.scalars(select(Rec).where(Rec.id.in_(recent)))
        for tag in (*library.details_of(rec).tags, *(t for note in rec.notes for t in note.tags))
    )
    start = f" {' '.join(words)}"
    fitting = (tag for tag, _ in counts.most_common() if start in f" {' '.join(words_of(tag))}")
    return [tag for tag in fitting if "||" not in tag][:most]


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


def _ids(session: Session, query: Query, ranked: bool = False) -> Select[Any]:
    ids = _filtered(query)
    wanted = _phrases(query.author, "authors") + _phrases(query.tags, "tags")
    unwanted, words = _phrases(query.excluded, "tags"), list[Phrase]()
    if (named := _named(session, query)) is not None:
        ids = ids.where(Indexed.rec_id == named)
    else:
        terms = _TERM.findall(query.text)
        for place, (minus, quoted, bare) in enumerate(terms, 1):
            is_unfinished = query.is_unfinished and place == len(terms)
            phrase = Phrase(words_of(quoted or bare), None, is_unfinished)
            (unwanted if minus else words).extend([phrase] * bool(phrase.words))
    if query.text.strip() and named is None and not (words or unwanted):
        return ids.where(false())
    if unwanted:
        ids = ids.where(Indexed.rec_id.not_in(matching(session, unwanted, any_of=True)))
    if words and ranked:
        # Materialised, or SQLite would run the match again for each rec of the server.
        hits = matching(session, words + wanted, scored=True).cte().prefix_with("MATERIALIZED")
        ids = ids.join(hits, hits.c.rec_id == Indexed.rec_id).order_by(hits.c.score.desc())
    elif words or wanted:
        ids = ids.where(Indexed.rec_id.in_(matching(session, words + wanted)))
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


def _phrases(text: str, field: Field) -> list[Phrase]:
    return [Phrase(words, field) for words in map(words_of, text.split(",")) if words]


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
