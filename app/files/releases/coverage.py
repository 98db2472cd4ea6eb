"""Works out how much of a manifest a release already has."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.files.plan import PlannedItem
from app.files.releases.models import Piece, Release


class Known(NamedTuple):
    """A piece, less its inventory."""

    id: str
    asset_id: str
    position: int
    sources: dict[str, Any]
    shape: dict[str, Any]
    job_id: str | None
    held_in: str | None


@dataclass
class Coverage:
    known: Sequence[Known]  # By position: a later one wins a shared path.
    kept: dict[str, Known] = field(default_factory=dict)  # By each of their downloads' keys.
    to_fetch: list[PlannedItem] = field(default_factory=list)

    @property
    def only_adds(self) -> bool:
        """Whether all that is installed stays, and in the same order."""
        kept = list(dict.fromkeys(piece.id for piece in self.kept.values()))
        return kept == [piece.id for piece in self.known if piece.held_in is None]

    @property
    def is_the_same(self) -> bool:
        return self.only_adds and not self.to_fetch


def known_pieces(session: Session, release: Release) -> list[Known]:
    rows = select(*(getattr(Piece, name) for name in Known._fields)).order_by(Piece.position)
    return [Known(*row) for row in session.execute(rows.filter_by(release_seq=release.seq))]


def cover(session: Session, release: Release | None, plan: Sequence[PlannedItem]) -> Coverage:
    coverage = Coverage(known_pieces(session, release) if release else [])
    work_of = {key: item for item in plan for key in item.keys}
    usable: dict[str, Known] = {}
    # What is held is the newer, and so comes last.
    for piece in sorted(coverage.known, key=lambda piece: piece.held_in is not None):
        items = [work_of.get(key) for key in piece.sources]
        if all(item and item.spec.options.has_shape(piece.shape) for item in items):
            usable |= dict.fromkeys(piece.sources, piece)
    # A piece counts only whole: an archive that has gained a volume is another archive.
    lost = {key for item in plan if not usable.keys() >= {*item.keys} for key in item.keys}
    spoilt = {usable[key].id for key in lost if key in usable}
    for item in plan:
        if all(key in usable and usable[key].id not in spoilt for key in item.keys):
            coverage.kept |= {key: usable[key] for key in item.keys}
        else:
            coverage.to_fetch.append(item)
    return coverage
