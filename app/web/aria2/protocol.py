"""JSON-RPC as aria2 speaks it: the secret among the parameters, batches, and errors as HTTP 400."""

import json
import logging
from dataclasses import dataclass
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from app.client import Client
from app.core.db import unavailable
from app.core.errors import InputError, TuglineError
from app.web.aria2.methods import METHODS
from app.web.credentials import Credentials
from app.web.dependencies import TheClient, TheCredentials

log = logging.getLogger(__name__)

router = APIRouter()

_SYSTEM = ("system.multicall", "system.listMethods", "system.listNotifications")
_MOST_CALLS = 2000  # AriaNg steers a whole list of 1,000 with one call each.

Json = dict[str, Any]


@router.options("/jsonrpc")
def allow_other_origins(request: Request) -> Response:
    headers = {
        "Access-Control-Allow-Methods": "POST, OPTIONS",
        "Access-Control-Allow-Headers": request.headers.get("Access-Control-Request-Headers", "*"),
        "Access-Control-Allow-Private-Network": "true",
        "Access-Control-Max-Age": "86400",
    }
    return Response(headers=headers)


@router.post("/jsonrpc")
async def answer_calls(
    request: Request, client: TheClient, credentials: TheCredentials
) -> Response:
    return await to_thread.run_sync(_Caller(client, credentials).respond, await request.body())


@dataclass(frozen=True)
class _Caller:
    client: Client
    credentials: Credentials

    def respond(self, body: bytes) -> Response:
        answer: Json | list[Json]
        try:
            calls = json.loads(body)
        except (ValueError, RecursionError):
            answer = _envelope(None, _failure("Parse error.", -32700))
        else:
            if _count(calls) > _MOST_CALLS:
                message = (
                    f"A request may hold at most {_MOST_CALLS} calls, counting those in multicalls"
                )
                answer = _envelope(None, _failure(message, -32600))
            elif isinstance(calls, list):
                answer = [self._answer(call) for call in calls]
            else:
                answer = self._answer(calls)
        return Response(
            json.dumps(answer), 400 if "error" in answer else 200, None, "application/json-rpc"
        )

    def _answer(self, call: Any) -> Json:
        if not (
            isinstance(call, dict) and isinstance(call.get("id", ()), str | int | float | None)
        ):
            return _envelope(None, _failure("Invalid Request.", -32600))
        method, params = call.get("method"), call.get("params") or []
        if not isinstance(method, str):
            return _envelope(call["id"], _failure("Invalid Request.", -32600))
        if not isinstance(params, list):
            return _envelope(call["id"], _failure("Invalid params.", -32602))
        return _envelope(call["id"], self._outcome(method, params))

    def _outcome(self, method: str, params: list[Any]) -> Json:
        try:
            return {"result": self._call(method, params)}
        except TuglineError as error:
            return _failure(error.message)
        except ValidationError as error:  # Only the place and the rule: a value may be a cookie.
            first = error.errors()[0]
            return _failure(f"A parameter of {method} is not valid: {first['msg']}")
        except DBAPIError as error:
            log.warning("%s", unavailable(error))
            return _failure("The database does not answer")

    def _call(self, method: str, params: list[Any]) -> Any:
        if method == "system.listMethods":
            return [*METHODS, *_SYSTEM]
        if method == "system.listNotifications":
            return []  # They need a WebSocket.
        if method == "system.multicall":
            calls = params[0] if params else None
            if not isinstance(calls, list):
                raise InputError("system.multicall takes a list of calls")
            return [self._inner(call) for call in calls]
        prefix, _, secret = str(params[0] if params else "").partition(":")
        if prefix != "token" or not self.credentials.is_token(secret):
            raise InputError("Unauthorized")
        if method not in METHODS:
            raise InputError(f"No such method: {method[:100]}")
        return METHODS[method](self.client, *params[1:])

    def _inner(self, call: Any) -> Any:
        call = call if isinstance(call, dict) else {}
        method, params = call.get("methodName"), call.get("params") or []
        if isinstance(method, str) and method != "system.multicall" and isinstance(params, list):
            outcome = self._outcome(method, params)
        else:
            outcome = _failure("Each call needs a methodName, other than system.multicall")
        return outcome.get("error") or [outcome["result"]]


def _count(request: Any) -> int:
    """How many calls a request makes, with those inside its multicalls."""
    match request:
        case [*batch]:
            return sum(_count(call) if isinstance(call, dict) else 1 for call in batch)
        case {"method": "system.multicall", "params": [[_, *_] as inner, *_]}:
            return len(inner)
    return 1


def _failure(message: str, code: int = 1) -> Json:
    return {"error": {"code": code, "message": message}}


def _envelope(id: Any, outcome: Json) -> Json:
    return {"id": id, "jsonrpc": "2.0", **outcome}
