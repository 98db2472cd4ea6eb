"""Combines a release's pieces as layers: where two have a path, the later listed one wins."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.files.releases.inventory import Inventory, decode, encode, parents_of
from app.files.releases.models import Piece
from app.files.releases.spelling import Speller
from app.results.policy import FileState


@dataclass(eq=False)
class Layer:
    """A piece, with its inventory read."""

    id: str
    asset_id: str
    position: int
    sources: dict[str, Any]
    held_in: str | None
    inventory: Inventory
    held_as: dict[str, str] = field(default_factory=dict)  # A held path's own spelling.

    def respell(self, speller: Speller) -> None:
        spelled = speller.spell_all(self.inventory)
        self.held_as = {new: path for path, new in spelled.items()}
        self.inventory = {spelled[path]: state for path, state in self.inventory.items()}


class LayerFile(NamedTuple):
    """The file or folder that wins at a path, and the layer that it comes from."""

    entry: FileState
    layer: Layer


def load_layers(session: Session, release_seq: int) -> list[Layer]:
    columns = (Piece.id, Piece.asset_id, Piece.position, Piece.sources, Piece.held_in)
    rows = select(*columns, Piece.inventory).filter_by(release_seq=release_seq)
    return [
        Layer(id_, asset_id, position, sources, held_in, decode(inventory))
        for id_, asset_id, position, sources, held_in, inventory in session.execute(
            rows.order_by(Piece.position)
        )
    ]


def installed(layers: Iterable[Layer]) -> dict[str, LayerFile]:
    return overlay(layer for layer in layers if layer.held_in is None)


def overlay(layers: Iterable[Layer]) -> dict[str, LayerFile]:
    """The winner at each path, parents before their content. The layers come in listed order."""
    tops: dict[str, LayerFile] = {}
    replaced = set()  # Folders that a later file or link replaced.
    for layer in layers:
        for path, entry in layer.inventory.items():
            if path in tops and tops[path].entry.is_folder and not entry.is_folder:
                replaced.add(path)
            tops[path] = LayerFile(entry, layer)
        if replaced:
            tops = {
                path: top for path, top in tops.items() if replaced.isdisjoint(parents_of(path))
            }
            replaced.clear()
    return tops


def ours(layers: Iterable[Layer], is_switching: bool) -> Iterator[tuple[str, FileState]]:
    """All that we may have put in the folder."""
    for layer in layers:
        if layer.held_in is None or is_switching:
            yield from layer.inventory.items()


def inventory_columns(inventory: Inventory) -> dict[str, Any]:
    sizes = [entry.size for entry in inventory.values() if not entry.is_folder]
    return {"inventory": encode(inventory), "file_count": len(sizes), "size": sum(sizes)}
