"""The tables that every lane shares."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Enum,
    ForeignKey,
    Index,
    Integer,
    UniqueConstraint,
    false,
    text,
)
from sqlalchemy.orm import Mapped, mapped_column

from app.core.db import Base


class Status(StrEnum):
    PENDING = "PENDING"
    IN_PROGRESS = "IN_PROGRESS"
    COMPLETED = "COMPLETED"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"

    @property
    def is_live(self) -> bool:
        return self in LIVE


LIVE = (Status.PENDING, Status.IN_PROGRESS)

# SQLite numbers rows by itself only for a column of exactly the type INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

_IS_LIVE = text("status IN ('PENDING', 'IN_PROGRESS')")
# As text, because a database only uses a partial index for a query that spells out its condition.
IS_QUEUED = text(
    "status = 'PENDING' AND sent_stamp IS NULL AND next_attempt_after IS NULL AND NOT paused"
)
_IS_DELAYED = text("next_attempt_after IS NOT NULL")

MOST_PRIORITY = 1_000_000
# The `sent_stamp` of a job that will be sent as the callback of its parts' chord.
WITH_ITS_PARTS = 0


def stamp_at(now: datetime) -> int:
    return int(now.timestamp() * 1_000_000)


def job_reference() -> ForeignKey:
    return ForeignKey("jobs.id", ondelete="CASCADE")


class Job(Base):
    __tablename__ = "jobs"
    # The migrations make the same partial indexes on PostgreSQL. Saying so here would import
    # its dialect, which adds 30 ms to every command.
    __table_args__ = (
        Index("uq_jobs_live_dedupe_key", "dedupe_key", unique=True, sqlite_where=_IS_LIVE),
        Index(None, "status", "queue", "sent_stamp"),
        Index(None, "status", "seq"),
        Index(None, "kind", "seq"),
        Index(None, "status", "finished_at", "seq"),
        Index(None, "kind", "status", "finished_at", "seq"),
        Index(None, "host", "started_at"),
        Index(
            "ix_jobs_line",
            *("queue", "priority", "host", "turn", "seq"),
            sqlite_where=IS_QUEUED,
        ),
        Index("ix_jobs_delayed", "next_attempt_after", sqlite_where=_IS_DELAYED),
    )

    seq: Mapped[int] = mapped_column(Serial, primary_key=True)
    id: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    queue: Mapped[str]
    status: Mapped[Status] = mapped_column(Enum(Status, native_enum=False, length=16))
    dedupe_key: Mapped[str] = mapped_column(index=True)
    trace_id: Mapped[str] = mapped_column(index=True)  # Its group: the submission that added it.
    parent_id: Mapped[str | None] = mapped_column(index=True)  # The job that found it.

    priority: Mapped[int] = mapped_column(server_default="0")
    host: Mapped[str] = mapped_column(server_default="")  # Empty for work that asks no server.
    turn: Mapped[int] = mapped_column(BigInteger, server_default="0")  # Its order in the queue.
    paused: Mapped[bool] = mapped_column(server_default=false())
    runtime: Mapped[str | None]  # The private runtime that it was last given to.

    name: Mapped[str]
    url: Mapped[str | None]
    trusted: Mapped[bool]  # An untrusted job may reach only public addresses.
    release_id: Mapped[str | None] = mapped_column(index=True)
    release_asset_id: Mapped[str | None]
    target_directory: Mapped[str | None]
    work_directory: Mapped[str]

    progress_percent: Mapped[int] = mapped_column(default=0)
    bytes_done: Mapped[int] = mapped_column(BigInteger, default=0)
    bytes_total: Mapped[int | None] = mapped_column(BigInteger)
    bytes_per_second: Mapped[int | None] = mapped_column(BigInteger)
    note: Mapped[str | None]  # What a running job is doing, or why a pending one waits.

    attempt: Mapped[int] = mapped_column(default=0)
    max_attempts: Mapped[int]
    snoozes: Mapped[int] = mapped_column(server_default="0")  # In a row, with no progress.
    # The most that it had done when it was rescued.
    furthest_bytes: Mapped[int] = mapped_column(BigInteger, server_default="0")
    next_attempt_after: Mapped[datetime | None]
    fence: Mapped[int] = mapped_column(default=0)
    lease_expires_at: Mapped[datetime | None]
    worker: Mapped[str | None]
    sent_stamp: Mapped[int | None] = mapped_column(BigInteger)  # NULL: no message is on its way.
    needs_tidy: Mapped[bool] = mapped_column(default=False, index=True)

    output: Mapped[str | None]
    result: Mapped[dict[str, Any]] = mapped_column(default=dict)
    warnings: Mapped[list[dict[str, str]]] = mapped_column(JSON, server_default="[]")
    error_code: Mapped[str | None]
    error_message: Mapped[str | None]

    created_at: Mapped[datetime]
    updated_at: Mapped[datetime] = mapped_column(index=True)
    queued_at: Mapped[datetime]  # Submitted, or last retried by hand.
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


JOB_COLUMNS = Job.__table__.c.keys()
# Hides the ORM's attributes, which track every change and are slow to read.
_Snapshot = type("Snapshot", (Job,), {"__abstract__": True, **dict.fromkeys(JOB_COLUMNS)})


def snapshot(values: Iterable[Any]) -> Job:
    """A row of `jobs` as a `Job` outside any session. Setting its attributes changes no row."""
    return snapshot_of(dict(zip(JOB_COLUMNS, values, strict=True)))


def snapshot_of(columns: dict[str, Any]) -> Job:
    job: Job = object.__new__(_Snapshot)
    job.__dict__ = columns
    return job


class JobSecret(Base):
    """Passwords, cookies and headers. No view shows them, and completion erases them."""

    __tablename__ = "job_secrets"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    data: Mapped[dict[str, Any]]


class EventType(StrEnum):
    SUBMITTED = "SUBMITTED"
    STARTED = "STARTED"
    RETRY_SCHEDULED = "RETRY_SCHEDULED"
    SNOOZED = "SNOOZED"
    HANDED_BACK = "HANDED_BACK"
    RECOVERED_FROM_RESTART = "RECOVERED_FROM_RESTART"
    PAUSED = "PAUSED"
    RESUMED = "RESUMED"
    REQUEUED = "REQUEUED"
    COMPLETED = "COMPLETED"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"


class JobEvent(Base):
    __tablename__ = "job_events"

    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    job_id: Mapped[str] = mapped_column(job_reference(), index=True)
    type: Mapped[str]
    message: Mapped[str]
    created_at: Mapped[datetime]


class Dependency(Base):
    """An extraction cannot be claimed while one of its downloads is live."""

    __tablename__ = "extract_download_join"
    __table_args__ = (UniqueConstraint("extract_job_id", "download_job_id", name="uq_join_pair"),)

    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    extract_job_id: Mapped[str] = mapped_column(job_reference())
    download_job_id: Mapped[str] = mapped_column(job_reference(), index=True)


class Child(Base):
    """Links a parent to a child job. A child can have several, as a video in two playlists does."""

    __tablename__ = "job_children"

    parent_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    child_id: Mapped[str] = mapped_column(job_reference(), primary_key=True, index=True)


class OpenSubmission(Base):
    """While this row exists, no job of the group can start."""

    __tablename__ = "open_submissions"

    trace_id: Mapped[str] = mapped_column(primary_key=True)
    process: Mapped[str | None]  # None once it is being discarded.
    seen_at: Mapped[datetime]


class BusyHost(Base):
    __tablename__ = "busy_hosts"

    host: Mapped[str] = mapped_column(primary_key=True)
    reason: Mapped[str]
    gap_s: Mapped[float]  # Between two starts.
    held_until: Mapped[datetime]
    slowed_at: Mapped[datetime]


class DiskClaim(Base):
    """The disk space that a job last asked for. It is valid only while the fence matches."""

    __tablename__ = "disk_claims"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    fence: Mapped[int]
    disk: Mapped[str]
    folder: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)
    bytes_done: Mapped[int] = mapped_column(BigInteger)  # The job's progress when it asked.
    granted: Mapped[bool]


class SharedFolder(Base):
    """An output folder as its submitter saw it, for workers to compare with what they see."""

    __tablename__ = "shared_folders"

    path: Mapped[str] = mapped_column(primary_key=True)
    machine: Mapped[str]
    anchor: Mapped[str]  # The folder that the next three describe: `path`, or one above it.
    device: Mapped[str]
    inode: Mapped[str]
    marker: Mapped[str | None]  # The content of its marker file.
    verdicts: Mapped[dict[str, Any]]  # By machine, whether it sees the folder.


class Hold(Base):
    """A stretch of time in which a queue starts no job. Past ones stay, for time accounting."""

    __tablename__ = "queue_holds"
    __table_args__ = (Index(None, "queue", "ends_at"),)

    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    queue: Mapped[str]
    host: Mapped[str | None]  # Limits the hold to the queue's jobs on this host.
    type: Mapped[str]  # "pause" or "cooldown"
    reason: Mapped[str]
    started_at: Mapped[datetime]
    ends_at: Mapped[datetime | None]


class Heartbeat(Base):
    __tablename__ = "heartbeats"

    process: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str]  # "worker" or "reconciler"
    queues: Mapped[list[str]]
    concurrency: Mapped[int]
    private: Mapped[bool]  # Serves one command's jobs only.
    failing_chores: Mapped[list[str]] = mapped_column("troubles", server_default="[]")
    started_at: Mapped[datetime]
    seen_at: Mapped[datetime]


class ConfigValue(Base):
    __tablename__ = "config"

    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]
