"""The ways in and out: the page itself, logging in, and links that other apps share."""

from typing import Annotated
from urllib.parse import parse_qs, urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from app.core.links import find_links
from app.web.credentials import Credentials
from app.web.dashboard.filters import Wanted
from app.web.dashboard.fragments import draw
from app.web.dashboard.rendering import html, render
from app.web.dependencies import TheClient, TheCredentials

router = APIRouter()


async def _form(request: Request) -> dict[str, str]:
    fields = parse_qs((await request.body()).decode(errors="replace"))
    return {name: values[0] for name, values in fields.items()}


@router.get("/")
def dashboard(
    request: Request, client: TheClient, credentials: TheCredentials, wanted: Wanted
) -> Response:
    shared = request.query_params.get("add", "")
    if not (credentials.has_session(request) or credentials.has_bearer(request)):
        return _login_form(shared)
    picture = draw(client, wanted, client.status())
    return html("dashboard.html", picture=picture, wanted=wanted, shared=shared)


@router.get("/add")
def offer_links(request: Request, url: str = "", text: str = "", title: str = "") -> Response:
    """For the share target and the bookmarklet. Any site can send us here, so it queues nothing."""
    links = dict.fromkeys(find_links(f"{url}\n{text}") or find_links(title))
    return _step_inside(_home(request, "\n".join(links) or url or text or title))


@router.get("/login")
def log_in_by_link(
    request: Request, credentials: TheCredentials, token: str | None = None
) -> Response:
    return _login_form() if token is None else _log_in(request, credentials, token)


@router.post("/login")
def log_in_by_form(
    request: Request, credentials: TheCredentials, form: Annotated[dict[str, str], Depends(_form)]
) -> Response:
    return _log_in(request, credentials, form.get("token", ""), form.get("add", ""))


@router.post("/ui/logout")
def log_out(request: Request, credentials: TheCredentials) -> Response:
    response = Response(status_code=204)
    credentials.end_session(request, response)
    return response


def _log_in(request: Request, credentials: Credentials, token: str, shared: str = "") -> Response:
    if not credentials.is_token(token.strip()):
        return _login_form(shared, refused=True)
    home = _home(request, shared)
    is_foreign = request.headers.get("Sec-Fetch-Site") == "cross-site"
    response = _step_inside(home) if is_foreign else RedirectResponse(home, 303)
    credentials.start_session(request, response)
    return response


def _home(request: Request, shared: str) -> str:
    query = f"?{urlencode({'add': shared})}" if shared else ""
    return f"{request.scope['root_path']}/{query}"


def _step_inside(address: str) -> Response:
    """A redirect would still count as the other site's request, and so leave the cookie out."""
    return HTMLResponse(render("continue.html", address=address))


def _login_form(shared: str = "", refused: bool = False) -> Response:
    page = render("login.html", refused=refused, shared=shared)
    return HTMLResponse(page, 401, {"WWW-Authenticate": "Bearer"})
