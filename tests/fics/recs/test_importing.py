import csv
import io
from datetime import timedelta

import pytest

from app.core.errors import InputError
from app.fics.recs import sheets
from app.fics.recs.export import export_csv
from app.fics.recs.library import details_of
from app.fics.recs.sheet_rows import read_row
from tests.fics.pages import blurb, series_page
from tests.fics.stand_in import DELETED, LOGIN
from tests.fics.workbooks import Formula, ods, xlsx

AO3 = "https://archiveofourown.org"
CLEAN = "Title,Link,Words,Notes\n"
CLEAN += '"Tea, Toast",ao3.org/works/1,"1,200","One\nTwo"\nJam,ao3.org/works/2,7,\n'
CELLS = [
    ["Title", "Link", "Words", "Notes"],
    ["Tea, Toast", "ao3.org/works/1", 1200, "One\nTwo"],
    ["Jam", "ao3.org/works/2", 7],
]


def read(text):
    data = text.encode() if isinstance(text, str) else text
    rows = (read_row(row, {}, AO3).rec for row in sheets.read_sheet(data).rows)
    return [
        (rec.fetched.model_dump() | rec.imported, [(n.user_name, n.text) for n in rec.notes])
        for rec in rows
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        f"Our recs,,,\n,,,\n{CLEAN},,,\n\nTitle,Link,Words,Notes",
        "sep=;\nFIC TITLE;URL ;Word count;Comments\n"
        'Tea, Toast;ao3.org/works/1;1.200;"One\nTwo"\nJam;ao3.org/works/2;7,0',
        "Where\tTitle\tLength\tNote\n"
        'ao3.org/works/1\tTea, Toast\t1.2k\t"One\nTwo"\nao3.org/works/2\tJam\t7 words\t',
        CLEAN.replace("ao3.org/works/2", '"=HYPERLINK(""https://ao3.org/works/2"",""Read"")"'),
        CLEAN.replace("Jam", '"Jam'),
        xlsx({"About": [["Welcome"]], "Recs": [[], *CELLS]}),
        ods(CELLS),
        CLEAN.replace(
            "Title,Link,Words,Notes",
            "What's the fic's title?,Link to the fic (AO3 please),"
            "How long is it?,Why do you recommend this author's fic?,Email Address",
        ),
    ],
    ids=[
        "windows",
        "title rows",
        "semicolons",
        "tabs",
        "formula",
        "stray quote",
        "xlsx",
        "ods",
        "form",
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(text):
    [(first, [note]), _] = read(CLEAN)
    assert (first["title"], first["words"], note[1]) == ("Tea, Toast", 1200, "One\nTwo")
    assert read(text) == read(CLEAN)


def test_a_list_of_links_may_have_words_and_comments(members):
    report = members.bring(
        "# old recs\nTea: ao3.org/works/1, and ao3.org/works/2!\n\nno link here\n"
    )
    assert (report.added, report.lines) == (
        2,
        ["Row 4 was not used: It has no link (no link here)"],
    )


def test_the_report_names_each_row_that_was_not_used_whole(members):
    report = members.bring(
        "title,link,rating,shelf\nGood,ao3.org/works/1\nNone,\n\nUser,ao3.org/users/x\n"
        "Secret,https://a:hunter2@example.org/s\nStars,ao3.org/works/2,5 stars\n"
    )
    assert [(p.row, p.used) for p in report.problems] == [
        (3, False),
        (5, False),
        (6, False),
        (7, True),
    ]
    assert (report.added, report.ignored_columns) == (2, ["shelf"])
    assert "hunter2" not in str(report)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no links"),
        ("title,author\na,b", "no links"),
        ("PK\3\4\0", "as CSV"),
        ("a.org/1\n" * 30_001, "30,000"),
    ],
    ids=["empty", "no links", "damaged workbook", "too long"],
)
def test_a_file_that_cannot_be_used_changes_nothing(home, members, text, cause):
    with pytest.raises(InputError, match=cause):
        members.bring(text)
    assert home.client().jobs() == []


