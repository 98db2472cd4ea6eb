"""Keeps each source's details of a rec apart, and adds cards, dismissals and stemming.

The search index is left empty, and the bot fills it as it starts.
"""

from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op

from app.fics.links import link_of

revision = "0015"
down_revision = "0014"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIME = sa.DateTime(timezone=True)
RATINGS = ("General Audiences", "Teen And Up Audiences", "Mature", "Explicit")
OF_A_PAGE = ("type", "url", "title", "authors", "summary", "site")

RECS = sa.table(
    "fic_recs",
    *map(sa.column, ("id", "server_id", "key", "unavailable")),
    *(sa.column(name, sa.JSON) for name in ("fetched", "imported", "corrections")),
    *(sa.column(name, TIME) for name in ("created_at", "refresh_at")),
)
NOTES = sa.table(
    "fic_notes",
    *map(sa.column, ("id", "rec_id", "user_id", "user_name", "imported_as", "text")),
    *(sa.column(name, sa.JSON) for name in ("tags", "details")),
    sa.column("overrides", sa.Boolean),
)


def upgrade() -> None:
    _change_tables()
    _empty_the_index()
    _merge_forms_of_one_story()
    op.execute(
        NOTES.update().where(NOTES.c.user_id.is_(None)).values(imported_as=NOTES.c.user_name)
    )
    for rec in op.get_bind().execute(RECS.select()).all():
        _separate_sources(rec)


def _change_tables() -> None:
    def add(table: str, name: str, type: Any, default: Any = None) -> None:
        op.add_column(
            table, sa.Column(name, type, nullable=default is None, server_default=default)
        )

    add("fic_servers", "recs_channel_id", sa.BigInteger)
    add("fic_servers", "sites", sa.JSON)
    add("fic_servers", "has_bot", sa.Boolean)
    op.execute("UPDATE fic_servers SET has_bot = true")
    op.alter_column("fic_recs", "manual", new_column_name="corrections")
    add("fic_recs", "imported", sa.JSON, "{}")
    add("fic_recs", "revision", sa.Integer, "0")
    add("fic_recs", "refresh_at", TIME)
    op.create_index("ix_fic_recs_refresh_at", "fic_recs", ["refresh_at"])
    add("fic_notes", "imported_as", sa.Text)
    add("fic_notes", "details", sa.JSON, "{}")
    add("fic_notes", "overrides", sa.Boolean, sa.false())
    add("fic_indexed", "kudos", sa.BigInteger)
    add("fic_indexed", "added_at", TIME, "2000-01-01")
    op.create_table(
        "fic_cards",
        sa.Column("message_id", sa.BigInteger, nullable=False, autoincrement=False),
        sa.Column("channel_id", sa.BigInteger, nullable=False),
        sa.Column("rec_id", SERIAL, nullable=False),
        sa.PrimaryKeyConstraint("message_id", name="pk_fic_cards"),
        sa.ForeignKeyConstraint(
            ["rec_id"], ["fic_recs.id"], name="fk_fic_cards_rec_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_fic_cards_rec_id", "fic_cards", ["rec_id"])
    op.create_table(
        "fic_dismissals",
        sa.Column("server_id", sa.BigInteger, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("tags", sa.JSON, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("server_id", "key", name="pk_fic_dismissals"),
    )


def _empty_the_index() -> None:
    op.execute("DELETE FROM fic_indexed")
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP TABLE fic_words")
        op.execute(
            "CREATE VIRTUAL TABLE fic_words"
            " USING fts5(title, authors, tags, rest, tokenize='porter ascii')"
        )
    else:
        op.execute("DELETE FROM fic_words")


def _notes_of(rec_id: int) -> list[Any]:
    return list(
        op.get_bind().execute(NOTES.select().where(NOTES.c.rec_id == rec_id).order_by(NOTES.c.id))
    )


def _update(table: sa.TableClause, id: int, **values: Any) -> None:
    op.get_bind().execute(table.update().where(table.c.id == id).values(values))


def _merge_forms_of_one_story() -> None:
    """Revision 0004 gave each form of another site's link a rec of its own. The oldest stays."""
    stories: dict[tuple[int, str], list[Any]] = {}
    pages = RECS.select().where(RECS.c.key.startswith("page:")).order_by(RECS.c.id)
    for rec in op.get_bind().execute(pages).all():
        stories.setdefault((rec.server_id, link_of(rec.fetched).key), []).append(rec)
    for (_, key), (oldest, *others) in stories.items():
        fetched, by_hand = oldest.fetched, oldest.corrections
        for other in others:
            fetched = fetched if fetched.get("title") else other.fetched
            by_hand = other.corrections | by_hand
            _move_notes(other.id, oldest.id)
            op.execute(f"DELETE FROM fic_refreshes WHERE rec_id = {other.id}")
            op.execute(RECS.delete().where(RECS.c.id == other.id))
        fetched = fetched | {"url": link_of(fetched).url}
        _update(RECS, oldest.id, key=key, fetched=fetched, corrections=by_hand)


def _move_notes(from_id: int, to_id: int) -> None:
    kept = {note.user_id: note for note in _notes_of(to_id) if note.user_id}
    for note in _notes_of(from_id):
        if first := kept.get(note.user_id):
            text = first.text if note.text in first.text else f"{first.text}\n\n{note.text}".strip()
            _update(NOTES, first.id, text=text, tags=list(dict.fromkeys(first.tags + note.tags)))
            op.execute(NOTES.delete().where(NOTES.c.id == note.id))
        else:
            _update(NOTES, note.id, rec_id=to_id)


def _separate_sources(rec: Any) -> None:
    """Who entered a detail by hand was not stored, so it is taken to be the first recommender.

    A rating that raised the site's becomes a mod's, so that no member can lower it.
    """
    site, corrections = dict(rec.fetched), dict(rec.corrections)
    from_the_site = (
        site if "id" in site else OF_A_PAGE if "site" in site else ("type", "url", "restricted")
    )
    imported = {name: site.pop(name) for name in list(site) if name not in from_the_site}
    if rec.unavailable in ("locked", "hidden") or site.get("restricted"):
        site |= {"summary": ""} if "summary" in site else {}
    if corrections and (notes := _notes_of(rec.id)):
        works = site.get("works") or [imported | site]
        raises = (
            _maturity(corrections) >= max(map(_maturity, works))
            and corrections.get("rating") in RATINGS
        )
        details = dict(corrections)
        corrections = {"rating": details.pop("rating")} if raises else {}
        _update(NOTES, notes[0].id, details=details, overrides=True)
    wait = timedelta(days=90 if site.get("complete") else 14)
    refresh_at = None if site["type"] == "page" else rec.created_at + wait
    _update(
        RECS,
        rec.id,
        fetched=site,
        imported=imported,
        corrections=corrections,
        refresh_at=refresh_at,
    )


def _maturity(details: dict[str, Any]) -> int:
    return RATINGS.index(rating if (rating := details.get("rating")) in RATINGS else "Explicit")
