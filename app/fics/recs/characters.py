"""Whether a name in a tag is one of a ship rule's characters."""

import re
from difflib import SequenceMatcher
from enum import IntEnum

from app.fics.recs.words import words_of

# Words that people put after a pairing, which must not be taken for a surname.
_COMMENTS = frozenset(
    words_of(
        "endgame end ust pre slash preslash relationship freeform established eventual main au "
        "only if is are as in for at kinda sorta maybe slow pining mutual romance fluff smut angst "
        "sex kiss first centric otp ship shipping pairing canon friendship hints undertones vibes "
        "non noncon dubcon consensual married marriage forever tension subtext feels"
    )
)
_POSSESSIVE = re.compile(r".*\w('s|s')\s")
_SHORTEST_NICKNAME = 3


class Likeness(IntEnum):
    NONE = 0
    # The first name with a surname that the rule does not know: an AU's, or another person's.
    FIRST_NAME = 1
    SURE = 2


def likeness(name: str, aliases: list[str]) -> Likeness:
    """`aliases` start with the usual name. AO3 gives a person's names as `one | another`."""
    known = [words for words in map(words_of, aliases) if words]
    # "Dean's Mother" is not Dean, and "Fem!Dean" is.
    forms = (_POSSESSIVE.sub("", form).rstrip("! ").rpartition("!")[2] for form in name.split("|"))
    return max(_likeness(words_of(form), form, known) for form in forms) if known else Likeness.NONE


def has_name(name: str, full_name: str) -> bool:
    return _is_in(words_of(full_name), words_of(name))


def _likeness(words: list[str], as_typed: str, known: list[list[str]]) -> Likeness:
    while len(words) > 1 and (end := _comment_at(words)):
        words = words[:end]
    best = Likeness.NONE
    for alias in known:
        if _is_short_for(words, alias) or (len(alias) > 1 and _is_in(alias, words)):
            return Likeness.SURE
        for place, word in enumerate(words):
            if len(alias) == 1 and _is_same(word, alias[0]):
                surname = words[place + 1 :]
                # Someone whom the rule knows by one word, as Sherlock, may have any surname.
                if alias is known[0] or not surname or _is_lower_case(surname[0], as_typed):
                    return Likeness.SURE
                best = Likeness.FIRST_NAME
    return best


def _comment_at(words: list[str]) -> int:
    return next((place for place, word in enumerate(words) if place and word in _COMMENTS), 0)


def _is_in(alias: list[str], words: list[str]) -> bool:
    """With middle names between, the family name first, syllables apart, or an initial."""
    if all(any(_is_same(word, part) for word in words) for part in alias):
        return True
    runs = ("".join(words[start:end]) for end in range(len(words) + 1) for start in range(end))
    return "".join(alias) in runs or words[-2:] == [alias[0], alias[-1][0]]


def _is_short_for(words: list[str], alias: list[str]) -> bool:
    """ "Eddie" for Eddie Diaz, "Buck" for Evan Buckley, and "Steve Rogers" for Steven Rogers."""
    if not words or len(words[0]) < _SHORTEST_NICKNAME:
        return words == alias[:1]
    if len(words) == 1:
        return any(part.startswith(words[0]) for part in alias)
    is_same_family = len(alias) > 1 and words[-1] == alias[-1]
    return is_same_family and (alias[0].startswith(words[0]) or words[0].startswith(alias[0]))


def _is_same(word: str, name: str) -> bool:
    """A long name may have a typo, and k matches c, as in Viktor and Victor."""
    if word == name or min(len(word), len(name)) < 5 or word[0] != name[0]:
        return word == name
    return SequenceMatcher(None, word.replace("k", "c"), name.replace("k", "c")).ratio() >= 0.85


def _is_lower_case(word: str, as_typed: str) -> bool:
    return not as_typed.islower() and bool(re.search(rf"\b{re.escape(word)}\b", as_typed))
