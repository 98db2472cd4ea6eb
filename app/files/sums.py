"""Lists of checksums, as sha256sum, BSD's tools, OpenSSL, PowerShell and people write them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote, urlsplit

from app.core.errors import InputError
from app.core.file_names import safe_name
from app.core.settings import Settings
from app.core.textfiles import read_text
from app.core.urls import origin, parse_http_url, without_query
from app.files.plan import DownloadSpec
from app.files.sources import Source, is_file_name, local_path
from app.jobs.lane import load
from app.net.download.checksums import LENGTHS, Checksums, combined, parse_checksum

Sums = dict[str, Checksums]  # By path. A sum that stands alone has the path "".

# A download that its server has yet to name stores the whole list. This limits their total.
_MOST_STORED_ENTRIES = 250_000
_HEX = r"(?P<hex>[0-9A-Fa-f]{32,128})"
_LABEL = r"(?P<label>(?i:MD|SHA|BLAKE|RMD|SM)[\w/-]*?\d\w*)"
_LINES = [
    re.compile(pattern)
    for pattern in (
        rf"{_LABEL} ?\((?P<name>.*)\) ?= ?{_HEX}",
        rf"(?:{_LABEL}[\s:=,;]+)?\\?{_HEX}(?:[\s,;]+\*?(?P<name>.*))?",
        rf"(?P<name>.*?)[\s:=,;]+(?:{_LABEL}[\s:=,;]+)?{_HEX}",
    )
]
_LOOKS_LIKE_A_SUM = re.compile(r"(?<![\w+/])[0-9A-Fa-f]{20}")
# Windows's certutil prints the name on the line above the sum, and once spaced the sum's bytes.
_CERTUTIL = re.compile(
    rf"^{_LABEL}\W+(?:hash of (?:file )?|\w+ \w+ )(?P<name>.+?) ?:\r?\n"
    r"(?P<hex>(?:[0-9A-Fa-f]{2} ?){16,64})",
    re.MULTILINE,
)
_SIGNATURE = re.compile(r"-----BEGIN PGP SIGNATURE-----.*", re.DOTALL)


def read_sums(
    source: str, files: Sequence[Source], spec: DownloadSpec, settings: Settings
) -> tuple[Sums, str]:
    """From a file or a URL. Also return what to call the list in a message."""
    if spec.trusted and (path := local_path(source)):
        path = Path(source) if source == "-" else path
        return parse_sums(read_text(path, "list of checksums"), source), source
    url, credentials = parse_http_url(source, ftp=spec.trusted)
    # The command's headers are for the files' servers, and the list may be on another.
    servers = {origin(file.url): file.url for file in files if not file.path}
    own = servers.get(origin(url)) or next(iter(servers.values()), url)
    access, where = spec.access.for_url(own).for_url(url, credentials), without_query(url)
    fetch_text = load("app.files.documents:fetch_text")  # The HTTP client is slow to import.
    text = fetch_text(url, "list of checksums", access, spec.trusted, settings)
    return parse_sums(text, where), where


def parse_sums(text: str, where: str) -> Sums:
    sums: Sums = {}
    text = _CERTUTIL.sub(_as_bsd_line, text)
    for number, raw in enumerate(_SIGNATURE.sub("", text).splitlines(), 1):
        line = raw.replace('"', "").replace("`", "").replace("|", " ").strip("\ufeff").strip()
        if line.startswith(("#", ";")) or not _LOOKS_LIKE_A_SUM.search(line):
            continue
        try:
            name, checksums = _entry(line)
            sums[name] = combined(name or "The file", sums.get(name, {}), checksums)
        except InputError as error:
            raise InputError(f"Line {number} of {where}: {error.message}") from None
    if not sums:
        raise InputError(f"{where} holds no checksum")
    return sums


def _as_bsd_line(found: re.Match[str]) -> str:
    return f"{found['label']} ({found['name']}) = {found['hex'].replace(' ', '')}"


def _entry(line: str) -> tuple[str, Checksums]:
    match = next(filter(None, (form.fullmatch(line[:2000]) for form in _LINES)), None)
    if match is None:
        raise InputError(f"it is not a checksum ({', '.join(LENGTHS)}) and a file's name")
    name = re.sub(r"\\+", "/", (match["name"] or "").strip()).removeprefix("./")
    stated = f"{match['label']}:{match['hex']}" if match["label"] else match["hex"]
    return normalize("NFC", "" if name == "-" else name), parse_checksum(stated)


def with_sums(sources: Sequence[Source], sums: Sums, where: str) -> list[Source]:
    """Give each source the checksums that the list has for it."""
    by_name: dict[str, list[str]] = defaultdict(list)
    for path in sums:
        by_name[_file_name(path)].append(path)
    found = [_listed_as(source, by_name, sums, where) for source in sources]
    if len(sums) == len(sources) == 1 and ("" in sums or not _is_named(sources[0])):
        found = list(sums)  # One sum for one file.
    if all(path is None and _is_named(s) for path, s in zip(found, sources, strict=True)):
        what = sources[0].name if len(sources) == 1 else "any of these files"
        raise InputError(f"{where} has no checksum for {what}")
    unique = {name: sums[paths[0]] for name, paths in by_name.items() if len(paths) == 1}
    unnamed = sum(path is None and not _is_named(s) for path, s in zip(found, sources, strict=True))
    if unnamed * len(unique) > _MOST_STORED_ENTRIES:
        raise InputError(f"{unnamed} URLs do not name their files, too many to look up in {where}")
    return [
        _checked(source, path, sums, unique) for source, path in zip(sources, found, strict=True)
    ]


def not_listed(name: str) -> tuple[str, str]:
    return "NOT_VERIFIED", f"{name} is not in the list of checksums, so it was not verified"


def _checked(source: Source, path: str | None, sums: Sums, unique: Sums) -> Source:
    if path is not None:
        return replace(source, checksums=combined(source.name, source.checksums, sums[path]))
    if not _is_named(source):
        return replace(source, sums=unique)
    warnings = [] if source.checksums else [not_listed(source.name)]
    return replace(source, warnings=[*source.warnings, *warnings])


def _is_named(source: Source) -> bool:
    """Whether its name is known before the server answers."""
    return bool(source.path) or is_file_name(_file_name(_own_path(source)))


def _listed_as(source: Source, by_name: dict[str, list[str]], sums: Sums, where: str) -> str | None:
    """The list's entry for this file. Of several with its name, the one with the closest path."""
    own = _own_path(source)
    paths = by_name.get(_file_name(own) or source.name) or by_name.get(source.name, [])
    if len(paths) < 2:
        return next(iter(paths), None)
    folders = own.split("/")
    endings = ("/".join(folders[start:]) for start in range(len(folders)))
    if exact := next((ending for ending in endings if ending in sums), None):
        return exact
    scores = {path: _shared_ending(path, own) for path in paths}
    most = max(scores.values())
    best = [path for path in paths if scores[path] == most]
    if any(sums[path] != sums[best[0]] for path in best):
        raise InputError(f"{where} lists both {best[0]} and {best[1]}: which is {source.url}?")
    return best[0]


def _shared_ending(path: str, other: str) -> int:
    """How many of their last names two paths have in common."""
    pairs = zip(reversed(path.split("/")), reversed(other.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _own_path(source: Source) -> str:
    return normalize("NFC", str(source.path or unquote(urlsplit(source.url).path)))


def _file_name(path: str) -> str:
    return safe_name(Path(path).name, fallback="")
