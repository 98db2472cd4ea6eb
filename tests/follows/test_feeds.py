import gzip
import io
import shutil
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import av
import pytest

from app.core import feed_limits
from app.follows import feed_items
from app.follows.feeds import parse_feed
from app.follows.identity import stored
from app.media.mp4.sample import sample_video
from tests.follows.following import (
    audio_of,
    change_follows,
    check,
    entry,
    heard_in,
    on_day,
    prune_all,
    rss,
    saved_in,
    tags_of,
    the_follow,
)
from tests.media.ffmpeg import made
from tests.support.samples import zipped
from tests.support.server import Server


def test_an_item_is_fetched_once_whatever_becomes_of_its_file_job_or_place(any_home, podcast):
    home = any_home
    home.client().follow(podcast.lists("b", "a"), home.out)
    assert podcast.server.requests == []
    assert check(home).result["titles"] != []
    assert heard_in(home.out) == {"Tides/a.mp3": "a", "Tides/b.mp3": "b"}

    shutil.rmtree(home.out)
    prune_all(home)
    podcast.lists("a", "c", "b")
    assert check(home).result["titles"] == ["c"]
    assert list(saved_in(home.out)) == ["Tides/c.mp3"]
    assert podcast.fetches(*"abc") == [1, 1, 1]

    assert check(home).result["is_quiet"]
    assert podcast.server.hits("/feed")[-1].sent == 0
    follow = the_follow(home)
    assert (follow.type, follow.name, follow.last_error) == ("feed", "Tides", None)


def test_an_entry_is_known_by_its_id_or_by_its_address(home, podcast, server):
    a, b, c, d = (server.add(f"/{name}.mp3", audio_of(name)) for name in "abcd")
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
    assert names == {"v/t/a.txt", "v/v.mp4", "v/watch.mp4"}
    assert [warning.code for warning in job.warnings] == ["ENTRY_SKIPPED"] * 2


def test_episodes_that_come_to_one_name_are_all_kept(home, podcast, server):
    def episode(name):
        return entry("News", server.add(f"/{name}/audio.mp3", audio_of(name)), guid=name)

    home.client().follow(podcast.serves(rss(episode("1"))), home.out)
    check(home)
    podcast.serves(rss(episode("3"), episode("2"), episode("1")))
    check(home)
    heard = heard_in(home.out)
    assert (heard["Tides/News.mp3"], sorted(heard.values())) == ("1", ["1", "2", "3"])


@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_failed_item_is_tried_with_a_growing_delay_while_it_is_listed(
    any_home, podcast, server, clock, is_pruned
):
    home, days_tried = any_home, []
    home.client().follow(podcast.lists("late"), home.out, every="1d")
    del server.routes["/late.mp3"]
    for day in range(1, 25):
        tries = podcast.fetches("late")
        result = check(home, due=True).result
        days_tried += [day] * (podcast.fetches("late") != tries)
        assert result["delayed"] == (day not in days_tried)
        assert the_follow(home).failed_items == 1
        if is_pruned:
            prune_all(home)
        clock.advance(hours=27)
    assert days_tried == [1, 2, 3, 5, 9, 16, 23]
    podcast.episode("late")
    assert check(home).result["retried"] == 1  # A check on request does not wait.
    assert (heard_in(home.out), the_follow(home).failed_items) == ({"Tides/late.mp3": "late"}, 0)


def test_an_episode_is_named_and_tagged_and_keeps_its_audio_and_cover(home, podcast, server):
    cover = "-f lavfi -i color=s=32x32:d=0.04 -map 0:a -map 1 -c:v mjpeg"
    original = made(f"-i base.mp4 {cover} a.mp3")["a.mp3"]
    notes = on_day(5) + "<description>&lt;p&gt;Wet &amp;amp; cold&lt;/p&gt;</description>"
    url = server.add("/9bf31c7f", original)
    home.client().follow(podcast.serves(rss(entry("Rain: A/B", url, more=notes))), home.out)
    check(home)
    [path] = (home.out / name for name in saved_in(home.out))
    assert path == home.out / "Tides/2024-01-05 Rain A B.mp3"
    wanted = {"title": "Rain: A/B", "album": "Tides", "date": "2024-01-05", "track": "1"}
    assert tags_of(path).items() >= (wanted | {"description": "Wet & cold"}).items()

    def packets(file):
        with av.open(file) as media:
            return [(p.stream.type, bytes(p)) for p in media.demux() if p.size]

    assert packets(str(path)) == packets(io.BytesIO(original))
    assert len(server.hits("/9bf31c7f")) == 1


