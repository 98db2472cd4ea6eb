import pytest

from app.core.errors import InputError
from app.fics.links import parse_link

WORK_FORMS = [
    "https://archiveofourown.org/users/login?restricted=true&return_to=%2Fworks%2F123%3Fa%3Db",
    "https://archiveofourown.org/works/123",
    "http://www.archiveofourown.org/works/123/",
    "archiveofourown.org/works/123?view_adult=true#main",
    "ao3.org/works/123",
    "HTTPS://AO3.ORG:443/works/0123",
    "https://secure.archiveofourown.com/works/123/chapters/456#workskin",
    "http://insecure.archiveofourown.org/works/123/navigate",
    "https://archiveofourown.net/collections/a_fest/works/123/chapters/9",
    "https://archiveofourown.gay//works/123?view_full_work=true",
    "https://archive.transformativeworks.org/works/123.",
    "https://download.archiveofourown.org/downloads/123/A_Work.epub",
    "<https://archiveofourown.org/works/123>",
    " ||<ao3.org/works/123>||\u200b",
    "[this one](https://archiveofourown.org/works/123)",
    "Low Tide by quill (https://archiveofourown.org/works/123), so good!",
]


@pytest.mark.parametrize("text", WORK_FORMS)
def test_every_form_of_a_work_link_has_one_key(text):
    link = parse_link(text)
    assert (link.key, link.url) == ("work:123", "https://archiveofourown.org/works/123")


def test_series_and_bare_chapters_have_keys_of_their_own():
    assert parse_link("ao3.org/series/123?page=2").key == "series:123"
    assert parse_link("ao3.org/chapters/123").key == "chapter:123"


def test_works_under_the_base_url_count_as_ao3():
    base = "http://127.0.0.1:9/mirror"
    assert parse_link(f"{base}/works/5", base).key == "work:5"
    assert parse_link("http://127.0.0.1:10/mirror/works/5", base).type == "page"


@pytest.mark.parametrize(
    "text", ["https://ao3.org.example.org/works/1", "https://ao3.org@example.org/works/1"]
)
def test_a_lookalike_host_is_another_site(text):
    assert parse_link(text).type == "page"


def test_other_sites_ignore_only_what_cannot_change_the_page():
    key = parse_link("https://example.org/s/1?a=1&b=2").key
    assert parse_link("http://www.Example.org/s/1/?b=2&utm_source=x&a=1#top").key == key
    assert parse_link("example.org/s/1?a=1&b=2").key == key
    for other in ("/s/1?a=2&b=2", "/S/1?a=1&b=2", ":81/s/1?a=1&b=2", "/s/1?a=1&b=2#/two"):
        assert parse_link(f"https://example.org{other}").key != key


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("https://archiveofourown.org/users/writer", "not a work"),
        ("https://archiveofourown.org/works/12abc", "not a work"),
        ("https://archiveofourown.org/works/" + "9" * 5000, "not a work"),
        ("https://ao3.org/works/1 https://ao3.org/works/2", "one link at a time"),
        ("file:///etc/hostname", "not an http"),
        ("a good fic", "not an http"),
        ("", "not an http"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_link_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_link(text)


@pytest.mark.parametrize(
    "forms",
    [
        "www.fanfiction.net/s/55/1/A-Title m.fanfiction.net/s/55/7/ fanfiction.net/s/55",
        "wattpad.com/story/55-a wattpad.com/story/55?wp_uname=me m.wattpad.com/story/55/parts",
        "q.tumblr.com/post/55/a www.tumblr.com/q/55?source=share tumblr.com/blog/view/old/55",
    ],
)
def test_the_forms_of_one_story_have_one_key(forms):
    [key] = {parse_link(form).key for form in forms.split()}
    assert key not in {parse_link(form.replace("55", "56")).key for form in forms.split()}


def test_a_share_link_loses_its_sharer_and_nothing_else():
    link = parse_link("https://example.org/d?id=a%2fb&usp=sharing&ouid=1&wp_uname=me&x#top")
    assert link.url == "https://example.org/d?id=a%2fb&x#top"
