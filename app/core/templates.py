"""Templates for a saved file's path, such as `{account}/{date} {title}`."""

import re
from collections.abc import Mapping
from pathlib import Path

from app.core.file_names import visible_name

FIELDS = ("title", "id", "account", "date", "site", "playlist", "index", "year", "episode")

# yt-dlp's spelling, such as %(title)s, is accepted too, since many people know it.
_FIELD = re.compile(r"\{(\w*)\}|%\((\w+)\)\d*[sd]")
_ALIASES = {
    "show": "playlist",
    "uploader": "account",
    "channel": "account",
    "upload_date": "date",
    "playlist_title": "playlist",
    "playlist_index": "index",
}
_SUFFIX = re.compile(r"\.(\{ext\}|%\(ext\)s|mp4|m4a|mp3)$", re.IGNORECASE)
_NAME_BYTES = 200  # Leaves room for a number, a language and a suffix.


def check_template(template: str) -> str:
    """Raises `ValueError`. Returns it without a suffix, which the content decides."""
    text = _SUFFIX.sub("", template.strip().replace("\\", "/"))
    parts = [part.strip() for part in text.split("/")]
    if text.startswith(("/", "~/")) or re.match(r"[A-Za-z]:/", text) or ".." in parts:
        raise ValueError("it must stay below the output folder")
    if not all(parts):
        raise ValueError("it has an empty file or folder name")
    if any(part.startswith(".") for part in parts):
        raise ValueError("a leading dot would hide the file")
    strays = re.findall(r"\{[^}]{0,30}\}?|\}|%\([^)]{0,30}\)?", _FIELD.sub(_unless_known, text))
    if strays:
        known = ", ".join(f"{{{field}}}" for field in FIELDS)
        raise ValueError(f"{strays[0]} is not a field; the fields are {known}")
    return "/".join(parts)


def fields_in(template: str | None) -> set[str]:
    return set(map(_name, _FIELD.finditer(template or "")))


def fill(template: str, values: Mapping[str, str | None]) -> Path:
    """A value never adds a folder. One that is unknown is left out, and so is its empty folder."""

    values = {**values, "year": (values.get("date") or "")[:4]}

    def value(match: re.Match[str]) -> str:
        text = re.sub(r"[\s/\\:*?\"<>|]+", " ", values.get(_name(match)) or "").strip(" .")
        return text.encode(errors="replace")[:140].decode(errors="ignore")

    *folders, name = (_FIELD.sub(value, part).strip(" -_") for part in template.split("/"))
    folders = [visible_name(folder, "_", _NAME_BYTES) for folder in folders if folder]
    return Path(*folders, visible_name(name, "video", _NAME_BYTES))


def _name(match: re.Match[str]) -> str:
    name = match[1] or match[2] or ""
    return _ALIASES.get(name, name)


def _unless_known(match: re.Match[str]) -> str:
    return "" if _name(match) in FIELDS else match[0]
