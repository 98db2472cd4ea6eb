"""Libraries as revisions 0004 and 0011 stored them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from app.fics.links import link_of
from app.fics.recs import library, outcomes, servers
from app.fics.recs.editing import Member
from app.fics.recs.ship_rule import PRESETS, QUALIFIERS
from app.fics.sites.ao3.pages import parse_work
from tests.core.test_migrations import restore
from tests.fics.pages import work_page

SAVED = Path(__file__).parents[2] / "saved" / "0004.sql"
RULE = {
    "fandoms": ["Supernatural", "SPN"],
    "first": ["Dean Winchester", "Dean", "Dean Smith"],
    "second": ["Castiel", "Cas", "Cass", "Castiel Novak", "Cas Novak", "Castiel Winchester"],
    "ship_names": ["Destiel", "DeanCas", "CasDean"],
    "qualifiers": QUALIFIERS,
}
TAGS = {"fandom": ["Supernatural"], "relationship": ["Cas/Meg"]}


def saved_with_more(folder):
    with closing(sqlite3.connect(":memory:")) as old:
        old.executescript(SAVED.read_text())
        old.execute("UPDATE fic_servers SET ship_rule = ?", [json.dumps(RULE)])
        forms = ("www.wattpad.com/story/7?wp_uname=sharer", "wattpad.com/story/7-tide")
        for id, form in enumerate(forms, 2):
            page = json.dumps({"type": "page", "url": f"https://{form}", "title": "Low Tide"})
            row = id, f"page:{id}", page, "2026-01-01 00:00:00.000000"
            old.execute("INSERT INTO fic_recs VALUES (?, 1, ?, ?, '{}', '', ?)", row)
            for user in (1, id):
                note = id, user, f"member{user}", f"note {id}{user}"
                old.execute("INSERT INTO fic_notes VALUES (NULL, ?, ?, ?, ?, '[]')", note)
        for id, approved_by in ((8, 99), (9, None)):
            work = parse_work(work_page(**TAGS), id).model_dump_json()
            row = id, f"work:{id}", work, approved_by
            old.execute("INSERT INTO fic_reviews VALUES (?, 1, ?, ?, '', 1, ?, NULL, NULL)", row)
        old.execute("UPDATE fic_subscribers SET job_id = NULL, review_id = 9 WHERE id = 1")
        (folder / SAVED.name).write_text("\n".join(old.iterdump()))
    return folder / SAVED.name


def test_a_saved_library_is_searchable_and_loses_nothing(any_home, ao3, members):
    restore(saved_with_more(any_home.folder), any_home)
    db = any_home.client().store.db
    library.index_missing(any_home.client().store)
    assert [rec.id for rec in members.recs("work note", rating="Mature")] == [1]
    [merged] = members.recs("tide")
    assert (merged.id, merged.fetched.url) == (2, "https://www.wattpad.com/story/7")
    assert [note.text for note in merged.notes] == ["note 21\n\nnote 31", "note 22", "note 33"]
    assert [notice.state for notice in members.notices()] == ["done", "error", "error"]

    assert members.write(lambda s: servers.settings_of(s, 1)).ship_rule is PRESETS["Dean/Cas"]
    members.write(lambda s: outcomes.decide(s, Member(1, 99, "mod", True), 9, True, db.now()))
    any_home.work(members.add(ao3.work(8, **TAGS)).id)
    assert [notice.state for notice in members.notices()] == ["done", "done"]
    hosts = any_home.sql(
        "SELECT DISTINCT host FROM jobs WHERE kind = 'fic' AND finished_at IS NULL"
    )
    assert hosts == [("archiveofourown.org",)]


def test_a_library_of_0011_keeps_its_details_and_learns_their_sources(any_home, ao3, members):
    page = {"type": "page", "url": "https://example.org/s", "title": "Salt", "site": "A blog"}
    work = json.loads(parse_work(work_page(summary="Otters."), 4).model_dump_json())
    row = {"type": "work", "url": "https://archiveofourown.org/works/2", "title": "Typed"}
    recs = {
        2: ("work:2", row | {"warnings": ["Spiders"]}, {}, None),
        3: (link_of(page).key, page | {"words": 7}, {"rating": "General Audiences"}, None),
        4: ("work:4", work, {"rating": "Explicit", "title": "By hand"}, "locked"),
    }
    script = SAVED.with_stem("0011").read_text()
    for id, (key, fetched, manual, state) in recs.items():
        script += f"""
            INSERT INTO fic_recs (id, server_id, key, fetched, manual, unavailable, created_at)
            VALUES ({id}, 1, '{key}', '{json.dumps(fetched)}', '{json.dumps(manual)}',
                nullif('{state or ""}', ''), '2026-01-01 00:00:00.000000');
            INSERT INTO fic_notes
            VALUES (NULL, {id}, {"NULL" if id == 2 else 1}, 'ann', 'ok', '[]');
        """
    (dump := any_home.folder / "0011.sql").write_text(script)
    restore(dump, any_home)
    library.index_missing(any_home.client().store)

    locked, blog, typed, first = members.recs()
    titles = [library.details_of(rec).title for rec in (locked, blog, typed, first)]
    assert titles == ["By hand", "Salt", "Typed", "A Work"]
    assert (library.details_of(blog).words, locked.corrections) == (7, {"rating": "Explicit"})
    assert [rec.id for rec in members.recs(highest_rating="Mature")] == [1]
    assert (members.recs("otter"), [rec.id for rec in members.recs("notes")]) == ([], [1])
    assert members.bring("link,recommender,note\nao3.org/works/2,ann,new").notes_added == 1
    assert [note.text for note in members.recs(tags="spider")[0].notes] == ["ok\n\nnew"]
    assert [rec.refresh_at is None for rec in (locked, blog, typed)] == [False, True, False]
