"""Values that the operator changes while Tugline runs, with `tugline config`."""

from sqlalchemy import Connection, bindparam, select
from sqlalchemy.orm import Session

from app.core.errors import InputError
from app.core.units import parse_size
from app.jobs.lane import ConfigKey, Registry
from app.jobs.models import ConfigValue

_values = ConfigValue.__table__.c
VALUE = select(_values.value).where(_values.key == bindparam("key"))


def get_config(session: Session, key: ConfigKey) -> int | None:
    return read_config(session.connection(), key)


def read_config(connection: Connection, key: ConfigKey) -> int | None:
    return config_from(key, connection.scalar(VALUE, {"key": key.name}))


def config_from(key: ConfigKey, stored: str | None) -> int | None:
    return key.default if stored is None else int(stored)


def set_config(session: Session, key: ConfigKey, value: str) -> None:
    value = value.strip()
    if key.is_size and not value.isdigit():
        try:
            value = str(parse_size(value))
        except ValueError:
            message = f"{key.name} must be a size such as 500K or 2M, or 0, not {value!r}"
            raise InputError(message) from None
    if not (value.isascii() and value.isdigit() and len(value) < 20 and int(value) <= key.most):
        raise InputError(f"{key.name} must be a whole number from 0 to {key.most}, not {value!r}")
    session.merge(ConfigValue(key=key.name, value=str(int(value))))
    session.flush()


def find_key(registry: Registry, name: str) -> ConfigKey:
    if name not in registry.config:
        known = ", ".join(registry.config)
        raise InputError(f"There is no config key {name!r}; the keys are {known}")
    return registry.config[name]
