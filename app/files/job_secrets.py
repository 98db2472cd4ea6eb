"""What a download is given to get in, and what a repeated request leaves of it."""

from collections.abc import Mapping
from typing import Any

PASSWORD_KEYS = ("password", "passwords")

# A repeat brings its own proxies, or none: they are the machine's and not the command's.
_KEPT_ACCESS = ("headers", "cookies", "credentials", "origin")


def renewed(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
    """Whatever `now` does not mention stays."""
    kept = {key: value for key, value in before.get("access", {}).items() if key in _KEPT_ACCESS}
    merged = {**before, **now, "access": kept | now.get("access", {})}
    return {key: value for key, value in merged.items() if value}
