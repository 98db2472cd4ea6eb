import json
from datetime import UTC, datetime, timedelta
from functools import partial
from xml.etree import ElementTree

import pytest

from app.follows import job as check_job
from app.jobs.running.runner import run_job
from tests.follows.following import change_follows, check, prune_all, saved_in, tags_of, the_follow

pytestmark = pytest.mark.usefixtures("no_chromium")


class Channel:
    def __init__(self, tube, home):
        self.tube, self.server, self.client = tube, tube.server, home.client()

    def lists(self, names, dated=False, tab="feed"):
        """Ten to a page. A name is a number, and a higher one is newer."""

        def page(request):
            start = int(request.seen.path.rpartition("/")[2]) * 10
            links = [self.tube.link(f"v{n}", timestamp=dated * n * 86400) for n in names]
            request.serve(json.dumps(links[start : start + 10]), "application/json")

        for number in range(len(names) // 10 + 1):
            self.server.route(f"/api/{tab}/{number}", page)
        return self.tube.add(tab, _type="playlist", page_size=10)

    def look(self):
        """The videos that a check adds, and the pages that it reads."""
        self.server.requests.clear()
        [job] = self.client.check()
        run_job(self.client.store, job.id)
        self.job = self.client.job(job)
        children = self.client.children(job)
        self.client.cancel(children)
        pages = sum(seen.path.count("/") == 3 for seen in self.server.requests)
        return [int(child.url.rpartition("/v")[2]) for child in children], pages


@pytest.fixture
def channel(no_chromium, tube, home):
    return Channel(tube, home)


def newest_first(top):
    return list(range(top, 0, -1))


def test_a_playlists_new_videos_are_saved_once_with_the_follows_options(tube, home, server):
    for name in "abc":
        tube.video(name)
    url = tube.playlist("list", [tube.link("a"), tube.link("b")])
    added = home.run("follow", url, "-o", home.out, "--audio-only", "--name", "{playlist}/{id}")
    assert added.returncode == 0, added
    done = home.run("check", "--json")
    assert [job["kind"] for job in done.jobs] == ["check", "listing_check", "media", "media"], done
    (home.out / "List/a.m4a").unlink()
    prune_all(home)
    tube.playlist("list", [tube.link(name) for name in "bca"])
    assert check(home).result["new"] == 1
    sounds = [name for name in sorted(saved_in(home.out)) if not name.endswith(".jpg")]
    assert sounds == ["List/b.m4a", "List/c.m4a"]
    assert [len(server.hits(f"/api/{name}")) for name in "abc"] == [1, 1, 1]


@pytest.mark.parametrize("dated", [False, True])
def test_a_channel_is_read_no_further_back_than_needed(channel, home, dated):
    url = channel.lists(newest_first(35), dated)
    channel.client.follow(url, home.out, type="playlist", from_now=True)
    assert channel.look() == ([], 4)
    assert channel.look() == (
        [],
        1 if dated else 4,
    )  # With no dates, nothing tells its order yet.
    channel.lists([3, 2, *newest_first(47)], dated)  # Two are pinned.
    assert channel.look() == (newest_first(47)[:12], 2)
    assert channel.look() == ([], 1)


def test_a_playlist_that_grows_at_its_end_is_read_whole(channel, home):
    channel.client.follow(channel.lists(range(25)), home.out, type="playlist", from_now=True)
    channel.look()
    channel.lists(range(26))
    assert channel.look() == ([25], 3)
    channel.lists([99, *range(27)])
    assert channel.look() == ([99, 26], 3)


def test_a_whole_reading_each_week_corrects_a_wrong_inference(channel, home):
    channel.client.follow(channel.lists(range(25)), home.out, type="playlist", from_now=True)
    channel.look()
    channel.lists([99, *range(26)])
    assert channel.look() == ([99], 1)
    [(state,)] = home.sql("SELECT state FROM follows")
    state = json.loads(state)
    state["whole"][0] -= 8 * 86400
    change_follows(home, state=state)
    assert channel.look() == ([25], 3)
    channel.lists([99, *range(27)])
    assert channel.look() == ([26], 3)


def test_each_of_a_channels_tabs_is_read_as_far_as_it_needs(channel, tube, home):
    channel.lists(newest_first(35), tab="videos"), channel.lists(range(135, 100, -1), tab="shorts")
    url = tube.add("tabs", tabs=["videos", "shorts"])
    channel.client.follow(url, home.out, type="playlist", from_now=True)
    assert channel.look() == ([], 8)
    channel.lists(newest_first(36), tab="videos"), channel.lists(range(136, 100, -1), tab="shorts")
    assert channel.look() == ([36, 136], 2)


def test_an_entry_that_is_a_playlist_is_followed_too(tube, home, server):
    tube.video("a"), tube.video("b")
    tube.playlist("inner", [tube.link("a")])
    home.client().follow(tube.playlist("outer", [tube.link("inner")]), home.out)
    check(home)
    prune_all(home)
    tube.playlist("inner", [tube.link("a"), tube.link("b")])
    assert check(home).result["new"] == 1
    assert [len(server.hits(f"/api/{name}")) for name in "ab"] == [1, 1]


def test_what_a_broken_page_hid_is_found_later(channel, home, server):
    channel.client.follow(channel.lists(newest_first(25), True), home.out, type="playlist")
    del server.routes["/api/feed/1"]
    assert channel.look()[0] == newest_first(25)[:10]
    assert channel.job.warnings[0].code == "LISTING_CUT"
    channel.lists(newest_first(25), True)
    assert channel.look()[0] == newest_first(15)


def test_an_interrupted_checks_items_do_not_end_the_next_reading(channel, home, monkeypatch):
    url = channel.lists(newest_first(10), True)
    channel.client.follow(url, home.out, type="playlist", from_now=True)
    channel.look()
    channel.lists(newest_first(50), True)
    add, calls = check_job._add, []

    def add_only_once(*arguments):
        calls.append(1)
        return add(*arguments) if len(calls) != 2 else 1 / 0

    monkeypatch.setattr(check_job, "_add", add_only_once)
    assert (channel.look()[0], channel.job.status) == ([], "PENDING")
    assert channel.look()[0] == newest_first(50)[:40]


def test_a_limit_counts_from_the_top_at_each_check(channel, home):
    channel.client.follow(channel.lists(newest_first(30)), home.out, type="playlist", limit=2)
    assert channel.look() == ([30, 29], 1)
    channel.lists(newest_first(31))
    assert channel.look() == ([31], 1)


def test_one_video_cannot_be_followed_and_an_empty_playlist_can(tube, home):
    home.client().follow(tube.video("a"), home.out)
    assert check(home).error.code == "NOT_A_LISTING"
    tube.playlist("a", [])
    assert (check(home).status, the_follow(home).type) == ("COMPLETED", "playlist")


@pytest.mark.parametrize("is_told_by_the_listing", [True, False])
def test_a_premiere_waits_at_no_cost_however_long(tube, home, server, is_told_by_the_listing):
    status = {"live_status": "is_upcoming"} if is_told_by_the_listing else {}
    tube.add("a", refusal="Premieres in 3 days")
    home.client().follow(tube.playlist("list", [tube.link("a", **status)]), home.out)
    for _ in range(5):
        check(home)
    assert (home.client().jobs(status="FAILED"), the_follow(home).failed_items) == ([], 0)
    assert bool(server.hits("/api/a")) != is_told_by_the_listing
    tube.video("a"), tube.playlist("list", [tube.link("a")])
    change_follows(home, next_check_at=datetime.now(UTC))
    check(home, due=True)
    assert len(list(home.out.rglob("*.mp4"))) == 1


def videos_in(home):
    return sorted(path.stem for path in home.out.rglob("*.mp4"))


def lists_days(tube, *days):
    """The listing has no dates; only each video's page has."""
    for day in days:
        tube.video(f"d{day}", upload_date=f"202603{day:02}")
    return tube.playlist("list", [tube.link(f"d{day}") for day in days])


@pytest.mark.parametrize("order", [sorted, partial(sorted, reverse=True)], ids=["old", "new"])
@pytest.mark.parametrize(("option", "at_last"), [("keep_last", 2), ("limit", 3)])
def test_numbers_and_limits_go_by_publication_whichever_way_a_listing_runs(
    tube, home, order, option, at_last
):
    url = lists_days(tube, *order([1, 2, 3]))
    home.client().follow(url, home.out, name="{episode} {id}", **{option: 2})
    check(home)
    assert videos_in(home) == ["02 d2", "03 d3"]
    lists_days(tube, *order([2, 3, 4]))
    check(home)
    assert videos_in(home) == ["02 d2", "03 d3", "04 d4"][-at_last:]


def test_keep_days_goes_by_the_videos_own_date_if_the_listing_has_none(tube, home):
    now = datetime.now(UTC)
    for age in (1, 9):
        tube.video(f"a{age}", timestamp=(now - timedelta(days=age)).timestamp())
    url = tube.playlist("list", [tube.link("a1"), tube.link("a9")])
    home.client().follow(url, home.out, keep_days=7, name="{id}")
    check(home)
    assert (videos_in(home), len(tube.server.hits("/main.mp4"))) == (["a1"], 1)


def test_the_tv_layout_is_what_jellyfin_reads_and_retention_takes_all_of_an_episode(tube, home):
    subtitles = {"en": [{"ext": "vtt", "data": "WEBVTT\n"}]}
    for name in "abc":
        tube.video(
            name, title=f"<{name}> & co-trailer", upload_date="20260314", subtitles=subtitles
        )
    links = [tube.link(name, upload_date="20260314") for name in "cba"]
    url = tube.playlist("list", links[1:], title="Shed - Videos", description="Wood")
    home.client().follow(url, home.out, layout="tv", subtitles="en", keep_last=2, limit=9)
    check(home)
    tube.playlist("list", links, title="Shed - Videos")
    check(home)
    stems = [
        f"Season 2026/s2026e03140{n} - {id_} & co-trailer [{id_}]"
        for n, id_ in ((2, "b"), (3, "c"))
    ]
    episodes = [stem + end for stem in stems for end in ("-thumb.jpg", ".en.vtt", ".mp4", ".nfo")]
    files = saved_in(home.out / "Shed")
    assert sorted(files) == [*episodes, "poster.jpg", "tvshow.nfo"]
    episode, show = (ElementTree.fromstring(files[n]) for n in (f"{stems[0]}.nfo", "tvshow.nfo"))
    assert {field.tag: field.text for field in episode} == {
        "title": "<b> & co-trailer",
        "showtitle": "Shed",
        "uniqueid": "b",
        "plot": None,
        "aired": "2026-03-14",
        "season": "2026",
        "episode": "31402",
    }
    assert (show.tag, show.findtext("title"), show.findtext("plot")) == ("tvshow", "Shed", "Wood")


def test_with_no_dates_at_all_the_end_that_grows_is_the_newest(tube, home):
    def lists(names):
        return tube.playlist("list", [tube.link(name) for name in names if tube.video(name)])

    home.client().follow(lists("a"), home.out, keep_last=1, name="{episode} {id}")
    check(home)
    lists("cba")
    check(home)
    assert videos_in(home) == ["03 c"]


def test_a_playlists_video_is_tagged_with_the_show_and_number_in_its_name(tube, home):
    tube.video("a"), tube.video("b")
    url = tube.playlist("list", [tube.link("a"), tube.link("b")])
    home.client().follow(url, home.out, audio_only=True, name="{show}/{episode} {id}")
    check(home)
    tags = tags_of(home.out / "List/02 b.m4a")
    assert (tags["album"], tags["track"]) == ("List", "2")


def test_a_playlists_video_is_tagged_with_its_show_and_number_under_any_name(tube, home):
    tube.video("a"), tube.video("b", upload_date="20260301")
    url = tube.playlist("list", [tube.link("a"), tube.link("b")])
    listing = home.work(*home.client().submit_media([url], home.out))
    _, second = home.finish([home.client().job(child) for child in listing.children])
    tags = tags_of(second.output)
    assert (tags["album"], tags["track"]) == ("List", "2")
    alone = home.work(*home.client().submit_media([second.url], home.out, strict=True))
    assert (alone.error, alone.output, tags_of(second.output)) == (None, second.output, tags)


def test_a_follow_with_other_options_finds_a_video_that_was_saved_alone(tube, home, save):
    alone = save(tube.video("a", upload_date="20260301"))
    home.client().follow(tube.playlist("list", [tube.link("a")]), home.out, strict=True)
    [job] = home.client().children(check(home))
    assert (job.error, job.output) == (None, alone.output)
