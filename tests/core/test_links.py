"""Links as people paste them."""

import pytest

from app.core.links import find_entries, find_links, links_in_argument

A, B = "http://h.test/a.zip", "https://h.test/watch?v=b_"


@pytest.mark.parametrize(
    "text",
    [
        "{a}\n{b}",
        "\ufeff{a}\r\n\r\n# {a}\r\n  {b}  # mirror of {a}",
        "hey, try {a} and then {b}!",
        "[10:42] kit: part #1 is {a}.\n[10:43] kit: lol\n[10:43] kit: {b}",
        "{a},{b}",
        "{a}; {b};",
        "{a}{b}",
        "{a}\t{b}",
        "({a}) [{b}]",
        "<{a}> ||{b}||",
        "\"{a}\", '{b}'",
        "“{a}” «{b}»",
        '[one]({a}),[{a}]({b} "title")',
        "- **{a}**\n1. `{b}`",
        "| {a} | {b} |",
        '<a href="{a}">one</a> [url]{b}[/url]',
        '["{a}","{b}"]',
        "见{a}。还有{b}，",
        "{a} is the new one, see readme.txt\n{b} so very good",
        "{a}.\n{b},",
        "lol {a}😂 {b}❤️",
        "{a}。\n{b}！",
        "これ{a}です\n見て：{b}；",
        "see {a},thanks\n{b} lol",
        "see {a}—it is good, or {b}",
        "see {a}(the new one) {b}",
        "{a} is my #1 pick, and #2 is {b}",
        "{a} was in #general, as was {b}",
        "{a} runs on node.js/deno, see notes.txt/old and {b}",
        "{a},a.zip,2024/01/02\n{b}\t12",
    ],
)
def test_links_are_found_whole_and_apart(text):
    text = text.format(a=A, b=B)
    assert find_links(text) == find_entries(text) == [A, B]


@pytest.mark.parametrize(
    "link",
    [
        "http://h.test/my mod v1.2 (final).zip",
        "http://h.test/my folder/a.7z.001?x=1",
        "http://h.test/get?name=my file",
        "http://h.test/Mr. Tug.mkv",
        "http://h.test/wiki/Tug_(boat)",
        "http://h.test/wiki/Ahoy!",
        "http://h.test/web/2020/https://other.test/a",
        "http://h.test/out?to=https://other.test/a,https://other.test/b",
        "http://h.test/proxy/other.test/a.zip#sha256=00",
        "http://[::1]:8080/a[1].zip",
        "ftp://h.test/refused-later",
        "http://h.test/資料/報告（1）.pdf",
        "http://h.test/🎵.mp3",
        "http://h.test/資料/2024年",
        "http://h.test/Dr.No,1962.mkv",
        "http://h.test/a.final(2).zip",
        "http://h.test/a.pdf;jsessionid=1",
        "http://h.test/a.pdf?tags=x,y",
    ],
)
def test_a_link_by_itself_is_left_alone(link):
    assert find_links(link) == find_links(f'"{link}"') == links_in_argument(link) == [link]


def test_an_address_without_a_scheme_is_a_link_in_text_and_itself_in_a_list():
    assert find_links("read ao3.org/works/1, e.g. and/or me@h.test/x") == [
        "https://ao3.org/works/1"
    ]
    lines = ["ao3.org/works/1", "my file.zip", "/data/t 1", "htp://h.test/a"]
    assert find_entries("\n".join(["here they are:", *lines, "thanks!"])) == lines


@pytest.mark.parametrize("glued", [" lol", "です", ",wow", "lol", "😭😭"])
def test_a_fics_link_ends_at_its_id(glued):
    link = "https://archiveofourown.org/works/123"
    assert find_links(link + glued) == [link]


def test_a_word_after_a_space_is_not_part_of_a_link():
    assert find_links("http://h.test/watch/cats lol") == ["http://h.test/watch/cats"]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_gives_its_column_of_links(delimiter):
    table = (
        'name|Download URL|size\na.zip|http://h.test/get?id=1|5\n\nb|"http://h.test/b?x=1,2"|6\n'
    )
    links = ["http://h.test/get?id=1", "http://h.test/b?x=1,2"]
    assert find_entries(table.replace("|", delimiter)) == links
    assert find_entries(f"Our files\n\n{table}  \nTotal|11".replace("|", delimiter)) == links


@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("row", ["{link}|Tide tables|5", "tides|{link}|5", '{link}|"Low, high"'])
def test_a_table_needs_no_header(row, delimiter):
    links = ["http://h.test/get?id=1", "http://h.test/watch/cats"]
    table = "".join(f"{row.format(link=link)}\n" for link in links)
    assert find_entries(table.replace("|", delimiter)) == links


@pytest.mark.parametrize("link", ["http://h.test/map?box={},2,3", "http://h.test/No {},a cut.mkv"])
def test_a_list_of_links_with_commas_is_no_table(link):
    links = [link.format(number) for number in range(3)]
    assert find_entries("".join(f"{each}  # a note\n" for each in links)) == links


def test_an_argument_is_taken_as_typed_unless_it_is_pasted_text():
    for typed in ("http://h.test/one two three", "my file.zip", "h.test/a", "#1.zip"):
        assert links_in_argument(typed) == [typed]
    assert links_in_argument(f"Low Tide <{A}>") == links_in_argument(f"{A}.") == [A]
    assert links_in_argument(f"{A} {B}") == [A, B]
