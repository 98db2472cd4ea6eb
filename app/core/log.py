"""Log lines, for a terminal or as JSON. Inside `job_context` each carries its job and trace."""

import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from app.core.urls import redact

if TYPE_CHECKING:
    from app.core.settings import Settings

_job: ContextVar[tuple[str, str] | None] = ContextVar("job", default=None)

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_DIRECTIONS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")

# These report routine work at INFO, and urllib3 quotes whole URLs in its warnings.
_QUIET = {
    "alembic": logging.WARNING,
    "celery": logging.WARNING,
    "kombu": logging.ERROR,
    "urllib3": logging.ERROR,
}


@contextmanager
def job_context(job_id: str, trace_id: str) -> Iterator[None]:
    token = _job.set((job_id, trace_id))
    try:
        yield
    finally:
        _job.reset(token)


class _Formatter(logging.Formatter):
    def __init__(self, process: str, as_json: bool) -> None:
        super().__init__()
        self._process = process
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message = redact(record.getMessage())
        trace = redact(self.formatException(record.exc_info)) if record.exc_info else None
        job_id, trace_id = _job.get() or (None, None)
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC)
            fields = {
                "time": time.isoformat(timespec="milliseconds"),
                "level": record.levelname.lower(),
                "process": self._process,
                "message": message,
                "job_id": job_id,
                "trace_id": trace_id,
            }
            return json.dumps(fields | ({"exception": trace} if trace else {}))
        line = f"{self.formatTime(record, '%F %T')} {record.levelname:<7} {self._process:<10} "
        line += printable(message) + (f"  job={job_id} trace={trace_id}" if job_id else "")
        return f"{line}\n{trace}" if trace else line


def printable(text: str) -> str:
    """Keep remote text from forging log lines or steering a terminal, by escapes or direction."""
    return text if text.isprintable() else _CONTROLS.sub(" ", _DIRECTIONS.sub("", text))


def configure_logging(settings: "Settings", process: str) -> None:
    handler = logging.StreamHandler(sys.__stderr__)
    handler.setFormatter(_Formatter(process, settings.log_format == "json"))
    logging.basicConfig(handlers=[handler], level=settings.log_level.upper(), force=True)
    logging.captureWarnings(True)
    # No line shows its caller, thread or process, so none needs looking up.
    logging._srcfile, logging.logThreads, logging.logMultiprocessing = None, False, False
    for name, level in _QUIET.items():
        logging.getLogger(name).setLevel(level)
