import csv
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from app.core.errors import ConflictError, InputError, NotFoundError
from app.fics.details import Manual, MemberInput
from app.fics.links import parse_link
from app.fics.recs import editing, member_requests, outcomes, queue, refreshing
from app.fics.recs.editing import Member
from app.fics.recs.export import export_csv
from app.fics.recs.library import details_of
from app.fics.recs.ship_rule import PRESETS
from tests.fics.pages import blurb, series_page
from tests.fics.stand_in import DELETED, LOGIN, days_pass
from tests.support.wait import wait_for

MOD = Member(1, 99, "mod", is_mod=True)


@pytest.fixture
def rec(home, members):
    """Add a link, and run its job if it needs one."""

    def add(url, **entry):
        if job := members.add(url, **entry):
            home.work(job.id)

    return add


@pytest.fixture
def flagged(ao3, members):
    members.configure(ship_rule=PRESETS["Dean/Cas"].model_dump())
    return ao3.work(1, fandom=["Supernatural"], relationship=["Castiel/Meg Masters"])


def states(members):
    return [getattr(notice, "state", "modmail") for notice in members.notices()]


def decide(home, members, approve, mod=MOD):
    [(review_id,)] = home.sql("SELECT max(id) FROM fic_reviews")
    now = home.client().store.db.now()
    members.write(lambda session: outcomes.decide(session, mod, review_id or 0, approve, now))


def test_each_note_is_kept_and_each_server_has_its_own_rec(any_home, ao3, members, rec):
    link = ao3.work(1)
    members.add(link, user=1, note="first", tags=["soft"])
    members.add(link, user=1)
    rec(link, user=2, note="second")
    rec(link, user=3, note="third")
    rec(link, server=2, note="elsewhere")
    assert [(n.text, n.tags) for n in members.recs()[0].notes] == [
        ("first", ["soft"]),
        ("second", []),
        ("third", []),
    ]
    assert [note.text for note in members.recs(server=2)[0].notes] == ["elsewhere"]
    assert (states(members), len(ao3.targets)) == (["done"] * 5, 1)
    assert any_home.sql("SELECT * FROM fic_subscribers") == []


def test_a_member_who_asks_twice_is_alerted_once(ao3, members, rec):
    members.configure(suppress_threshold_ms=0)
    members.add(ao3.work(1))
    rec(ao3.work(1))
    assert [notice.alert for notice in members.notices()] == [True, False]


def test_members_who_join_while_the_job_ends_are_not_missed(any_home, ao3, members):
    link = ao3.work(1)
    job = members.add(link, user=0)
    with ThreadPoolExecutor(6) as pool:
        tasks = [pool.submit(members.add, link, user=n, server=n % 3 + 1) for n in range(1, 40)]
        wait_for(tasks[5].done)
        any_home.work(job.id)
        for task in tasks:
            task.result()
    assert sorted(notice.user_id for notice in members.notices()) == list(range(40))
    assert sum(len(members.recs(server=server)[0].notes) for server in (1, 2, 3)) == 40
    assert len(ao3.targets) == 1


def test_an_old_fetch_is_not_passed_off_as_new(home, ao3, rec):
    rec(ao3.work(1))
    home.sql("UPDATE jobs SET finished_at = '2020-01-01 00:00:00.000000'")
    rec(ao3.work(1), server=2)
    assert len(ao3.targets) == 2


def test_a_chapter_link_joins_its_works_rec(ao3, members, rec):
    rec(ao3.work(1))
    rec(ao3.redirect("/chapters/5", "/works/1/chapters/5"), user=2)
    assert [len(found.notes) for found in members.recs()] == [2]


def test_a_refresh_never_overwrites_a_manual_value(home, ao3, members, rec):
    rec(ao3.work(1), title="Mine", words=0)
    ao3.work(1, "Theirs", words="9", chapters="2/3")
    home.work(members.refresh(members.recs()[0].id, user=2).id)
    [found] = members.recs()
    fic = details_of(found)
    assert (fic.title, fic.words, fic.chapters_posted, len(found.notes)) == ("Mine", 0, 2, 1)
    reset = members.write(lambda session: editing.edit(session, MOD, found.id, MemberInput(), True))
    assert details_of(reset).title == "Theirs"


def test_a_refresh_neither_loses_a_rec_nor_brings_one_back(home, ao3, members, rec):
    rec(ao3.work(1))
    rec_id = members.recs()[0].id
    ao3.answers("/works/1", DELETED)
    home.work(members.refresh(rec_id).id)
    assert (states(members), len(members.recs())) == (["done", "error"], 1)
    ao3.work(1)
    job = members.refresh(rec_id)
    members.write(lambda session: editing.remove(session, MOD, rec_id))
    home.work(job.id)
    assert (states(members), members.recs()) == (["cleared"], [])


