import pytest

from app.core.errors import PermanentError
from app.fics.demo import demo_pages
from app.fics.kind import describe
from app.fics.sites.ao3.pages import parse_series, parse_work, work_id_of_chapter
from app.fics.sites.ao3.refusals import Outage
from tests.fics.pages import WRITER, blurb, page, series_page, unrevealed_page, work_page


def code_of(parse, html):
    with pytest.raises(PermanentError) as raised:
        parse(html, 1)
    return raised.value.code


def test_a_story_that_quotes_error_pages_is_still_a_work():
    quoted = '<h2>Error 404</h2><p class="caution">adult content</p><p class="notice">soon</p>'
    summary = f'{quoted} id="chapters" <dl><dd class="words">9</dd></dl>'
    work = parse_work(work_page("Error 404", summary=summary, story=quoted), 1)
    assert (work.title, work.words) == ("Error 404", 1200)


def test_a_summary_keeps_its_breaks_and_loses_its_markup():
    summary = "<p>One <em>two</em>,\n three<br>\nfour</p>\n<p>&lt;b&gt; &amp; five</p>"
    assert parse_work(work_page(summary=summary), 1).summary == "One two, three\nfour\n\n<b> & five"


def test_a_locked_page_that_we_can_see_is_a_good_page():
    work = parse_work(work_page("Locked", lock=True), 1)
    assert (work.title, work.restricted) == ("Locked", True)


def test_the_links_that_show_hidden_tags_are_not_tags():
    html = work_page(freeform=["Fluff"]).replace(
        b'<a class="tag" href="/tags/x">Fluff', b'<a href="/tags/show_hidden">Show additional tags'
    )
    assert parse_work(html, 1).freeforms == []


def test_an_imported_work_is_shown_under_its_writer():
    byline = 'first pen [archived by <a rel="author" href="/users/a/pseuds/a">archivist</a>]'
    work = parse_work(work_page(byline=byline), 1)
    assert (work.authors, work.original_authors) == (["archivist"], ["first pen"])
    assert ("By", "first pen") in describe(work)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_page_reads_the_same_however_it_was_saved(encoding):
    html = work_page("Café ☕")
    resaved = html.decode().replace("\n", "\r\n").encode(encoding)
    assert parse_work(resaved, 1) == parse_work(html, 1)


@pytest.mark.parametrize(
    "renamed",
    [
        "work meta",
        "workskin",
        "title heading",
        "byline",
        "rating tags",
        "warning tags",
        "fandom tags",
        '"words"',
        '"published"',
        'class="chapters"',
        '"main"',
    ],
)
def test_a_work_page_that_lacks_a_part_fails_loudly(renamed):
    html = work_page().replace(renamed.encode(), b"other")
    assert code_of(parse_work, html) == "UNKNOWN_LAYOUT"


def test_no_cut_of_a_page_gives_a_work_with_less_in_it():
    html = work_page(freeform=["Fluff"])
    whole = parse_work(html, 1)
    for size in range(0, len(html), 7):
        try:
            assert parse_work(html[:size], 1) == whole
        except PermanentError as error:
            code = error.code
    assert code == "UNKNOWN_LAYOUT"


