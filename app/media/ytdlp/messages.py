"""Picks out the warnings of yt-dlp that affect the result, and cleans its messages. No I/O."""

import re
from collections.abc import Iterable

COOKIES_EXPIRED, LISTING_CUT = "COOKIES_EXPIRED", "LISTING_CUT"
SKIPPED_FORMATS = r"formats have been skipped as they are missing|formats require a \w* ?PO Token"

# It warns of much else, such as a missing view count. Many extractors also request manifests
# that may not exist, so a 404 means nothing.
_MEANINGS = {
    "PREVIEW_ONLY": r"\b(only|just)\b[^.]*\bpreview|\bpreview\b[^.]*\b(only|limited)\b"
    r"|using a sample",
    "VERSIONS_MISSING": rf"formats may be missing|{SKIPPED_FORMATS}"
    r"|failed to download (m3u8|mpd|ism|f4m)[^:]*: (?!HTTP Error (400|404|410))",
    COOKIES_EXPIRED: r"cookies are no longer valid",
    LISTING_CUT: r"giving up after",
}


def warnings_in(warnings: Iterable[str]) -> dict[str, str]:
    """Messages by code."""
    found: dict[str, str] = {}
    for warning in warnings:
        for code, words in _MEANINGS.items():
            if re.search(words, warning, re.IGNORECASE):
                found.setdefault(code, f"yt-dlp says: {presentable(warning)}")
    return found


def presentable(text: str) -> str:
    """Remove advice on yt-dlp's flags, which Tugline lacks, and URLs, which may be signed."""
    noise = r"^(ERROR: *)?(\r?\[[\w:]+\] *)?|\(caused by.*|; please report this.*"
    text = re.sub(noise, "", text, flags=re.I | re.S)
    sentences = [s for s in re.split(r"(?<=[.!?])\s+|\n", text) if s.strip()]
    kept = sentences[:1] + [s for s in sentences[1:] if not re.search(r"\s--\w|://", s)]
    text = re.sub(r"\w+://\S+|(?<=url: )/\S+|\S*\?\S+=\S*", "(an address)", " ".join(kept))
    text = re.sub(r"[,;]? *\b(use|pass|try|add)\b[^.]*\s--\w[^.]*", "", text, flags=re.I)
    return " ".join(text.split())[:400]
