"""A server's rule on which pairings its library takes. A fic that breaks it is "nOTP"."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from app.fics.details import Fic
from app.fics.links import ao3_link
from app.fics.recs.characters import Likeness, has_name, likeness
from app.fics.recs.pairings import BRACKETED, Pairing, pairings_in
from app.fics.recs.words import words_of

# Each default qualifier, with the other ways in which people say it.
_SPELLINGS = {
    "past": r"past|ex(es)?|ended|divorced|flashbacks?|pre\W?(canon|series)",
    "former": r"former(ly)?",
    "previous": r"previous(ly)?|prev",
    "minor": r"minor|slight(ly)?|mild|a little( bit)?( of)?|bit of",
    "brief": r"brief(ly)?|temporar(il)?y|momentary|in passing",
    "background": r"back\W?ground|bg|(?<!by )side(?! by)|off\W?screen",
    "implied": r"implied|impl(y|ies|ications?)( of)?|hint(s|ed)?( (of|at))?|if you squint",
    "mentioned": r"mention(s|ed)?( of)?",
    "referenced": r"referenc(es?|ed)( (to|of))?",
    "one-sided": r"(one|1)\W*sided?",
    "onesided": r"onesided",
    "unrequited": r"unrequi[a-z]+|unreciprocated",
}
QUALIFIERS = list(_SPELLINGS)
# Whatever a server's qualifiers are, these say that there is no such pairing.
_DENIALS = r"^\W*(no|not)\b|platonic(ally)?|brotherly|friendship"
_FIRST, _SECOND, _ANYONE_ELSE = range(3)


@dataclass(frozen=True)
class Objection:
    key: str  # The work's.
    subject: str  # What an approval covers: a tag, or the work's fandoms.
    reason: str
    where: str = ""  # The work's title, if it is part of a series.


class ShipRule(BaseModel):
    fandoms: list[str]
    # Each character's names, the usual one first.
    first: list[str]
    second: list[str]
    ship_names: list[str] = []
    qualifiers: list[str] = QUALIFIERS
    other_ships: list[str] = []  # Names for either character with someone else.
    namesakes: list[str] = []  # Other people with one of the names.

    @staticmethod
    def stored_as(stored: Mapping[str, Any]) -> "ShipRule":
        return PRESETS[stored["preset"]] if "preset" in stored else ShipRule(**stored)

    @property
    def pairing(self) -> str:
        return f"{self.first[0]}/{self.second[0]}"

    def objections(self, fic: Fic, member_tags: Sequence[str] = ()) -> list[Objection]:
        """A fic that has no tags of AO3's is judged on `member_tags`."""
        if fic.type == "series" and fic.id:
            return [
                Objection(ao3_link("work", work.id or 0).key, *found, work.title)
                for work in fic.works
                for found in self._against_work(work)
            ]
        against = self._against_work(fic) if fic.id else self._against_entry(member_tags)
        return [Objection(fic.link.key, *found) for found in against]

    def breaks(self, tag: str) -> bool:
        """Whether a relationship tag pairs either character with someone else, unexcused."""
        return any(
            self._has_outsider(p) and not self._excuses.search(p.context) for p in self._read(tag)
        )

    def explain(self, tag: str) -> str:
        if self.breaks(tag):
            return f"Flagged: it pairs {self.first[0]} or {self.second[0]} with someone else."
        for pairing in self._read(tag):
            if self._has_outsider(pairing) and (excuse := self._excuses.search(pairing.context)):
                return f"Passes: another pairing, but “{excuse[0].strip()}” excuses it."
        if self._is_ship(tag):
            return f"Passes: it is {self.pairing}."
        if self._is_fandom(tag):
            return "Passes: it is the rule's fandom."
        return f"Passes: it pairs neither {self.first[0]} nor {self.second[0]} with anyone else."

    def _against_work(self, work: Fic) -> Iterator[tuple[str, str]]:
        fandoms, relationships = work.fandoms, work.relationships
        if not self._belongs(fandoms, relationships + work.freeforms):
            found = ", ".join(fandoms)
            yield f"fandom: {found}"[:500], f"{self._lacking}; its fandom is {found or 'not given'}"
        yield from ((tag, f"Tagged {tag}") for tag in relationships if self.breaks(tag))

    def _against_entry(self, tags: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Members seldom tag a fandom, so only a pairing can show that it is another one."""
        is_foreign = not self._belongs(tags, tags)
        for tag in tags:
            if self.breaks(tag):
                yield tag, f"Tagged {tag}"
            elif is_foreign and "/" in tag and any(self._is_of_others(p) for p in self._read(tag)):
                yield tag, f"{self._lacking}; it is tagged {tag}"

    @property
    def _lacking(self) -> str:
        return f"No {self.fandoms[0]} or {self.pairing} tag"

    @cached_property
    def _excuses(self) -> re.Pattern[str]:
        phrases = (r"\W*".join(map(re.escape, words_of(q))) for q in self.qualifiers)
        spellings = (_SPELLINGS.get(q.lower(), "") for q in self.qualifiers)
        either = "|".join(filter(None, (*spellings, *phrases, _DENIALS)))
        return re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE)

    def _belongs(self, fandoms: Iterable[str], tags: Iterable[str]) -> bool:
        return any(map(self._is_fandom, fandoms)) or any(map(self._is_ship, tags))

    def _is_fandom(self, tag: str) -> bool:
        """`Supernatural (TV 2005)` is Supernatural; `Supernatural Academy` and its RPF are not."""
        if _has_phrase(tag, ["RPF"]) and not _has_phrase(" ".join(self.fandoms), ["RPF"]):
            return False
        names = [tag, *re.split(r"\||:| - |&", BRACKETED.sub("", tag))]
        wanted = {_title(name) for f in self.fandoms for name in (f, BRACKETED.sub("", f))} - {""}
        return any(_title(name) in wanted for name in names)

    def _is_ship(self, tag: str) -> bool:
        paired = any({_FIRST, _SECOND} <= self._people(pairing) for pairing in self._read(tag))
        return paired or _has_phrase(tag, self.ship_names)

    def _read(self, tag: str) -> list[Pairing]:
        ships = self.ship_names + self.other_ships
        return pairings_in(tag, self._excuses, lambda text: _has_phrase(text, ships))

    def _has_outsider(self, pairing: Pairing) -> bool:
        people = self._people(pairing)
        return _ANYONE_ELSE in people and len(people) > 1

    def _is_of_others(self, pairing: Pairing) -> bool:
        is_named = not "".join(pairing.names).islower()  # Unlike fluff/angst.
        return is_named and self._people(pairing) == {_ANYONE_ELSE}

    def _people(self, pairing: Pairing) -> set[int]:
        people, doubtful = set(), []
        for name in pairing.names:
            first, second = (likeness(name, aliases) for aliases in (self.first, self.second))
            who = _FIRST if first >= second else _SECOND
            if _has_phrase(name, self.other_ships):
                people |= {_FIRST, _ANYONE_ELSE}
            elif any(has_name(name, namesake) for namesake in self.namesakes):
                people.add(_ANYONE_ELSE)
            elif Likeness.SURE in (first, second):
                people.add(who)
            elif _has_phrase(name, self.ship_names):
                people |= {_FIRST, _SECOND}
            elif Likeness.FIRST_NAME in (first, second):
                doubtful.append(who)
            else:
                people.add(_ANYONE_ELSE)
        # "Dean Campbell" is our Dean beside Castiel, and a namesake beside anyone else.
        is_the_couple = {*people, *doubtful} >= {_FIRST, _SECOND}
        return people | {who if is_the_couple else _ANYONE_ELSE for who in doubtful}


def _title(text: str) -> str:
    """ "Mo Dao Zu Shi" is "Módào Zǔshī", and "The Untamed" is "Untamed"."""
    return "".join(words_of(text)).removeprefix("the")


def _has_phrase(text: str, phrases: Iterable[str]) -> bool:
    """Whole words only, in any case and with any punctuation between them."""
    padded = f" {' '.join(words_of(text))} "
    return any(f" {' '.join(words)} " in padded for words in map(words_of, phrases) if words)


PRESETS = {
    "Dean/Cas": ShipRule(
        fandoms=["Supernatural", "SPN"],
        first=["Dean Winchester", "Dean", "Dean Smith", "Deanna Winchester", "Deanmon"],
        second=["Castiel", "Cas", "Cass", "Cas Novak", "Cas Winchester", "Godstiel", "Casifer"],
        ship_names=["Destiel", "DeanCas", "CasDean"],
        other_ships=[
            *("Wincest", "Weecest", "Wincestiel", "SamDean", "DeanSam", "Sastiel", "Samstiel"),
            *("Megstiel", "Crowstiel", "Calthazar", "Balthastiel", "Lustiel", "Drowley", "Denny"),
            *("Debriel", "Michean", "Midean", "Chestervelle", "DeanBenny", "DeanLisa", "DeanJo"),
        ],
        namesakes=["Dean Thomas", "Dean Forester", "Dean Ambrose", "Cass Cain"],
    )
}
