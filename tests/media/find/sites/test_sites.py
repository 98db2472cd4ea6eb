import pytest

from app.media.choices import Choices
from app.media.errors import Unavailable
from app.media.find.sites import identity, post_at
from app.media.find.sites.tiktok import TikTok
from app.media.find.sites.x import X
from app.media.formats import ranked
from tests.media.shapes import tiktok_data, tiktok_size, tweet, tweet_detail, tweet_result, x_media

OWN, OTHER = (x_media((f"https://v.test/{name}.mp4", 1)) for name in ("own", "other"))


def urls(post):
    return [ranked(video.sources, Choices())[0].url for video in post.videos]


def refusal(site, data, source_url=""):
    with pytest.raises(Unavailable) as caught:
        site.read(data, "7", source_url)
    return caught.value.code


@pytest.mark.parametrize(
    "spellings",
    [
        (
            "https://x.com/a/status/7",
            "http://mobile.twitter.com/B/status/7/video/1?s=20",
            "https://x.com/i/web/status/7",
        ),
        ("https://www.tiktok.com/@a/video/7", "https://m.tiktok.com/@b.c/video/7/?lang=en"),
        ("https://a.test/v?id=7", "http://A.test/v?utm_source=feed&id=7#comments"),
    ],
)
def test_every_spelling_of_a_post_has_one_identity(spellings):
    assert len(set(map(identity, spellings))) == 1


def test_other_posts_and_lookalike_hosts_have_identities_of_their_own():
    paths = [
        "x.com/a/status/7",
        "x.com/a/status/8",
        "box.com/a/status/7",
        "a.test/#/1",
        "a.test/#/2",
    ]
    assert len({identity(f"https://{path}") for path in paths}) == len(paths)
    assert post_at("https://x.com/@a/video/7") is None


def test_a_path_like_a_posts_means_nothing_on_another_host():
    one, other = (f"https://files.test/share/video/2024/{name}.mp4" for name in "ab")
    assert post_at(one) is None
    assert identity(one) != identity(other)


def test_x_takes_the_requested_post_and_not_a_reply():
    post = X().read(tweet_detail({"6": tweet("6", OTHER), "7": tweet("7", OWN)}), "7", "")
    assert (urls(post), post.account) == (["https://v.test/own.mp4"], "Night_Owl")
    assert post.title == "Rain & glass"


def test_x_looks_through_a_visibility_wrapper():
    wrapped = {"__typename": "TweetWithVisibilityResults", "tweet": tweet("7", OWN)}
    assert urls(X().read(tweet_result(wrapped), "7", "")) == ["https://v.test/own.mp4"]


@pytest.mark.parametrize(("own", "name"), [([OWN], "own"), ([], "other")])
def test_x_takes_a_quoted_video_only_when_the_post_has_none(own, name):
    quoting = tweet("7", *own, quoted_status_result={"result": tweet("6", OTHER)})
    assert urls(X().read(tweet_result(quoting), "7", "")) == [f"https://v.test/{name}.mp4"]


def test_an_x_post_with_only_a_photo_has_no_video_whatever_its_replies_have():
    thread = tweet_detail({"7": tweet("7", {"type": "photo"}), "8": tweet("8", OTHER)})
    assert refusal(X(), thread) == "NO_VIDEO"


@pytest.mark.parametrize(
    ("result", "code"),
    [
        ({"__typename": "TweetUnavailable", "reason": "NsfwLoggedOut"}, "LOGIN_REQUIRED"),
        ({"__typename": "TweetUnavailable", "reason": "Protected"}, "PRIVATE"),
        ({"__typename": "TweetTombstone", "tombstone": {"text": {"text": "Deleted"}}}, "REMOVED"),
        (None, "REMOVED"),
    ],
)
def test_x_refusals_count_only_for_the_post_they_are_about(result, code):
    request = "https://api.test/TweetResultByRestId?variables=%7B%22tweetId%22%3A%22{}%22%7D"
    assert refusal(X(), tweet_result(result), request.format(7)) == code
    assert X().read(tweet_result(result), "7", request.format(8)) is None
    assert X().read(tweet_detail({"8": result}), "7", "") is None


def test_a_tombstone_in_a_thread_refuses_its_own_post():
    assert refusal(X(), tweet_detail({"7": {"__typename": "TweetTombstone"}})) == "REMOVED"


def test_tiktok_passes_over_what_is_watermarked_unplayable_or_silent():
    sizes = [
        tiktok_size("https://v.test/unplayable", 2160, "bytevc2"),
        tiktok_size("https://v.test/media-video-hvc1/silent", 1920),
        tiktok_size("https://v.test/best", 1280, "h265_hvc1"),
    ]
    video = {"playAddr": "https://v.test/small", "height": 576, "downloadAddr": "https://v.test/wm"}
    post = TikTok().read(tiktok_data(bitrateInfo=sizes, **video), "7", "")
    names = [source.url.rpartition("/")[2] for source in ranked(post.videos[0].sources, Choices())]
    assert names == ["best", "small", "silent"]


def test_tiktok_ignores_another_post():
    assert TikTok().read(tiktok_data("8", playAddr="https://v.test/a"), "7", "") is None


@pytest.mark.parametrize(
    ("status", "code"),
    [(10216, "PRIVATE"), (10222, "PRIVATE"), (10204, "REMOVED"), (10231, "REGION_LOCKED")],
)
def test_tiktok_statuses_name_the_reason(status, code):
    assert refusal(TikTok(), tiktok_data(status=status)) == code


@pytest.mark.parametrize("site", [X(), TikTok()])
@pytest.mark.parametrize("data", [None, [], "7", {"data": [1]}, {"rest_id": "7", "legacy": None}])
def test_json_of_another_shape_is_not_a_post(site, data):
    assert site.read(data, "7", "") is None
