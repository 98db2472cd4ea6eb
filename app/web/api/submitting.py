"""The routes that queue work: one for each lane that takes links, and one for manifests."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter

from app.files.releases.manifest import Manifest
from app.lanes import request_model
from app.web.api.submission import (
    body_model,
    given,
    link_requests,
    options_model,
    untrusted_request,
)
from app.web.dependencies import TheClient
from app.web.errors import documented
from app.web.schemas import JobsDocument


def create_router() -> APIRouter:
    """From the registry as it is now."""
    router = APIRouter(responses=documented(401, 409, 413, 422, 503))
    for name in link_requests().values():
        purpose = request_model(name).__doc__
        route = router.post(f"/{name}", name=f"submit_{name}", description=purpose, status_code=202)
        route(_submitter(name))
    router.post("/releases", status_code=202)(_release_submitter())
    purpose = request_model("release_url").__doc__
    route = router.post("/release_url", name="submit_url", description=purpose, status_code=202)
    route(_submitter("release_url"))
    return router


def _submitter(name: str) -> Callable[..., JobsDocument]:
    def submit(client: TheClient, body: Any) -> JobsDocument:
        return JobsDocument(
            jobs=client.submit(untrusted_request(name, given(body), client.settings))
        )

    submit.__annotations__["body"] = body_model(name)
    return submit


def _release_submitter() -> Callable[..., JobsDocument]:
    def submit_release(client: TheClient, body: Any) -> JobsDocument:
        """Download and extract a manifest's assets. Options stand beside the manifest's own keys.

        The schema is the usual form. So that other tools' manifests work, keys may be in
        snake_case, numbers and text may stand for each other, and one URL needs no list.
        """
        options = given(body)
        own = {key: options.pop(key) for key in Manifest.model_fields if key in options}
        options["manifest"] = Manifest.model_construct(**own)
        return JobsDocument(
            jobs=client.submit(untrusted_request("releases", options, client.settings))
        )

    submit_release.__annotations__["body"] = options_model("releases", Manifest)
    return submit_release
