"""The token, and the page's cookie that stands in for it.

A browser sends a cookie to every port of a host. So it uses the dashboard below a secret path, and
the cookie is only for that path, which a server on another port cannot know.
"""

import hmac
import re
import secrets
import time
from datetime import UTC, datetime

from sqlalchemy import delete
from sqlalchemy.orm import Mapped, mapped_column
from starlette.requests import Request
from starlette.responses import Response

from app.core.db import Base, Database
from app.core.settings import Settings

SESSION_S = 30 * 86400

# When it expires, what tells it from other logins (older cookies lack that), and the signature.
_COOKIE = re.compile(r"(([0-9]{1,12})(?:-[0-9a-f]{16})?)\.([0-9a-f]{64})")

SECRET_PATH = re.compile(r"/~[0-9a-f]{32}(?=/)")

# Another origin cannot send this header without a preflight request, which is never granted.
PAGE_HEADER = "X-Tugline-Page"


class EndedSession(Base):
    """A cookie that was logged out. The row is needed until the cookie would have expired."""

    __tablename__ = "ended_sessions"

    signature: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime]


class Credentials:
    def __init__(self, settings: Settings, db: Database) -> None:
        self._token = settings.token()
        self.secret_root = f"{settings.root_path}/~{self._sign('secret path')[:32]}"
        self._db = db
        # Cookies ignore ports, so two services on one host need different names.
        self._cookie = f"tugline_{self._sign('cookie name')[:8]}"

    def is_token(self, given: str) -> bool:
        """Digests are compared, so that not even the token's length shows in the timing."""
        return hmac.compare_digest(self._sign(given), self._sign(self._token))

    def has_bearer(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.is_token(given.strip())

    def has_session(self, request: Request) -> bool:
        if not (found := self._signed_session(request)):
            return False
        with self._db.read() as session:
            return session.get(EndedSession, found.signature) is None

    def form_key(self, request: Request) -> str:
        """Shows that a plain form came from the page: another site cannot read it."""
        return self._sign(f"form of {request.cookies.get(self._cookie, '')}")

    def is_form_key(self, request: Request, given: str) -> bool:
        return hmac.compare_digest(self._sign(given), self._sign(self.form_key(request)))

    def start_session(self, request: Request, response: Response) -> None:
        # Otherwise logging out would miss the tabs that were opened with the cookie before.
        self._revoke(request)
        terms = f"{int(time.time()) + SESSION_S}-{secrets.token_hex(8)}"
        response.set_cookie(
            self._cookie,
            f"{terms}.{self._sign(f'session until {terms}')}",
            max_age=SESSION_S,
            path=_cookie_path(request),
            httponly=True,
            samesite="strict",
            secure=request.url.scheme == "https",
        )

    def end_session(self, request: Request, response: Response) -> None:
        self._revoke(request)
        response.delete_cookie(
            self._cookie, _cookie_path(request), httponly=True, samesite="strict"
        )

    def _revoke(self, request: Request) -> None:
        if found := self._signed_session(request):
            with self._db.write(durable=True) as session:
                session.execute(
                    delete(EndedSession).where(EndedSession.expires_at < datetime.now(UTC))
                )
                session.merge(found)

    def _signed_session(self, request: Request) -> EndedSession | None:
        """The row that would end the request's session, if its cookie is ours and in date."""
        found = _COOKIE.fullmatch(request.cookies.get(self._cookie, ""))
        if not (found and hmac.compare_digest(found[3], self._sign(f"session until {found[1]}"))):
            return None
        if (until := datetime.fromtimestamp(int(found[2]), UTC)) < datetime.now(UTC):
            return None
        return EndedSession(signature=found[3], expires_at=until)

    def _sign(self, text: str) -> str:
        return hmac.new(self._token.encode(), text.encode(errors="replace"), "sha256").hexdigest()


def _cookie_path(request: Request) -> str:
    return f"{request.scope['root_path']}/"


def is_from_the_page(request: Request) -> bool:
    """SameSite is not enough: to a browser, every port of this host is the same site."""
    if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        return False
    return request.method in ("GET", "HEAD") or PAGE_HEADER in request.headers
