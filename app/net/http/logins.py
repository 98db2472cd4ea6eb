"""The operator's `.netrc`."""

import io
import logging
import netrc
import os
from functools import lru_cache
from pathlib import Path

from app.core.errors import InputError
from app.core.textfiles import read_text

log = logging.getLogger(__name__)


def netrc_login(host: str) -> str | None:
    """`user:password` for exactly this host. A `default` entry would go to every site: never."""
    path = os.environ.get("NETRC") or "~/.netrc"
    try:
        found = os.stat(os.path.expanduser(path))
    except OSError:
        return None
    return _logins(Path(path), (found.st_ino, found.st_mtime_ns, found.st_size)).get(host)


@lru_cache(maxsize=1)
def _logins(path: Path, _version: object) -> dict[str, str]:
    parsed = netrc.netrc(os.devnull)
    try:
        # Its constructor takes only a path, and only UTF-8 with no byte order mark.
        parsed._parse(str(path), io.StringIO(read_text(path, "logins file")), False)  # type: ignore[attr-defined]
    except InputError as error:
        log.warning("%s", error)
    except netrc.NetrcParseError as error:  # Its own message may quote a password.
        log.warning("%s is not valid at line %s; the rest of it is ignored", path, error.lineno)
    return {
        machine.lower(): f"{entry[0]}:{entry[2]}"
        for machine, entry in parsed.hosts.items()
        if entry and machine != "default"
    }
