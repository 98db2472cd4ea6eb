"""When the bot first tried to deliver a notice."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("fic_notices", sa.Column("first_tried_at", sa.DateTime(timezone=True)))