def test_only_the_first_recommender_or_a_mod_changes_details(ao3, members, rec):
    link = ao3.work(1, summary="")
    rec(link)
    rec(link, user=2, title="Defaced", summary="Fills a gap")
    [found] = members.recs()
    assert (details_of(found).title, details_of(found).summary) == ("A Work", "Fills a gap")
    entry = MemberInput(manual=Manual(title="Defaced"))
    with pytest.raises(InputError, match="first added"):
        members.write(lambda s: editing.edit(s, Member(1, 2, "other"), found.id, entry, False))
    with pytest.raises(NotFoundError):
        members.write(lambda s: editing.edit(s, Member(2, 1, "mod", True), found.id, entry, False))


def test_a_locked_work_can_be_entered_by_hand_but_a_deleted_one_cannot(ao3, members, rec):
    locked = ao3.redirect("/works/1", LOGIN)
    rec(locked)
    assert "by hand" in members.notices()[0].text
    rec(locked, title="Locked", authors=["pen"])
    rec(ao3.answers("/works/2", DELETED), title="Gone")
    assert states(members) == ["done", "error"]
    [fic] = map(details_of, members.recs())
    assert (fic.title, fic.authors, fic.url) == ("Locked", ["pen"], locked)


def test_a_chapter_entered_by_hand_becomes_its_work_once_unlocked(home, ao3, members, rec):
    rec(ao3.redirect("/chapters/5", LOGIN), title="Locked")
    ao3.redirect("/chapters/5", "/works/1/chapters/5")
    ao3.work(1)
    home.work(members.refresh(members.recs()[0].id).id)
    [found] = members.recs()
    assert (found.key, details_of(found).title, details_of(found).words) == (
        "work:1",
        "Locked",
        1200,
    )


def test_recs_reviews_and_notices_outlive_their_jobs(any_home, ao3, members, rec, flagged):
    rec(flagged)
    rec(ao3.work(2, fandom=["Supernatural"]))
    any_home.client().prune(timedelta())
    assert any_home.client().jobs() == []
    decide(any_home, members, approve=True)
    assert (sorted(states(members)), len(members.recs())) == (
        ["done", "done", "modmail", "nOTP"],
        2,
    )


def test_a_review_holds_up_only_its_own_server(any_home, members, rec, flagged):
    members.add(flagged, server=2)
    rec(flagged)
    rec(flagged, user=2)
    # The last one only has the bot look whether its modmail message is still there.
    assert states(members) == ["modmail", "nOTP", "done", "nOTP", "modmail"]
    assert (members.recs(), len(members.recs(server=2))) == ([], 1)
    [place] = members.write(lambda s: queue.places(s, any_home.client().store, 1)).values()
    assert (place.state, place.user_ids) == ("nOTP", [1, 2])
    with pytest.raises(ConflictError):
        decide(any_home, members, approve=True, mod=Member(2, 98, "their mod", True))


def test_an_approval_is_remembered_and_a_verdict_is_final(any_home, members, rec, flagged):
    rec(flagged)
    decide(any_home, members, approve=False)
    assert (states(members), members.recs()) == (["modmail", "nOTP", "dismissed"], [])
    rec(flagged, user=2)
    assert states(members) == ["dismissed"]
    rec(flagged, is_mod=True)
    decide(any_home, members, approve=True)
    with pytest.raises(ConflictError):
        decide(any_home, members, approve=False)
    [approved] = members.recs()
    members.write(lambda session: editing.remove(session, MOD, approved.id))
    members.notices()
    rec(flagged)
    assert states(members) == ["done"]


@pytest.mark.parametrize("other", [None, "server", "cli before", "cli after"])
def test_clearing_cancels_the_job_only_if_nobody_else_wants_it(any_home, ao3, members, other):
    link = ao3.work(1)
    if other == "cli before":
        any_home.client().submit_fics(link)
    job = members.add(link)
    members.add(link, user=2)
    if other == "server":
        members.add(link, server=2)
    if other == "cli after":
        any_home.client().submit_fics(link)
    assert members.submit(lambda b: member_requests.clear(b, 1, parse_link(link))) == (2, not other)
    assert states(members) == ["cleared"] * 2
    assert any_home.work(job.id).status == ("COMPLETED" if other else "CANCELLED")
    assert members.recs() == []


def test_clearing_ends_a_review(home, members, rec, flagged):
    rec(flagged)
    assert members.submit(lambda b: member_requests.clear(b, 1, parse_link(flagged))) == (1, False)
    assert home.sql("SELECT * FROM fic_reviews") == []