def test_rows_of_one_fic_keep_each_note_and_a_second_import_adds_nothing(any_home, members):
    text = "link,recommender,note\nao3.org/works/1,ann,soft\nao3.org/works/1/chapters/2,bo,sad\n"
    first, second = members.bring(text), members.bring(text)
    assert [(r.added, r.known, r.notes_added) for r in (first, second)] == [(1, 1, 1), (0, 2, 0)]
    assert [(n.user_name, n.text) for n in members.recs()[0].notes] == [
        ("ann", "soft"),
        ("bo", "sad"),
    ]
    assert [job.priority for job in any_home.client().jobs()] == [-10]


def test_our_own_export_comes_back_whole(home, ao3, members):
    members.add(ao3.work(1, "=Sum", freeform=["Fluff"]), note="One\nmember9: two", tags=["soft"])
    home.work(members.add("ao3.org/works/1", user=2, note='-"so" good').id)
    home.work(members.add(ao3.redirect("/works/2", LOGIN), title="By hand", words=5).id)
    home.client().prune(timedelta())

    def exported(server):
        text = members.write(lambda session: export_csv(session, server)).decode()
        return text, [line.partition(",")[2] for line in text.split("\r\n")]

    text, rows = exported(1)
    assert members.bring(text, server=2).lines == []
    assert exported(2)[1] == rows
    assert [note.user_id for note in members.recs("sum", server=2)[0].notes] == [1, 2]
    assert (members.bring(text).notes_added, exported(1)[1]) == (0, rows)


def test_a_refresh_replaces_the_rows_details_and_tells_no_one(home, ao3, members):
    ao3.work(1, "Real")
    ao3.answers("/works/2", DELETED)
    members.bring("title,link,tags\nTyped,ao3.org/works/1,soft\nGone,ao3.org/works/2,\n")
    home.finish(home.client().jobs())
    found = [(details_of(rec).title, rec.unavailable, rec.notes[0].tags) for rec in members.recs()]
    assert found == [("Gone", "deleted", []), ("Real", None, ["soft"])]
    assert members.notices() == []


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["2024-02-01 10:00:00", "2024/2/1", "1 Feb 2024", "February 1, 2024"], ["2024-02-01"] * 4),
        (["01/02/2024", "31.1.24", "45323"], ["2024-02-01", "2024-01-31", "2024-02-01"]),
        (["01/02/2024 9:30 PM", "1/31/2024"], ["2024-01-02", "2024-01-31"]),
        (
            ["Feb. 1st, 2024", "Thursday 1 February 2024", "2024/02/01 9:30:00 PM EST"],
            ["2024-02-01"] * 3,
        ),
        (["Sept 2024", "1 Feb", "12", "2024"], ["2024-09-01", None, None, None]),
        (["01/02/2024", "02/02/2024", "soon"], [None, "2024-02-02", None]),
        (["01/02/2024", "31/1/2024", "1/31/2024"], [None, "2024-01-31", "2024-01-31"]),
    ],
)
def test_a_date_is_read_in_the_sheets_own_style_or_else_reported(members, cells, days):
    rows = "".join(f"ao3.org/works/{n};{cell};{cell}\n" for n, cell in enumerate(cells, 1))
    report = members.bring(f"Link;Updated;Date added\n{rows}")
    recs = members.recs()[::-1]
    assert [details_of(rec).updated for rec in recs] == days
    assert all(str(r.created_at.date()) == day for r, day in zip(recs, days, strict=True) if day)
    assert sum("is unclear" in line for line in report.lines) == 2 * days.count(None)


def test_each_tab_of_a_workbook_is_read_and_named_in_the_report(members):
    tabs = {
        "Long": [["Link"], ["ao3.org/works/1"], ["soon"]],
        "Short": [[("Jam", f"{AO3}/works/2")]],
    }
    report = members.bring(xlsx(tabs))
    assert (report.added, report.lines) == (
        2,
        ["Row 3 of Long was not used: It has no link (soon)"],
    )


def test_a_pages_generic_metadata_only_fills_gaps(home, server, members):
    home.env["TUGLINE_ALLOWED_NETWORKS"] = "127.0.0.1/32"
    meta = '<meta property="og:title" content="a blog"><meta name="description" content="Salt.">'
    server.add("/post/1", meta.encode(), "text/html")
    members.bring(f"Title,Link\nSalt Marsh,{server.url('/post/1')}")
    home.finish(home.client().jobs())
    [fic] = map(details_of, members.recs())
    assert (fic.title, fic.summary) == ("Salt Marsh", "Salt.")


