"""Gives every error the same JSON shape."""

import json
import logging
from collections.abc import Mapping
from http import HTTPMethod, HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException
from starlette.routing import Match

from app.core.db import unavailable
from app.core.errors import ConflictError, InputError, NotFoundError, TuglineError, place_and_rule
from app.web.schemas import ErrorDocument

log = logging.getLogger(__name__)

_MEANINGS = {
    401: "The token is missing or wrong.",
    404: "There is no such job, release, follow, queue or file.",
    409: "The request does not fit the job's status.",
    413: "The body is past its limit.",
    416: "The range is outside the file.",
    422: "The request is not valid. Nothing was queued or changed.",
    503: "A part of the service is unavailable.",
}
_STATUSES = {NotFoundError: 404, ConflictError: 409, InputError: 422}


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {s: {"model": ErrorDocument, "description": _MEANINGS[s]} for s in statuses}


def error_response(
    status: int, code: str, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    body = json.dumps({"error": {"code": code, "message": message}})
    return Response(body, status, headers, "application/json")


def database_refusal(error: DBAPIError) -> Response:
    log.warning("%s", unavailable(error))  # The reason may name hosts, so it stays here.
    return error_response(503, "DATABASE_UNAVAILABLE", "The database does not answer")


def install(app: FastAPI) -> None:
    @app.exception_handler(TuglineError)
    async def refused(request: Request, error: TuglineError) -> Response:
        status = next((s for type_, s in _STATUSES.items() if isinstance(error, type_)), 503)
        return error_response(status, error.code, error.message)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return error_response(422, "BAD_INPUT", _explain(error.errors()[0]))

    @app.exception_handler(HTTPException)
    async def unroutable(request: Request, error: HTTPException) -> Response:
        if error.status_code == 400:  # FastAPI's answer to bad UTF-8 and to very deep nesting.
            return error_response(422, "BAD_INPUT", "The body cannot be read as JSON")
        code = HTTPStatus(error.status_code).name
        headers = {"Allow": _methods_of(request)} if error.status_code == 405 else error.headers
        return error_response(error.status_code, code, error.detail, headers)

    @app.exception_handler(DBAPIError)
    async def no_database(request: Request, error: DBAPIError) -> Response:
        return database_refusal(error)

    @app.exception_handler(Exception)
    async def crashed(request: Request, error: Exception) -> Response:
        return error_response(500, "INTERNAL_ERROR", "Tugline failed; its log has the details")


def _methods_of(request: Request) -> str:
    """Starlette names only those of the first route with this path."""
    if request.scope["root_path"].endswith("/static"):
        return "GET, HEAD"
    asked = {name: request.scope[name] for name in ("type", "path", "root_path", "headers")}
    return ", ".join(
        method
        for method in HTTPMethod
        if any(r.matches(asked | {"method": method})[0] is Match.FULL for r in request.app.routes)
    )


def _explain(problem: Mapping[str, Any]) -> str:
    """Only the place and the rule: the value may be a password."""
    area, *steps = problem["loc"]
    if problem["type"] == "json_invalid":
        return f"The body is not JSON: {problem['ctx']['error']} at character {steps[0]}"
    return f"The {area} is not valid: {place_and_rule(steps, problem['msg'])}"
