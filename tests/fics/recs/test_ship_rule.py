import json
from pathlib import Path

import pytest

from app.fics.details import Fic
from app.fics.recs.ship_rule import PRESETS, ShipRule
from app.fics.sites.ao3.pages import parse_work
from tests.fics.pages import work_page

RULE = PRESETS["Dean/Cas"]
SPN = ["Supernatural (TV 2005)"]


def objection(rule=RULE, fandom=SPN, **tags):
    found = rule.objections(parse_work(work_page(fandom=fandom, **tags), 1))
    return found[0].reason if found else None


@pytest.mark.parametrize(
    "tag",
    [
        "Castiel/Dean Winchester",
        "Castiel (Supernatural)/Dean Winchester",
        "dean / cas",
        "Endverse Castiel/Demon Dean",
        "Dean/Cas if you squint",
        "Dean/Cas - Relationship",
        "Dean/Cas (Alpha/Omega)",
        "Castiel/Dean Winchester & Sam Winchester",
        "Castiel & Meg Masters",
        "Eileen Leahy/Sam Winchester",
        "Dean Thomas/Seamus Finnigan",
        "Cassie Robinson/Jo Harvelle",
        "Past Lisa Braeden/Dean Winchester",
        "Castiel/Meg Masters (one sided)",
        "Minor Dean/Benny",
        "Implied/Referenced Castiel/Balthazar",
        "Dean Winchester/Crowley - background",
    ],
)
def test_these_relationships_pass(tag):
    assert objection(relationship=[tag]) is None


@pytest.mark.parametrize(
    "tag",
    [
        "Castiel (Supernatural)/Meg Masters",
        "Dean Winchester/Reader (Pastor AU)",
        "Castiel/Dean Winchester/Sam Winchester",
        "Dean Winchester/Sam Winchester",
        "Dean Winchester/Cassie Robinson",
        "Jimmy Novak/Dean Winchester",
        "fem!Dean/Benny",
        "Castiel/Other(s)",
        "Destiel (Dean/Lisa)",
        "Cas/Meg & Dean",
    ],
)
def test_these_relationships_are_flagged_by_name(tag):
    assert objection(relationship=["Castiel/Dean Winchester", tag]) == f"Tagged {tag}"


def test_a_work_in_the_fandom_with_no_relationships_passes():
    assert objection() is None
    assert objection(fandom=["Supernatural - Fandom"]) is None


@pytest.mark.parametrize(
    "fandom",
    ["Harry Potter - J. K. Rowling", "Supernatural (TV 2005) RPF", "Supernatural Academy (TV)"],
)
def test_another_fandom_is_flagged_whatever_its_qualifiers(fandom):
    assert fandom in objection(fandom=[fandom], relationship=["Minor Ron/Hermione"])


@pytest.mark.parametrize(
    "tags",
    [
        {"relationship": ["Castiel/Dean Winchester"]},
        {"freeform": ["Destiel - Freeform"]},
        {"freeform": ["Established Castiel/Dean Winchester"]},
    ],
)
def test_the_pairing_stands_in_for_the_fandom(tags):
    assert objection(fandom=["Original Work"], **tags) is None


def test_a_rule_is_only_data():
    rule = ShipRule(fandoms=["海"], first=["Tug (C++)"], second=["Barge"], qualifiers=["ex"])
    fandom = ["海 | The Sea"]
    assert objection(rule, fandom, relationship=["Tug C/Barge", "ex Barge/Ferry"]) is None
    assert objection(rule, fandom, relationship=["Past Barge/Ferry"]) == "Tagged Past Barge/Ferry"


def test_awkward_spellings_are_judged_as_labelled():
    wrong = [
        tag
        for group in json.loads(Path(__file__).with_name("ship_tags.json").read_text())["rules"]
        for verdict in ("passes", "flagged")
        for tag in group[verdict]
        if ShipRule.stored_as(group["rule"]).breaks(tag) != (verdict == "flagged")
    ]
    # These need names that the rule was not given, and go to a mod.
    assert wrong == [
        "Destiel/Sabriel",
        "Steven Grant Rogers/James Buchanan Barnes",
        "Jim Kirk/Spock",
    ]


@pytest.mark.parametrize(
    ("name", "fandom"),
    [
        ("Mo Dao Zu Shi", "魔道祖师 - 墨香铜臭 | Módào Zǔshī - Mòxiāng Tóngxiù"),
        ("9-1-1", "9-1-1 (TV)"),
        ("Star Trek", "Star Trek: Alternate Original Series (Movies)"),
        ("Sherlock", "Sherlock (TV)"),
        ("Witcher", "Wiedźmin | The Witcher - All Media Types"),
    ],
)
def test_a_fandom_is_known_by_its_everyday_name(name, fandom):
    assert objection(ShipRule(fandoms=[name], first=["a"], second=["b"]), [fandom]) is None


@pytest.mark.parametrize(
    ("tags", "reasons"),
    [
        (["fluff", "Hurt/Comfort", "angst/fluff", "M/M"], 0),
        (["Destiel", "Sam/Eileen"], 0),
        (["Dean/Lisa"], 1),
        (["Harry Potter", "Draco/Harry"], 1),
    ],
)
def test_a_fic_with_no_tags_of_its_own_is_judged_on_the_members(tags, reasons):
    assert len(RULE.objections(Fic(type="work", url="https://ao3.org/works/1"), tags)) == reasons
