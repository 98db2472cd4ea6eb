"""Pages shaped like X's and TikTok's, from end to end."""

import json
from pathlib import Path

import pytest
from yt_dlp.extractor.twitter import TwitterIE
from yt_dlp.globals import extractors

from app.media.ytdlp.session import all_extractors
from tests.follows.following import saved_in
from tests.media.browser.pages import MAIN
from tests.media.ffmpeg import made
from tests.media.made_streams import (
    ADVERT,
    OTHER,
    Content,
    clip,
    content_of,
    failure,
    saved,
    whole,
    with_separate_audio,
)
from tests.media.shapes import (
    tiktok_data,
    tiktok_page,
    tiktok_size,
    tweet,
    tweet_detail,
    tweet_result,
    x_media,
    x_photo,
)

pytestmark = pytest.mark.usefixtures("chromium", "posts_on_loopback")

REPLY = MAIN.replace("main", "b")


def x_post(site, data):
    site.server.add("/i/api/graphql/a/TweetDetail", json.dumps(data), "application/json")
    script = '<script>setTimeout(() => fetch("/i/api/graphql/a/TweetDetail"), 500)</script>'
    return site.page(REPLY + script, "/night_owl/status/7")


def test_an_x_post_gives_all_its_videos_and_none_of_a_replys(site, server, save, home):
    site.files({"vid/320x180/a.mp4": clip(), "vid/192x108/a.mp4": clip(OTHER)})
    site.files({"gif.mp4": clip(ADVERT, audio=None)})
    video = x_media(
        (server.url("/vid/192x108/a.mp4"), 100),
        (site.files(with_separate_audio()), None),
        (server.url("/vid/320x180/a.mp4"), 900),
    )
    gif = x_media((server.url("/gif.mp4"), 0), kind="animated_gif")
    reply = tweet("8", x_media((server.url("/b.mp4"), 5000)))

    job = save(x_post(site, tweet_detail({"8": reply, "7": tweet("7", video, gif)})))

    assert [content_of(file) for file in job.result["files"]] == [whole(), Content(ADVERT, 50, 0)]
    assert Path(job.output) == home.out / "night_owl" / "Rain & glass [7] 1.mp4"
    assert (job.result["account"], job.result["source_type"]) == ("Night_Owl", "direct")


def test_a_stream_is_taken_when_it_is_taller_than_the_files(site, server, save):
    site.files({"vid/192x108/a.mp4": clip(OTHER)})
    sources = (server.url("/vid/192x108/a.mp4"), 100), (site.files(with_separate_audio()), None)
    job = save(x_post(site, tweet_result(tweet("7", x_media(*sources)))))
    assert (saved(job), job.result["source_type"]) == (whole(seconds=4), "hls")


def test_a_protected_x_post_fails_though_its_page_shows_a_video(site, save, home):
    refusal = tweet_result({"__typename": "TweetUnavailable", "reason": "Protected"})
    assert failure(save(x_post(site, refusal)), home) == "PRIVATE"


def test_a_tiktok_post_is_saved_once_by_its_short_link_and_its_long_one(site, server, save, home):
    def guarded(request):
        is_let_in = request.headers["Cookie"] == "tt_chain_token=a" and request.headers["Referer"]
        request.serve(clip(video="libx265"), "video/mp4") if is_let_in else request.reply(403)

    sizes = [
        tiktok_size(server.url("/b.mp4"), OTHER),
        tiktok_size(server.route("/video/tos/", guarded), 180, "h265_hvc1"),
    ]
    data = tiktok_data(bitrateInfo=sizes, downloadAddr=server.url("/a.mp4"), duration=2)
    cookie = {"Set-Cookie": "tt_chain_token=a; Path=/"}
    url = site.page(REPLY + tiktok_page(data), "/@night.owl/video/7", headers=cookie)

    first = save(server.route("/t/ZM1", lambda request: request.redirect(f"{url}?_r=1")))
    second = save(url)

    assert saved(first) == whole()
    assert first.output == second.output == str(home.out / "night.owl" / "A dance [7].mp4")
    assert len(server.hits("/video/tos/")) == 1


