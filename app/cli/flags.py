"""The flags that several commands share. A flag has the name of its request model's field."""

import inspect
import os
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from app.core.errors import InputError
from app.core.links import links_in_argument
from app.core.textfiles import read_list

Command = Callable[..., None]

AsJson = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
JobId = Annotated[str, Argument(metavar="ID", help="A job's id, or the start of it.")]
Urls = Annotated[list[str] | None, Argument(metavar="URL", show_default=False)]
InputFile = Annotated[
    Path | None,
    Option("-i", "--input-file", metavar="FILE", help="URLs, one a line; - is standard input."),
]
Include = Annotated[
    list[str] | None, Option(metavar="GLOB", help="Take only what matches; may be repeated.")
]
Exclude = Annotated[
    list[str] | None, Option(metavar="GLOB", help="Leave out what matches; may be repeated.")
]
Exec = Annotated[
    str | None,
    Option(metavar="COMMAND", help="Run this at the end, with the saved paths on its input."),
]


def saving(
    output_dir: Annotated[
        Path | None,
        Option("-o", "--output", metavar="DIR", help="Where results go.  [default: this folder]"),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace existing files that differ.")
    ] = False,
    headers: Annotated[
        list[str] | None,
        Option("-H", "--header", metavar="'NAME: VALUE'", help="An extra header; may be repeated."),
    ] = None,
    cookies: Annotated[Path | None, Option(metavar="FILE", help="A Netscape cookies file.")] = None,
    exec: Exec = None,
) -> None:
    """The flags of every command that leaves files."""


def waiting(
    priority: Annotated[
        int | None, Option(metavar="N", help="Higher goes first.  [default: 0]")
    ] = None,
    detach: Annotated[bool, Option("--detach", help="Only queue the jobs.")] = False,
    timeout: Annotated[
        float | None, Option(min=0, metavar="SECONDS", help="Stop waiting after this long.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """The flags of every command that waits for jobs. `submit_and_wait` reads them."""


WAITING = tuple(inspect.signature(waiting).parameters)


def with_flags(*groups: Command) -> Callable[[Command], Command]:
    """Give a command the parameters of each group too. They arrive in its `**options`."""

    def extend(command: Command) -> Command:
        parameters = [
            parameter
            for function in (command, *groups)
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind is not parameter.VAR_KEYWORD
        ]

        def run(**given: Any) -> None:
            is_for_the_request = given.keys() - WAITING
            command(**{name: given[name] for name in is_for_the_request})

        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return extend


def without(group: Command, *names: str) -> Command:
    def rest() -> None:
        """The group's other flags."""

    kept = [each for each in inspect.signature(group).parameters.values() if each.name not in names]
    rest.__signature__ = inspect.Signature(kept)  # type: ignore[attr-defined]
    return rest


def given_urls(urls: list[str] | None, input_file: Path | None) -> list[str]:
    typed = ([text] if os.path.exists(text) else links_in_argument(text) for text in urls or [])
    wanted = [*chain.from_iterable(typed), *(read_list(input_file) if input_file else [])]
    if not wanted:
        raise InputError(f"{input_file} lists no URL" if input_file else "Give at least one URL")
    return wanted
