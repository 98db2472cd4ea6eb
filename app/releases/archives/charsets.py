"""Guesses the legacy encoding of file names.

General detectors need paragraphs, and a name may have two letters. So each candidate is charged
roughly the bits that its language would need to write the decoded names, and the cheapest wins.
"""

import itertools
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial

from charset_normalizer.constant import COMMON_CHINESE_CHARACTERS

_ODD = 24.0  # A character that hardly ever appears in a name.
_WORD = re.compile(r"[^\W\d_]+")
_CJK_MARKS = "、。・ー「」『』【】（）《》〈〉！？：，～―…“”‘’＆＿－　☆★♪々"

# Initial consonants, vowels and finals, by their place in Unicode's order, that most syllables use.
_RARE_INITIALS = {1, 4, 8, 10, 13}
_USUAL_VOWELS = {0, 1, 4, 5, 6, 8, 9, 12, 13, 17, 18, 19, 20}
_USUAL_FINALS = {0, 1, 4, 8, 16, 17, 21}


def guess_encoding(names: Sequence[bytes]) -> str:
    parts = {part for name in names for part in name.split(b"/") if not part.isascii()}

    def total(encoding: str) -> float:
        handicap, cost = _CANDIDATES[encoding]
        try:
            return handicap + sum(cost(part.decode(encoding)) for part in parts)
        except UnicodeError:
            return float("inf")

    return min(_CANDIDATES, key=total)


def _alphabetic(usual: str, rare: str, is_latin: bool, text: str) -> float:
    cost = 0.0
    for character in text:
        if character.isascii():
            cost += 4.5 if is_latin or not character.isalpha() else 5
        elif character.lower() in usual:
            cost += (6 if is_latin else 4.2) + character.isupper()
        else:
            cost += 10 if character.lower() in rare else _ODD
    for word in _WORD.findall(text):
        if word.isascii():
            continue
        for one, other in itertools.pairwise(word):
            if one.islower() and other.isupper():
                cost += 8
            # Accents stand between plain letters; other alphabets do not mix with them.
            if is_latin:
                cost += 4 * (not one.isascii() and not other.isascii())
            else:
                cost += 10 * (one.isascii() != other.isascii())
        if is_latin and not any(map(str.isascii, word)):
            cost += 4
    return cost


def _ideographic(cost_of: Callable[[str], float], text: str) -> float:
    cost = sum(4.5 if c.isascii() else 9 if c in _CJK_MARKS else cost_of(c) for c in text)
    # An accent and the letter after it can pass for one ideograph in the middle of a word.
    glued = re.findall(r"[A-Za-z][^\0-\x7f](?![^\0-\x7f])|(?<![^\0-\x7f])[^\0-\x7f][a-z]", text)
    return cost + sum(12 if re.search("[a-z]", pair) else 6 for pair in glued)


def _code(character: str, encoding: str) -> int:
    return int.from_bytes(character.encode(encoding, "ignore"))


def _is_common_han(character: str) -> bool:
    return character in COMMON_CHINESE_CHARACTERS


def _japanese(encoding: str, character: str) -> float:
    code = _code(character, "cp932")
    if 0x829F <= code <= 0x8396:  # Kana
        return 6.5
    if 0x889F <= code <= 0x9872:  # The first level of kanji
        return 9.5 if _is_common_han(character) else 12
    if 0xA6 <= code <= 0xDF:  # Half-width kana
        return 9 if encoding == "cp932" else _ODD
    return 12 if 0x824F <= code <= 0x829A else 19 if 0x989F <= code <= 0xEAA4 else _ODD


def _simplified(character: str) -> float:
    code = _code(character, "gb2312")
    if 0xB0A1 <= code <= 0xD7F9:  # The first level of hanzi
        return 9 if _is_common_han(character) else 13
    return 19 if unicodedata.category(character) == "Lo" else _ODD


def _traditional(character: str) -> float:
    code = _code(character, "cp950")
    if 0xA440 <= code <= 0xC67E:  # Big5's frequent characters
        return 9 if _is_common_han(character) else 13
    return 21 if code >= 0xC940 else _ODD


def _korean(character: str) -> float:
    if not "가" <= character <= "힣" or len(character.encode("euc_kr")) != 2:
        return _ODD
    rest, final = divmod(ord(character) - ord("가"), 28)
    initial, vowel = divmod(rest, 21)
    oddities = (initial in _RARE_INITIALS) + (vowel not in _USUAL_VOWELS)
    return (8.5 if final == 0 else 10) + 4 * oddities + 5 * (final not in _USUAL_FINALS)


_western = partial(_alphabetic, "äöüßéèêâàáíóúñçãåº", "îôûëïùìòõøæœÿý°ª§£€’–«»´", True)
_central = partial(_alphabetic, "áéíóúýčěřšžůąćęłńśżöü", "őňťďźűôäľĺŕăâîşţđ", True)
_cyrillic = partial(_alphabetic, "абвгдезийклмнопрстучыья", "ёжфхцшщъэюіїєґ№«»–", False)
_turkish = partial(_alphabetic, "çğıöşü", "âîû", True)

# The handicap, in bits, stands for how seldom archives use the encoding. The first wins a tie.
_CANDIDATES: dict[str, tuple[float, Callable[[str], float]]] = {
    "cp437": (0, _western),
    "cp850": (1, _western),
    "cp1252": (1, _western),
    "cp932": (0, partial(_ideographic, partial(_japanese, "cp932"))),
    "gbk": (0, partial(_ideographic, _simplified)),
    "cp950": (2, partial(_ideographic, _traditional)),
    "cp949": (2, partial(_ideographic, _korean)),
    "euc_jp": (5, partial(_ideographic, partial(_japanese, "euc_jp"))),
    "cp866": (1, _cyrillic),
    "cp1251": (3, _cyrillic),
    "cp852": (3, _central),
    "cp1250": (5, _central),
    "cp857": (5, _turkish),
}
