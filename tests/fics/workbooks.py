"""Builds minimal workbooks. A cell is a text, a number, a text with its link, or a `Formula`."""

import io
import zipfile
from html import escape
from typing import NamedTuple

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


class Formula(NamedTuple):
    text: str
    value: str


def _zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out.getvalue()


def _relationships(kind, targets):
    each = (
        f'<Relationship Id="{id}" Type="{_OFFICE}/{kind}" Target="{to}"/>'
        for id, to in targets.items()
    )
    return f"<Relationships>{''.join(each)}</Relationships>"


def xlsx(tabs):
    sheets = "".join(
        f'<sheet name="{name}" sheetId="{n}" r:id="s{n}"/>' for n, name in enumerate(tabs, 1)
    )
    paths = {f"s{n}": f"worksheets/{n}.xml" for n in range(1, len(tabs) + 1)}
    files = {
        "_rels/.rels": _relationships("officeDocument", {"book": "xl/workbook.xml"}),
        "xl/workbook.xml": f'<workbook xmlns:r="{_OFFICE}"><sheets>{sheets}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": _relationships("worksheet", paths),
    }
    for n, rows in enumerate(tabs.values(), 1):
        data, links = "", {}
        for number, row in enumerate(rows, 1):
            data += f'<row r="{number}">'
            for letter, cell in zip("ABCDEFGH", row, strict=False):
                at = f"{letter}{number}"
                if isinstance(cell, Formula):
                    data += f'<c r="{at}" t="str"><f>{escape(cell.text)}</f><v>{cell.value}</v></c>'
                    continue
                if isinstance(cell, tuple):
                    cell, links[at] = cell
                if isinstance(cell, str):
                    data += f'<c r="{at}" t="inlineStr"><is><t>{escape(cell)}</t></is></c>'
                else:
                    data += f'<c r="{at}"><v>{cell}</v></c>'
            data += "</row>"
        linked = "".join(f'<hyperlink ref="{at}" r:id="{at}"/>' for at in links)
        files[f"xl/worksheets/{n}.xml"] = (
            f'<worksheet xmlns:r="{_OFFICE}"><sheetData>{data}</sheetData>'
            f"<hyperlinks>{linked}</hyperlinks></worksheet>"
        )
        files[f"xl/worksheets/_rels/{n}.xml.rels"] = _relationships("hyperlink", links)
    return _zipped(files)


def ods(rows):
    """As LibreOffice writes gaps, None is two empty cells, and an empty row is three."""

    def cell(value):
        if value is None:
            return '<table:table-cell table:number-columns-repeated="2"/>'
        start = '<table:table-cell office:value-type="string"'
        if isinstance(value, Formula):
            formula = f'table:formula="of:={escape(value.text)}"'
            return f"{start} {formula}><text:p>{value.value}</text:p></table:table-cell>"
        if isinstance(value, tuple):
            link = f'<text:a xlink:href="{value[1]}">{value[0]}</text:a>'
            return f"{start}><text:p>{link}</text:p></table:table-cell>"
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        lines = "".join(f"<text:p>{escape(line)}</text:p>" for line in str(value).split("\n"))
        return f"<table:table-cell office:value-type={kind}>{lines}</table:table-cell>"

    def line(row):
        repeats = "" if row else ' table:number-rows-repeated="3"'
        return f"<table:table-row{repeats}>{''.join(map(cell, row or [None]))}</table:table-row>"

    body = "".join(map(line, rows))
    spaces = "".join(f' xmlns:{name}="{name}"' for name in ("office", "table", "text", "xlink"))
    table = f'<table:table table:name="Recs">{body}</table:table>'
    return _zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content{spaces}>{table}</office:document-content>",
        }
    )
