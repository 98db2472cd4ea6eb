"""`tugline demo`: every lane, for real, against a site on loopback."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import demo_site as demo_site
from app.cli.flags import AsJson
from app.cli.output import say
from app.cli.waiting import run_to_the_end
from app.core.settings import absolute, load_settings
from app.fics.demo import DEMO_LINK
from app.media import demo as video
from app.media.browser.chromium import find_chromium

if TYPE_CHECKING:
    from app.client import Client
    from app.jobs.views.documents import JobView


def demo(
    context: typer.Context,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="[default: a new temporary folder]"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    folder = absolute(output or tempfile.mkdtemp(prefix="tugline-demo-"))
    os.environ["no_proxy"] = "*"
    # A home of its own keeps the made-up AO3 away from the real service and its history.
    with tempfile.TemporaryDirectory(prefix="tugline-") as home, demo_site.serving() as site:
        own = {"home": home, "parts_dir": f"{home}/parts", "ao3_base_url": site}
        isolated = {"database_url": f"sqlite:///{home}/demo.db", "broker_url": None}
        settings = load_settings(own | isolated | {"webhook_url": None, "notify_urls": None})
        has_browser = find_chromium(settings.chromium) is not None
        say(f"Serving a three-part archive, a video and a fic at {site}")
        if not has_browser:
            say("Chromium is not installed, so the video comes from a direct link, not a page.")

        def submit(client: Client) -> list[JobView]:
            page = video.PAGE_PATH if has_browser else video.DIRECT_PATH
            parts = [site + path for path in demo_site.VOLUMES]
            return [
                *client.submit_downloads(parts, folder),
                *client.submit_media(site + page, folder),
                *client.submit_fics(DEMO_LINK),
            ]

        status = 1
        try:
            if (ended := run_to_the_end(context.obj, settings, submit, as_json=as_json)) == 0:
                demo_site.check_extracted(folder)
                say(f"All three lanes work. The results are in {folder}")
            status = ended
        finally:
            if status:
                _keep_log(Path(home))
    raise typer.Exit(status)


def _keep_log(home: Path) -> None:
    for log in home.glob("logs/*.log"):
        kept = shutil.copy(log, tempfile.mkdtemp(prefix="tugline-demo-"))
        say(f"The demo did not finish. Its log is {kept}")
