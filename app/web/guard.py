"""What every request passes before a route sees it: credentials first, then the size limit."""

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web.credentials import Credentials, is_from_the_page
from app.web.errors import error_response

MAX_BODY_BYTES = 1024 * 1024

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, credentials: Credentials) -> None:
        self._app = app
        self._credentials = credentials

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope, receive)
        if refusal := self._refusal(request):
            return await refusal(scope, receive, send_with_headers)
        try:
            body = await _read_within_limit(request)
        except ClientDisconnect:
            return None
        if body is None:
            message = f"A request's body may have at most {MAX_BODY_BYTES} bytes (1 MiB)"
            return await error_response(413, "TOO_LARGE", message)(
                scope, receive, send_with_headers
            )
        # `curl -d` calls JSON a form, and no route that parses its body takes anything else.
        MutableHeaders(scope=scope)["Content-Type"] = "application/json"
        return await self._app(scope, _replaying(body, receive), send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        area = request.scope["path"].lstrip("/").partition("/")[0]
        if area == "api" and not self._credentials.has_bearer(request):
            message = "Send the API token as 'Authorization: Bearer TOKEN'"
            return error_response(401, "UNAUTHORIZED", message, {"WWW-Authenticate": "Bearer"})
        if area == "ui" and not self._credentials.has_session(request):
            return error_response(401, "UNAUTHORIZED", "Log in first")
        if area == "ui" and not is_from_the_page(request):
            return error_response(403, "FORBIDDEN", "Only the dashboard itself may ask for this")
        return None


async def _read_within_limit(request: Request) -> bytes | None:
    if int(request.headers.get("Content-Length", 0)) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return None
    return bytes(body)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
