"""`tugline media`."""

from typing import Annotated, Any

from typer import Context, Option

from app.cli import flags
from app.cli.group import submit_request


def choosing(
    max_height: Annotated[
        int | None, Option(min=1, max=100_000, metavar="PIXELS", help="Cap the quality.")
    ] = None,
    audio_only: Annotated[bool, Option("--audio-only", help="Save only the audio.")] = False,
    audio_language: Annotated[
        str | None, Option(metavar="LANG", help="The audio's language, such as de.")
    ] = None,
    subtitles: Annotated[
        list[str] | None, Option(metavar="LANGS", help="Save subtitles too: en,de or all.")
    ] = None,
    name: Annotated[
        str | None,
        Option(
            metavar="TEMPLATE",
            help="The file's path, from {title}, {id}, {account}, {date}, {site}, {playlist}, "
            "{index}, {year} and {episode}.",
        ),
    ] = None,
    layout: Annotated[
        str | None,
        Option(metavar="tv", help="Name and describe videos as Jellyfin and Kodi expect."),
    ] = None,
    include: flags.Include = None,
    exclude: flags.Exclude = None,
    since: Annotated[
        str | None,
        Option(metavar="DATE", help="Take only what came out since, such as 2024-05-31."),
    ] = None,
    min_duration: Annotated[
        str | None, Option(metavar="TIME", help="Leave out what is shorter, such as 90s.")
    ] = None,
    max_duration: Annotated[
        str | None, Option(metavar="TIME", help="Leave out what is longer, such as 2h.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Take a playlist's first N, or a follow's newest N."),
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on any warning.")] = False,
    keep_both: Annotated[
        bool, Option("--keep-both", help="Number the new file if its name is taken.")
    ] = False,
) -> None:
    """The flags that say what to save of a video."""


@flags.with_flags(choosing, flags.saving, flags.waiting)
def media(
    context: Context, urls: flags.Urls = None, input_file: flags.InputFile = None, **options: Any
) -> None:
    submit_request(context, "media", urls=flags.given_urls(urls, input_file), **options)
