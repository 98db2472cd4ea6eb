"""Puts the web application together."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Security
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from app.client import Client
from app.web import errors, monitoring
from app.web.api import follows, releases, steering, submission
from app.web.api import routes as api
from app.web.aria2 import protocol as aria2
from app.web.credentials import Credentials
from app.web.dashboard import dialogs, entry, following, installed, library, live, paste
from app.web.dashboard import steering as cards
from app.web.feed import Feed
from app.web.guard import MAX_BODY_BYTES, Guard
from app.web.schemas import MAX_URLS

_DESCRIPTION = (
    f"Submit downloads, videos and fics, and follow them. A request may have {MAX_BODY_BYTES} "
    f"bytes and {MAX_URLS} URLs. Submitting work that is already queued returns its jobs."
)


def create_app(client: Client) -> FastAPI:
    app = FastAPI(
        title="Tugline",
        version=version("tugline"),
        description=_DESCRIPTION,
        docs_url=None,  # Both viewers load their scripts from a CDN.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.client = client
    app.state.credentials = Credentials(client.settings, client.store.db)
    app.state.feed = Feed()
    app.state.metrics = monitoring.Metrics(client)

    # This only describes the token. `Guard` checks it, before any body is read.
    bearer = Security(HTTPBearer(auto_error=False, scheme_name="token"))
    by_registry = (submission.create_router(), follows.create_router())
    for router in (*by_registry, api.router, steering.router, releases.router):
        app.include_router(router, prefix="/api", dependencies=[bearer])
        # The page uses the same routes with its cookie, which is worth nothing under /api.
        app.include_router(router, prefix="/ui", include_in_schema=False)
    for module in (entry, live, paste, dialogs, cards, following, installed, library, aria2):
        app.include_router(module.router, include_in_schema=False)
    app.include_router(monitoring.router)
    app.mount("/static", StaticFiles(directory=Path(entry.__file__).with_name("static")))
    app.add_middleware(Guard, credentials=app.state.credentials, root=client.settings.root_path)
    errors.install(app)
    return app
