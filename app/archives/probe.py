"""Says which engines this machine has, for `tugline doctor`."""

from app.archives.engine import EngineReport
from app.archives.engines import ENGINES
from app.core.errors import PermanentError

__all__ = ["EngineReport", "describe_engines"]


def describe_engines(seven_zip: str | None) -> list[EngineReport]:
    """An available engine may have a remedy too, for what it cannot read."""
    reports = []
    # A module that is listed again, for other formats, describes itself once.
    for engine in {engine.module: engine for engine in ENGINES}.values():
        try:
            reports.append(engine.describe(seven_zip))
        except PermanentError as error:
            problem, _, remedy = error.message.rpartition("; ")
            reports.append(EngineReport(engine.name, False, problem, remedy))
    return list(filter(None, reports))
