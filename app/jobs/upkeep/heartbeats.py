"""Which workers and reconcilers are alive, as SQL knows it."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, insert, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from app.core.db import Database, unavailable
from app.core.machine import BEAT_EVERY_S, GONE_AFTER, is_known_dead
from app.jobs.models import Heartbeat

log = logging.getLogger(__name__)

WORKER = "worker"
RECONCILER = "reconciler"

_BEATS = Heartbeat.metadata.tables[Heartbeat.__tablename__]
_RENEW = update(_BEATS).where(_BEATS.c.process == bindparam("who"))


class HeartbeatThread:
    """Keeps one process's row fresh, from a thread."""

    def __init__(
        self,
        db: Database,
        process: str,
        role: str,
        *,
        queues: Sequence[str] = (),
        concurrency: int = 1,
        private: bool = False,
        failing_chores: Callable[[], list[str]] = list,
    ) -> None:
        self._db = db
        self._process = process
        self._failing_chores = failing_chores
        self._facts: dict[str, object] = {
            "role": role,
            "queues": list(queues),
            "concurrency": concurrency,
            "private": private,
        }
        self._stopped = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._keep_beating, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        sign_off(self._db, self._process)

    def _keep_beating(self) -> None:
        while not self._stopped.is_set():
            try:
                with self._db.write() as session:
                    self.beat(session.connection())
                self._stopped.wait(BEAT_EVERY_S)
            except DBAPIError as error:
                log.warning("Could not write a heartbeat. %s", unavailable(error))
                self._stopped.wait(2)

    def beat(self, connection: Connection) -> None:
        now = self._db.now()
        # All of it each time, since the row may be that of a dead process with the same pid.
        self._facts.setdefault("started_at", now)
        row = self._facts | {"seen_at": now, "troubles": self._failing_chores()}
        is_known = connection.execute(_RENEW, {"who": self._process, **row}).rowcount
        if not (is_known or self._stopped.is_set()):
            connection.execute(insert(_BEATS), {"process": self._process, **row})


def sign_off(db: Database, process: str) -> None:
    with suppress(DBAPIError), db.write() as session:
        session.execute(delete(Heartbeat).where(Heartbeat.process == process))


def alive(session: Session, now: datetime) -> list[Heartbeat]:
    recent = select(Heartbeat).where(Heartbeat.seen_at.between(now - GONE_AFTER, now + GONE_AFTER))
    rows = session.scalars(recent.order_by(Heartbeat.started_at))
    return [row for row in rows if not is_known_dead(row.process)]
