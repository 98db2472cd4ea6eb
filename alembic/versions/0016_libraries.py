"""The state, order and jobs of a follow's items; paused follows; saved logins; claimed names."""

import hashlib
from collections import Counter, defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

TIME = sa.DateTime(timezone=True)

_follows = sa.table(
    "follows", *map(sa.column, ("id", "type", "created_at")), sa.column("state", sa.JSON)
)
_items = sa.table(
    "follow_items",
    *map(sa.column, ("follow_id", "key", "alias", "title", "tries", "status", "ordered_at")),
    sa.column("jobs", sa.JSON),
)
_debts = sa.table("follow_debts", sa.column("follow_id"), sa.column("key"))
_jobs = sa.table(
    "jobs", *map(sa.column, ("id", "parent_id", "dedupe_key", "status", "url", "name"))
)


def upgrade() -> None:
    _add_columns()
    _create_tables()
    connection = op.get_bind()
    is_owed = sa.exists().where(
        _debts.c.follow_id == _items.c.follow_id, _debts.c.key == _items.c.key
    )
    status = sa.case((is_owed, "QUEUED"), (_items.c.tries > 0, "SAVED"), else_="SKIPPED")
    followed_at = sa.select(_follows.c.created_at).where(_follows.c.id == _items.c.follow_id)
    connection.execute(
        _items.update().values(status=status, ordered_at=followed_at.scalar_subquery())
    )
    listings = sa.select(_follows.c.id, _follows.c.state).where(
        _follows.c.type.in_(("feed", "playlist"))
    )
    for follow_id, state in connection.execute(listings).all():
        # The next check then reads the whole listing, and so dates and numbers the known items.
        state.pop("validators", None)
        if "whole" in state:
            state["whole"][0] = 0
        connection.execute(_follows.update().filter_by(id=follow_id).values(state=state))
        _link_jobs(follow_id)


def _add_columns() -> None:
    def required(name: str, type_: Any, default: Any) -> sa.Column[Any]:
        return sa.Column(name, type_, nullable=False, server_default=default)

    op.add_column("follows", required("paused", sa.Boolean(), sa.false()))
    op.add_column("follows", required("cleanups_asked", sa.Integer(), "0"))
    op.create_index("ix_follows_cleanups_asked", "follows", ["cleanups_asked"])
    for column in (
        sa.Column("marks", sa.JSON),
        required("status", sa.String(10), "SKIPPED"),
        required("is_rejected", sa.Boolean(), sa.false()),
        sa.Column("retry_at", TIME),
        sa.Column("number", sa.Integer),
        sa.Column("published", TIME),
        required("ordered_at", TIME, "1970-01-01 00:00:00"),
        required("jobs", sa.JSON(), "{}"),
    ):
        op.add_column("follow_items", column)


def _create_tables() -> None:
    op.create_table(
        "logins",
        sa.Column("site", sa.Text, primary_key=True),
        sa.Column("cookies", sa.JSON, nullable=False),
        sa.Column("saved_at", TIME, nullable=False),
        sa.Column("expired_at", TIME),
        sa.Column("is_announced", sa.Boolean, nullable=False),
    )
    op.create_table(
        "name_claims",
        sa.Column("scope", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False),
        sa.UniqueConstraint("scope", "owner", name="uq_name_claims_scope_owner"),
    )


def _link_jobs(follow_id: str) -> None:
    """So that `--keep-last` can delete what was saved earlier, where its job is still on record."""
    connection, checks = op.get_bind(), _jobs.alias()
    found = sa.select(_jobs).join(checks, checks.c.id == _jobs.c.parent_id)
    found = found.where(checks.c.dedupe_key == f"check:{follow_id}", _jobs.c.status == "COMPLETED")
    by_address: dict[str, dict[str, str]] = defaultdict(dict)
    by_title: dict[str, dict[str, str]] = defaultdict(dict)
    for job in connection.execute(found):
        address = hashlib.sha256((job.url or "").encode()).hexdigest()[:32]
        by_address[address][job.id] = by_title[job.name][job.id] = job.dedupe_key
    saved = sa.select(_items.c.key, _items.c.alias, _items.c.title)
    items = connection.execute(saved.filter_by(follow_id=follow_id, status="SAVED")).all()
    titles = Counter(item.title for item in items)
    for item in items:
        is_unique = titles[item.title] == len(by_title[item.title]) == 1
        if jobs := by_address[item.alias] or (is_unique and by_title[item.title]):
            row = _items.update().filter_by(follow_id=follow_id, key=item.key)
            connection.execute(row.values(jobs=jobs))
