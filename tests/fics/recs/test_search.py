from datetime import UTC, datetime

import pytest

from app.fics.details import Fic
from app.fics.recs import library, search
from app.fics.recs.library import details_of
from app.fics.recs.search import Query

LIBRARY = """\
link,title,author,tags,rating,words,complete,recommended by,notes,summary
ao3.org/works/11,Because Autumn,Quill Pen,"Angst, Fluff",T,900,yes,ann,,A storm comes.
ao3.org/works/12,Storm,ink,"Alternate Universe - Coffee Shop, Domestic Fluff",E,50k,no,bo,,
ao3.org/works/13,魔道祖师,quill,"Major Character Death, Angst, Storm",G,7000,yes,ann,It’s ЧУДО,
fanfiction.net/s/14/1,1984,Other,"Slow, Burn",,,,bo,quill would like it,
"""
BECAUSE, STORM, CHINESE, YEAR = "Because Autumn", "Storm", "魔道祖师", "1984"


@pytest.fixture
def titles(any_home, members):
    members.bring(LIBRARY)
    members.bring("title,link\nStorm Elsewhere,ao3.org/works/11", server=2)
    return lambda *query, **filters: [details_of(r).title for r in members.recs(*query, **filters)]


def test_words_are_whole_and_the_best_match_is_first(titles):
    expected = {
        "AU": [STORM],
        "angst, fluff": [BECAUSE],
        "storm": [STORM, CHINESE, BECAUSE],
        "storm -angst": [STORM],
        "-fluff": [YEAR, CHINESE],
        '"coffee shop"': [STORM],
        '"slow burn"': [],
        "祖师": [CHINESE],
        "чудо it's": [CHINESE],
        "aut": [],
        "1984": [YEAR],
        "#2": [STORM],
        "13": [CHINESE],
        "https://m.fanfiction.net/s/14/3/Title": [YEAR],
        "<archiveofourown.org/works/12/chapters/1>": [STORM],
        "ao3.org/works/99": [],
        "storm* AND title:(\\' !": [],
    }
    assert {query: titles(query) for query in expected} == expected


def test_each_filter_narrows_the_search(titles, members):
    assert titles(author="quill") == [CHINESE, BECAUSE]
    assert titles(tags="fluff") == [STORM, BECAUSE]
    assert titles(tags="storm, angst") == [CHINESE]
    assert titles("storm", excluded="character death, coffee shop") == [BECAUSE]
    assert titles(rating="Explicit") == [STORM]
    assert titles(rating="Not Rated") == [YEAR]
    assert titles(min_words=900, max_words=7000) == [CHINESE, BECAUSE]
    assert titles(complete=False) == [STORM]
    assert titles(recommender_id=5, recommender_names=["bo"]) == [YEAR, STORM]
    assert titles(highest_rating="Mature") == [CHINESE, BECAUSE]
    assert titles("because aut", is_unfinished=True) == [BECAUSE]
    offered = members.write(lambda db: search.suggest_tags(db, Query(server_id=1), "flu", 25))
    assert sorted(offered) == ["Domestic Fluff", "Fluff"]


TAGGED = """\
link,title,ships,characters,category,tags,summary,words
ao3.org/works/1,a,Castiel (Supernatural)/Dean Winchester,,M/M,"Soulmates, Major Character Death",,3
ao3.org/works/2,b,Castiel & Dean Winchester,,F/M,"No Major Character Death, Spiders",Dean and Cas,1
ao3.org/works/3,Others,Castiel/Sam Winchester,Dean Winchester,F/F,"University, Hurt No Comfort",,2
ao3.org/works/4,Tea & Toast,,,,"Destiel, Alternate Universe, Hurt/Comfort, Boku no Hero",\
Weddings 24/7,
"""


def test_a_search_means_what_readers_mean(any_home, members):
    def found(*query, **filters):
        return "".join(rec.key[-1] for rec in members.recs(*query, **filters))

    members.bring(TAGGED)
    anywhere = {
        "Dean/Castiel": "1",
        "castiel / dean": "1",
        "Dean Winchester/Castiel": "1",
        "Castiel (Supernatural)/Dean Winchester": "1",
        "Dean & Castiel": "2",
        "Castiel (Supernatural) & Dean Winchester": "2",
        "M/M": "1",
        "m/f": "2",
        "major character death": "1",
        "no major character death": "2",
        "soulmate": "1",
        "university": "3",
        "comfort": "4",
        "hurt no comfort": "3",
        "hero": "4",
        "spider OR soulmate": "12",
        "Dean/Castiel OR Castiel/Sam": "13",
        "destiel": "4",
    }
    assert {query: "".join(sorted(found(query))) for query in anywhere} == anywhere
    assert {query: found(tags=query)[::-1] for query in anywhere} == anywhere
    for query, keys in anywhere.items():
        assert set(found(excluded=query)) == set("1234") - set(keys), query
    assert [
        found(text) for text in ("Tea & Toast", "24/7", "wedding", "castiel -Dean/Castiel f/f")
    ] == ["4", "4", "4", "3"]
    assert (found("weddin", is_unfinished=True), found("spider OR soulmate m/m")) == ("4", "1")
    assert [found(sort=sort) for sort in ("longest", "shortest")] == ["1324", "2314"]

    members.configure(ship_rule={"preset": "Dean/Cas"})
    assert [found(tags=tag) for tag in ("Destiel", "Cas/Dean", "Cas & Dean", "Sam/Cas")] == [
        "41",
        "41",
        "2",
        "3",
    ]


def test_kudos_sort_the_most_loved_first(any_home, members):
    def store(session):
        for number, kudos in enumerate((5, None, 70), 1):
            work = {"type": "work", "url": f"https://ao3.org/works/{number}", "kudos": kudos}
            library.index(session, library.create(session, 1, Fic(**work), datetime.now(UTC)))

    members.write(store)
    assert [rec.key for rec in members.recs(sort="kudos")] == ["work:3", "work:1", "work:2"]


def test_suggestions_put_titles_first_and_reach_past_the_newest_recs(members):
    rows = ["Otter Tales,ao3.org/works/1,,Rare Otters", "Salt,ao3.org/works/2,An otter.,"]
    rows += [f"Filler,ao3.org/works/{n},,Tag {n}" for n in range(3, 120)]
    members.bring("\n".join(["Title,Link,Summary,Tags", *rows]))

    def titles(text):
        query = Query(server_id=1, text=text, is_unfinished=True)
        recs = members.write(lambda db: search.suggest_recs(db, query, 1, 25))
        return [library.details_of(rec).title for rec in recs]

    def tags(typed):
        return members.write(lambda db: search.suggest_tags(db, Query(server_id=1), typed, 25))

    assert (titles("ott"), titles("")) == (["Otter Tales", "Salt"], ["Filler"] * 25)
    assert (tags("r"), len(tags("t"))) == (["Rare Otters"], 25)
