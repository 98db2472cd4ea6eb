"""`tugline backup` and `tugline restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.output import say
from app.core.settings import load_settings
from app.runtime import backups

File = Annotated[Path, Argument(metavar="FILE", help="The backup.")]


def backup(
    file: File,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the file if it exists.")
    ] = False,
) -> None:
    say(f"Backed up to {backups.back_up(load_settings(), file, overwrite)}")


def restore(file: File) -> None:
    kept = backups.restore(load_settings(), file)
    say(f"Restored {file}." + (f" The database that it replaced is now {kept}" if kept else ""))