def test_a_private_tiktok_post_fails_with_that_reason(site, save, home):
    url = site.page(tiktok_page(tiktok_data(status=10216)), "/@night.owl/video/7")
    assert failure(save(url), home) == "PRIVATE"


def photo(suffix="jpg"):
    return made(f"-i base.mp4 -frames:v 1 a.{suffix}")[f"a.{suffix}"]


def names_in(home):
    return sorted(saved_in(home.out))


def test_a_tiktok_photo_post_gives_its_photos(site, server, save, home):
    urls = [server.add(f"/{suffix}", photo(suffix)) for suffix in ("jpg", "png")]
    save(site.page(tiktok_page(tiktok_data(photos=urls)), "/@night.owl/photo/7"))
    assert saved_in(home.out) == {
        "night.owl/A dance [7] photo 1.jpg": photo(),
        "night.owl/A dance [7] photo 2.png": photo("png"),
    }


def test_a_broken_photo_is_a_warning_unless_there_is_nothing_else(site, server, save, home):
    cut = x_photo(server.add("/cut.jpg", photo()[:-200]))
    assert failure(save(x_post(site, tweet_result(tweet("7", cut)))), home) == "INVALID_MEDIA"
    job = save(x_post(site, tweet_result(tweet("7", cut, x_photo(server.add("/p.jpg", photo()))))))
    assert [warning.code for warning in job.warnings] == ["PHOTO_MISSING"]
    assert names_in(home) == ["night_owl/Rain & glass [7] photo 2.jpg"]


@pytest.fixture
def real_x_extractor(monkeypatch, server):
    """yt-dlp's own, with the test server for X's hosts."""
    all_extractors()

    class LoopbackIE(TwitterIE):
        _VALID_URL = r"http://127[^/]+/\w+/status/(?P<id>\d+)(?P<index>/)?"

        def _call_graphql_api(self, endpoint, post_id):
            return self._download_json(server.url("/api"), post_id)["data"]

    monkeypatch.setattr(extractors, "value", {"LoopbackIE": LoopbackIE} | extractors.value)


@pytest.mark.parametrize("has_videos", [True, False])
def test_what_yt_dlp_leaves_out_of_a_post_is_taken_from_its_responses(
    real_x_extractor, no_chromium, site, server, save, home, has_videos
):
    def video(name):
        image = server.add(f"/{name}.jpg", photo())
        return x_media((server.url(f"/{name}.mp4"), 900), image=image, milliseconds=1000) | {
            "id_str": name
        }

    own = [video("main"), video("a")] * has_videos
    quoted = tweet("6", *[video("b")] * has_videos, handle="Heron", text="Fishing")
    post = tweet(
        "7", x_photo(server.add("/p.jpg", photo())), *own, quoted_status_result={"result": quoted}
    )
    post["core"]["user_results"]["result"]["legacy"] = {"screen_name": "Night_Owl"}
    server.add("/api", json.dumps(tweet_result(post)), "application/json")
    job = save(server.url("/night_owl/status/7"))
    stems = ["heron/Fishing [7]", *(f"night_owl/Rain & glass [7] {number}" for number in "12")]
    videos = [f"{stem}.{suffix}" for stem in stems * has_videos for suffix in ("jpg", "mp4")]
    assert job.error is None
    assert [name.replace("&amp;", "&") for name in names_in(home)] == [
        *videos,
        "night_owl/Rain & glass [7] photo 1.jpg",
    ]
    assert [seen.target for seen in server.hits("/p.jpg")] == ["/p.jpg?name=orig"]
    assert len(server.hits("/api")) == 1
    named = save(server.url("/night_owl/status/7"), name="{id}")
    assert len(set(named.result["files"])) == 3 * has_videos + 1


def test_in_the_browser_a_quoted_video_is_filed_under_its_own_author(site, server, save, home):
    quoted = tweet("6", x_media((server.url("/main.mp4"), 9)), handle="Heron", text="Fishing")
    job = save(x_post(site, tweet_result(tweet("7", quoted_status_result={"result": quoted}))))
    assert (job.output, job.result["account"]) == (str(home.out / "heron/Fishing [7].mp4"), "Heron")
