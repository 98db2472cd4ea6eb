"""Shared folders, a job's furthest progress, a notice's delivery, and where the home folder was."""

from pathlib import Path

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column(
        "jobs", sa.Column("furthest_bytes", sa.BigInteger, nullable=False, server_default="0")
    )
    op.add_column("webhook_messages", sa.Column("error", sa.Text))
    op.add_column(
        "webhook_messages", sa.Column("delivered", sa.JSON, nullable=False, server_default="[]")
    )
    op.create_table(
        "shared_folders",
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("machine", sa.Text, nullable=False),
        sa.Column("anchor", sa.Text, nullable=False),
        sa.Column("device", sa.Text, nullable=False),
        sa.Column("inode", sa.Text, nullable=False),
        sa.Column("marker", sa.Text),
        sa.Column("verdicts", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("path", name="pk_shared_folders"),
    )
    op.create_table(
        "home_folder",
        sa.Column("path", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("path", name="pk_home_folder"),
    )
    if op.get_bind().dialect.name == "sqlite":
        _record_home(op.get_bind())


def _record_home(connection: sa.Connection) -> None:
    """Earlier releases did not store it, but a job's work folder was `HOME/parts/ID`."""
    newest = sa.text("SELECT work_directory FROM jobs ORDER BY seq DESC LIMIT 1")
    parts = Path(connection.scalar(newest) or "").parent
    database = Path(connection.engine.url.database or "").name.removesuffix(".restoring")
    if parts.name == "parts" and (not parts.exists() or (parts.parent / database).exists()):
        record = sa.text("INSERT INTO home_folder (path) VALUES (:home)")
        connection.execute(record, {"home": str(parts.parent)})
