"""The ways in which AO3 answers with something other than the page."""

from app.core.errors import PermanentError

_ABOUT_THE_REQUEST = (400, 405, 406, 414, 422, 451)
_ABOUT_THE_PAGE = (404, 410, 500, 504, 520, 524, 525)


class Outage(Exception):
    """AO3 is down or wants fewer requests. The job that met this is not at fault."""

    def __init__(self, reason: str, status: int = 0, retry_after_s: float | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.status = status
        self.retry_after_s = retry_after_s

    @property
    def may_be_the_page(self) -> bool:
        """Whether the fault may be this page's alone. One work can fail so for days."""
        return self.status in _ABOUT_THE_PAGE and not self.retry_after_s


def for_status(status: int, retry_after_s: float | None = None) -> PermanentError | Outage:
    """A 404 without AO3's own page comes from a proxy, and says nothing about the work."""
    if status in _ABOUT_THE_REQUEST:
        return PermanentError("HTTP_ERROR", f"AO3 refused the request with HTTP {status}")
    reason = "AO3 asked us to slow down" if status == 429 else "AO3 is unavailable"
    return Outage(f"{reason} (HTTP {status})", status, retry_after_s)


def challenge(retry_after_s: float | None = None) -> Outage:
    return Outage("AO3's firewall is turning visitors away", retry_after_s=retry_after_s)


def not_found(what: str) -> PermanentError:
    return PermanentError("NOT_FOUND", f"AO3 has no such {what}: it was deleted, or never existed")


def restricted(what: str) -> PermanentError:
    return PermanentError("RESTRICTED", f"The {what} is restricted to logged-in AO3 users")


def login_expired(what: str) -> PermanentError:
    message = f"The {what} is restricted, and the operator's AO3 login no longer works"
    return PermanentError("LOGIN_EXPIRED", message)


def hidden(what: str) -> PermanentError:
    return PermanentError("HIDDEN", f"The {what} is a draft, or AO3 has hidden it")


def unrevealed(what: str) -> PermanentError:
    return PermanentError("UNREVEALED", f"The {what} is in a challenge and is not revealed yet")


def unknown_layout(missing: str) -> PermanentError:
    return PermanentError(
        "UNKNOWN_LAYOUT", f"AO3 sent a page in a layout that Tugline does not know: no {missing}"
    )
