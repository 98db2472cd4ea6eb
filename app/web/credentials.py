"""The token, and the page's cookie that stands in for it."""

import hmac
import re
import time

from starlette.requests import Request
from starlette.responses import Response

SESSION_S = 30 * 86400

# Another origin cannot send this header without a preflight request, which is never granted.
PAGE_HEADER = "X-Tugline-Page"


class Credentials:
    def __init__(self, token: str) -> None:
        self._token = token
        # Cookies ignore ports, so two services on one host need different names.
        self._cookie = f"tugline_{self._sign('cookie name')[:8]}"

    def is_token(self, given: str) -> bool:
        """Digests are compared, so that not even the token's length shows in the timing."""
        return hmac.compare_digest(self._sign(given), self._sign(self._token))

    def has_bearer(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.is_token(given.strip())

    def has_session(self, request: Request) -> bool:
        found = re.fullmatch(
            r"([0-9]{1,12})\.([0-9a-f]{64})", request.cookies.get(self._cookie, "")
        )
        return (
            found is not None
            and hmac.compare_digest(found[2], self._sign(f"session until {found[1]}"))
            and int(found[1]) > time.time()
        )

    def start_session(self, request: Request, response: Response) -> None:
        until = int(time.time()) + SESSION_S
        response.set_cookie(
            self._cookie,
            f"{until}.{self._sign(f'session until {until}')}",
            max_age=SESSION_S,
            httponly=True,
            samesite="strict",
            secure=request.url.scheme == "https",
        )

    def end_session(self, response: Response) -> None:
        response.delete_cookie(self._cookie, httponly=True, samesite="strict")

    def _sign(self, text: str) -> str:
        return hmac.new(self._token.encode(), text.encode(errors="replace"), "sha256").hexdigest()


def is_from_the_page(request: Request) -> bool:
    """SameSite is not enough: to a browser, every port of this host is the same site."""
    if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        return False
    return request.method in ("GET", "HEAD") or PAGE_HEADER in request.headers
