"""`tugline get` and `tugline release`."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from app.cli import flags
from app.cli.group import submit_request
from app.core.errors import InputError
from app.core.textfiles import MAX_TEXT_BYTES, read_text
from app.files.input_file import parse_input_file

_BEGINS_WITH_A_URL = re.compile(
    rb"[\xef\xbb\xbf\xff\xfe]*(?>\s*#[^\r\n]*)*[\s\"'<]*https?://", re.I
)


def archives(
    password: Annotated[str | None, Option(metavar="TEXT", help="The archive's password.")] = None,
    password_file: Annotated[
        Path | None, Option(metavar="FILE", help="Passwords to try, one a line.")
    ] = None,
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="Encoding of names in old archives, such as cp932."),
    ] = None,
    no_extract: Annotated[bool, Option("--no-extract", help="Save archives as they are.")] = False,
    keep: Annotated[
        bool, Option("--keep", help="Keep an archive's parts after extracting it.")
    ] = False,
    nested: Annotated[
        bool, Option("--nested", help="Also extract the archives inside an archive.")
    ] = False,
    strip_components: Annotated[
        int, Option(min=0, metavar="N", help="Drop this many leading folders of an archive.")
    ] = 0,
    keep_links: Annotated[
        bool, Option("--keep-links", help="Keep an archive's links that lead outside it.")
    ] = False,
    refresh: Annotated[
        bool, Option("--refresh", help="Fetch again what has changed on the server.")
    ] = False,
    keep_both: Annotated[
        bool, Option("--keep-both", help="Save beside an existing file that differs.")
    ] = False,
    limit_rate: Annotated[
        str | None, Option(metavar="RATE", help="Bytes a second for all the files, such as 2M.")
    ] = None,
) -> None:
    """The flags of both commands."""


def folders(
    recursive: Annotated[
        bool, Option("-r", "--recursive", help="Copy the folder at the URL, with its paths.")
    ] = False,
    delete: Annotated[
        bool, Option("--delete", help="Delete a folder's files that the server has withdrawn.")
    ] = False,
    include: flags.Include = None,
    exclude: flags.Exclude = None,
) -> None:
    """The flags that copy a folder."""


@flags.with_flags(flags.saving, folders, archives, flags.waiting)
def get(
    context: Context,
    urls: flags.Urls = None,
    input_file: flags.InputFile = None,
    sha256: Annotated[
        list[str] | None, Option(metavar="HEX", help="The checksum; once for each URL, in order.")
    ] = None,
    checksum: Annotated[
        list[str] | None,
        Option(metavar="ALGO:HEX", help="md5, sha1, sha256 or sha512; once for each URL."),
    ] = None,
    checksums: Annotated[
        str | None, Option(metavar="FILE_OR_URL", help="A list of sums, such as SHA256SUMS.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Save a single URL under this name.")
    ] = None,
    mirrors: Annotated[
        list[str] | None,
        Option("--mirror", metavar="URL", help="Another URL of the same file; may be repeated."),
    ] = None,
    **options: Any,
) -> None:
    options |= {"sha256": sha256, "checksum": checksum, "checksums": checksums}
    options |= {"name": name, "mirrors": mirrors}
    if urls or input_file or "://" not in (checksums or ""):
        options |= _urls(urls or [], input_file)
    submit_request(context, "downloads", **request_fields(**options))


@flags.with_flags(flags.saving, archives, flags.waiting)
def release(
    context: Context,
    manifest: Annotated[
        str, Argument(metavar="MANIFEST", help="A JSON file or its URL; - is standard input.")
    ],
    **options: Any,
) -> None:
    if manifest.lower().startswith(("http://", "https://")):
        submit_request(context, "release_url", url=manifest, **request_fields(**options))
    submit_request(context, "releases", manifest=manifest, **request_fields(**options))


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
    """It would only be copied to the output folder."""
    if not os.path.isfile(argument) or os.path.getsize(argument) > MAX_TEXT_BYTES:
        return
    with suppress(OSError), open(argument, "rb") as file:
        # Without its zero bytes and its mark, UTF-16 reads as any other text does.
        if _BEGINS_WITH_A_URL.match(file.read(4096).replace(b"\0", b"")):
            uri = Path(argument).absolute().as_uri()
            hint = f"to fetch them, run `tugline get --input-file {shlex.quote(argument)}`"
            raise InputError(f"{argument} is a list of URLs: {hint}. To copy it, name it as {uri}")


def request_fields(password_file: Path | None, no_extract: bool, **options: Any) -> dict[str, Any]:
    return with_passwords(password_file, **options, extract=not no_extract)


def with_passwords(password_file: Path | None, **options: Any) -> dict[str, Any]:
    if password_file is None:
        return options
    if options["password"] is not None:
        raise InputError("Give --password or --password-file, not both")
    lines = [line for line in read_text(password_file, "password file").split("\n") if line.strip()]
    if not lines:
        raise InputError(f"The password file {password_file} is empty")
    return options | {"passwords": lines}