@pytest.mark.parametrize(
    ("html", "code"),
    [
        (unrevealed_page(), "UNREVEALED"),
        (page("", "errors error-404"), "NOT_FOUND"),
        (page("", "sessions-new"), "RESTRICTED"),
        (page('<p class="caution">Adult.</p>'), "ADULT_GATE"),
        (series_page([blurb(1)]), "UNKNOWN_LAYOUT"),
        (b"\x89PNG\0\0", "UNKNOWN_LAYOUT"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_page_without_the_work_says_why(html, code):
    assert code_of(parse_work, html) == code


@pytest.mark.parametrize(
    "html", [page("", "errors error-503-maintenance"), b'<form id="challenge-form"></form>']
)
def test_maintenance_and_challenge_pages_are_outages(html):
    with pytest.raises(Outage):
        parse_work(html, 1)


@pytest.mark.parametrize("classes", ["caution", "caution notice"])
def test_the_adult_notice_gives_the_work_from_its_blurb(classes):
    work = parse_work(page(f'<p class="{classes}">Adult.</p><ol>{blurb(1)}</ol>'), 1)
    assert (work.title, work.updated, work.published) == ("Part 1", "2024-06-03", None)


def test_a_chapter_names_its_work():
    assert work_id_of_chapter(work_page(work_id=77)) == 77


@pytest.mark.parametrize("rel", [True, False])
def test_both_of_ao3s_paginators_are_followed(rel):
    html = series_page([blurb(1)], total=2, next_href="/series/1?page=2", rel=rel)
    assert parse_series(html, 1).next_href == "/series/1?page=2"


def test_a_series_skips_unrevealed_works_and_gift_recipients():
    mystery = '<li class="work blurb"><div class="mystery header"><h4>Mystery Work</h4></div></li>'
    description = "<dl><dt>Words:</dt><dd>many</dd></dl>"
    series = parse_series(series_page([blurb(5), mystery], description=description), 1).series
    assert (series.work_ids, series.work_count, series.words) == ([5], 2, 4500)
    assert (series.works[0].authors, series.works[0].categories) == (["writer"], [])


@pytest.mark.parametrize("listed", [0, 20])
def test_a_series_whose_other_works_cannot_be_found_fails_loudly(listed):
    html = series_page([blurb(n + 1) for n in range(listed)], total=45)
    assert code_of(parse_series, html) == "UNKNOWN_LAYOUT"


def test_a_series_is_described_with_its_works_and_all_their_warnings():
    html = series_page([blurb(1), blurb(2, warning=["Major Character Death"])])
    rows = dict(describe(parse_series(html, 1).series))
    assert rows["Warnings"] == "No Archive Warnings Apply, Major Character Death"
    assert rows["Works"] == "1. Part 1 (100 words)\n2. Part 2 (100 words)"
    assert rows["Length"] == "4,500 words, 2 works, in progress"


def test_the_demo_work_is_anonymous_and_complete():
    work = parse_work(demo_pages()["/works/1"][1], 1)
    assert (work.anonymous, work.complete, work.words) == (True, True, 1204)


def test_an_imported_work_keeps_its_co_authors():
    archivist = '[archived by <a rel="author" href="/users/a/pseuds/a">archivist</a>]'
    work = parse_work(work_page(byline=f"one {archivist}, two {archivist}, {WRITER}"), 1)
    assert (work.authors, work.original_authors) == (
        ["archivist", "writer"],
        ["one", "two", "writer"],
    )


@pytest.mark.parametrize(
    ("group", "field", "value"),
    [("rating", "rating", "Not Rated"), ("warning", "warnings", []), ("fandom", "fandoms", [])],
)
def test_a_work_that_lacks_a_tag_group_is_read(group, field, value):
    assert getattr(parse_work(work_page(**{group: []}), 1), field) == value


def test_a_listed_work_with_no_warnings_is_read():
    assert parse_series(series_page([blurb(1, warning=[])]), 1).series.works[0].warnings == []


@pytest.mark.parametrize("parse", [parse_work, parse_series])
@pytest.mark.parametrize(
    "challenge",
    ['<span id="challenge-error-text"></span>', "<script>window._cf_chl_opt={}</script>"],
)
def test_a_challenge_inside_ao3s_frame_is_an_outage(parse, challenge):
    with pytest.raises(Outage):
        parse(page(challenge), 1)


def test_what_a_summary_folds_away_stays_out():
    summary = """Before<details><summary>The <b>end</b></summary>He dies.
        <details><summary>Who?</summary>The captain.</details></details>
        <details open>Shown</details>"""
    found = parse_work(work_page(summary=summary), 1).summary
    assert found == "Before\n\nThe end [hidden by the author]\n\nShown"
