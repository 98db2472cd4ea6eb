"""The ways in and out: the page itself, logging in, and links that other apps share."""

import re
from typing import Annotated
from urllib.parse import parse_qs, urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from app.client import Client
from app.core.errors import InputError
from app.core.links import find_links
from app.core.urls import hostname
from app.web.credentials import Credentials
from app.web.dashboard.filters import Filter, Wanted
from app.web.dashboard.live import draw
from app.web.dashboard.paste import Paste, queue_paste
from app.web.dashboard.rendering import html, render
from app.web.dependencies import TheClient, TheCredentials

router = APIRouter()


async def _form(request: Request) -> dict[str, str]:
    fields = parse_qs((await request.body()).decode(errors="replace"))
    return {name: values[0] for name, values in fields.items()}


Form = Annotated[dict[str, str], Depends(_form)]


@router.get("/")
def dashboard(
    request: Request, client: TheClient, credentials: TheCredentials, wanted: Wanted
) -> Response:
    shared = request.query_params.get("add", "")
    if not (credentials.has_session(request) or credentials.has_bearer(request)):
        return _login_form(shared)
    return _page(request, client, credentials, wanted, shared)


@router.post("/")
def fetch_without_scripts(
    request: Request, client: TheClient, credentials: TheCredentials, form: Form
) -> Response:
    """For a Fetch that is pressed before the page's scripts have loaded."""
    text = form.get("text", "")
    if not credentials.has_session(request):
        return _login_form(text)
    if not credentials.is_form_key(request, form.get("key", "")):
        return _page(request, client, credentials, Filter(), text)
    try:
        refused = queue_paste(client, Paste(text=text, lane=form.get("lane", "auto"))).refused
    except InputError as error:
        refused = [error.message]
    if refused:
        return _page(request, client, credentials, Filter(), text, "; ".join(refused))
    return RedirectResponse(_home(request, ""), 303)


def _page(
    request: Request,
    client: Client,
    credentials: Credentials,
    wanted: Filter,
    shared: str,
    problem: str = "",
) -> Response:
    flower_url = client.settings.flower_url
    is_out_of_reach = _is_loopback(str(flower_url)) and not _is_loopback(str(request.url))
    return html(
        "dashboard.html",
        fragments=draw(client, wanted, client.status()),
        wanted=wanted,
        public_root=f"{client.settings.root_path}/",
        shared=shared,
        problem=problem,
        form_key=credentials.form_key(request),
        flower_url=flower_url,
        can_reach_flower=not is_out_of_reach,
        values={},
    )


def _is_loopback(url: str) -> bool:
    host = hostname(url)
    return host in ("localhost", "::1") or re.fullmatch(r"127(\.\d+){3}", host) is not None


@router.get("/add")
def offer_links(request: Request, url: str = "", text: str = "", title: str = "") -> Response:
    """For the share target and the bookmarklet. Any site can send us here, so it queues nothing."""
    if re.fullmatch(r"https?://[^\s<>]+", url) and find_links(url) != [url]:
        return _same_site_redirect(_home(request, f"<{url}>"))  # Or it would be trimmed as chat is.
    links = dict.fromkeys(find_links(f"{url}\n{text}") or find_links(title))
    return _same_site_redirect(_home(request, "\n".join(links) or url or text or title))


@router.get("/login")
def log_in_by_link(
    request: Request, credentials: TheCredentials, token: str | None = None
) -> Response:
    return _login_form() if token is None else _log_in(request, credentials, token)


@router.post("/login")
def log_in_by_form(request: Request, credentials: TheCredentials, form: Form) -> Response:
    return _log_in(request, credentials, form.get("token", ""), form.get("add", ""))


@router.post("/ui/logout")
def log_out(request: Request, credentials: TheCredentials) -> Response:
    response = Response(status_code=204)
    credentials.end_session(request, response)
    return response


def _log_in(request: Request, credentials: Credentials, token: str, shared: str = "") -> Response:
    if not credentials.is_token(token.strip()):
        return _login_form(shared, refused=True)
    # A script has no other server to visit, and expects its cookie to work at every path.
    is_browser = "text/html" in request.headers.get("Accept", "")
    if is_browser and request.scope["root_path"] != credentials.secret_root:
        login = f"{credentials.secret_root}/login?{request.url.query}".removesuffix("?")
        response: Response = RedirectResponse(login, 307)
        credentials.end_session(request, response)  # One whose cookie is for every path.
        return response
    home = _home(request, shared)
    is_foreign = request.headers.get("Sec-Fetch-Site") == "cross-site"
    # A long link would not fit in the room that a proxy has for a redirect's headers.
    response = _same_site_redirect(home) if is_foreign or shared else RedirectResponse(home, 303)
    credentials.start_session(request, response)
    return response


def _home(request: Request, shared: str) -> str:
    query = f"?{urlencode({'add': shared})}" if shared else ""
    return f"{request.scope['root_path']}/{query}"


def _same_site_redirect(address: str) -> Response:
    """An HTTP redirect would stay cross-site, so the browser would leave the cookie out."""
    return HTMLResponse(render("continue.html", address=address))


def _login_form(shared: str = "", refused: bool = False) -> Response:
    page = render("login.html", refused=refused, shared=shared)
    return HTMLResponse(page, 401, {"WWW-Authenticate": "Bearer"})
