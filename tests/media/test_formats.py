import pytest

from app.media.choices import Choices
from app.media.find.posts import expires_at
from app.media.formats import Format, ranked


def best(*sources, cap=None):
    return ranked(sources, Choices(max_height=cap))[0]


def source(name, **facts):
    return Format(f"https://cdn.test/{name}", **facts)


def test_a_file_beats_a_stream_only_at_equal_height():
    file = source("file", height=720, bitrate=1)
    assert best(source("equal", protocol="hls", height=720, bitrate=2), file) == file
    assert best(file, source("taller", protocol="hls", height=1080)).height == 1080


def test_audio_counts_for_more_than_height():
    assert best(source("mute", height=1080, has_audio=False), source("a", height=360)).height == 360


@pytest.mark.parametrize(("cap", "height"), [(None, 1080), (720, 720), (719, 360), (100, 360)])
def test_the_cap_takes_the_tallest_within_it_or_else_the_smallest(cap, height):
    sources = [source(str(height), height=height) for height in (720, 360, 1080)]
    assert best(*sources, cap=cap).height == height


def test_only_http_urls_are_sources():
    urls = ["file:///etc/hosts", "data:video/mp4,", "http://[bad", "http://a.test:99999/"]
    assert ranked(map(Format, urls), Choices()) == []


@pytest.mark.parametrize(
    ("query", "expiry"),
    [
        ("expire=1700000000&sig=a", 1700000000),
        ("a=1&x-expires=1700000000", 1700000000),
        ("Expires=1700000000000", 1700000000),
        ("hdnts=st%3D1600000000~exp%3D1700000000~hmac%3Da", 1700000000),
        ("X-Amz-Date=20231114T221320Z&X-Amz-Expires=60", 1700000060),
        ("expires=3600", None),
        ("regexp=1700000000", None),
    ],
)
def test_a_signed_url_tells_when_it_expires(query, expiry):
    assert expires_at(f"https://cdn.test/a.mp4?{query}") == expiry
