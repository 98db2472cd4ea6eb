"""The full-text index: FTS5 on SQLite, a `tsvector` on PostgreSQL.

Both get words that are already split, and each stems them as English.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Literal

from sqlalchemy import (
    Select,
    cast,
    column,
    delete,
    func,
    insert,
    literal,
    literal_column,
    select,
    table,
    text,
)
from sqlalchemy.dialects.postgresql import TSQUERY, TSVECTOR
from sqlalchemy.orm import Session

Field = Literal["title", "authors", "tags", "rest"]

# PostgreSQL's label for each field, and its weight on SQLite.
_FIELDS: dict[Field, tuple[str, int]] = {
    "title": ("A", 30),
    "authors": ("B", 10),
    "tags": ("C", 3),
    "rest": ("D", 1),
}
BETWEEN_TEXTS = "¦"  # Keeps a phrase from running on from one tag into the next.
_MOST_WORDS = 8000
_INDEX = table("fic_words", *map(column, ("rowid", "words", *_FIELDS)))


@dataclass(frozen=True)
class Phrase:
    words: Sequence[str]
    field: Field | None = None
    is_prefix: bool = False


# One thing that a query asks for. A rec matches if it has all the phrases of any one list.
Term = list[list[Phrase]]


def put(session: Session, rec_id: int, words: Mapping[Field, Sequence[str]]) -> None:
    words = {field: words[field][:_MOST_WORDS] for field in _FIELDS}
    row: dict[str, Any] = {"rowid": rec_id}
    drop(session, [rec_id])
    if _is_sqlite(session):
        row |= {field: " ".join(found) for field, found in words.items()}
        session.execute(insert(_INDEX), row)
    else:
        vector = _vector(words, _stems(session, chain(*words.values())))
        session.execute(insert(_INDEX).values(row | {"words": cast(vector, TSVECTOR)}))


def drop(session: Session, rec_ids: Sequence[int]) -> None:
    session.execute(delete(_INDEX).where(_INDEX.c.rowid.in_(rec_ids)))


def indexed(session: Session) -> set[int]:
    return set(session.scalars(select(_INDEX.c.rowid)))


def matching(session: Session, terms: Sequence[Term], *, scored: bool = False) -> Select[Any]:
    """The `rec_id` of each rec with every term and, if asked for, its `score`. Higher is better."""
    found = select(_INDEX.c.rowid.label("rec_id"))
    score: Any
    if _is_sqlite(session):
        whole: Any = literal_column(_INDEX.name)
        found = found.where(whole.op("MATCH")(_expression(terms, _for_fts5, " AND ", " OR ")))
        score = -func.bm25(whole, *(literal_column(str(weight)) for _, weight in _FIELDS.values()))
    else:
        phrases = [phrase for term in terms for phrases in term for phrase in phrases]
        stems = _stems(session, (word for phrase in phrases for word in phrase.words))
        asked = _expression(terms, partial(_for_tsquery, stems), " & ", " | ")
        found = found.where(_INDEX.c.words.op("@@")(cast(literal(asked), TSQUERY)))
        # Scored as alternatives, since otherwise only the words' nearness would count.
        each = " | ".join(f"'{stem}'" for stem in stems.values())
        score = func.ts_rank(_INDEX.c.words, cast(literal(each), TSQUERY))
    return found.add_columns(score.label("score")) if scored else found


def _is_sqlite(session: Session) -> bool:
    return session.get_bind().dialect.name == "sqlite"


def _stems(session: Session, words: Iterable[str]) -> dict[str, str]:
    """PostgreSQL's `english` stemmer. Stop words are kept, since "no" matters in a tag."""
    stems = text(
        "SELECT word, coalesce((ts_lexize('english_stem', word))[1], word)"
        " FROM unnest(CAST(:words AS text[])) AS word"
    )
    return dict(session.execute(stems, {"words": list(set(words))}).all())


def _vector(words: Mapping[Field, Sequence[str]], stems: Mapping[str, str]) -> str:
    places = defaultdict(list)
    labelled = ((word, _FIELDS[field][0]) for field, found in words.items() for word in found)
    for place, (word, label) in enumerate(labelled, 1):
        if word != BETWEEN_TEXTS:
            places[stems[word]].append(f"{place}{label}")
    return " ".join(f"'{word}':{','.join(at[:255])}" for word, at in places.items())


def _expression(terms: Sequence[Term], spell: Callable[[Phrase], str], and_: str, or_: str) -> str:
    alternatives = ([and_.join(map(spell, phrases)) for phrases in term] for term in terms)
    return and_.join(f"({or_.join(spelled)})" for spelled in alternatives)


# A word holds no quote or operator, so neither query language needs any escaped.
def _for_fts5(phrase: Phrase) -> str:
    quoted = f'"{" ".join(phrase.words)}"' + ("*" if phrase.is_prefix else "")
    return f"{phrase.field}:{quoted}" if phrase.field else quoted


def _for_tsquery(stems: Mapping[str, str], phrase: Phrase) -> str:
    label = _FIELDS[phrase.field][0] if phrase.field else ""
    marks = [label] * (len(phrase.words) - 1) + [f"*{label}" if phrase.is_prefix else label]
    pairs = zip(phrase.words, marks, strict=True)
    return "(" + " <-> ".join(f"'{stems[word]}':{mark}".rstrip(":") for word, mark in pairs) + ")"
