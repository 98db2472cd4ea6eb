import gzip
import shutil
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from app.core import feed_limits
from app.follows.seen import MOST_TRIES
from app.media.mp4.sample import sample_video
from tests.follows.following import (
    change_follows,
    check,
    entry,
    prune_all,
    rss,
    saved_in,
    the_follow,
)
from tests.support.samples import zipped
from tests.support.server import Server


def test_an_item_is_fetched_once_whatever_becomes_of_its_file_job_or_place(any_home, podcast):
    home = any_home
    home.client().follow(podcast.lists("b", "a"), home.out)
    assert podcast.server.requests == []
    assert check(home).result["titles"] != []
    assert saved_in(home.out) == {"a.mp3": b"sound of a", "b.mp3": b"sound of b"}

    shutil.rmtree(home.out)
    prune_all(home)
    podcast.lists("a", "c", "b")
    assert check(home).result["titles"] == ["c"]
    assert list(saved_in(home.out)) == ["c.mp3"]
    assert podcast.fetches(*"abc") == [1, 1, 1]

    assert check(home).result["is_quiet"]
    assert podcast.server.hits("/feed")[-1].sent == 0
    follow = the_follow(home)
    assert (follow.type, follow.name, follow.last_error) == ("feed", "Tides", None)


def test_an_entry_is_known_by_its_id_or_by_its_address(home, podcast, server):
    a, b, c, d = (server.add(f"/{name}.mp3", name) for name in "abcd")
    first = entry("a", f"{a}?token=1"), entry("b", b), entry("c", c, guid="")
    home.client().follow(podcast.serves(rss(*first)), home.out)
    check(home)
    prune_all(home)
    moved = entry("a", f"{a}?token=2"), entry("b", b, guid="new"), entry("c", c, guid="new")
    podcast.serves(rss(*moved, entry("d", d, guid="new"), entry("d again", d)))
    assert check(home).result["titles"] == ["d"]
    assert podcast.fetches(*"abcd") == [1, 1, 1, 1]


