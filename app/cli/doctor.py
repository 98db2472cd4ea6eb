"""`tugline doctor`: what works on this machine, and how to get the rest."""

import shutil
import sys
from collections.abc import Iterator
from typing import NamedTuple

import typer

from app.archives.engines import describe_engines
from app.cli.group import open_client
from app.cli.output import print_table
from app.core.errors import TuglineError
from app.core.settings import Settings, load_settings
from app.core.units import format_size
from app.core.urls import redact
from app.jobs.sending.deliveries import BrokerUnavailable
from app.media.browser.chromium import HOW_TO_INSTALL, find_chromium
from app.media.ytdlp.versions import describe_ejs, describe_ytdlp
from app.results.publish import check_writable
from app.runtime.broker import find_server
from app.runtime.discovery import running_service
from app.runtime.wiring import Wiring

OK, OPTIONAL, OLD, BROKEN = "ok", "missing", "old", "BROKEN"


class Finding(NamedTuple):
    verdict: str
    subject: str
    detail: str


def doctor(wiring: Wiring) -> None:
    settings = load_settings()
    findings = [*_essentials(settings, wiring), *_extras(settings)]
    print_table(findings)
    raise typer.Exit(int(any(finding.verdict == BROKEN for finding in findings)))


def _essentials(settings: Settings, wiring: Wiring) -> Iterator[Finding]:

    def home() -> str:
        check_writable(settings.ensure_home())
        return f"{settings.home} ({format_size(shutil.disk_usage(settings.home).free)} free)"

    def database() -> str:
        open_client(wiring, settings).close()
        return redact(settings.database_url).partition("?")[0]

    def broker() -> str:
        if not settings.broker_url:
            return f"embedded: {find_server()}"
        dispatcher = wiring.dispatcher(settings.broker_url)
        try:
            dispatcher.send([])
        except BrokerUnavailable as error:
            raise TuglineError(
                "NO_BROKER", f"TUGLINE_BROKER_URL does not answer: {error}"
            ) from None
        finally:
            dispatcher.close()
        return redact(settings.broker_url)

    yield Finding(OK, "Python", sys.version.split()[0])
    for subject, check in (("Home", home), ("Database", database), ("Broker", broker)):
        try:
            yield Finding(OK, subject, check())
        except TuglineError as error:
            yield Finding(BROKEN, subject, error.message)
    service = running_service(settings)
    idle = "not running; commands start what they need"
    yield Finding(OK, "Service", f"running at {service.web_url}" if service else idle)


def _extras(settings: Settings) -> Iterator[Finding]:
    for engine in describe_engines(settings.seven_zip):
        detail = "; ".join(filter(None, (engine.detail, engine.remedy)))
        yield Finding(OK if engine.available else OPTIONAL, engine.name, detail)
    chromium = find_chromium(settings.chromium)
    yield Finding(OK if chromium else OPTIONAL, "Chromium", chromium or HOW_TO_INSTALL)
    for subject, (is_fit, detail) in (("yt-dlp", describe_ytdlp()), ("yt-dlp-ejs", describe_ejs())):
        yield Finding(OK if is_fit else OLD, subject, detail)
    if settings.discord_token:
        yield Finding(OK, "Discord", "DISCORD_TOKEN is set")
    else:
        yield Finding(OPTIONAL, "Discord", "Set DISCORD_TOKEN to run the bot")
