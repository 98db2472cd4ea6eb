"""The engine's tables, the releases lane's, and the operators' views.

The views block changes to the columns they name: drop and recreate them around such a change.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIME = sa.DateTime(timezone=True)
IS_LIVE = sa.text("status IN ('PENDING', 'IN_PROGRESS')")
SHARED_COLUMNS = """j.id, j.release_id, j.release_asset_id, j.target_directory, j.status,
    j.progress_percent, j.attempt, j.max_attempts, j.next_attempt_after, j.created_at"""


def required(type_: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, nullable=False) for name in names]


def optional(type_: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_) for name in names]


def job(table: str, name: str = "job_id", **options: Any) -> sa.Column[Any]:
    key = sa.ForeignKey("jobs.id", ondelete="CASCADE", name=f"fk_{table}_{name}")
    return sa.Column(name, sa.Text, key, nullable=False, **options)


def index(table: str, *columns: str) -> None:
    op.create_index(f"ix_{table}_{'_'.join(columns)}", table, list(columns))


def upgrade() -> None:
    create_jobs()
    create_engine_tables()
    create_release_tables()


def create_jobs() -> None:
    op.create_table(
        "jobs",
        sa.Column("seq", SERIAL, primary_key=True),
        *required(sa.Text, "id", "kind", "queue"),
        *required(sa.String(16), "status"),
        *required(sa.Text, "dedupe_key", "trace_id", "name", "work_directory"),
        *optional(sa.Text, "url", "release_id", "release_asset_id", "target_directory"),
        *required(sa.Boolean, "trusted", "needs_tidy"),
        *required(sa.Integer, "progress_percent", "attempt", "max_attempts", "fence"),
        *required(sa.BigInteger, "bytes_done"),
        *optional(sa.BigInteger, "bytes_total", "bytes_per_second", "sent_stamp"),
        *optional(TIME, "next_attempt_after", "lease_expires_at", "started_at", "finished_at"),
        *required(TIME, "created_at", "updated_at", "queued_at"),
        *optional(sa.Text, "note", "worker", "output", "error_code", "error_message"),
        *required(sa.JSON, "result"),
        sa.UniqueConstraint("id", name="uq_jobs_id"),
    )
    op.create_index(
        "uq_jobs_live_dedupe_key",
        "jobs",
        ["dedupe_key"],
        unique=True,
        sqlite_where=IS_LIVE,
        postgresql_where=IS_LIVE,
    )
    index("jobs", "status", "queue", "sent_stamp")
    index("jobs", "status", "seq")
    index("jobs", "kind", "seq")
    for column in ("dedupe_key", "release_id", "needs_tidy", "updated_at"):
        index("jobs", column)


def create_engine_tables() -> None:
    op.create_table("job_secrets", job("job_secrets", primary_key=True), *required(sa.JSON, "data"))
    op.create_table(
        "job_events",
        sa.Column("id", SERIAL, primary_key=True),
        job("job_events"),
        *required(sa.Text, "type", "message"),
        *required(TIME, "created_at"),
    )
    index("job_events", "job_id")
    op.create_table(
        "extract_download_join",
        sa.Column("id", SERIAL, primary_key=True),
        job("extract_download_join", "extract_job_id"),
        job("extract_download_join", "download_job_id"),
        sa.UniqueConstraint("extract_job_id", "download_job_id", name="uq_join_pair"),
    )
    index("extract_download_join", "download_job_id")
    op.create_table(
        "queue_holds",
        sa.Column("id", SERIAL, primary_key=True),
        *required(sa.Text, "queue", "type", "reason"),
        *required(TIME, "started_at"),
        *optional(TIME, "ends_at"),
    )
    index("queue_holds", "queue", "ends_at")
    op.create_table(
        "heartbeats",
        sa.Column("process", sa.Text, primary_key=True),
        *required(sa.Text, "role"),
        *required(sa.JSON, "queues"),
        *required(sa.Integer, "concurrency"),
        *required(sa.Boolean, "private"),
        *required(TIME, "started_at", "seen_at"),
    )
    op.create_table(
        "config", sa.Column("key", sa.Text, primary_key=True), *required(sa.Text, "value")
    )


def create_release_tables() -> None:
    op.create_table(
        "downloads",
        job("downloads", primary_key=True),
        *required(sa.Text, "role"),
        *optional(sa.Text, "sha256", "extract_job_id"),
        *optional(sa.BigInteger, "size"),
        *required(sa.JSON, "options"),
    )
    op.create_table(
        "extracts",
        job("extracts", primary_key=True),
        *required(sa.Text, "archive_path"),
        *required(sa.Boolean, "by_path"),
        *required(sa.JSON, "part_ids", "options", "published"),
    )
    op.execute(
        f"CREATE VIEW download_queue AS SELECT {SHARED_COLUMNS}, j.url "
        "FROM jobs j WHERE j.kind = 'download'"
    )
    op.execute(
        f"CREATE VIEW extract_queue AS SELECT {SHARED_COLUMNS}, e.archive_path "
        "FROM jobs j JOIN extracts e ON e.job_id = j.id"
    )
