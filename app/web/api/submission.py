"""Turns a lane's request model into the body that the API accepts, and back."""

from collections.abc import Mapping
from copy import copy
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from app.core.errors import InputError
from app.core.settings import Settings
from app.jobs.request import OPERATOR_ONLY, ApiName, Request, SavingRequest
from app.lanes import REGISTRY, request_model
from app.web.schemas import EXACTLY, MAX_URLS


def check_count(count: int) -> None:
    if count > MAX_URLS:
        raise InputError(f"A request may have at most {MAX_URLS} URLs, not {count}", "TOO_LARGE")


def link_requests() -> dict[str, str]:
    """For each lane that takes plain links, the name of the request that does."""
    return {
        name: next(iter(lane.requests)) for name, lane in REGISTRY.lanes.items() if lane.requests
    }


@cache
def body_model(name: str) -> type[BaseModel]:
    fields = public_fields(request_model(name))
    if "urls" in fields:
        fields["urls"][1].json_schema_extra = {"maxItems": MAX_URLS}
    return create_model(request_model(name).__name__, __config__=EXACTLY, **fields)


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


def fitting(name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the options that this request takes."""
    return given(validated(options_model(name), options))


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