@pytest.mark.parametrize("suffix", ["m4b", "m4a", "flac"])
def test_other_containers_keep_their_suffix_and_cover(home, podcast, server, suffix):
    cover = "-f lavfi -i color=s=32x32:d=0.04 -map 0:a -map 1 -c:v mjpeg"
    name = f"a.{suffix}"
    original = made(f"-i base.mp4 {cover} -disposition:v attached_pic {name}")[name]
    home.client().follow(
        podcast.serves(rss(entry("a", server.add(f"/{name}", original)))), home.out
    )
    check(home)
    with av.open(str(home.out / "Tides" / name)) as media:
        assert (media.metadata["album"], len(media.streams.video)) == ("Tides", 1)


def test_a_feed_from_an_earlier_release_fetches_nothing_again(home, podcast):
    home.client().follow(podcast.days(2, 1), home.out)
    check(home)
    for name in "12":  # Its rows have no marks, date or number, and are keyed by the GUID.
        columns = "key = :key, marks = NULL, number = NULL, published = NULL"
        home.sql(
            f"UPDATE follow_items SET {columns} WHERE title = :name", key=stored(name), name=name
        )
    podcast.days(3, 2, 1)
    home.client().follow(podcast.url, home.out, keep_last=2, name="{episode}")
    check(home)
    assert heard_in(home.out) == {"03.mp3": "3", "Tides/2024-01-02 2.mp3": "2"}
    assert podcast.fetches(*"123") == [1, 1, 1]


def test_a_name_applies_in_any_lane(home, podcast, server):
    notes = entry("Notes", server.add("/n", "%PDF"), "application/pdf", more=on_day(2))
    url = podcast.serves(rss(notes, podcast.episode("a", more=on_day(1))))
    home.client().follow(url, home.out, name="{year}/{episode} {title}")
    check(home)
    assert sorted(saved_in(home.out)) == ["2024/01 a.mp3", "2024/02 Notes.pdf"]
    assert {file.title for file in home.client().files(search="tides")} == {"a", "Notes"}


@pytest.mark.parametrize("reused", ["guid", "address"])
def test_a_bulletin_that_reuses_its_title_and_one_more_field_is_new_each_day(
    home, podcast, server, reused
):
    home.client().follow(podcast.url, home.out)
    for day in "12":
        url = server.add("/now.mp3" if reused == "address" else f"/{day}.mp3", audio_of(day))
        guid = "now" if reused == "guid" else day
        podcast.serves(rss(entry("News", url, guid=guid, more=on_day(int(day)))))
        check(home), check(home)
    assert heard_in(home.out) == {f"Tides/2024-01-0{day} News.mp3": day for day in "12"}


def test_audio_is_found_in_media_content_behind_a_pointer_and_when_it_is_added_later(
    home, podcast, server
):
    versions = "".join(
        f'<media:content url="{server.add(f"/{rate}", audio_of(rate))}" '
        f'medium="audio" bitrate="{rate}"/>'
        for rate in ("64", "128")
    )
    pointer = server.add("/p.mp3", server.add("/real.mp3", audio_of("real")) + "\r\n")
    entries = f"<item><title>m</title>{versions}</item>", entry("p", pointer)
    bare = "<item><title>late</title><guid>late</guid><link>/notes</link></item>"
    home.client().follow(podcast.serves(rss(bare, *entries)), home.out)
    check(home)
    podcast.serves(rss(podcast.episode("late"), *entries))
    check(home)
    assert list(heard_in(home.out).values()) == ["late", "128", "real"]
    assert (server.hits("/notes"), the_follow(home).failed_items) == ([], 0)


def test_a_page_in_place_of_the_audio_is_no_episode(home, podcast, server):
    url = server.add("/a.mp3", "<!doctype html><h1>Sorry</h1>", "audio/mpeg")
    home.client().follow(podcast.serves(rss(entry("a", url))), home.out)
    [job] = home.client().children(check(home))
    assert (job.error.code, saved_in(home.out)) == ("INVALID_MEDIA", {})


@pytest.mark.parametrize(("status", "moves"), [(301, True), (308, True), (302, False)])
def test_a_permanent_redirect_moves_the_follow_even_if_nothing_is_new(
    home, podcast, server, status, moves
):
    first = home.client().follow(podcast.lists("a"), home.out)
    check(home)
    new = server.route("/new", server.routes["/feed"])
    server.route("/feed", lambda request: request.reply(status, headers={"Location": "/new"}))
    check(home)
    assert the_follow(home).url == (new if moves else podcast.url)
    assert home.client().follow(the_follow(home).url, home.out).id == first.id
    assert home.client().follow(podcast.url, home.out).id == first.id


