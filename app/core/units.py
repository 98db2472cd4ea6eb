"""Sizes, durations and counts, as people type and read them."""

import re
from collections.abc import Sequence

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?(?:/s)?", re.IGNORECASE)
_BIT_RATE = re.compile(
    r"(\d+(?:\.\d+)?)\s*(?=[kKMG]b/s|.bps|.(?i:bit))([kmgKMG])(?i:b/s|bps|bits?(?:/s)?)"
)
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_SPAN = r"(\d+(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?) ?"


def parse_size(text: str) -> int:
    """Read `500`, `64k`, `1.5M` or `2 GiB`. Every prefix is a power of 1024, as in curl.

    A link's speed in bits, such as `8Mb/s` or `8 Mbps`, is converted to bytes.
    """
    if bits := _BIT_RATE.fullmatch(text.strip()):
        return int(float(bits[1]) * 1000 ** " kmg".index(bits[2].lower()) / 8)
    match = _SIZE.fullmatch(text.strip())
    if not match:
        raise ValueError(f"{text!r} is not a size such as 500K, 2M or 1.5G")
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2].lower() or " "))


def format_size(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:.1f} TiB"


def parse_duration(text: str) -> float:
    """Seconds, from `90s`, `6h`, `1h30m` or `2 days`. A bare number could mean any of them."""
    words = " ".join(text[:100].lower().split())
    if not re.fullmatch(f"(?:{_SPAN})+", words):
        raise ValueError(f"{text[:40]!r} is not a time such as 30m, 6h or 2d")
    return sum(float(count) * _UNITS[unit[0]] for count, unit in re.findall(_SPAN, words))


def format_duration(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(items: Sequence[str], most: int = 5) -> str:
    """Such as `a, b, c and 12 more`."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
