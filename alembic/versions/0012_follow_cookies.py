"""A follow keeps only its own site's cookies, and its cookies file moves into its credentials."""

from urllib.parse import urlsplit

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

FOLLOWS = sa.table("follows", sa.column("id"), sa.column("url"), sa.column("secrets", sa.JSON))


def upgrade() -> None:
    connection = op.get_bind()
    for follow_id, url, secrets in connection.execute(sa.select(FOLLOWS)).all():
        if access := secrets.get("access"):
            host = urlsplit(url).hostname or ""
            access["cookies"] = [c for c in access.get("cookies", []) if _is_of(c["domain"], host)]
            access["cookies_file"] = secrets.pop("cookies_file", None)
            connection.execute(FOLLOWS.update().filter_by(id=follow_id).values(secrets=secrets))


def _is_of(domain: str, host: str) -> bool:
    own, site = f".{domain.lstrip('.')}", f".{host.removeprefix('www.')}"
    return site.endswith(own) or own.endswith(site)
