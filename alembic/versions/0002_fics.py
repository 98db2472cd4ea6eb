"""The tables for fics."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "gates",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("quiet_since", TIME, nullable=False),
        sa.Column("turn", sa.BigInteger, nullable=False),
        sa.Column("errors_in_a_row", sa.Integer, nullable=False),
        sa.Column("cooling_down", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_gates"),
    )
    _create_library()
    _create_queue()


def _create_library() -> None:
    op.create_table(
        "fic_servers",
        sa.Column("id", sa.BigInteger, nullable=False, autoincrement=False),
        sa.Column("queue_channel_id", sa.BigInteger),
        sa.Column("modmail_channel_id", sa.BigInteger),
        sa.Column("suppress_threshold_ms", sa.Integer),
        sa.Column("ship_rule", sa.JSON),
        sa.PrimaryKeyConstraint("id", name="pk_fic_servers"),
    )
    op.create_table(
        "fic_opt_outs",
        sa.Column("server_id", sa.BigInteger, nullable=False),
        sa.Column("user_id", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("server_id", "user_id", name="pk_fic_opt_outs"),
    )
    op.create_table(
        "fic_recs",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("server_id", sa.BigInteger, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("fetched", sa.JSON, nullable=False),
        sa.Column("manual", sa.JSON, nullable=False),
        sa.Column("search_text", sa.Text, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_fic_recs"),
        sa.UniqueConstraint("server_id", "key", name="uq_fic_recs_server_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "fic_notes",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("rec_id", SERIAL, nullable=False),
        sa.Column("user_id", sa.BigInteger, nullable=False),
        sa.Column("user_name", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("tags", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_fic_notes"),
        sa.UniqueConstraint("rec_id", "user_id", name="uq_fic_notes_rec_id_user_id"),
        sa.ForeignKeyConstraint(
            ["rec_id"], ["fic_recs.id"], name="fk_fic_notes_rec_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "fic_reviews",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("server_id", sa.BigInteger, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("fetched", sa.JSON, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("submitter_id", sa.BigInteger, nullable=False),
        sa.Column("approved_by", sa.BigInteger),
        sa.Column("channel_id", sa.BigInteger),
        sa.Column("message_id", sa.BigInteger),
        sa.PrimaryKeyConstraint("id", name="pk_fic_reviews"),
        sa.UniqueConstraint("server_id", "key", name="uq_fic_reviews_server_id_key"),
        sqlite_autoincrement=True,
    )


def _create_queue() -> None:
    op.create_table(
        "fic_subscribers",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("job_id", sa.Text),
        sa.Column("review_id", SERIAL),
        sa.Column("server_id", sa.BigInteger, nullable=False),
        sa.Column("user_id", sa.BigInteger, nullable=False),
        sa.Column("user_name", sa.Text, nullable=False),
        sa.Column("channel_id", sa.BigInteger, nullable=False),
        sa.Column("message_id", sa.BigInteger, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("entry", sa.JSON, nullable=False),
        sa.Column("refresh_only", sa.Boolean, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_fic_subscribers"),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name="fk_fic_subscribers_job_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["review_id"], ["fic_reviews.id"], name="fk_fic_subscribers_review_id"
        ),
    )
    for column in ("job_id", "review_id", "server_id"):
        op.create_index(f"ix_fic_subscribers_{column}", "fic_subscribers", [column])
    op.create_table(
        "fic_discord_only_jobs",
        sa.Column("job_id", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("job_id", name="pk_fic_discord_only_jobs"),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name="fk_fic_discord_only_jobs_job_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "fic_notices",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("nonce", sa.Text, nullable=False),
        sa.Column("body", sa.JSON, nullable=False),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("due_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_fic_notices"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_fic_notices_subject", "fic_notices", ["subject"])
