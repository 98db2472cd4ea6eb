"""The commands for a release that is on record."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from app.cli import flags
from app.cli.group import Submit, open_client, submitting
from app.cli.output import Answer, listing, local_time
from app.cli.waiting import run_to_the_end
from app.client import Client
from app.core.errors import InputError
from app.core.units import format_size
from app.files.releases.views import InstalledView
from app.runtime.wiring import Wiring

ReleaseId = Annotated[str, Argument(metavar="RELEASE", help="The manifest's releaseId.")]
ParentFolder = Annotated[
    Path | None,
    Option("-o", "--output", metavar="DIR", help="Its folder, if it is installed in several."),
]

_REPAIR = "app.files.releases.request:RepairRequest"
_ROLLBACK = "app.files.releases.request:RollbackRequest"


def releases(
    client: Client,
    output_dir: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="Only those below this folder.")
    ] = None,
) -> Answer:
    found = client.releases(output_dir)
    headings = "RELEASE, STATE, FILES, SIZE, PREVIOUS, UPDATED, FOLDER"
    answer = listing("releases", found, headings, _row, "No releases.")
    errors = [f"{release.id}: {release.error}" for release in found if release.error]
    return replace(answer, notes=errors or answer.notes)


@flags.with_flags(flags.Fields(_REPAIR, f"--password TEXT {flags.ACCESS}"))
def verify(
    wiring: Wiring,
    release: ReleaseId,
    output_dir: ParentFolder = None,
    repair: Annotated[
        bool, Option("--repair", help="Fetch the assets concerned, and replace what differs.")
    ] = False,
    password_file: flags.PasswordFile = None,
    **options: Any,
) -> Answer:
    # The repair may fork its workers, so no client stays open meanwhile.
    with open_client(wiring) as client:
        report = client.verify(release, output_dir)
    if repair and not (report.ok and report.is_settled):
        access = flags.request_fields(password_file, **options)
        with redirect_stdout(sys.stderr):
            status = run_to_the_end(wiring, lambda c: c.repair(release, output_dir, **access))
        if status > 1:
            raise Exit(status)
        with open_client(wiring) as client:
            report = client.verify(release, output_dir)
    if report.ok:
        note = f"{report.id} is as it was installed: {report.checked} file(s) in {report.folder}"
        return Answer(report, notes=note)
    advice = "" if repair else " `--repair` fetches the assets concerned."
    note = f"{len(report.differences)} difference(s) in {report.folder}.{advice}"
    return Answer(report, [(one.problem, one.path) for one in report.differences], note, status=1)


def enable(
    client: Client,
    release: ReleaseId,
    roots: Annotated[
        list[str] | None,
        Option("--root", metavar="NAME=DIR", help="The folder for a destRoot; may be repeated."),
    ] = None,
    output_dir: ParentFolder = None,
) -> Answer:
    enabled, warnings = client.enable(release, dict(map(_root, roots or [])), output_dir), []
    if missing := enabled.missing_dependencies:
        warnings.append(f"Its dependencies are not installed: {', '.join(missing)}")
    if enabled.mission_scripts:
        warnings.append(
            "Its mission scripts are not loaded, since that takes a change to the game's own "
            f"MissionScripting.lua. Add a dofile line for: {', '.join(enabled.mission_scripts)}"
        )
    links = [(link,) for link in enabled.links]
    return Answer(enabled, links, f"{enabled.id} is enabled.", warnings)


def disable(client: Client, release: ReleaseId, output_dir: ParentFolder = None) -> Answer:
    disabled = client.disable(release, output_dir)
    return Answer(disabled, notes=f"{disabled.id} is disabled. Its files stay in {disabled.folder}")


@flags.with_flags(flags.Fields(_ROLLBACK, "--overwrite --keep-both --exec COMMAND --priority N"))
def rollback(release: ReleaseId, output_dir: ParentFolder = None, **options: Any) -> Submit:
    return submitting("rollback", release_id=release, output_dir=output_dir, **options)


def remove(client: Client, release: ReleaseId, output_dir: ParentFolder = None) -> Answer:
    removed = client.remove(release, output_dir)
    folder = Path(removed.folder)
    rest = f" What was not its own is still in {folder}" if folder.exists() else ""
    notes = [
        *(f"Kept, since it was edited: {folder / path}" for path in removed.kept),
        *(f"No longer following {url}" for url in removed.unfollowed),
        f"Removed {removed.id} and its {removed.removed} file(s).{rest}",
    ]
    return Answer(removed, notes=notes)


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