def test_the_operator_cancelling_a_job_tells_its_subscribers(home, ao3, members):
    home.client().cancel(members.add(ao3.work(1)).id)
    assert [(n.state, n.text) for n in members.notices()] == [("error", "The fetch was cancelled.")]


def test_search_needs_every_word_and_takes_wildcards_as_text(any_home, ao3, members, rec):
    rec(ao3.work(1, "Café Société", freeform=["100% Fluff"]), note="It’s ЧУДО")
    rec(ao3.work(2, "Other"))
    for query in ("cafe FLUFF", "чудо it's", "100%", '"société"'):
        assert [found.key for found in members.recs(query)] == ["work:1"], query
    for query in ("cafe other", "%", "_", "' OR 1=1 --"):
        assert members.recs(query) == [], query


def test_the_export_is_safe_in_a_spreadsheet(ao3, members, rec):
    titles = ["=1+1", "+1", "-1", "@SUM(A1)", "＝1"]
    for number, title in enumerate(titles, 1):
        rec(ao3.work(number, title), summary=" \t=2", note='a, "b"\nc')
    rec(ao3.work(9), server=2)
    data = members.write(lambda session: export_csv(session, 1))
    assert data.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    assert [row["title"] for row in rows] == [f"'{title}" for title in titles]
    assert (rows[0]["summary"], rows[0]["notes"]) == ("' \t=2", 'member1: a, "b"\nc')


def test_one_failing_work_flags_a_series_unless_it_was_approved(home, ao3, members, rec, flagged):
    tags = {"fandom": ["Supernatural"], "relationship": ["Castiel/Meg Masters"]}
    works = [blurb(2, fandom=["Supernatural"]), blurb(1, **tags)]
    rec(ao3.page("/series/1", series_page(works)))
    assert members.notices()[1].text == "Tagged Castiel/Meg Masters, in “Part 1”"
    decide(home, members, approve=False)
    rec(flagged)
    decide(home, members, approve=True)
    members.notices()
    rec("ao3.org/series/1")
    assert states(members) == ["series-done"]


def test_a_pairing_added_during_a_review_is_reviewed_too(home, ao3, members, rec, flagged):
    rec(ao3.work(1, fandom=["Supernatural"]))
    for tags in (["Cas/Meg"], ["Cas/Meg", "Dean/Lisa"]):
        ao3.work(1, fandom=["Supernatural"], relationship=tags)
        home.work(members.refresh(members.recs()[0].id).id)
    decide(home, members, approve=True)
    assert home.sql("SELECT reason FROM fic_reviews") == [("Tagged Dean/Lisa",)]
    assert details_of(members.recs()[0]).relationships == []


def test_a_member_who_joins_an_imported_fic_takes_it_to_the_front(home, members):
    members.bring("ao3.org/works/1\nao3.org/works/2\nao3.org/works/3")
    members.add("ao3.org/works/2")
    home.client().submit_fics("ao3.org/works/3")
    assert [job.priority for job in home.client().jobs()] == [0, 0, -10]
    assert members.submit(lambda b: member_requests.clear(b, 1, parse_link("ao3.org/works/2"))) == (
        1,
        False,
    )


def test_stale_recs_use_half_of_the_days_share_and_a_failure_waits_its_turn(home, ao3, members):
    members.bring("\n".join(ao3.work(number, chapters="1/?") for number in range(1, 9)))
    home.finish(home.client().jobs())
    for number in range(1, 9):
        ao3.answers(f"/works/{number}", (400,))
    home.env["AO3_MIN_REQUEST_INTERVAL_MS"] = str(86_400_000 // 40)  # A share of 8 requests.
    slow = home.client().store
    home.env["AO3_MIN_REQUEST_INTERVAL_MS"] = "1"
    days_pass(home, 300)
    for _ in range(6):
        refreshing.queue_stale(slow)
        home.finish(home.client().jobs(status="PENDING"))
    assert len(ao3.targets[8:]) == len(set(ao3.targets[8:])) == 3


def test_a_mods_lower_rating_ends_when_the_author_raises_theirs(home, ao3, members, rec):
    rec(ao3.work(1, rating=["Mature"]))
    id, entry = members.recs()[0].id, MemberInput(manual=Manual(rating="General Audiences"))
    members.write(lambda session: editing.edit(session, MOD, id, entry, False))
    for rating, count in (("Mature", 1), ("Explicit", 0)):
        ao3.work(1, rating=[rating])
        home.work(members.refresh(id).id)
        assert len(members.recs(highest_rating="General Audiences")) == count
