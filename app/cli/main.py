"""Registers the commands, and turns errors into one message and an exit status."""

import gc
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.commands import COMMANDS
from app.cli.group import PLAIN, LazyGroup
from app.cli.output import say
from app.core.errors import InputError, TuglineError, from_os_error
from app.jobs.lane import load
from app.runtime.wiring import Wiring

INTERRUPTED = 130

# With the wrong settings, these would go on serving an empty home.
_SERVERS = ("up", "worker", "reconcile", "web", "bot")

cli = typer.Typer(
    help="Downloads archives, videos and fics in the background, and never loses a job.",
    no_args_is_help=True,
    cls=LazyGroup,
    **PLAIN,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tugline {version('tugline')}")
        raise typer.Exit


@cli.callback()
def _options(
    context: typer.Context,
    env_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read settings from this file.")
    ] = None,
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    if env_file:
        load("app.core.settings:use_env_file")(env_file)
    elif os.path.isfile(".env") and load("app.core.settings:has_unused_env_file")():
        command = context.invoked_subcommand or ""
        message = (
            "The .env in this folder has Tugline's settings, but is read only when it is named. "
            f"If it is yours, run: tugline --env-file .env {command}"
        )
        if command in _SERVERS:
            raise InputError(message)
        if COMMANDS[command][1]:  # A hidden command is given its settings by its parent.
            say(f"Warning: {message}")


def run(wiring: Wiring, queued: dict[str, Any] | None = None) -> None:
    """With `queued`, only wait for the jobs of a command that the service had begun."""
    # A shell starts background commands with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # Closed, as by `>&-`.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        getattr(sys, name).reconfigure(errors="backslashreplace")
    try:
        try:
            if queued:
                wait = load("app.cli.waiting:run_to_the_end")
                sys.exit(wait(wiring, lambda _: queued["jobs"], **queued["how"]))
            cli(prog_name="tugline", obj=wiring)
        finally:
            sys.stdout.flush()  # Output that could not be written is a failure.
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(1)
    except Exception as error:
        failure = _explained(error)
        say(f"Error: {failure.message}")
        sys.exit(failure.exit_status)
    finally:
        gc.freeze()  # Spares the interpreter a last, slow collection on its way out.


def _explained(error: Exception) -> TuglineError:
    if isinstance(error, TuglineError):
        return error
    if isinstance(error, OSError):
        return from_os_error(error)
    if "sqlalchemy" in sys.modules and isinstance(error, load("sqlalchemy.exc:DBAPIError")):
        explained: TuglineError = load("app.core.db:unavailable")(error)
        return explained
    raise error
