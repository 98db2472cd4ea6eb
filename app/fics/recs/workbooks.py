"""Reads the visible tabs of an XLSX, XLS or ODS workbook: their cells, and where those link to.

Calamine reads the cells and XLSX's hyperlinks. It reads neither ODS's hyperlinks nor any formula,
so those come from the workbook's XML.
"""

import io
import posixpath
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineWorkbook, HyperlinksNotSupported, SheetVisibleEnum

Links = dict[tuple[int, int], str]  # By the index of the cell's row and column.

# A link that the formula puts together from other cells is not taken.
_HYPERLINK = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,;)]', re.IGNORECASE)


class Tab(NamedTuple):
    name: str
    rows: list[list[str]]
    links: Links


class _Element(NamedTuple):
    tag: str  # Without its namespace, as the attributes' names are.
    attributes: dict[str, str]
    text: str


def read_tabs(data: bytes) -> Iterator[Tab]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    links = _links_in_xml(data)
    for name in (t.name for t in book.sheets_metadata if t.visible == SheetVisibleEnum.Visible):
        try:
            tab = book.get_sheet_by_name(name, load_merged_cells=False, load_hyperlinks=True)
            links[name] |= {link.range[0]: link.target for link in tab.hyperlinks if link.target}
        except HyperlinksNotSupported:
            tab = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = [[*map(_as_text, row)] for row in tab.to_python(skip_empty_area=False)]
        yield Tab(name, rows, links[name])


def _as_text(value: object) -> str:
    """A workbook stores every number as a float."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _links_in_xml(data: bytes) -> defaultdict[str, Links]:
    """By tab. If this fails on a workbook that Calamine can read, rows report their lost links."""
    links = defaultdict[str, Links](dict)
    with (
        suppress(BadZipFile, zlib.error, KeyError, ValueError, ElementTree.ParseError),
        ZipFile(io.BytesIO(data)) as book,
    ):
        (_find_in_ods if "content.xml" in book.namelist() else _find_in_xlsx)(book, links)
    return links


def _find_in_xlsx(book: ZipFile, links: defaultdict[str, Links]) -> None:
    parts = _elements(book, "xl/_rels/workbook.xml.rels", "Relationship")
    paths = {part.attributes["Id"]: part.attributes["Target"] for part in parts}
    for sheet in _elements(book, "xl/workbook.xml", "sheet"):
        path, link = posixpath.join("xl", paths[sheet.attributes["id"]]).lstrip("/"), None
        for tag, attributes, text in _elements(book, path, "f", "c"):
            if link and (cell := re.fullmatch(r"([A-Z]{1,3})(\d+)", attributes.get("r", ""))):
                column = reduce(lambda number, letter: number * 26 + ord(letter) - 64, cell[1], 0)
                links[sheet.attributes["name"]][int(cell[2]) - 1, column - 1] = link[1]
            link = _HYPERLINK.search(text) if tag == "f" else None


def _find_in_ods(book: ZipFile, links: defaultdict[str, Links]) -> None:
    found: Links = {}
    row = column = 0
    tags = ("a", "table-cell", "covered-table-cell", "table-row", "table")
    for tag, attributes, _ in _elements(book, "content.xml", *tags):
        if tag == "a":
            found.setdefault((row, column), attributes.get("href", ""))
        elif tag == "table-row":
            row, column = row + int(attributes.get("number-rows-repeated", 1)), 0
        elif tag == "table":
            links[attributes["name"]], found, row = found, {}, 0
        else:
            if link := _HYPERLINK.search(attributes.get("formula", "")):
                found[row, column] = link[1]
            column += int(attributes.get("number-columns-repeated", 1))


def _elements(book: ZipFile, path: str, *tags: str) -> Iterator[_Element]:
    """The elements with these tags, each as it closes. The file is never in memory whole."""
    with book.open(path) as file:
        for _, element in ElementTree.iterparse(file):
            if (tag := _local(element.tag)) in tags:
                attributes = {_local(name): value for name, value in element.items()}
                yield _Element(tag, attributes, element.text or "")
            element.clear()


def _local(name: str) -> str:
    return name.rpartition("}")[2]
