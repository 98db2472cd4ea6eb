"""What every request passes before a route sees it: credentials first, then the size limit.

A path needs the token unless it is named here, so a new route is closed until it is opened.
"""

from anyio import to_thread
from sqlalchemy.exc import DBAPIError
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web.credentials import SECRET_PATH, Credentials, is_from_the_page
from app.web.errors import database_refusal, error_response

MAX_BODY_BYTES = 1024 * 1024

_RPC = "/jsonrpc"
_CHECK_FOR_THEMSELVES = ("/", "/login", _RPC)
_PUBLIC = ("/add", "/healthz", "/metrics", "/openapi.json")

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
# Any page may call it, since its secret is in the body and a cookie counts for nothing there.
_RPC_HEADERS = _HEADERS | {
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, credentials: Credentials, root: str) -> None:
        self._app = app
        self._credentials = credentials
        self._root = root

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = self._below_root(scope["path"])
        secret = found[0] if (found := SECRET_PATH.match(path)) else ""
        scope.update(root_path=self._root + secret, path=self._root + path)
        path = path.removeprefix(secret)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in (_RPC_HEADERS if path == _RPC else _HEADERS).items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope, receive)
        if refusal := await self._refusal(request, path):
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

    def _below_root(self, path: str) -> str:
        """A proxy may pass the sub-path on, or strip it."""
        return path.removeprefix(self._root) if f"{path}/".startswith(f"{self._root}/") else path

    async def _refusal(self, request: Request, path: str) -> Response | None:
        if not path:  # The page's addresses are relative, so they need the slash.
            return RedirectResponse(f"{self._root}/?{request.url.query}".removesuffix("?"))
        if path in _PUBLIC or path in _CHECK_FOR_THEMSELVES or path.startswith("/static/"):
            return None
        if path.startswith("/ui/"):
            return await self._refusal_of_the_page(request)
        if self._credentials.has_bearer(request):
            return None
        message = "Send the API token as 'Authorization: Bearer TOKEN'"
        return error_response(401, "UNAUTHORIZED", message, {"WWW-Authenticate": "Bearer"})

    async def _refusal_of_the_page(self, request: Request) -> Response | None:
        try:
            if not await to_thread.run_sync(self._credentials.has_session, request):
                if request.method == "GET" and "text/html" in request.headers.get("Accept", ""):
                    return RedirectResponse(f"{self._root}/", 303)  # A person opened a file's link.
                return error_response(401, "UNAUTHORIZED", "Log in first")
        except DBAPIError as error:
            return database_refusal(error)
        if not is_from_the_page(request):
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
