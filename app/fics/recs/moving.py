"""A library's way in and out, for callers that can block."""

from collections.abc import Callable
from pathlib import Path

from app.core.errors import InputError
from app.core.textfiles import read_text
from app.fics.recs import library
from app.fics.recs.export import export_csv
from app.fics.recs.importing import Import, ImportReport
from app.jobs.batch import Batch
from app.jobs.store import JobStore, sharing_the_lock

Transact = Callable[[Callable[[Batch], ImportReport]], ImportReport]


def import_file(store: JobStore, transact: Transact, file: Path | str, server: int) -> ImportReport:
    return import_text(store, transact, read_text(Path(file), "file of recs"), server)


def import_text(store: JobStore, transact: Transact, text: str, server: int) -> ImportReport:
    importing = Import(text, _checked(server), store.settings.ao3_base_url)
    library.catch_up(store)
    for step in sharing_the_lock(store, importing.steps()):
        importing.count(transact(step))
    return importing.report


def export_library(store: JobStore, server: int) -> bytes:
    library.catch_up(store)
    with store.db.read() as session:
        return export_csv(session, _checked(server))


def _checked(server: int) -> int:
    if not (isinstance(server, int) and 0 < server < 2**63):
        raise InputError("The server must be the number that Discord's Copy Server ID gives")
    return server
