"""Values that the operator changes while Tugline runs, with `tugline config`."""

from sqlalchemy.orm import Session

from app.errors import InputError
from app.jobs.models import ConfigValue

# Every value is a whole number: a Discord id or milliseconds.
DEFAULTS: dict[str, int | None] = {
    "fic_queue_channel": None,
    "instant_queue_suppress_threshold_ms": 3000,
    "ao3_queue_cooldown_ms": 60_000,
}
_MAX_MILLISECONDS = 30 * 86_400_000


def get_config(session: Session, key: str) -> int | None:
    row = session.get(ConfigValue, _known(key))
    return int(row.value) if row else DEFAULTS[key]


def set_config(session: Session, key: str, value: str) -> None:
    limit = _MAX_MILLISECONDS if _known(key).endswith("_ms") else 2**63 - 1
    value = value.strip()
    if not (value.isascii() and value.isdigit() and len(value) < 20 and int(value) <= limit):
        raise InputError(f"{key} must be a whole number from 0 to {limit}, not {value!r}")
    session.merge(ConfigValue(key=key, value=str(int(value))))


def _known(key: str) -> str:
    if key not in DEFAULTS:
        raise InputError(f"There is no config key {key!r}; the keys are {', '.join(DEFAULTS)}")
    return key
