"""What a rec's texts are indexed as, and what a query's words stand for.

The index knows only words, so three kinds of meaning are spelled as made-up words:

    Dean/Cas, in either order   cas0slash0dean0, and cas0and0dean0 for Dean & Cas
    No Smut                     no no0smut, which `smut` does not match
    The name Dean Winchester    dean0name0winchester0, which tells where a typed name ends
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product

from app.fics.details import Fic
from app.fics.models import Note
from app.fics.recs.fulltext import BETWEEN_TEXTS, Field, Phrase, Term
from app.fics.recs.pairings import BRACKETED
from app.fics.recs.ship_rule import ShipRule
from app.fics.recs.words import words_of

_JOINERS = {"/": "slash", "&": "and"}
_MOST_NAMES = _MOST_WORDS_IN_A_NAME = 6
_MOST_PAIRS = 3000
# The stemmers would make one word of Alternate Universe and University.
_NOT_STEMMED = {"universe": "universe0", "universes": "universe0"}

# A lower-case "no" inside a tag is usually Japanese, as in Boku no Hero Academia.
_DENIAL = re.compile(
    r"((?i:(?:^|[,;:(]|\s-|\bbut)\s*no|\bnot|\bwithout)|\bNo)[\s-]+"
    r"(.*?)(?=[,;:()!.]|\s-\s|\b(?i:but|just|only)\b|$)"
)
_NEGATORS = {"no", "not", "without"}
_JOINED_WORDS = re.compile(r"\b(\w+)[^\w/&]{0,2}([/&])[^\w/&]{0,2}(?=(\w+))")
_AROUND_A_JOINER = re.compile(r"(?: \([^()]*\))? ?([/&]) ?")
_PIECE = re.compile(r'((?<![^\s,])-)?(?:["“”]([^"“”]*)["“”]?|([^\s,;|+"“”]+))|([,;|])')
_OR = re.compile(r"\sOR\s")


def words_by_field(fic: Fic, notes: Sequence[Note]) -> dict[Field, list[str]]:
    names = [*fic.relationships, *fic.characters]
    free = [*fic.warnings, *fic.content_warnings, *fic.categories, *fic.freeforms]
    free += [tag for note in notes for tag in note.tags]
    free += ["AU"] * any("alternate universe" in tag.lower() for tag in free)
    tags = [*fic.fandoms, *names, *map(_mark_denied, free)]
    rest = [fic.rating or "", fic.site or "", *(t for n in notes for t in (n.user_name, n.text))]
    rest += [fic.summary, *(work.title for work in fic.works), *(s.title for s in fic.series)]

    made_up = [word for tag in tags for word in _pairs_in_tag(tag)]
    for name in (name for tag in names for name in re.split("[/&]", tag)):
        made_up += [_pair("name", *both) for both in pairwise(words_of(name))]
    return {
        "title": _prose([fic.title]),
        "authors": _prose(fic.authors),
        "tags": [*dict.fromkeys(made_up)][:_MOST_PAIRS] + _in_sequence(tags),
        "rest": _prose(rest),
    }


def _words(text: str) -> list[str]:
    return [_NOT_STEMMED.get(word, word) for word in words_of(text)]


def _in_sequence(texts: Sequence[str]) -> list[str]:
    return [word for text in texts for word in (*_words(text), BETWEEN_TEXTS)]


def _prose(texts: Sequence[str]) -> list[str]:
    return _in_sequence(texts) + [word for text in texts for word in _pairs_in_prose(text)]


def _mark_denied(tag: str) -> str:
    return _DENIAL.sub(lambda no: f"{no[1]} " + re.sub(r"[^\W_]+", r"no0\g<0>", no[2]), tag)


def _pair(kind: str, one: str, other: str) -> str:
    return f"{min(one, other)}0{kind}0{max(one, other)}0"


def _pairs(joiner: str, names: Sequence[str]) -> list[str]:
    """Each word of a name with each word of every other, so that a first name is enough."""
    people = [words_of(name)[-_MOST_WORDS_IN_A_NAME:] for name in names[:_MOST_NAMES]]
    both = (words for couple in combinations(people, 2) for words in product(*couple))
    return [_pair(_JOINERS[joiner], *words) for words in both]


def _pairs_in_tag(tag: str) -> list[str]:
    friends = re.sub(r"\s[x×]\s", "/", BRACKETED.sub(" ", tag)).split("&")
    couples = (word for part in friends for word in _pairs("/", part.split("/")))
    return [*_pairs("&", friends), *couples]


def _pairs_in_prose(text: str) -> list[str]:
    joined = _JOINED_WORDS.findall(text) if "/" in text or "&" in text else ()
    return [word for one, joiner, other in joined for word in _pairs(joiner, [one, other])]


@dataclass
class _Piece:
    """A word or a quoted phrase of a query, with what stands before it."""

    text: str
    is_excluded: bool
    follows_or: bool
    is_open: bool  # It is not quoted and no comma follows, so the next word may belong to it.


class QueryReader:
    """`exists` says whether any rec has a term."""

    def __init__(self, rule: ShipRule | None, exists: Callable[[Term], bool]) -> None:
        self._exists = exists
        self._couple = [rule.first, rule.second] if rule else []
        self._ship_names = [words_of(name) for name in rule.ship_names] if rule else []

    def listed(self, text: str, field: Field) -> list[Term]:
        """One term for each item of a list with commas."""
        items = (_OR.split(item) for item in text.split(","))
        terms = ([way for one in item for way in self._term(one, field)] for item in items)
        return list(filter(None, terms))

    def free(self, text: str, is_unfinished: bool) -> tuple[list[Term], list[Term]]:
        """The terms that are wanted, and those that are excluded."""
        wanted, excluded, pieces = list[Term](), list[Term](), self._pieces(text)
        for piece in pieces:
            term = self._term(piece.text, None)
            if is_unfinished and piece is pieces[-1]:
                term += unfinished(piece.text, None)
            if term and piece.follows_or and wanted and not piece.is_excluded:
                wanted[-1] += term
            elif term:
                (excluded if piece.is_excluded else wanted).append(term)
        return wanted, excluded

    def _pieces(self, text: str) -> list[_Piece]:
        pieces, follows_or = list[_Piece](), False
        for minus, quoted, bare, mark in _PIECE.findall(_AROUND_A_JOINER.sub(r"\1", text)):
            last = pieces[-1] if pieces and pieces[-1].is_open else None
            if mark or bare == "OR":
                follows_or = mark in ("", "|")
                if last:
                    last.is_open = False
            elif last and bare and not minus and self._belong_together(last.text, bare):
                last.text += f" {bare}"
            else:
                pieces.append(_Piece(quoted or bare, bool(minus), follows_or, bool(bare)))
                follows_or = False
        return pieces

    def _belong_together(self, start: str, word: str) -> bool:
        """Names in a pairing, ship names and denials need no quotes."""
        before, after, both = words_of(start), words_of(word), f"{start} {word}"
        if not (before and after):
            return False
        if before[0] in _NEGATORS:
            return len(before) == 1 or self._exists([[Phrase(_words(_mark_denied(both)), "tags")]])
        if re.search("[/&]", both):
            return self._exists([[Phrase([_pair("name", before[-1], after[0])], "tags")]])
        return any(name[: len(before + after)] == before + after for name in self._ship_names)

    def _term(self, text: str, field: Field | None) -> Term:
        ways = (way for form in _forms(text) for way in self._ways(form, field))
        distinct = dict.fromkeys(tuple(map(tuple, way)) for way in ways if way and all(way))
        return [[Phrase(words, field) for words in way] for way in distinct]

    def _ways(self, text: str, field: Field | None) -> Iterator[list[list[str]]]:
        """Each way in which a rec can have the text, as the phrases that it needs for that."""
        yield [_words(text), *([word] for word in _pairs_in_prose(text))]
        if field == "authors":
            return
        yield [[word] for word in _pairs_in_tag(text)]
        joiner = "&" if "&" in text else "/"
        if joiner == "&" and field:
            yield [_words(text.replace("&", " and "))]
        names = [self._aliases(name) for name in BRACKETED.sub("", text).split(joiner)]
        is_the_couple = joiner == "/" and sorted(names) == sorted(self._couple)
        if is_the_couple or words_of(text) in self._ship_names:
            yield from ([name] for name in self._ship_names)
            joiner, names = "/", [_shortest(aliases) for aliases in self._couple]
        if len(names) == 2:
            for couple in product(*names):
                yield [[word] for word in _pairs(joiner, couple)]

    def _aliases(self, name: str) -> list[str]:
        known = (aliases for aliases in self._couple if words_of(name) in map(words_of, aliases))
        return next(known, [name])


def _forms(text: str) -> list[str]:
    """A denial is marked only in tags, and may be typed in any case."""
    marked = _mark_denied(re.sub(r"\bno\b", "No", text, flags=re.IGNORECASE))
    return [text] if words_of(marked) == words_of(text) else [text, marked]


def _shortest(aliases: list[str]) -> list[str]:
    """Whatever "Dean Smith" would find, "Dean" finds too."""
    sets = [set(words_of(alias)) for alias in aliases]
    return [alias for alias in aliases if not any(other < set(words_of(alias)) for other in sets)]


def unfinished(text: str, field: Field | None) -> Term:
    """The last word is still being typed, and may have passed its stem: "weddi" finds "wed"."""
    term = []
    for *earlier, last in filter(None, map(_words, _forms(text))):
        term.append([Phrase([*earlier, last], field, is_prefix=True)])
        stems = (last[:length] for length in range(max(len(last) - 3, 3), len(last)))
        term += [[Phrase([*earlier, stem], field)] for stem in stems]
    return term
