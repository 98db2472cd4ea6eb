"""The kinds of job. A new lane is registered here."""

from functools import cache
from pkgutil import resolve_name

from app.db import open_database
from app.jobs.kind import Kind
from app.jobs.store import JobStore
from app.settings import Settings

# Named, not imported, so that a command pays only for the lanes it touches.
KINDS = {
    "download": "app.releases.download:DownloadKind",
    "extract": "app.releases.extract:ExtractKind",
    "media": "app.media.kind:MediaKind",
    "fic": "app.fics.kind:FicKind",
}
MODEL_MODULES = (
    "app.jobs.models",
    "app.jobs.pacing",
    "app.releases.models",
    "app.media.models",
    "app.fics.models",
    "app.webhooks.models",
)


@cache
def load_kind(name: str) -> Kind:
    kind: Kind = resolve_name(KINDS[name])()
    return kind


def open_store(settings: Settings) -> JobStore:
    listeners = []
    if settings.webhook_url:
        from app.webhooks.outbox import record_finished

        listeners.append(record_finished)
    return JobStore(open_database(settings), settings, load_kind, tuple(KINDS), listeners)
