"""Pages shaped like X's and TikTok's, from end to end."""

import json
from pathlib import Path

import pytest

from tests.media.browser.pages import MAIN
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
