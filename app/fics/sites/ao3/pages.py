"""Reads AO3's pages. A page is known by its structure, never by a phrase: stories quote those."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from app.core.errors import PermanentError
from app.fics.details import RATINGS, Fic
from app.fics.links import ao3_link
from app.fics.sites.ao3 import refusals
from app.fics.sites.ao3.refusals import Outage, unknown_layout
from app.fics.sites.ao3.values import (
    anonymous,
    author_links,
    authors_of,
    filled,
    id_in,
    iso_date,
    labelled,
    need,
    number_in,
    original_authors_of,
    series_parts,
    stats_of,
)
from app.fics.sites.html import line_of, lines_of, prose_of

# Everything about a work comes before its text.
_STORY_START = re.compile(rb"<div\s[^<>]{0,100}?\bid=[\"']chapters[\"']")

_PAGE_END = re.compile(rb"</(body|html)>", re.IGNORECASE)
_FULL_LISTING_PAGE = 20
_TAG_GROUPS = {
    "warnings": "warning",
    "fandoms": "fandom",
    "categories": "category",
    "relationships": "relationship",
    "characters": "character",
    "freeforms": "freeform",
}
_CHALLENGE = "[id^=challenge-], [id^=cf-chl], .cf-turnstile, #cf-error-details, #cf-wrapper"
_LOCK = "img[title=Restricted], img[alt='(Restricted)']"
# Without this, the "Show warnings" and "Show additional tags" links would pass for tags.
_TAG = "a.tag:not([href*='show_hidden'])"


@dataclass(frozen=True)
class SeriesPage:
    series: Fic  # With the works of this page only.
    next_href: str | None


def parse_work(html: bytes, work_id: int) -> Fic:
    story = _STORY_START.search(html)
    main = _main(html[: story.start()] if story else html)
    meta = main.css_first("dl.work.meta")
    if meta is None:
        if main.css_first("p.caution") and not main.css_first("#workskin"):
            return _work_behind_adult_notice(main, work_id)
        raise _why_missing(main, "work")
    if not (story or _is_whole(main)):
        raise unknown_layout("end")
    preface = need(main, "#workskin > .preface", "preface")
    title, byline = need(preface, "h2.title", "title"), need(preface, "h3.byline", "byline")
    _check_tag_groups(meta)
    published = iso_date(line_of(meta.css_first("dd.published")))
    status = line_of(meta.css_first("dd.status"))
    return Fic(
        type="work",
        id=work_id,
        url=ao3_link("work", work_id).url,
        title=filled(line_of(title), "title"),
        authors=authors_of(byline),
        original_authors=original_authors_of(byline),
        anonymous=not author_links(byline),
        restricted=title.css_first(_LOCK) is not None,
        summary=prose_of(main.css_first("#workskin > .preface > .summary blockquote")),
        rating=line_of(meta.css_first(f"dd.rating {_TAG}")) or RATINGS[0],
        published=published,
        updated=iso_date(status) if status else published,
        series=series_parts(meta.css("dd.series span.position")),
        **{field: lines_of(meta, f"dd.{name} {_TAG}") for field, name in _TAG_GROUPS.items()},
        **stats_of(meta),
    )


def work_id_of_chapter(html: bytes) -> int:
    """Which work a chapter's page belongs to."""
    main = _main(html)
    for node in main.css("ul.work.navigation a, dl.work.meta dd.stats a, .chapter > h3.title a"):
        if found := re.search(r"/(?:works|downloads)/(\d+)", node.attributes.get("href") or ""):
            return int(found[1])
    if blurb := main.css_first("li.blurb"):
        return _listed_work_id(blurb)
    raise _why_missing(main, "work")


def parse_series(html: bytes, series_id: int) -> SeriesPage:
    main = _main(html)
    meta = main.css_first("dl.series.meta")
    if meta is None:
        raise _why_missing(main, "series")
    facts = labelled(meta)
    creators = facts.get("creator") or facts.get("creators")
    if creators is None or not {"words", "works", "complete"} <= facts.keys():
        raise unknown_layout("series details")
    listed = main.css("ul.series.index > li.blurb")
    revealed = [item for item in listed if not item.css_first("div.mystery")]
    works = [_blurb(item) for item in revealed]
    series = Fic(
        type="series",
        restricted=False,
        id=series_id,
        url=ao3_link("series", series_id).url,
        title=filled(line_of(main.css_first("h2.heading")), "title"),
        authors=authors_of(creators),
        summary=prose_of(facts.get("description")),
        published=iso_date(line_of(facts.get("series begun"))),
        updated=iso_date(line_of(facts.get("series updated"))),
        words=number_in(facts["words"]),
        work_count=number_in(facts["works"]),
        complete=line_of(facts["complete"]) == "Yes",
        bookmarks=number_in(facts.get("bookmarks")),
        work_ids=[*map(_listed_work_id, revealed)],
        works=works,
        parts=[_part_of(item, series_id) for item in revealed],
    )
    # One of AO3's two paginators leaves out `rel`.
    pager = main.css_first(".pagination")
    onward = main.css_first("a[rel~=next][href], .pagination .next a[href]")
    # The count may run a little ahead of the list, so only these signs prove that works are lost.
    cut_short = not listed or not _is_whole(main)
    unpaged = len(listed) >= _FULL_LISTING_PAGE and not (pager or onward)
    if len(listed) < (series.work_count or 0) and (cut_short or unpaged):
        raise unknown_layout("full list of works")
    return SeriesPage(series, onward.attributes["href"] if onward else None)