def test_each_entry_goes_to_its_lane_with_the_options_that_fit(home, podcast, server):
    server.add("/t.zip", zipped({"top/a.txt": b"a"}))
    server.add("/v.mp4", sample_video(0.2), "video/mp4")
    server.add("/watch", sample_video(0.3), "video/mp4")
    atom = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Mixed</title>
      <entry><id>1</id><link rel="enclosure" href="t.zip"/><link rel="enclosure" href="/v.mp4"/>
        <link href="/never"/></entry>
      <entry><id>2</id><link href="/watch"/></entry>
      <entry><id>3</id><link rel="enclosure" href="file:///etc/hostname"/></entry>
      <entry><id>4</id><link href="https://archiveofourown.org/works/1"/></entry>
      <entry><id>tag:5</id><title>Only words</title></entry></feed>"""
    home.client().follow(podcast.serves(atom), home.out, strip_components=1, name="v/{title}")
    job = check(home)
    assert job.error is None
    kinds = [child.kind for child in home.client().children(job)]
    assert kinds == ["download", "extract", "media", "media"]
    names = {name for name in saved_in(home.out) if not name.endswith(".jpg")}
    assert names == {"t/a.txt", "v/v.mp4", "v/watch.mp4"}
    assert [warning.code for warning in job.warnings] == ["ENTRY_SKIPPED"] * 2


def test_episodes_that_share_a_file_name_are_all_kept(home, podcast, server):
    def episode(number, title):
        return entry(title, server.add(f"/{number}/audio.mp3", str(number)), guid=str(number))

    home.client().follow(podcast.serves(rss(episode(1, "One"))), home.out)
    check(home)
    podcast.serves(rss(episode(2, "Two"), episode(1, "One")))
    check(home)
    podcast.serves(rss(episode(3, "Three")))
    check(home)
    files = saved_in(home.out)
    assert (files["audio.mp3"], files["Two.mp3"], len(set(files.values()))) == (b"1", b"2", 3)


@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_failed_item_is_tried_at_later_checks_but_not_for_ever(
    any_home, podcast, server, is_pruned
):
    home = any_home
    home.client().follow(podcast.lists("late", "dead"), home.out)
    del server.routes["/late.mp3"], server.routes["/dead.mp3"]
    check(home)
    assert the_follow(home).failed_items == 2
    podcast.episode("late")
    for _ in range(MOST_TRIES + 1):
        if is_pruned:
            prune_all(home)
        check(home)
    assert podcast.fetches("late", "dead") == [2, MOST_TRIES]
    assert (list(saved_in(home.out)), the_follow(home).failed_items) == (["late.mp3"], 1)


def test_an_item_is_owed_until_it_is_unpacked_even_if_it_has_left_the_feed(home, podcast, server):
    url = server.add("/t.zip", zipped({"a.txt": b"a"}))
    home.client().follow(podcast.serves(rss(entry("t", url))), home.out, overwrite=False)
    server.add("/t.zip", zipped({"a.txt": b"a"})[:-30])
    check(home)
    assert the_follow(home).failed_items == 1
    server.add("/t.zip", zipped({"a.txt": b"a"}))
    podcast.lists()
    assert check(home).result["retried"] == 1
    assert (saved_in(home.out), the_follow(home).failed_items) == ({"t/a.txt": b"a"}, 0)


def test_an_item_that_was_cancelled_is_left_alone(home, podcast):
    client = home.client()
    client.follow(podcast.lists("a"), home.out)
    client.cancel(home.work(*client.check()).children)
    assert check(home).result["is_quiet"]
    assert podcast.fetches("a") == [0]


def test_from_now_skips_what_was_there_when_it_was_followed(home, podcast):
    def dated(name, hours):
        then = format_datetime(datetime.now(UTC) + timedelta(hours=hours))
        return podcast.episode(name, more=f"<pubDate>{then}</pubDate>")

    entries = [dated("old", -3), dated("since", -1), dated("misdated", 9), podcast.episode("bare")]
    home.client().follow(podcast.serves(rss(*entries)), home.out, from_now=True)
    change_follows(home, created_at=datetime.now(UTC) - timedelta(hours=2))
    assert check(home).result["skipped"] == 3
    podcast.serves(rss(*entries, podcast.episode("next")))
    check(home)
    assert sorted(saved_in(home.out)) == ["next.mp3", "since.mp3"]


def test_a_login_goes_to_the_feeds_own_origin_only_and_is_never_shown(home, podcast, server):
    with Server() as other:
        podcast.serves(rss(podcast.episode("a"), entry("b", other.add("/b.mp3", "b"))))
        url, headers = podcast.url.replace("//", "//me:s3cret@"), {"X-Key": "s3cret"}
        home.client().follow(url, home.out, headers=headers, password="s3cret")
        check(home)
    for seen in server.requests:
        assert (seen.headers["X-Key"], seen.headers["Authorization"][:5]) == ("s3cret", "Basic")
    [seen] = other.requests
    assert (seen.headers["X-Key"], seen.headers["Authorization"]) == (None, None)
    assert "s3cret" not in repr([home.client().follows(), home.client().jobs()])


def test_a_cookies_file_is_read_at_each_check_while_it_is_there(home, podcast, server):
    jar = home.folder / "cookies.txt"
    jar.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tpass\t1\n")
    home.client().follow(podcast.lists(), home.out, cookies=jar, type="feed")
    jar.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tpass\t2\n")
    check(home)
    jar.unlink()
    check(home)
    assert [seen.headers["Cookie"] for seen in server.requests] == ["pass=2", "pass=1"]


def test_other_sites_cookies_are_used_from_the_file_and_never_stored(home, podcast, server):
    jar = home.folder / "cookies.txt"
    jar.write_text(
        "127.0.0.2\tFALSE\t/\tFALSE\t0\tcdn\t1\n.bank.test\tTRUE\t/\tTRUE\t0\ts\ts3cret\n"
    )
    home.env["TUGLINE_ALLOWED_NETWORKS"] = "127.0.0.2/32"
    with Server("127.0.0.2") as cdn:
        url = server.route("/a.mp3", lambda request: request.redirect(cdn.url("/gone.mp3")))
        home.client().follow(podcast.serves(rss(entry("a", url))), home.out, cookies=jar)
        check(home)
    assert cdn.requests[0].headers["Cookie"] == "cdn=1"
    stored = home.sql("SELECT secrets FROM follows UNION ALL SELECT data FROM job_secrets")
    assert len(stored) > 1
    assert "s3cret" not in repr(stored)


def test_a_feed_reaches_its_own_host_but_no_other_private_one(home, podcast, server):
    with Server("127.0.0.2") as private:
        file = private.add("/b.mp3", "b")
        detour = server.route("/c.mp3", lambda request: request.redirect(file))
        feed = rss(podcast.episode("a"), entry("b", file), entry("c", detour))
        home.client().follow(podcast.serves(feed), home.out)
        check(home)
    assert (list(saved_in(home.out)), private.requests) == (["a.mp3"], [])
    assert [job.error.code for job in home.client().jobs(status="FAILED")] == [
        "ADDRESS_REFUSED"
    ] * 2


def test_an_untrusted_follow_stays_untrusted_at_every_check(home, podcast, server):
    home.env["TUGLINE_ALLOWED_NETWORKS"] = "127.0.0.1/32"
    home.client().follow(podcast.lists("a"), home.out, trusted=False)
    check(home)
    assert home.sql("SELECT DISTINCT trusted FROM jobs") == [(False,)]
    del home.env["TUGLINE_ALLOWED_NETWORKS"]
    asked = len(server.requests)
    assert (check(home).error.code, len(server.requests)) == ("ADDRESS_REFUSED", asked)


SAVED_AS = {
    "with a mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("utf-8", "utf-16").encode("utf-16"),
    "Windows-1252": lambda text: text.replace("utf-8", "windows-1252").encode("cp1252"),
    "misdeclared": lambda text: text.encode("cp1252"),
    "after blank lines": lambda text: b"\r\n\r\n" + text.encode(),
    "with a style sheet": lambda text: text.replace("\n", "<?xml-stylesheet?><!-- x -->").encode(),
    "with a bare ampersand": lambda text: text.replace("&amp;", "&").encode(),
    "with a footer": lambda text: (text + "<br>Cached in 1 ms").encode(),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=list(SAVED_AS))
def test_a_feed_reads_the_same_however_it_was_saved(home, podcast, save):
    notes = "<description><![CDATA[On the <item> tag]]></description>"
    document = save(rss(podcast.episode("a", more=notes), title="Café &amp; thé"))
    home.client().follow(podcast.serves(document, "text/html"), home.out)
    assert check(home).name == "Café & thé"
    assert list(saved_in(home.out)) == ["a.mp3"]


def test_a_compressed_feed_is_recognised(home, podcast, server):
    body, headers = gzip.compress(rss(podcast.episode("a")).encode()), {"Content-Encoding": "gzip"}
    home.client().follow(server.add("/feed", body, headers=headers), home.out)
    assert check(home).result["new"] == 1


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (rss(entry("a", "/a.mp3"), entry("b", "/b.mp3"))[:-40], "breaks off before its end"),
        ("<html><body>Log in</body></html>", "neither RSS nor Atom"),
        ("/etc/hostname", "neither RSS nor Atom"),
        (b"\x00\xff\x13" * 50, "neither RSS nor Atom"),
        ("", "it is empty"),
        (rss(*[entry("a", "/a.mp3")] * 4), "more than 3 entries"),
        (rss(title="long " * 1000), "larger than 2.0 KiB"),
    ],
    ids=["cut", "a page", "a path", "noise", "empty", "many", "huge"],
)
def test_a_bad_feed_is_named_and_costs_no_item(home, podcast, monkeypatch, document, words):
    monkeypatch.setattr(feed_limits, "MOST_ENTRIES", 3)
    monkeypatch.setattr(feed_limits, "MOST_BYTES", 2048)
    home.client().follow(podcast.serves(document, "application/rss+xml"), home.out)
    assert words in check(home).error.message
    assert words in the_follow(home).last_error.message
    podcast.lists("a", "b")
    assert check(home).result["new"] == 2
    assert (the_follow(home).last_error, the_follow(home).failures) == (None, 0)


def test_entities_neither_explode_nor_read_files(home, podcast):
    (secret := home.folder / "secret").write_text("hush")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">\n' for n in range(12))
    doctype = (
        f'\n<!DOCTYPE rss [\n<!ENTITY e0 "ha">\n{laughs}<!ENTITY f SYSTEM "file://{secret}">]>'
    )
    document = rss(podcast.episode("a"), title="&e12;&f;").replace("\n", doctype, 1)
    home.client().follow(podcast.serves(document), home.out)
    job = check(home)
    assert ("hush" in job.name, "haha" in job.name, job.result["new"]) == (False, False, 1)


def test_a_wrong_guess_is_made_again_until_a_check_succeeds(home, podcast):
    home.client().follow(podcast.serves('{"releaseId": 1}'), home.out)
    assert check(home).error.code == "BAD_MANIFEST"
    podcast.lists("a")
    assert (check(home).result["new"], the_follow(home).type) == (1, "feed")
