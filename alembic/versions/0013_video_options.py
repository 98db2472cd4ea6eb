"""A video's options in one column, and the same keys in every video's result."""

import os

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_jobs = sa.table("jobs", *map(sa.column, ("id", "kind", "status")), sa.column("result", sa.JSON))
_requests = sa.table(
    "media_requests",
    *map(sa.column, ("job_id", "max_height")),
    sa.column("overwrite", sa.Boolean),
    sa.column("options", sa.JSON),
)


def upgrade() -> None:
    connection = op.get_bind()
    with_columns = _requests.c.overwrite | _requests.c.max_height.is_not(None)
    for row in connection.execute(sa.select(_requests).where(with_columns)).all():
        given = {name: getattr(row, name) for name in ("overwrite", "max_height")}
        options = (row.options or {}) | {name: value for name, value in given.items() if value}
        connection.execute(_requests.update().filter_by(job_id=row.job_id).values(options=options))
    op.drop_column("media_requests", "overwrite")
    op.drop_column("media_requests", "max_height")

    completed = sa.select(_jobs).filter_by(kind="media", status="COMPLETED")
    for job in connection.execute(completed).all():
        if "sizes" not in job.result:
            sizes = [os.path.getsize(f) if os.path.isfile(f) else None for f in job.result["files"]]
            result = {"sizes": sizes, "subtitles": [], "thumbnail": None} | job.result
            connection.execute(_jobs.update().filter_by(id=job.id).values(result=result))
