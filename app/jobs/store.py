"""The bundle that engine code works on: the database, the settings and the kinds of job."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.db import Database
from app.jobs.kind import Kind
from app.jobs.models import Job
from app.settings import Settings


@dataclass(frozen=True)
class JobStore:
    db: Database
    settings: Settings
    kind: Callable[[str], Kind]
    kind_names: Sequence[str]
    # Each is called in the transaction that finishes a job of any kind.
    listeners: Sequence[Callable[[Session, Job], None]] = ()
