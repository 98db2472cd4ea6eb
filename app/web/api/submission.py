"""The routes that queue work. Their bodies are made from the lanes' request models."""

from collections.abc import Mapping
from copy import copy
from functools import cache
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from app.core.errors import InputError
from app.core.settings import Settings
from app.files.releases.manifest import Manifest
from app.jobs.request import OPERATOR_ONLY, ApiName, Request, SavingRequest
from app.lanes import REGISTRY, request_model
from app.web.dependencies import TheClient
from app.web.errors import documented
from app.web.schemas import EXACTLY, MAX_URLS, JobsDocument


def create_router() -> APIRouter:
    """From the registry as it is now."""
    router = APIRouter(responses=documented(401, 409, 413, 422, 503))
    for name in link_requests().values():
        _add_route(router, name, f"submit_{name}")
    _add_route(router, "release_url", "submit_url")
    release_body: Any = options_model("releases", Manifest)

    @router.post("/releases", status_code=202)
    def submit_release(client: TheClient, body: release_body) -> JobsDocument:
        """Download and extract a manifest's assets. Options stand beside the manifest's own keys.

        The schema is the usual form. So that other tools' manifests work, keys may be in
        snake_case, numbers and text may stand for each other, and one URL needs no list.
        """
        options = given(body)
        own = {key: options.pop(key) for key in Manifest.model_fields if key in options}
        options["manifest"] = Manifest.model_construct(**own)
        request = untrusted_request("releases", options, client.settings)
        return JobsDocument(jobs=client.submit(request))

    return router


def _add_route(router: APIRouter, name: str, operation: str) -> None:
    fields = public_fields(model := request_model(name))
    if "urls" in fields:
        fields["urls"][1].json_schema_extra = {"maxItems": MAX_URLS}
    body_model: Any = create_model(model.__name__, __config__=EXACTLY, **fields)

    @router.post(f"/{name}", name=operation, description=model.__doc__, status_code=202)
    def submit(client: TheClient, body: body_model) -> JobsDocument:
        request = untrusted_request(name, given(body), client.settings)
        return JobsDocument(jobs=client.submit(request))


def check_count(count: int) -> None:
    if count > MAX_URLS:
        raise InputError(f"A request may have at most {MAX_URLS} URLs, not {count}", "TOO_LARGE")


def link_requests() -> dict[str, str]:
    """For each lane that takes plain links, the name of the request that does."""
    return {
        name: next(iter(lane.requests)) for name, lane in REGISTRY.lanes.items() if lane.requests
    }


@cache
def options_model(name: str, base: type[BaseModel] | None = None) -> type[BaseModel]:
    """A request's optional keys, alone or beside those of the document that it is about."""
    model = request_model(name)
    fields = {key: pair for key, pair in public_fields(model).items() if not pair[1].is_required()}
    fields.pop("urls", None)
    title = model.__name__
    if base is None:
        return create_model(title, __config__=ConfigDict(strict=True), **fields)
    for key, (_, field) in fields.items():
        field.alias = field.validation_alias = key  # The document's own keys are in camelCase.
        field.alias_priority = 2
    return create_model(title, __base__=base, **fields)


def optional_body(model: type[Request], *names: str) -> Any:
    """A body with some of a request's fields. A key that is null counts as left out."""
    fields: dict[str, Any] = {}
    for name in names:
        field = copy(model.model_fields[name])
        field.default, field.validation_alias = None, _key(name, field.metadata)
        fields[name] = field.annotation | None, field  # type: ignore[operator]
    return create_model(model.__name__, __config__=EXACTLY, __doc__=model.__doc__, **fields)


def given(body: BaseModel) -> dict[str, Any]:
    return {key: getattr(body, key) for key in body.model_fields_set}


def validated(model: type[BaseModel], form: Mapping[str, Any]) -> BaseModel:
    """Errors name a field as the page's forms do."""
    try:
        return model.model_validate(form)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        raise InputError(f"The {first['loc'][0]} is not valid: {reason}") from None


def untrusted_request(name: str, body: Mapping[str, Any], settings: Settings) -> Request:
    model = request_model(name)
    fields = untrusted_fields(model, body, settings)
    check_count(len(fields.get("urls", ())))
    if manifest := fields.get("manifest"):
        check_count(sum(len(asset.urls) for asset in manifest.assets))
    return model.of(**fields)


def untrusted_fields(
    model: type[Request], body: Mapping[str, Any], settings: Settings
) -> dict[str, Any]:
    """A request on the web's terms: untrusted URLs, saved into the output folder."""
    fields = {
        field_name: body[key]
        for field_name, field in model.model_fields.items()
        if OPERATOR_ONLY not in field.metadata and (key := _key(field_name, field.metadata)) in body
    }
    if issubclass(model, SavingRequest):
        fields["output_dir"] = settings.output_dir
    return fields | {"trusted": False}


def public_fields(model: type[Request]) -> dict[str, Any]:
    return {
        _key(field_name, field.metadata): (field.annotation, copy(field))
        for field_name, field in model.model_fields.items()
        if OPERATOR_ONLY not in field.metadata
    }


def _key(name: str, marks: list[Any]) -> str:
    return next((mark.key for mark in marks if isinstance(mark, ApiName)), name)
