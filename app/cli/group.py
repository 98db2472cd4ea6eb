"""Turns functions into commands. A command's module, and the engine, load only when it runs.

A function says by its signature what it needs:

- A parameter `client` gets an open client, and `wiring` the parts that live above `app`.
- One that returns an `Answer` gets `--json`, and the answer is printed.
- One that returns a `Submit` gets the flags for waiting, and its jobs are run to their end.
"""

import gc
import inspect
import re
from collections import UserDict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from typer.core import TyperGroup

from app.cli.commands import COMMANDS
from app.cli.flags import AsJson, Command, Fields
from app.cli.output import Answer
from app.core.errors import InputError, TuglineError
from app.jobs.lane import load
from app.lanes import request_model
from app.runtime.wiring import Wiring

if TYPE_CHECKING:
    from app.client import Client
    from app.client.reading import JobRef
    from app.core.settings import Settings

Submit = Callable[["Client"], Sequence["JobRef"]]

PLAIN: dict[str, Any] = {"rich_markup_mode": None, "pretty_exceptions_enable": False}

# For an error's code: the parameter that mends it, and how to give that.
_HINTS = {
    "AMBIGUOUS_RELEASE": ("output_dir", "with -o DIR"),
    "MISSING_ROOT": ("roots", "with --root NAME=DIR"),
}


class LazyGroup(TyperGroup):
    class _Commands(UserDict[str, Any]):
        def __getitem__(self, name: str) -> Any:
            return built(name)

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = self._Commands(COMMANDS)

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for name, (_, summary) in COMMANDS.items() if summary]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, COMMANDS[name][1]) for name in self.list_commands(ctx)])


@cache
def built(name: str) -> Any:
    (module, summary), holder = COMMANDS[name], typer.Typer(**PLAIN)
    found = load(f"app.cli.{module}:{name.replace('-', '_')}")
    if isinstance(found, dict):
        holder.add_typer(
            group := typer.Typer(no_args_is_help=True, **PLAIN), name=name, help=summary
        )
        for subname, function in found.items():
            group.command(subname, help=function.__doc__)(_callback(function))
    else:
        parsing = getattr(found, "context_settings", None)
        add = holder.command(name, help=summary, hidden=not summary, context_settings=parsing)
        add(_callback(found))
    return _with_plain_help(typer.main.get_group(holder).commands[name])


def _printing(context: typer.Context, as_json: AsJson = False) -> None:
    """The flags of a command that returns an `Answer`."""


def _waiting(
    context: typer.Context,
    detach: Annotated[bool, typer.Option("--detach", help="Only queue the jobs.")] = False,
    timeout: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="Stop waiting after this long.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """The flags of a command that returns a `Submit`."""


def _callback(function: Command) -> Command:
    signature = inspect.signature(function)
    own, returns = signature.parameters, signature.return_annotation
    context, *common = _parameters(_waiting if returns == Submit else _printing)
    common = common if returns in (Submit, Answer) else []
    groups = (function, *getattr(function, "flag_groups", ()))
    flags = [flag for group in groups for flag in _parameters(group)]

    def run(context: typer.Context, **given: Any) -> None:
        how = {flag.name: given.pop(flag.name) for flag in common}
        typed = {k: v for k, v in given.items() if k in own or not (v is None or v is False)}
        try:
            with ExitStack() as stack:
                if "wiring" in own:
                    typed["wiring"] = context.obj
                if "client" in own:
                    typed["client"] = stack.enter_context(open_client(context.obj))
                result = function(**typed)
                if returns == Answer:
                    raise typer.Exit(result.print(**how))
            if returns == Submit:
                raise typer.Exit(load("app.cli.waiting:run_to_the_end")(context.obj, result, **how))
        except TuglineError as error:
            parameter, hint = _HINTS.get(error.code, ("", ""))
            if parameter not in own:
                raise
            raise InputError(f"{error.message}, {hint}", error.code) from None

    parameters = [context, *flags, *common]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameters(group: Fields | Command) -> list[inspect.Parameter]:
    if isinstance(group, Fields):
        return list(group.parameters())
    found = inspect.signature(group).parameters.values()
    return [p for p in found if p.kind is not p.VAR_KEYWORD and p.name not in ("client", "wiring")]


def open_client(wiring: Wiring, settings: "Settings | None" = None) -> "Client":
    from app.client import Client
    from app.core.settings import load_settings
    from app.runtime.storage import open_store

    settings = settings or load_settings()
    if wiring.open_client:
        return cast(Client, wiring.open_client(settings))
    client = Client(open_store(settings), wiring)
    gc.freeze()
    gc.set_threshold(100_000)  # A long list makes a million objects, and hardly any garbage.
    gc.enable()
    return client


def submitting(model: str, /, **fields: Any) -> Submit:
    return lambda client: client.enqueue(request_model(model).of(**fields))


_TYPE = re.compile(r" <[^|\s]+>$")
_RANGE = re.compile(r"(; |  \[|^\[)[-\d.<=]*x[<>=]+[-\d.]+\]$")


def _with_plain_help(command: Any) -> Any:
    """Keep Python's types and ranges, such as `<list[str]>` and `[x>=0]`, out of `--help`."""
    for parameter in command.params:
        parameter.get_help_record = _plain(parameter)
    for subcommand in getattr(command, "commands", {}).values():
        _with_plain_help(subcommand)
    return command


def _plain(parameter: Any) -> Any:
    original = parameter.get_help_record
    value = "" if parameter.param_type_name == "argument" else f" {parameter.name.upper()}"

    def record(context: Any) -> tuple[str, str] | None:
        if (found := original(context)) is None:
            return None
        name, meaning = found
        return _TYPE.sub(value, name), _RANGE.sub(
            lambda hit: "]" if hit[1] == "; " else "", meaning
        )

    return record
