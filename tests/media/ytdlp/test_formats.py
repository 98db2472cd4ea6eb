import pytest

from app.media.choices import Choices
from app.media.formats import ranked
from app.media.ytdlp.formats import read_video


def form(name, **facts):
    return {"url": f"https://v.test/{name}", "format_id": name, "protocol": "https", **facts}


# Worst first, as yt-dlp gives them.
FORMATS = [
    form("storyboard", vcodec="none", acodec="none", protocol="mhtml"),
    form("german", vcodec="none", acodec="mp4a", language="de"),
    form("english", vcodec="none", acodec="mp4a", language="en-US"),
    form("both", height=360, acodec="mp4a", language="en-US"),
    form("720", height=720, acodec="none"),
    form("1080", height=1080, acodec="none"),
    form("rtmp", height=2160, protocol="rtmp"),
]


def order(formats, **choices):
    def downloader(tracks, are_subtitles):
        return "+".join(track["format_id"] for track in tracks)

    video = read_video({"formats": formats}, "https://v.test/", Choices(**choices), downloader)
    return [source.download for source in ranked(video.sources, Choices(**choices))]


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        ({}, ["1080+english", "720+english", "both"]),
        ({"max_height": 720}, ["720+english", "both", "1080+english"]),
        ({"max_height": 100}, ["both", "720+english", "1080+english"]),
        ({"audio_language": "de"}, ["1080+german", "720+german", "both+german"]),
        ({"audio_only": True}, ["english", "german", "both"]),
        ({"audio_only": True, "audio_language": "deu"}, ["german", "english"]),
    ],
)
def test_versions_keep_the_extractors_order_within_the_users_choices(choices, expected):
    assert order(FORMATS, **choices) == expected


def test_its_order_outranks_height_and_bit_rate():
    assert order([form("dub", height=1080, tbr=900), form("original", height=720)])[0] == "original"


def test_mirrors_rank_alike_and_a_dub_does_not():
    forms = [form("dub", language="de"), form("one", language="en"), form("two", language="en")]
    video = read_video({"formats": forms}, "https://v.test/", Choices(), lambda *tracks: None)
    two, one, dub = (source.preference for source in video.sources)
    assert two == one > dub


def test_a_link_with_only_audio_gives_its_audio():
    assert order(FORMATS[:3]) == ["english", "german"]


def test_only_hls_with_no_rules_of_its_own_goes_to_our_fetcher():
    plain = form("a", protocol="m3u8_native", http_headers={"Referer": "https://v.test/"})
    rules = [
        {},
        {"hls_aes": {"key": "00"}},
        {"impersonate": True},
        {"http_headers": {"X-Key": "k"}},
    ]
    assert [order([plain | rule]) for rule in rules] == [[None], ["a"], ["a"], ["a"]]
