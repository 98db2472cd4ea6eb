"""Splits text into the words that searches and the ship rule compare."""

import re
import unicodedata

# These scripts put no spaces between words, so each character counts as one. So does an emoji.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\u2600-\u27bf\U0001f300-\U0001faff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST_WORD = 100


def unaccented(text: str) -> str:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", plain)


def words_of(text: str) -> list[str]:
    """Case, accents and punctuation do not matter."""
    return [word[:_LONGEST_WORD] for word in _WORD.findall(unaccented(text).casefold())]
