"""Compares language tags, which manifests, files and people each spell in their own way."""

import re

# Sites label written Chinese by its script or by a region that uses the script.
_CHINESE_SCRIPTS = {"cn": "hans", "sg": "hans", "tw": "hant", "hk": "hant", "mo": "hant"}


def same_language(one: str | None, other: str | None) -> bool:
    """`en`, `eng` and `en-US` are one language; `en-GB` and `en-US` are not."""
    if not (one and other):
        return False
    (first, region), (second, other_region) = _parts(one), _parts(other)
    if region and other_region and region != other_region:
        return False
    return first == second or _three_letters(first) == _three_letters(second)


def name_safe(language: str | None) -> str:
    """As it goes into a file's name."""
    return re.sub(r"[^A-Za-z0-9]+", "-", language or "").strip("-")[:35] or "und"


def iso_639_2(language: str | None) -> str | None:
    """As MP4 stores it."""
    code = _three_letters(_parts(language)[0]) if language else ""
    return code if re.fullmatch("[a-z]{3}", code) else None


def _parts(tag: str) -> tuple[str, str]:
    language, _, region = tag.strip().lower().replace("_", "-").partition("-")
    if language in ("zh", "zho", "chi"):
        region = _CHINESE_SCRIPTS.get(region, region.partition("-")[0])
    return language, region


# ISO 639-2 has two codes for these. Matroska uses the one on the left.
_BIBLIOGRAPHIC = {
    "alb": "sqi", "arm": "hye", "baq": "eus", "bur": "mya", "chi": "zho", "cze": "ces",
    "dut": "nld", "fre": "fra", "geo": "kat", "ger": "deu", "gre": "ell", "ice": "isl",
    "mac": "mkd", "mao": "mri", "may": "msa", "per": "fas", "rum": "ron", "slo": "slk",
    "tib": "bod", "wel": "cym",
}  # fmt: skip


def _three_letters(code: str) -> str:
    if len(code) != 2:
        return _BIBLIOGRAPHIC.get(code, code)
    # yt-dlp takes a third of a second to load, which most streams never need.
    from yt_dlp.utils import ISO639Utils

    return str(ISO639Utils.short2long(code) or code)