def test_an_export_that_was_edited_or_is_long_loses_nothing(home, ao3, members):
    works = [blurb(n, freeform=[f"tag {n} {m} " * 9 for m in range(30)]) for n in range(1, 16)]
    members.add(ao3.page("/series/1", series_page(works)), note="first", tags=["soft"])
    home.work(members.add("ao3.org/series/1", user=2, note="second", tags=["sad"]).id)
    text = members.write(lambda session: export_csv(session, 1)).decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(text))
    assert max(map(len, row.values())) < 32_767
    assert row["sources (2)"]

    members.bring(text.replace("member2: second", "member2: edited"), server=2)
    [old], [new] = members.recs(), members.recs(server=2)
    assert (new.fetched, new.imported) == (old.fetched, {})
    assert [(n.text, n.tags) for n in new.notes] == [("first", ["soft"]), ("edited", ["sad"])]
    report = members.bring(text.replace('""notes"":[', '""notes"":'), server=3)
    assert (report.added, "is damaged" in report.lines[0]) == (1, True)


def test_a_workbooks_hyperlinks_and_hyperlink_formulas_are_read():
    def rows(gap, comma):
        return [
            [*gap, "Title", "Link"],
            [],
            [*gap, ("Tea", f"{AO3}/works/1")],
            [*gap, "Jam", Formula(f'HYPERLINK("{AO3}/works/2"{comma}"Read")', "Read")],
            [*gap, Formula(f'HYPERLINK("{AO3}/works/3"{comma}"Pie")', "Pie")],
            [*gap, "Half", Formula(f'HYPERLINK("{AO3}/works/4"&A1{comma}"Read")', "Read")],
        ]

    for data in (xlsx({"Other": [["Hello"]], "Recs": rows([""], ",")}), ods(rows([None], ";"))):
        assert [(row.cells["title"], row.cells["url"]) for row in sheets.read_sheet(data).rows] == [
            ("Tea", f"{AO3}/works/1"),
            ("Jam", f"{AO3}/works/2"),
            ("Pie", f"{AO3}/works/3"),
            ("Half", "Read"),
        ]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1252", "£5 naïve à"), ("cp1251", "Маша Р"), ("cp1250", "Łukasz"), ("cp932", "進撃の巨人")],
)
@pytest.mark.parametrize("first_try", [None, "mac-roman"])
def test_naming_the_encoding_corrects_an_earlier_import(home, members, encoding, text, first_try):
    rows = [f"{text},ao3.org/works/1,{text};x,{text},{n} {text},{text}" for n in "ab"]
    rows += [f"The Long Road,ao3.org/works/{n},,,slow burn and so soft," for n in range(2, 30)]
    sheet = "\n".join(["Title,Link,Fandoms,Recommender,Notes,Tags", *rows])
    (file := home.cwd / "recs.csv").write_text(sheet, encoding)

    first = home.client().import_recs(file, server=1, encoding=first_try)
    title = details_of(members.recs("ao3.org/works/1")[0]).title
    if not first_try:
        assert title == text.encode(encoding).decode(first.guessed_encoding, "replace")
        assert title.split()[0] in first.sample
        assert (
            f"guessed as {first.guessed_encoding}, which gives “{first.sample}”" in first.lines[0]
        )

    second = home.client().import_recs(file, server=1, encoding=encoding)
    assert (second.added, second.notes_added, second.lines) == (0, 0, [])
    assert bool(second.corrected) == (title != text)
    [rec] = members.recs(text)
    assert (details_of(rec).title, details_of(rec).fandoms) == (text, [text, "x"])
    notes = [(note.user_name, note.text, note.tags) for note in rec.notes]
    assert notes == [(text, f"a {text}\n\nb {text}", [text])]


@pytest.mark.parametrize("encoding", ["ascii", "utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_no_guess(members, encoding):
    assert members.bring("Title,Link\nCafé,ao3.org/works/1".encode(encoding, "ignore")).lines == []


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("utf-8", "Line 2 of the file is not utf-8"), ("hex", "not an encoding")],
)
def test_an_encoding_that_does_not_fit_is_refused(encoding, cause):
    with pytest.raises(InputError, match=cause):
        sheets.read_sheet(b"Title,Link\nCaf\xe9,ao3.org/works/1", encoding)
