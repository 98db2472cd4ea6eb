"""After a restore, keeps the releases that were first installed since the backup."""

from sqlalchemy import Connection, delete, insert, or_, select

from app.files.releases.models import Artifact, Link, Release, WantedDownload

_IS_NOT_CHANGING = Release.update.is_(None), ~Release.is_switching, ~Release.is_removing


def merge_releases(newer: Connection, restored: Connection) -> None:
    """A release in mid-update or mid-removal is left out, since its jobs are gone."""
    installed = select(Release.__table__).where(
        Release.installed_at.is_not(None), *_IS_NOT_CHANGING
    )
    for release in newer.execute(installed).all():
        is_same = or_(Release.folder == release.folder, Release.origin == release.origin)
        if restored.scalar(select(Release.seq).where(is_same)) is not None:
            continue
        columns = release._asdict()
        del columns["seq"]
        seq = restored.scalar(insert(Release).returning(Release.seq), columns)
        for model in (Artifact, WantedDownload, Link):
            table = model.__table__
            for row in newer.execute(select(table).filter_by(release_seq=release.seq)).all():
                copy = dict(zip(table.c.keys(), row, strict=True)) | {"release_seq": seq}
                if model is Link:  # The backup may have this path as another release's link.
                    restored.execute(delete(Link).filter_by(path=row.path))
                restored.execute(insert(model), copy)
