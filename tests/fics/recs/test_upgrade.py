"""A library as revision 0004 stored it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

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
    library.catch_up(any_home.client().store)
    assert [rec.id for rec in members.recs("work note", rating="Mature")] == [1]
    [merged] = members.recs("tide")
    assert (merged.id, merged.fetched["url"]) == (2, "https://www.wattpad.com/story/7")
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
