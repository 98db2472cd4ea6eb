"""Reads a list of URLs, plain or in aria2's form: mirrors after tabs, and options below."""

import re
from difflib import get_close_matches
from typing import Any

from app.core.errors import InputError
from app.core.links import find_entries, without_other_columns

_OPTION = re.compile(r"([A-Za-z][A-Za-z0-9_-]*)\s*=\s*(.*)")
_FIELDS = ("out", "dir", "checksum")
_HEADERS = {"referer": "Referer", "user-agent": "User-Agent"}
_LOGIN = ("http-user", "http-passwd")
_KNOWN = {*_FIELDS, *_HEADERS, *_LOGIN, "header"}
# They tune how aria2 gets a file, and not which file it is or where it goes.
_TUNING = re.compile(
    r"split|continue|(min-split|piece)-\w+|max-(connection-per-server|tries)|retry-wait"
    r"|(connect-)?timeout|file-allocation|remote-time|check-integrity|gid"
)

Entry = dict[str, Any]  # The fields of a `UrlOptions`.


def parse_input_file(text: str, where: str) -> list[tuple[str, Entry]]:
    """Each URL with its options, which include its line number for error messages."""
    entries: list[tuple[str, Entry]] = []
    last_entries: list[tuple[str, Entry]] = []  # The options below belong to these.
    for number, line in enumerate(without_other_columns(text).split("\n"), 1):
        at = f"Line {number} of {where}"
        stripped = line.strip()
        option = _OPTION.fullmatch(stripped)
        if option and (line[0].isspace() or option[1].lower() in _KNOWN):
            if len(last_entries) != 1:
                raise InputError(f"{at}: {option[1]}= must follow a line with one file's URLs")
            _apply(last_entries[0][1], option[1].lower(), option[2], at)
        elif found := _entries(line, at):
            entries += (last_entries := found)
        elif stripped and not stripped.startswith("#"):
            if (
                last_entries
                and line[0].isspace()
                and stripped.split()[0].lower().rstrip(":") in _KNOWN
            ):
                raise InputError(f"{at}: an option has the form name=value")
            last_entries = []
    return entries


def _entries(line: str, at: str) -> list[tuple[str, Entry]]:
    links = find_entries(line)
    if "\t" in line.strip() and len(links) > 1:
        cells = [cell for cell in map(find_entries, line.split("\t")) if cell]
        if len(cells) >= len(links) and all(len(cell) == 1 for cell in cells):
            return [(links[0], {"where": at, "mirrors": links[1:]})]
    return [(link, {"where": at}) for link in links]


def _apply(entry: Entry, key: str, value: str, at: str) -> None:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        value = value[1:-1]
    if key in _FIELDS:
        if not value or entry.setdefault(key, value) != value:
            raise InputError(f"{at}: give {key}= one value for each file")
        entry.setdefault("lines", {})[key] = at
    elif key in _LOGIN:
        entry[key.replace("-", "_")] = value
    elif key in _KNOWN:
        entry.setdefault("headers", []).append(
            f"{_HEADERS[key]}: {value}" if key in _HEADERS else value
        )
    elif not _TUNING.fullmatch(key):
        is_a_sum = re.fullmatch(r"(sha|md)-?\d+(sum)?|hash", key)
        if meant := ["checksum"] if is_a_sum else get_close_matches(key, _FIELDS, 1, 0.75):
            raise InputError(f"{at}: there is no option {key}=. Did you mean {meant[0]}=?")
        entry.setdefault("ignored", []).append(f"{at}: {key}= is not supported, and was ignored")
