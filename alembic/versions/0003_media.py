"""The tables for media."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "media_requests",
        sa.Column("job_id", sa.Text, nullable=False),
        sa.Column("overwrite", sa.Boolean, nullable=False),
        sa.Column("max_height", sa.Integer),
        sa.Column("saved_key", sa.Text),
        sa.PrimaryKeyConstraint("job_id", name="pk_media_requests"),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name="fk_media_requests_job_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_media_requests_saved_key", "media_requests", ["saved_key"])
