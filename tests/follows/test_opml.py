import pytest

from app.core.errors import InputError
from app.follows import opml

DOCUMENT = """<?xml version="1.0" encoding="utf-8"?>
<opml version="1.0"><head><title>Shows</title></head><body>
  <outline text="News">
    <outline type="rss" text="Café &amp; thé" xmlUrl="https://a.test/feed?id=1&amp;copy=2"/>
  </outline>
  <outline type="rss" text="Tides" xmlUrl="http://b.test/rss" htmlUrl="http://b.test/"/>
</body></opml>
"""
FEEDS = {"https://a.test/feed?id=1&copy=2": "Café & thé", "http://b.test/rss": "Tides"}

SAVED_AS = {
    "as it is": lambda text: text.encode(),
    "with a mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("utf-8", "utf-16").encode("utf-16"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "after blank lines": lambda text: f"\n\n{text}".encode(),
    "with bare ampersands": lambda text: text.replace("&amp;", "&").encode(),
    "with HTML entities": lambda text: text.replace("é", "&eacute;").encode(),
    "in lower case": lambda text: text.replace("xmlUrl", "xmlurl").encode(),
    "with an app's scheme": lambda text: text.replace('"http://b', '"itpc://b').encode(),
}


def followed(home):
    return {follow.url: follow.name for follow in home.client().follows()}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=list(SAVED_AS))
def test_a_file_reads_the_same_however_it_was_saved(home, save):
    (path := home.folder / "shows.opml").write_bytes(save(DOCUMENT))
    home.client().import_opml(path, home.out)
    assert followed(home) == FEEDS


def test_the_commands_import_with_options_and_export_only_feeds(home):
    (path := home.folder / "shows.opml").write_text(DOCUMENT.replace("//b.", "//me:s3cret@b."))
    for _ in range(2):
        added = home.run("follow", "--opml", path, "-o", home.out, "--keep-last", "3")
        assert added.returncode == 0, added
    assert [follow.options for follow in home.client().follows()] == [{"keep_last": 3}] * 2
    home.client().follow("https://a.test/data.csv", home.out, type="file")
    assert dict(opml.read_opml(home.run("follows", "--opml").stdout)) == FEEDS


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (DOCUMENT[:-30], "not valid XML"),
        ("", "not valid XML"),
        ("<rss/>", "not OPML"),
        ("<opml><body/></opml>", "lists no feed"),
        (DOCUMENT.replace('xmlUrl="http:', 'feed="http:'), "no xmlUrl for 'Tides'"),
        (DOCUMENT.replace("http://b.test/rss", "file:///a"), "'Tides' cannot be followed"),
        ('<!DOCTYPE opml [<!ENTITY a "b">]><opml/>', "declares entities"),
        (DOCUMENT + " " * opml.MOST_BYTES, "larger than 4.0 MiB"),
        ("<opml>{}</opml>".format("".join(f'<o xmlUrl="{n}"/>' for n in range(2001))), "has 2001"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_and_follows_nothing(home, text, words):
    with pytest.raises(InputError, match=words):
        home.client().import_opml(output_dir=home.out, text=text)
    assert followed(home) == {}
