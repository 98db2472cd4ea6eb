"""The routes for follows and OPML. What they follow may reach only public addresses."""

from copy import copy
from functools import cache
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field, create_model

from app.client import Client
from app.follows.request import FollowRequest, lane_options
from app.follows.views import FollowView
from app.lanes import REGISTRY, request_model
from app.web.api.submission import given, public_fields, untrusted_fields
from app.web.dependencies import TheClient
from app.web.errors import documented
from app.web.schemas import EXACTLY, FollowsDocument, JobsDocument, one_of

FollowId = Annotated[str, Path(description="The id, or its first four or more characters.")]

_OPML = "text/x-opml"


@cache
def follow_model() -> type[BaseModel]:
    """A follow's own keys, and beside them those that it passes on to the lanes."""
    own = public_fields(FollowRequest)
    del own["options"]
    own["type"][1].json_schema_extra = one_of(REGISTRY.follows)
    requests = dict.fromkeys(name for entry in REGISTRY.follows.values() for name in entry.requests)
    passed_on: dict[str, Any] = {
        key: (field.annotation, copy(field))
        for name in requests
        for key, field in lane_options(request_model(name), trusted=False).items()
    }
    return create_model("FollowRequest", __config__=EXACTLY, **passed_on | own)


def add_follow(client: Client, body: BaseModel) -> FollowView:
    return client.follow(**_fields(client, given(body)))


def _fields(client: Client, values: dict[str, Any]) -> dict[str, Any]:
    own = public_fields(FollowRequest)
    options = {key: value for key, value in values.items() if key not in own}
    return untrusted_fields(FollowRequest, values, client.settings) | {"options": options}


def create_router() -> APIRouter:
    """From the registry as it is now."""
    router = APIRouter(responses=documented(401, 422, 503))
    follow_body: Any = follow_model()
    options: dict[str, Any] = {
        key: (field.annotation, copy(field))
        for key, field in follow_body.model_fields.items()
        if key not in ("url", "type", "release")
    }
    opml = str, Field(description="The text of an OPML file.", repr=False)
    opml_body: Any = create_model("OpmlRequest", __config__=EXACTLY, opml=opml, **options)

    @router.post("/follows", status_code=201, responses=documented(409, 413))
    def follow(client: TheClient, body: follow_body) -> FollowsDocument:
        """Record it; the first check is due at once. A repeat changes the options that it gives."""
        return FollowsDocument(follows=[add_follow(client, body)])

    @router.post("/opml", status_code=201, responses=documented(409, 413))
    def import_opml(client: TheClient, body: opml_body) -> FollowsDocument:
        """Follow every feed in the file with the same options, or none if one is refused."""
        values = given(body)
        text = values.pop("opml")
        return FollowsDocument(follows=client.import_opml(text=text, **_fields(client, values)))

    @router.get("/opml", response_class=Response, responses={200: {"content": {_OPML: {}}}})
    def export_opml(client: TheClient) -> Response:
        return Response(client.export_opml(), media_type=_OPML)

    @router.get("/follows")
    def list_follows(
        client: TheClient, limit: Annotated[int | None, Query(ge=1, lt=2**31)] = None
    ) -> FollowsDocument:
        """Newest first."""
        return FollowsDocument(follows=client.follows(limit=limit))

    @router.get("/follows/{id}", responses=documented(404))
    def get_follow(client: TheClient, id: FollowId) -> FollowsDocument:
        return FollowsDocument(follows=client.follows(id))

    @router.post("/follows/{id}/check", status_code=202, responses=documented(404))
    def check_follow(client: TheClient, id: FollowId) -> JobsDocument:
        """Answers with the check's job, or with none if the follow has ended or must wait."""
        return JobsDocument(jobs=client.check(id))

    @router.post("/follows/{id}/pause", responses=documented(404))
    def pause_follow(client: TheClient, id: FollowId) -> FollowsDocument:
        """It is not checked until it is resumed. The jobs that it has added go on."""
        return FollowsDocument(follows=[client.pause_follow(id)])

    @router.post("/follows/{id}/resume", responses=documented(404))
    def resume_follow(client: TheClient, id: FollowId) -> FollowsDocument:
        return FollowsDocument(follows=[client.resume_follow(id)])

    @router.delete("/follows/{id}", responses=documented(404))
    def unfollow(client: TheClient, id: FollowId) -> FollowsDocument:
        """Its files stay. So does the follow, for any Discord members who share it."""
        return FollowsDocument(follows=[client.unfollow(id)])

    return router
