"""A release's previous version, and its single files' names in lower case."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("releases", sa.Column("previous", sa.JSON))
    op.add_column("releases", sa.Column("previous_size", sa.BigInteger))
    op.add_column("releases", sa.Column("rolled_back", sa.Text))
    connection = op.get_bind()
    pieces = sa.table("release_pieces", sa.column("id"), sa.column("asked_as"))
    for piece_id, name in connection.execute(pieces.select()).all():
        if name and name != name.lower():  # SQLite's own lower() knows only ASCII.
            connection.execute(pieces.update().filter_by(id=piece_id).values(asked_as=name.lower()))
