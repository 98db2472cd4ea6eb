"""Asking for a version that a release has had: the installed one, repaired, or the one before."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import delete, insert
from sqlalchemy.orm import Session

from app.core.errors import ConflictError, InputError
from app.core.settings import Settings
from app.files.releases import records
from app.files.releases.coverage import known_pieces
from app.files.releases.models import Release, Wanted
from app.files.releases.previous import bring_back_pieces
from app.files.releases.recipe import Recipe, Update
from app.files.request import MAX_PASSWORDS
from app.jobs.batch import Batch
from app.jobs.models import Job
from app.jobs.request import OPERATOR_ONLY, Password, Request, SavingRequest, Step
from app.net.http.access import Access
from app.results.policy import ConflictOptions


class RepairRequest(SavingRequest):
    """Fetch again the assets of a release whose files are missing or changed."""

    release_id: str
    password: Password = None
    passwords: list[str] | None = Field(
        None, description="Passwords to try in turn.", max_length=MAX_PASSWORDS, repr=False
    )

    def output_folder(self) -> None:
        """It was chosen when the release was installed."""

    def steps(self, settings: Settings) -> Iterable[Step]:
        return [partial(self._queue, self.access())]

    def _queue(self, access: Access, batch: Batch) -> list[Job]:
        session = batch.session
        holder = self.target() if self.folder else self.output_dir
        release = records.lock_named(session, self.release_id, holder, self.trusted)
        if not (release.update and release.update["is_repair"]):
            records.refuse_busy(session, release)
            if release.update:
                _want_what_is_installed(session, release)
        passwords = list(filter(None, [self.password, *(self.passwords or [])]))
        recipe = Recipe(**release.recipe)
        repair = Update(recipe=recipe, access=access, passwords=passwords, is_repair=True)
        return _install(batch, release, repair)


class RollbackRequest(ConflictOptions, Request):
    """Put back the version before the installed one, or give up an update that has failed."""

    release_id: str
    output_dir: Annotated[Path | None, OPERATOR_ONLY] = None  # Needed for an id in two folders.

    def steps(self, settings: Settings) -> Iterable[Step]:
        return [self._queue]

    def _queue(self, batch: Batch) -> list[Job]:
        session = batch.session
        release = records.lock_named(session, self.release_id, self.output_dir, self.trusted)
        pending = Update(**release.update) if release.update else None
        if pending and pending.is_rollback:
            recipe = pending.recipe
        else:
            records.refuse_busy(session, release)
            recipe = _choose_version(session, release, pending)
        flags = self.model_dump(include=set(ConflictOptions.model_fields))
        recipe = recipe.model_copy(update={"options": recipe.options.model_copy(update=flags)})
        return _install(batch, release, Update(recipe=recipe, is_rollback=True))


def _choose_version(session: Session, release: Release, pending: Update | None) -> Recipe:
    installed = Recipe(**release.recipe)
    if pending and not pending.is_repair and pending.recipe.mark() != installed.mark():
        _want_what_is_installed(session, release)
        release.rolled_back = pending.recipe.mark()
        return installed
    if (previous := release.previous) is None:
        raise ConflictError(f"The release {release.release_id!r} has no previous version")
    bring_back_pieces(session, release, previous)
    _want(session, release, previous["pieces"])
    release.rolled_back = installed.mark()
    return Recipe(**previous["recipe"])


def _install(batch: Batch, release: Release, wanted: Update) -> list[Job]:
    release.update = wanted.model_dump(mode="json")
    release.revision, release.is_removing = release.revision + 1, False
    return [records.queue_install(batch, release)]


def _want_what_is_installed(session: Session, release: Release) -> None:
    """Give up an update that did not finish."""
    if release.installed_at is None:
        raise InputError(
            f"The release {release.release_id!r} has never been whole; submit its manifest again"
        )
    pieces = known_pieces(session, release)
    _want(session, release, [piece._asdict() for piece in pieces if piece.held_in is None])


def _want(session: Session, release: Release, pieces: Iterable[Mapping[str, Any]]) -> None:
    rows = {
        key: {"key": key, "asset_id": p["asset_id"], "position": p["position"], "piece_id": p["id"]}
        for p in pieces
        for key in p["sources"]
    }
    session.execute(delete(Wanted).filter_by(release_seq=release.seq))
    session.execute(insert(Wanted), [{"release_seq": release.seq, **row} for row in rows.values()])