def is_not_found_page(html: bytes) -> bool:
    return LexborHTMLParser(html, encoding=True).css_first("#main.error-404") is not None


def _main(html: bytes) -> LexborNode:
    page = LexborHTMLParser(html, encoding=True)
    main = page.css_first("#main")
    if main is not None:
        return main
    raise refusals.challenge() if _is_challenge(page) else unknown_layout("main section")


def _is_challenge(page: LexborHTMLParser) -> bool:
    scripts = (script.text() for script in page.css("script"))
    return bool(page.css_first(_CHALLENGE)) or any("_cf_chl_opt" in text for text in scripts)


def _check_tag_groups(meta: LexborNode) -> None:
    """A work may lack a group. If it has tags in an unknown one too, the group was renamed."""
    known = ", ".join(f"dd.{name} {_TAG}" for name in ("rating", *_TAG_GROUPS.values()))
    if len(meta.css(_TAG)) > len(meta.css(known)):
        for usual in ("rating", "warning", "fandom"):
            need(meta, f"dd.{usual}", f"{usual} tags")


def _is_whole(main: LexborNode) -> bool:
    return bool(_PAGE_END.search(main.parser.raw_html))


def _why_missing(main: LexborNode, what: str) -> PermanentError | Outage:
    if _is_challenge(main.parser):
        return refusals.challenge()
    classes = main.attributes.get("class") or ""
    if error := re.search(r"\berror-(\d{3})", classes):
        return refusals.not_found(what) if error[1] == "404" else refusals.for_status(int(error[1]))
    if "sessions-new" in classes or main.css_first("#signin, #loginform"):
        return refusals.restricted(what)
    if main.css_first("p.notice") and not main.css_first("#workskin, dl.stats, li.blurb"):
        return refusals.unrevealed(what)
    return unknown_layout(f"{what} details")


def _work_behind_adult_notice(main: LexborNode, work_id: int) -> Fic:
    """The cookie normally prevents the notice. Its blurb lacks only the date of publication."""
    item = main.css_first("li.blurb")
    if item is None:
        raise PermanentError("ADULT_GATE", "AO3 showed its adult-content notice, not the work")
    heading = need(item, "h4.heading", "title")
    return Fic(
        type="work",
        **_blurb(item).model_dump() | {"id": work_id},
        url=ao3_link("work", work_id).url,
        summary=prose_of(item.css_first("blockquote.summary")),
        anonymous=not heading.css_first("a[rel=author]"),
        restricted=heading.css_first(_LOCK) is not None,
        published=None,
        series=series_parts(item.css("ul.series > li")),
        original_authors=[],
    )


def _part_of(item: LexborNode, series_id: int) -> int | None:
    places = series_parts(item.css("ul.series:not(.index) > li"))
    return next((place.part for place in places if place.id == series_id), None)


def _listed_work_id(item: LexborNode) -> int:
    return id_in(need(item, "h4.heading a[href*='/works/']", "link to a listed work"), "works")


def _blurb(item: LexborNode) -> Fic:
    heading = need(item, "h4.heading", "title of a listed work")
    link = need(heading, "a[href*='/works/']", "link to a listed work")
    symbols = need(item, "ul.required-tags", "rating")
    categories = line_of(symbols.css_first("span.category"))
    rating, warnings = (line_of(symbols.css_first(f"span.{n}")) for n in ("rating", "warnings"))
    stats = item.css("dl.stats")
    if not stats:
        raise unknown_layout("statistics")
    return Fic(
        id=id_in(link, "works"),
        title=filled(line_of(link), "title"),
        authors=lines_of(heading, "a[rel=author]") or anonymous(heading),
        rating=RATINGS[0] if rating in ("", "No rating") else rating,
        categories=[] if categories in ("", "No category") else categories.split(", "),
        fandoms=lines_of(item, f"h5.fandoms {_TAG}"),
        updated=iso_date(line_of(item.css_first("p.datetime"))),
        # A reader's preferences can hide the warning tags, but the symbol still names them.
        warnings=lines_of(item, f"ul.tags li.warnings {_TAG}")
        or [warning for warning in warnings.split(", ") if warning],
        relationships=lines_of(item, f"ul.tags li.relationships {_TAG}"),
        characters=lines_of(item, f"ul.tags li.characters {_TAG}"),
        freeforms=lines_of(item, f"ul.tags li.freeforms {_TAG}"),
        **stats_of(stats[-1]),
    )
