import json

import pytest

from app.core.errors import PermanentError
from app.fics.sites.web_pages import parse_web_page
from tests.fics.pages import web_page

URL = "https://example.org/story"


def linked(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def read(head):
    found = parse_web_page(web_page(head), URL)
    return found.title, found.authors, found.summary


def test_opengraph_gives_title_author_and_summary():
    head = """<meta property="og:title" content="Tea &amp; Toast"><meta name="author" content="pen">
        <meta property="og:description" content="Breakfast.">"""
    assert read(head) == ("Tea & Toast", ["pen"], "Breakfast.")


def test_json_ld_about_the_story_beats_what_is_said_of_the_site():
    graph = [
        {"@type": "WebSite", "name": "The Site", "description": "All stories"},
        {"@type": "Person", "@id": "#pen", "name": "pen"},
        {
            "@type": ["Thing", "ShortStory"],
            "name": "Tea &amp; Toast",
            "author": [{"@id": "#pen"}, "ink", "https://example.org/profile"],
            "description": "<p>One.</p><p>Two.</p>",
        },
    ]
    head = '<meta property="og:title" content="Story | The Site">' + linked({"@graph": graph})
    assert read(head) == ("Tea & Toast", ["pen", "ink"], "One.\n\nTwo.")


@pytest.mark.parametrize(
    "source",
    [
        "{oops",
        "[" * 100_000,
        "null",
        '{"@type": "Book", "name": 5, "author": [[{}], {"name": {}}]}',
    ],
    ids=["broken", "deep", "null", "odd types"],
)
def test_unusable_json_ld_falls_back_to_opengraph(source):
    head = f'<script type="application/ld+json">{source}</script><meta name="og:title" content="T">'
    assert read(head) == ("T", [], "")


def test_json_ld_may_be_wrapped_in_cdata():
    source = '/*<![CDATA[*/ {"@type": "Book", "name": "T"}; /*]]>*/'
    assert read(f'<script type="application/ld+json">{source}</script>')[0] == "T"


@pytest.mark.parametrize(
    ("title", "encoding", "declared", "meta"),
    [
        ("Чай", "cp1251", "windows-1251", ""),
        ("Чай", "cp1251", None, '<meta charset="windows-1251">'),
        ("Чай", "utf-8", "utf-8", '<meta charset="iso-8859-1">'),
        ("Чай", "utf-16", "utf-8", ""),
        ("“Café”", "cp1252", "iso-8859-1", ""),
        ("It’s a café", "cp1252", None, ""),
        ("Очень длинная история о чае", "cp1251", None, ""),
        ("“Café”", "utf-8", None, ""),
    ],
)
def test_a_page_is_read_in_its_own_encoding(title, encoding, declared, meta):
    html = f'{meta}<meta property="og:title" content="{title}">'.encode(encoding)
    assert parse_web_page(html, URL, declared).title == title


def test_a_page_with_only_a_title_is_not_a_rec():
    with pytest.raises(PermanentError, match="does not say what it is"):
        read("<title>Welcome</title>")


def test_a_wattpad_chapter_stands_for_its_story():
    html = web_page('<meta property="og:title" content="T"><script>p = {"groupId":"77"}</script>')
    found = parse_web_page(html, "https://www.wattpad.com/123-chapter-one")
    assert found.url == "https://www.wattpad.com/story/77"
