"""`tugline get`, `release`, `media` and `fic`."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from app.cli import flags
from app.cli.group import Submit, submitting
from app.core.errors import InputError
from app.core.textfiles import MAX_TEXT_BYTES, read_text
from app.files.input_file import parse_input_file

_BEGINS_WITH_A_URL = re.compile(
    rb"[\xef\xbb\xbf\xff\xfe]*(?>\s*#[^\r\n]*)*[\s\"'<]*https?://", re.I
)

GET = "app.files.folders.request:GetRequest"
ARCHIVES = (
    "--password TEXT --encoding NAME --keep --nested --strip-components N --keep-links "
    "--limit-rate RATE"
)
_ONE_FILE = (
    "--sha256 HEX... --checksum ALGO:HEX... --checksums FILE_OR_URL --name NAME --mirror URL..."
)
_FOLDERS = "-r/--recursive --delete --include GLOB... --exclude GLOB..."

VIDEOS = flags.Fields(
    "app.media.choices:Choices",
    "--max-height PIXELS --audio-only --audio-language LANG --subtitles LANGS... --name TEMPLATE "
    "--layout tv --include GLOB... --exclude GLOB... --since DATE --min-duration TIME "
    "--max-duration TIME --limit N --strict",
)


def unpacking(
    password_file: flags.PasswordFile = None,
    no_extract: Annotated[bool, Option("--no-extract", help="Save archives as they are.")] = False,
) -> None:
    """The flags that `flags.request_fields` reads."""


@flags.with_flags(
    flags.Fields(GET, f"{_ONE_FILE} {flags.SAVING} --refresh {_FOLDERS} {ARCHIVES}"), unpacking
)
def get(urls: flags.Urls = None, input_file: flags.InputFile = None, **options: Any) -> Submit:
    if urls or input_file or "://" not in options.get("checksums", ""):
        options |= _urls(urls or [], input_file)
    return submitting("downloads", **flags.request_fields(**options))


@flags.with_flags(flags.Fields(GET, f"{flags.SAVING} --refresh {ARCHIVES}"), unpacking)
def release(
    manifest: Annotated[
        str, Argument(metavar="MANIFEST", help="A JSON file or its URL; - is standard input.")
    ],
    **options: Any,
) -> Submit:
    options = flags.request_fields(**options)
    if manifest.lower().startswith(("http://", "https://")):
        return submitting("release_url", url=manifest, **options)
    return submitting("releases", manifest=manifest, **options)


@flags.with_flags(VIDEOS, flags.Fields("app.media.request:MediaRequest", flags.SAVING))
def media(urls: flags.Urls = None, input_file: flags.InputFile = None, **options: Any) -> Submit:
    return submitting("media", urls=flags.given_urls(urls, input_file), **options)


@flags.with_flags(
    flags.Fields("app.fics.request:FicRequest", "--refresh --exec COMMAND --priority N")
)
def fic(urls: flags.Urls = None, input_file: flags.InputFile = None, **options: Any) -> Submit:
    return submitting("fics", urls=flags.given_urls(urls, input_file), **options)


def _urls(arguments: list[str], input_file: Path | None) -> dict[str, Any]:
    for argument in arguments:
        _refuse_a_list(argument)
    if input_file is None:
        return {"urls": flags.given_urls(arguments, None)}
    typed = flags.given_urls(arguments, None) if arguments else []
    where = "standard input" if str(input_file) == "-" else str(input_file)
    listed = parse_input_file(read_text(input_file, "URL list"), where)
    if not (typed or listed):
        raise InputError(f"{input_file} lists no URL")
    return {
        "urls": [*typed, *(url for url, _ in listed)],
        "url_options": [
            *[None] * len(typed),
            *(e if len(e) > 1 else e["where"] for _, e in listed),
        ],
    }


def _refuse_a_list(argument: str) -> None:
    """A URL list given without --input-file would only be copied to the output folder."""
    if not os.path.isfile(argument) or os.path.getsize(argument) > MAX_TEXT_BYTES:
        return
    with suppress(OSError), open(argument, "rb") as file:
        # Without its zero bytes and byte-order mark, UTF-16 reads as any other text does.
        if _BEGINS_WITH_A_URL.match(file.read(4096).replace(b"\0", b"")):
            uri = Path(argument).absolute().as_uri()
            hint = f"to fetch them, run `tugline get --input-file {shlex.quote(argument)}`"
            raise InputError(f"{argument} is a list of URLs: {hint}. To copy it, name it as {uri}")
