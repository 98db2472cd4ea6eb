"""A download's or an extraction's `password` joins its list of `passwords`."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

_jobs = sa.table("jobs", sa.column("id"), sa.column("kind"))
_secrets = sa.table("job_secrets", sa.column("job_id"), sa.column("data", sa.JSON))


def upgrade() -> None:
    connection = op.get_bind()
    ids = sa.select(_jobs.c.id).where(_jobs.c.kind.in_(("download", "extract")))
    rows = connection.execute(sa.select(_secrets).where(_secrets.c.job_id.in_(ids))).all()
    for job_id, data in rows:
        if password := data.pop("password", None):
            data = {"passwords": [password]} | data
            connection.execute(_secrets.update().filter_by(job_id=job_id).values(data=data))
