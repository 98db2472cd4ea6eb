"""What a repeated request leaves of a download's secrets."""

from collections.abc import Mapping
from typing import Any

from app.net.http.access import Access

PASSWORD_KEYS = ("password", "passwords")


def renewed(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
    """Whatever `now` does not mention stays."""
    if "access" not in before:
        return {**before, **now}
    access = Access.from_secrets(before, None).updated_by(Access.from_secrets(now, None))
    return {**before, **now, "access": access.stored()}
