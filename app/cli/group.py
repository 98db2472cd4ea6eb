"""The command line's lazy boundary: a command's module, and the engine, load only when it runs."""

from __future__ import annotations

import gc
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, cast

import typer
from typer.core import TyperGroup

from app.cli.flags import WAITING, WithFlags
from app.lanes import request_model

if TYPE_CHECKING:
    from app.client import Client, JobRef
    from app.core.settings import Settings
    from app.runtime.wiring import Wiring

PLAIN: dict[str, Any] = {"rich_markup_mode": None, "pretty_exceptions_enable": False}


class Entry(NamedTuple):
    path: str  # Below `app.cli`: a function, or a `Typer` of subcommands.
    summary: str | None  # None hides the command.


@cache
def built(name: str, entry: Entry) -> Any:
    found, holder = resolve_name(f"app.cli.{entry.path}"), typer.Typer(**PLAIN)
    if isinstance(found, WithFlags):
        found = found.build()
    if isinstance(found, typer.Typer):
        holder.add_typer(found, name=name, help=entry.summary)
    else:
        parsing = getattr(found, "context_settings", None)
        is_hidden = entry.summary is None
        holder.command(name, help=entry.summary, hidden=is_hidden, context_settings=parsing)(found)
    return with_plain_help(typer.main.get_group(holder).commands[name])


class _Commands(Mapping[str, Any]):
    def __init__(self, entries: Mapping[str, Entry]) -> None:
        self._entries = entries

    def __getitem__(self, name: str) -> Any:
        return built(name, self._entries[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def lazy_group(entries: Mapping[str, Entry]) -> type[TyperGroup]:
    class LazyGroup(TyperGroup):
        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings)
            self.commands = _Commands(entries)  # type: ignore[assignment]

        def list_commands(self, ctx: Any) -> list[str]:
            return [name for name, entry in entries.items() if entry.summary]

        def format_commands(self, ctx: Any, formatter: Any) -> None:
            with formatter.section("Commands"):
                formatter.write_dl([(n, entries[n].summary) for n in self.list_commands(ctx)])

    return LazyGroup


def open_client(
    wiring: Wiring,
    settings: Settings | None = None,
) -> Client:
    from app.client import Client
    from app.core.settings import load_settings
    from app.runtime.storage import open_store

    settings = settings or load_settings()
    if wiring.open_client:
        return cast(Client, wiring.open_client(settings))
    client = Client(open_store(settings), wiring)
    gc.freeze()
    gc.set_threshold(20_000)  # A long list makes a million objects, and hardly any garbage.
    gc.enable()
    return client


def submit_request(context: typer.Context, model: str, /, **fields: Any) -> NoReturn:
    submit_and_wait(context, lambda client: client.enqueue(request_model(model).of(**fields)))


def submit_and_wait(
    context: typer.Context, submit: Callable[[Client], Sequence[JobRef]]
) -> NoReturn:
    from app.core.settings import load_settings

    run = resolve_name("app.cli.waiting:run_to_the_end")  # It calls back into this module.
    how = {name: context.params[name] for name in WAITING}
    raise typer.Exit(run(context.obj, load_settings(), submit, **how))


def take_over(wiring: Wiring, queued: dict[str, Any]) -> int:
    """Wait for the jobs of a command that the service had begun, from what `on_queued` was told."""
    from app.core.settings import load_settings

    run = resolve_name("app.cli.waiting:run_to_the_end")
    return int(run(wiring, load_settings(), lambda _: queued["jobs"], **queued["how"]))


_TYPE = re.compile(r" <[^|\s]+>$")
_RANGE = re.compile(r"(; |  \[|^\[)[-\d.<=]*x[<>=]+[-\d.]+\]$")


def with_plain_help(command: Any) -> Any:
    """Keep Python's types and ranges, such as `<list[str]>` and `[x>=0]`, out of `--help`."""
    for parameter in command.params:
        parameter.get_help_record = _plain(parameter)
    for subcommand in getattr(command, "commands", {}).values():
        with_plain_help(subcommand)
    return command


def _plain(parameter: Any) -> Any:
    original = parameter.get_help_record
    value = "" if parameter.param_type_name == "argument" else f" {parameter.name.upper()}"

    def record(context: Any) -> tuple[str, str] | None:
        if (found := original(context)) is None:
            return None
        name, meaning = found
        return _TYPE.sub(value, name), _RANGE.sub(lambda hit: "]" * (hit[1] == "; "), meaning)

    return record
