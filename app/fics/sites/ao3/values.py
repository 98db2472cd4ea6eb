"""Reads single values out of AO3's markup: bylines, counts, dates."""

import re
from datetime import date
from typing import Any

from selectolax.lexbor import LexborNode

from app.fics.details import SeriesPart
from app.fics.sites.ao3.refusals import unknown_layout
from app.fics.sites.html import line_of, lines_of, squeeze

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def stats_of(root: LexborNode) -> dict[str, Any]:
    chapters = line_of(root.css_first("dd.chapters")).replace(",", "")
    counts = re.fullmatch(r"(\d+) ?/ ?(\d+|\?)", chapters)
    if not counts:
        raise unknown_layout("chapter count")
    posted, total = int(counts[1]), None if counts[2] == "?" else int(counts[2])
    counters = ("kudos", "hits", "bookmarks", "comments")
    return {
        "language": line_of(root.css_first("dd.language")) or None,
        "chapters_posted": posted,
        "chapters_total": total,
        "complete": total is not None and posted >= total,
        "words": number_in(need(root, "dd.words", "word count")),
    } | {name: number_in(root.css_first(f"dd.{name}")) for name in counters}


def author_links(byline: LexborNode) -> list[str]:
    return lines_of(byline, "a[rel=author]") or lines_of(byline, "a[href*='/pseuds/']")


def authors_of(byline: LexborNode) -> list[str]:
    return list(dict.fromkeys(author_links(byline))) or anonymous(byline)


def original_authors_of(byline: LexborNode) -> list[str]:
    """An import's byline reads `writer [archived by archivist], co-author`."""
    writers, count = re.subn(r" \[archived by [^\]]*\]", "", line_of(byline))
    return list(dict.fromkeys(writers.split(", "))) if count else []


def anonymous(byline: LexborNode) -> list[str]:
    if "Anonymous" not in byline.text(deep=False):
        raise unknown_layout("author")
    return ["Anonymous"]


def series_parts(positions: list[LexborNode]) -> list[SeriesPart]:
    parts = []
    for position in positions:
        link = need(position, "a[href*='/series/']", "link to its series")
        number = re.search(r"\d[\d,]*", position.text())
        if number is None:
            raise unknown_layout("place in its series")
        part = int(number[0].replace(",", ""))
        parts.append(SeriesPart(id=id_in(link, "series"), title=line_of(link), part=part))
    return parts


def labelled(meta: LexborNode) -> dict[str, LexborNode]:
    """A definition list's values by label. Lists inside a description are not looked at."""
    values: dict[str, LexborNode] = {}
    label = ""
    for node in meta.iter():
        if node.tag == "dt":
            label = squeeze(node.text()).rstrip(":").lower()
        elif node.tag == "dd" and label == "stats":
            values |= labelled(need(node, "dl", "statistics"))
        elif node.tag == "dd":
            values[label] = node
    return values


def need(root: LexborNode, selector: str, what: str) -> LexborNode:
    node = root.css_first(selector)
    if node is None:
        raise unknown_layout(what)
    return node


def filled(text: str, what: str) -> str:
    if not text:
        raise unknown_layout(what)
    return text


def id_in(link: LexborNode, folder: str) -> int:
    found = re.search(rf"/{folder}/(\d+)", link.attributes.get("href") or "")
    if not found:
        raise unknown_layout(f"number in a link to {folder}")
    return int(found[1])


def number_in(node: LexborNode | None) -> int:
    """AO3 leaves out a counter that is zero."""
    digits = re.sub(r"[,\s]", "", line_of(node)) or "0"
    if not digits.isdecimal():
        raise unknown_layout(f"number in {digits[:20]!r}")
    return int(digits)


def iso_date(text: str) -> str:
    """Read `2024-05-31` or `31 May 2024`, whatever this machine's locale."""
    try:
        if " " not in text:
            return date.fromisoformat(text).isoformat()
        day, month, year = text.split()
        return date(int(year), _MONTHS.index(month) + 1, int(day)).isoformat()
    except ValueError:
        raise unknown_layout("date") from None
