"""The commands' flags. One that sets a request's field takes its help and its rules from it."""

import inspect
import os
import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

from app.core.errors import InputError
from app.core.links import links_in_argument
from app.core.textfiles import read_list, read_text
from app.jobs.lane import load

Command = Callable[..., Any]

AsJson = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Urls = Annotated[list[str] | None, Argument(metavar="URL", show_default=False)]
InputFile = Annotated[
    Path | None,
    Option("-i", "--input-file", metavar="FILE", help="URLs, one a line; - is standard input."),
]
PasswordFile = Annotated[Path | None, Option(metavar="FILE", help="Passwords to try, one a line.")]

ACCESS = "-H/--header 'NAME: VALUE'... --cookies FILE"
SAVING = f"-o/--output DIR --overwrite --keep-both {ACCESS} --exec COMMAND --priority N"

_FLAG = re.compile(r"(-[\w/-]+)(?: ('.*?'|\w[\w:]*))?(\.\.\.)?")
_FIELDS = {"output": "output_dir", "header": "headers", "mirror": "mirrors"}
_TYPES: dict[str, Any] = {"N": int, "PIXELS": int, "FILE": Path, "DIR": Path}


class Fields(NamedTuple):
    """Flags for some of a request model's fields, written as in a usage line.

    `-r/--recursive` is a switch, `--limit N` takes a value, and `--include GLOB...` repeats.
    """

    model: str  # As `module:class`. It is loaded only when the command is run.
    usage: str

    def parameters(self) -> Iterator[inspect.Parameter]:
        for spellings, metavar, repeats in _FLAG.findall(self.usage):
            name = spellings.rpartition("--")[2].replace("-", "_")
            name = _FIELDS.get(name, name)
            meaning = load(self.model).model_fields[name].description
            value = _TYPES.get(metavar, str) if metavar else bool
            if repeats:
                value, meaning = list[str], f"{meaning} May be repeated."
            option = Option(*spellings.split("/"), metavar=metavar or None, help=meaning)
            yield inspect.Parameter(
                name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=None,
                annotation=Annotated[value | None, option],
            )


def with_flags(*groups: Fields | Command) -> Callable[[Command], Command]:
    """Add the flags of `Fields`, or a function's parameters. Those typed arrive in `**options`."""

    def decorate(command: Command) -> Command:
        command.flag_groups = groups  # type: ignore[attr-defined]
        return command

    return decorate


def request_fields(
    password_file: Path | None = None, no_extract: bool = False, **options: Any
) -> dict[str, Any]:
    """Turn the two flags that no request has into the fields that they stand for."""
    if no_extract:
        options["extract"] = False
    if password_file is None:
        return options
    if "password" in options:
        raise InputError("Give --password or --password-file, not both")
    lines = [line for line in read_text(password_file, "password file").split("\n") if line.strip()]
    if not lines:
        raise InputError(f"The password file {password_file} is empty")
    return options | {"passwords": lines}


def given_urls(urls: list[str] | None, input_file: Path | None) -> list[str]:
    typed = ([text] if os.path.exists(text) else links_in_argument(text) for text in urls or [])
    wanted = [*chain.from_iterable(typed), *(read_list(input_file) if input_file else [])]
    if not wanted:
        raise InputError(f"{input_file} lists no URL" if input_file else "Give at least one URL")
    return wanted
