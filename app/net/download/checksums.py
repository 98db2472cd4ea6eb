"""Checksums as users and servers state them, and the test of a file against them."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress

from app.core.errors import InputError, RetryableError

Checksums = dict[str, str]  # Lower-case hex by algorithm.

# Hex digits by algorithm, weakest first.
LENGTHS = {"md5": 32, "sha1": 40, "sha224": 56, "sha256": 64, "sha384": 96, "sha512": 128}

_BY_LENGTH = {length: algorithm for algorithm, length in LENGTHS.items()}
_LABELLED = re.compile(r"([A-Za-z][\w-]*)\s*[:=]\s*(.*)", re.DOTALL)
_IN_FRAGMENT = re.compile(r"[#&]((?:md|sha|blake)[\w-]*\d\w*)=([^&]*)", re.IGNORECASE)
_IN_FIELD = re.compile(r"([\w-]+)=:?([\w+/=]+)")
_NAMES_A_DIGEST = re.compile("digest|hash|md5|checksum", re.IGNORECASE)
# Of the whole file, whichever range of it the response holds.
_FILE_FIELDS = ("Repr-Digest", "Digest", "X-Goog-Hash")
_FILE_HEADERS = {"X-Ms-Blob-Content-Md5": "md5"} | {f"X-Checksum-{a}": a for a in LENGTHS}
# Of the response's body.
_BODY_FIELDS = ("Content-Digest",)
_BODY_HEADERS = {"Content-MD5": "md5"} | {f"X-Amz-Checksum-{a}": a for a in ("sha1", "sha256")}


def algorithm_named(label: str) -> str:
    """`SHA-256` and OpenSSL's `SHA2-256` are both `sha256`."""
    return re.sub(r"(?<=sha)2[-_]|[-_]", "", label.lower())


def parse_checksum(text: str, algorithm: str | None = None) -> Checksums:
    """Reads `ALGO:HEX`, aria2's `ALGO=HEX`, or bare hex, whose length tells the algorithm."""
    digest = text.strip().lower()
    if match := _LABELLED.fullmatch(digest):
        label, digest = algorithm_named(match[1]), match[2]
        if algorithm not in (None, label):
            raise InputError(f"{text[:80]!r} is not a {algorithm} checksum")
        algorithm = label
    algorithm = algorithm or _BY_LENGTH.get(len(digest))
    if algorithm not in LENGTHS:
        known = ", ".join(LENGTHS)
        raise InputError(f"{text[:80]!r} is not a checksum: give ALGO:HEX, with one of {known}")
    if not re.fullmatch(f"[0-9a-f]{{{LENGTHS[algorithm]}}}", digest):
        digits = f"{LENGTHS[algorithm]} hex digits"
        raise InputError(f"{text[:80]!r} is not a {algorithm} checksum, which has {digits}")
    return {algorithm: digest}


def in_fragment(url: str) -> Checksums:
    """As package indexes link to files: `a.whl#sha256=HEX`."""
    if "#" not in url:
        return {}
    found = _IN_FRAGMENT.findall(url, url.index("#"))
    return combined(url, *(parse_checksum(f"{label}:{digest}") for label, digest in found))


def combined(what: str, *stated: Mapping[str, str]) -> Checksums:
    found: Checksums = {}
    for checksums in stated:
        for algorithm, digest in checksums.items():
            if found.setdefault(algorithm, digest) != digest:
                raise InputError(f"{what[:200]} is given two different {algorithm} checksums")
    return found


def announced(headers: Mapping[str, str], body_is_whole: bool) -> Checksums:
    """The strongest digest that a response states of its file. A malformed one is left out."""
    if not _NAMES_A_DIGEST.search(" ".join(headers)):
        return {}  # Most responses, and looking for each header in turn is slow.
    stored_as = headers.get("X-Goog-Stored-Content-Encoding", "identity")
    if stored_as != headers.get("Content-Encoding", "identity") and stored_as != "identity":
        return {}  # Unpacked on the way, while the digest is of what is stored.
    fields = _FILE_FIELDS + (_BODY_FIELDS if body_is_whole else ())
    singles = _FILE_HEADERS | (_BODY_HEADERS if body_is_whole else {})
    stated = [pair for name in fields for pair in _IN_FIELD.findall(headers.get(name, ""))]
    stated += [(label, headers[name]) for name, label in singles.items() if name in headers]
    found = {}
    for label, value in stated:
        algorithm = "sha1" if label.lower() == "sha" else algorithm_named(label)
        if digest := _as_hex(value.strip(), LENGTHS.get(algorithm)):
            found[algorithm] = digest
    return next(({a: found[a]} for a in reversed(LENGTHS) if a in found), {})


def _as_hex(value: str, length: int | None) -> str | None:
    if len(value) == length and re.fullmatch(r"[0-9A-Fa-f]+", value):
        return value.lower()
    with suppress(ValueError):
        if len(digest := base64.b64decode(value, validate=True).hex()) == length:
            return digest
    return None


def check(digests: Mapping[str, str], checksums: Mapping[str, str]) -> None:
    for name, expected in checksums.items():
        if (found := digests[name]) != expected:
            message = f"The {name} checksum is {found}, but {expected} was expected"
            raise RetryableError("CHECKSUM_MISMATCH", message)