def test_a_feed_moves_to_the_address_that_it_names_once_that_has_caught_up(home, podcast, server):
    one, two, three = (podcast.episode(str(day), more=on_day(day)) for day in (1, 2, 3))
    new = server.url("/new")
    url = podcast.serves(rss(f"<itunes:new-feed-url>{new}</itunes:new-feed-url>", two, one))
    home.client().follow(url, home.out)
    assert [warning.code for warning in check(home).warnings] == ["FEED_NOT_MOVED"]
    server.add("/new", rss(one))
    check(home)
    assert the_follow(home).url == url
    server.add("/new", rss(three, two, one))
    check(home)
    assert (the_follow(home).url, podcast.fetches(*"123")) == (new, [1, 1, 1])


@pytest.mark.parametrize(("from_now", "older"), [(False, ["1", "2"]), (True, [])])
def test_older_pages_are_read_until_they_have_all_been_seen(home, podcast, server, from_now, older):
    def first_page(*days):
        episodes = (podcast.episode(str(day), more=on_day(day)) for day in days)
        return podcast.serves(rss('<atom:link rel="next" href="/2"/>', *episodes))

    home.client().follow(first_page(2), home.out, from_now=from_now)
    assert [warning.code for warning in check(home).warnings] == ["LISTING_CUT"]
    server.add(
        "/2", rss('<atom:link rel="next" href="/feed"/>', podcast.episode("1", more=on_day(1)))
    )
    check(home)
    first_page(3, 2)
    check(home)
    assert (list(heard_in(home.out).values()), len(server.hits("/2"))) == ([*older, "3"], 2)


def test_a_limit_means_the_newest_also_in_a_serial(home, podcast):
    home.client().follow(podcast.days(1, 2, 3), home.out, limit=2)
    check(home)
    podcast.days(1, 2, 3, 4)
    check(home)
    assert podcast.fetches(*"1234") == [0, 1, 1, 1]


def test_filters_choose_before_downloading_where_they_can_and_apply_again_when_changed(
    home, podcast
):
    entries = [
        podcast.episode("A-TRAILER", more=on_day(9)),
        podcast.episode("stated", more="<itunes:duration>1:00:01</itunes:duration>"),
        podcast.episode("old", more=on_day(1)),
        podcast.episode("short"),
    ]
    filters = {
        "exclude": "*trailer*",
        "since": "2024-01-02",
        "min_duration": "5s",
        "max_duration": "1h",
    }
    home.client().follow(podcast.serves(rss(*entries)), home.out, **filters)
    [job] = home.client().children(check(home))
    assert (job.status, job.result["left_out"]) == ("COMPLETED", "it is shorter than 5 s")
    assert check(home).result["is_quiet"]
    names = "A-TRAILER", "stated", "old", "short"
    assert (podcast.fetches(*names), saved_in(home.out)) == ([0, 0, 0, 1], {})
    home.client().follow(podcast.url, home.out, min_duration=None, exclude=[])
    check(home)
    assert list(heard_in(home.out).values()) == ["A-TRAILER", "short"]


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
    assert sorted(heard_in(home.out).values()) == ["next", "since"]


def test_a_login_goes_to_the_feeds_own_origin_only_and_is_never_shown(home, podcast, server):
    with Server() as other:
        podcast.serves(rss(podcast.episode("a"), entry("b", other.add("/b.mp3", audio_of("b")))))
        url, headers = podcast.url.replace("//", "//me:s3cret@"), {"X-Key": "s3cret"}
        home.client().follow(url, home.out, headers=headers, password="s3cret")
        check(home)
    for seen in server.requests:
        assert (seen.headers["X-Key"], seen.headers["Authorization"][:5]) == ("s3cret", "Basic")
    [seen] = other.requests
    assert (seen.headers["X-Key"], seen.headers["Authorization"]) == (None, None)
    assert "s3cret" not in repr([home.client().follows(), home.client().jobs()])


def test_a_feed_with_no_etag_is_parsed_only_when_it_has_changed(home, podcast, server, monkeypatch):
    parsed, names = [], ["a"]
    monkeypatch.setattr(feed_items, "parse_feed", lambda one: parsed.append(one) or parse_feed(one))
    server.route("/feed", lambda request: request.reply(200, rss(*map(podcast.episode, names))))
    home.client().follow(podcast.url, home.out, type="feed")
    assert [check(home).result["new"] for _ in range(2)] == [1, 0]
    names.append("b")
    assert (check(home).result["new"], len(parsed)) == (1, 2)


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
    assert (list(saved_in(home.out)), private.requests) == (["Tides/a.mp3"], [])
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
    assert list(saved_in(home.out)) == ["Café & thé/a.mp3"]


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
