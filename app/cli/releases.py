"""The commands for a release that is on record."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Exit, Option

from app.cli import flags
from app.cli.flags import AsJson
from app.cli.group import open_client, submit_request
from app.cli.output import local_time, print_json, print_table, say
from app.cli.waiting import run_to_the_end
from app.client import Client
from app.core.errors import InputError, TuglineError
from app.core.units import format_size
from app.files.releases.views import InstalledView

ReleaseId = Annotated[str, Argument(metavar="RELEASE", help="The manifest's releaseId.")]
Holder = Annotated[
    Path | None,
    Option("-o", "--output", metavar="DIR", help="Its folder, if it is installed in several."),
]

_REPAIR = "app.files.releases.request:RepairRequest"
_ROLLBACK = "app.files.releases.request:RollbackRequest"
_HINTS = {"AMBIGUOUS_RELEASE": "with -o DIR", "MISSING_ROOT": "with --root NAME=DIR"}


def releases(
    context: Context,
    output_dir: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="Only those below this folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    with _client(context) as client:
        found = client.releases(output_dir)
    if as_json:
        print_json({"releases": [release.model_dump(mode="json") for release in found]})
    elif found:
        print_table(
            [
                ("RELEASE", "STATE", "FILES", "SIZE", "PREVIOUS", "UPDATED", "FOLDER"),
                *map(_row, found),
            ]
        )
        for release in found:
            if release.error:
                say(f"{release.id}: {release.error}")
    else:
        say("No releases.")


@flags.with_flags(flags.Fields(_REPAIR, f"--password TEXT {flags.ACCESS}"))
def verify(
    context: Context,
    release: ReleaseId,
    output_dir: Holder = None,
    repair: Annotated[
        bool, Option("--repair", help="Fetch the assets concerned, and replace what differs.")
    ] = False,
    password_file: flags.PasswordFile = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    with _client(context) as client:
        report = client.verify(release, output_dir)
    status = 0
    if repair and not (report.ok and report.is_settled):
        access = flags.request_fields(password_file, **options)
        with redirect_stdout(sys.stderr):
            status = run_to_the_end(
                context.obj, client.settings, lambda c: c.repair(release, output_dir, **access)
            )
        if status > 1:
            raise Exit(status)
        with _client(context) as client:
            report = client.verify(release, output_dir)
    if as_json:
        print_json(report.model_dump(mode="json"))
    elif report.ok:
        say(f"{report.id} is as it was installed: {report.checked} file(s) in {report.folder}")
    else:
        print_table([(found.problem, found.path) for found in report.differences])
        advice = "" if repair else " `--repair` fetches the assets concerned."
        say(f"{len(report.differences)} difference(s) in {report.folder}.{advice}")
    raise Exit(int(not report.ok))


def enable(
    context: Context,
    release: ReleaseId,
    roots: Annotated[
        list[str] | None,
        Option("--root", metavar="NAME=DIR", help="The folder for a destRoot; may be repeated."),
    ] = None,
    output_dir: Holder = None,
    as_json: AsJson = False,
) -> None:
    folders = dict(map(_root, roots or []))
    with _client(context) as client:
        enabled = client.enable(release, folders, output_dir)
    if as_json:
        print_json(enabled.model_dump(mode="json"))
    else:
        print_table([(link,) for link in enabled.links])
        say(f"{enabled.id} is enabled.")
    if enabled.missing_dependencies:
        say(f"Its dependencies are not installed: {', '.join(enabled.missing_dependencies)}")
    if enabled.mission_scripts:
        say(
            "Its mission scripts are not loaded, since that takes a change to the game's own "
            f"MissionScripting.lua. Add a dofile line for: {', '.join(enabled.mission_scripts)}"
        )


def disable(
    context: Context, release: ReleaseId, output_dir: Holder = None, as_json: AsJson = False
) -> None:
    with _client(context) as client:
        disabled = client.disable(release, output_dir)
    if as_json:
        print_json(disabled.model_dump(mode="json"))
    else:
        say(f"{disabled.id} is disabled. Its files stay in {disabled.folder}")


@flags.with_flags(
    flags.Fields(_ROLLBACK, "--overwrite --keep-both --exec COMMAND --priority N"), flags.waiting
)
def rollback(
    context: Context, release: ReleaseId, output_dir: Holder = None, **options: Any
) -> None:
    with _hinting():
        submit_request(context, "rollback", release_id=release, output_dir=output_dir, **options)


def remove(
    context: Context, release: ReleaseId, output_dir: Holder = None, as_json: AsJson = False
) -> None:
    with _client(context) as client:
        removed = client.remove(release, output_dir)
    if as_json:
        print_json(removed.model_dump(mode="json"))
        return
    for path in removed.kept:
        say(f"Kept, since it was edited: {Path(removed.folder, path)}")
    for url in removed.unfollowed:
        say(f"No longer following {url}")
    rest = f" What was not its own is still in {removed.folder}" * Path(removed.folder).exists()
    say(f"Removed {removed.id} and its {removed.removed} file(s).{rest}")


@contextmanager
def _client(context: Context) -> Iterator[Client]:
    with _hinting(), open_client(context.obj) as client:
        yield client


@contextmanager
def _hinting() -> Iterator[None]:
    try:
        yield
    except TuglineError as error:
        if error.code in _HINTS:
            raise InputError(f"{error.message}, {_HINTS[error.code]}", error.code) from None
        raise


def _root(text: str) -> tuple[str, str]:
    name, _, folder = text.partition("=")
    if not (name.strip() and folder):
        raise InputError(f"--root takes NAME=DIR, such as DCS_WORKING_DIR=~/DCS, not {text!r}")
    return name.strip(), folder


def _row(release: InstalledView) -> tuple[object, ...]:
    kept = "-" if release.previous_size is None else format_size(release.previous_size)
    size, updated = format_size(release.size), local_time(release.updated_at)
    return release.id, _state(release), release.files, size, kept, updated, release.folder


def _state(release: InstalledView) -> str:
    if release.enabled:
        return f"{release.state},enabled"
    return f"{release.state},half-enabled" if release.links else release.state
