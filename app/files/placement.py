"""Puts a job's files in a folder that related jobs share, where the later listed wins."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from sqlalchemy import Select, select
from sqlalchemy.orm import Session, aliased

from app.core.errors import PermanentError, Snooze
from app.files.models import Extract, Options
from app.files.releases.folder_lock import end_turn, take_turn
from app.jobs.batch import Batch
from app.jobs.models import Job, Status
from app.jobs.running.context import JobContext
from app.results.publish import (
    FOLDER,
    MOVES_IN_A_TRANSACTION,
    Publication,
    fingerprint,
    refuse_links,
)

SHARE_THE_PARTS = "Workers on several machines must share TUGLINE_PARTS_DIR, at the same path"


class Placement:
    """Add what there is, `prepare`, and call `commit` in the completing transaction."""

    def __init__(self, context: JobContext, options: Options) -> None:
        self.context = context
        self.target = Path(context.job.target_directory or "")
        self.result: dict[str, object] = {}  # What the job's result should say too.
        self.stamps: dict[str, str] = {}  # By absolute path. `prepare` makes them final.
        self._publication = Publication(
            options.overwrite, context.alive, options.keep_both, self._outranks
        )

    @property
    def staging(self) -> Path:
        return self.context.staging

    def add_tree(self, tree: Path, stamps: Mapping[str, str]) -> None:
        self._publication.plan_tree(tree, self._for_now(self.target))
        self.stamps |= {os.path.join(self.target, path): stamp for path, stamp in stamps.items()}

    def add_file(self, source: Path, path: Path) -> Path:
        """Return where it goes."""
        place = self._for_now(path)
        self.stamps[str(path)] = self._publication.plan_file(source, place, lambda: self.staging)
        return self._publication.renamed.get(place, path)

    def prepare(self) -> None:
        publication = self._publication
        for path in publication.outranked:
            del self.stamps[str(path)]
        for path, other in publication.renamed.items():
            self.stamps[str(other)] = self.stamps.pop(str(path))
        self.stamps |= {str(path): fingerprint(path) for path in publication.identical}
        if publication.is_slow:
            self.context.check()
            self._apply()

    def commit(self, session: Session) -> None:
        self._apply()
        end_turn(session, self.context.job)

    def children(self, batch: Batch) -> list[Job]:
        return []

    def _apply(self) -> None:
        try:
            self._publication.apply()
        except PermanentError as error:
            # It was not there for the plan. The next one will know whose it is.
            raise Snooze(error.code, error.message, 0) from None

    def _for_now(self, path: Path) -> Path:
        return path

    def _outranks(self, path: Path) -> bool | None:
        return None


class ArchivePlacement(Placement):
    """For an archive that belongs to no release. Its rivals are those of its own submission."""

    def __init__(self, context: JobContext, options: Options, earlier: Mapping[str, str]) -> None:
        """`earlier` is what the extraction that this one does again had published."""
        super().__init__(context, options)
        self._options = options
        self._earlier = {os.path.join(self.target, path): stamp for path, stamp in earlier.items()}
        self._stale: list[str] = []
        if options.own_folder:
            refuse_links(self.target.parent, self.target)

    def add_tree(self, tree: Path, stamps: Mapping[str, str]) -> None:
        take_turn(self.context, self.target)
        super().add_tree(tree, stamps)

    def prepare(self) -> None:
        super().prepare()
        if not self._options.keep_both:
            inside = os.path.join(self.target, "")
            gone = self._earlier.keys() - self.stamps.keys()
            self._stale = sorted((path for path in gone if path.startswith(inside)), reverse=True)
        if len(self._stale) > MOVES_IN_A_TRANSACTION:
            self._apply()

    def commit(self, session: Session) -> None:
        super().commit(session)
        if replaced := {str(path) for path in self._publication.replaced}:
            for job_id in {self._rivals[path][0] for path in replaced & self._rivals.keys()}:
                if rival := session.get(Extract, job_id):
                    rival.published = {
                        path: stamp
                        for path, stamp in rival.published.items()
                        if os.path.join(self.target, path) not in replaced
                    }

    def _apply(self) -> None:
        super()._apply()
        stale, self._stale = self._stale, []
        for path in stale:
            if (stamp := fingerprint(path)) == self._earlier[path]:
                with suppress(OSError, PermanentError):
                    refuse_links(self.target, Path(path).parent)
                    (os.rmdir if stamp == FOLDER else os.unlink)(path)

    def _outranks(self, path: Path) -> bool | None:
        stamp = fingerprint(path)
        if self._earlier.get(str(path)) == stamp and not self._options.keep_both:
            return True
        _, position, theirs = self._rivals.get(str(path), ("", 0, None))
        return self._options.position >= position if theirs == stamp else None

    @cached_property
    def _rivals(self) -> dict[str, tuple[str, int, str]]:
        """By path, the job that published it, that job's position, and the fingerprint."""
        job = self.context.job
        rivals = (
            select(Extract)
            .join(Job, Job.id == Extract.job_id)
            .where(Job.trace_id.in_(submissions_of(job)), Job.status == Status.COMPLETED)
            .where(Job.target_directory == job.target_directory, Job.dedupe_key != job.dedupe_key)
            .order_by(Job.finished_at)
        )
        with self.context.db.read() as session:
            return {
                os.path.join(self.target, path): (
                    rival.job_id,
                    rival.options.get("position", 0),
                    stamp,
                )
                for rival in session.scalars(rivals)
                for path, stamp in rival.published.items()
            }


def submissions_of(job: Job) -> Select[str]:
    """A repeated command adds only the jobs that it lacks, so its work can span several."""
    same_work = aliased(Job)
    return select(same_work.trace_id).where(same_work.dedupe_key == job.dedupe_key)
