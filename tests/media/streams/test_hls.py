import pytest

from app.media.choices import Choices
from app.media.errors import BrokenMedia, Unavailable
from app.media.streams.hls import parse_playlist

BASE = "https://cdn.test/v/index.m3u8"
MASTER = """#EXTM3U
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="low",NAME="a",URI="low.m3u8"
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="high",NAME="dub",URI="dub.m3u8"
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="high",NAME="own",DEFAULT=YES,URI="own.m3u8"
#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION=640x360,AUDIO="low"
360.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=2,RESOLUTION=1280x720,AUDIO="high"
720.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=3,RESOLUTION=1920x1080,CODECS="avc1.640028"
silent.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=9,CODECS="mp4a.40.2"
sound.m3u8
"""


def parse(*lines):
    return parse_playlist("\n".join(["#EXTM3U", *lines]).encode(), BASE)


@pytest.mark.parametrize(
    ("cap", "name", "audio"), [(None, "720", "own"), (719, "360", "low"), (100, "360", "low")]
)
def test_the_best_variant_has_audio_and_follows_its_own_audio_group(cap, name, audio):
    best = parse_playlist(MASTER.encode(), BASE).ranked(Choices(max_height=cap))[0]
    assert best.url == f"https://cdn.test/v/{name}.m3u8"
    assert best.audio.url == f"https://cdn.test/v/{audio}.m3u8"


@pytest.mark.parametrize("line_end", ["\r\n", "\r", " \n\n"])
def test_a_byte_order_mark_and_other_line_ends_change_nothing(line_end):
    saved = MASTER.replace("\n", line_end).encode("utf-8-sig")
    assert parse_playlist(saved, BASE) == parse_playlist(MASTER.encode(), BASE)


def test_flaws_in_tags_that_are_not_needed_are_ignored():
    flawed = ['#EXT-X-DATERANGE:CLASS="x"', "#EXT-X-PROGRAM-DATE-TIME:soon", "#EXT-X-VERSION:x"]
    assert parse(*flawed, "#EXTINF:2,", "a.ts").duration_s == 2


def test_a_byte_range_without_an_offset_follows_the_one_before():
    ranges = [f"#EXTINF:1,\n#EXT-X-BYTERANGE:{span}\na.ts" for span in ("10@5", "20", "30")]
    assert [s.resource.span for s in parse(*ranges).segments] == [(5, 10), (15, 20), (35, 30)]


def test_an_init_section_takes_the_key_in_force_where_it_stands():
    key, section = '#EXT-X-KEY:METHOD=AES-128,URI="k",IV=0x01', '#EXT-X-MAP:URI="i.mp4"'
    (locked,) = parse(key, section, "#EXTINF:1,", "a.m4s").segments
    (clear,) = parse(section, key, "#EXTINF:1,", "a.m4s").segments
    assert locked.init.key == locked.resource.key == clear.resource.key
    assert clear.init.key is None


@pytest.mark.parametrize(
    ("tag", "code"),
    [
        ('#EXT-X-KEY:METHOD=SAMPLE-AES,URI="skd://a"', "DRM"),
        ('#EXT-X-KEY:METHOD=AES-128,URI="k",KEYFORMAT="com.microsoft.playready"', "DRM"),
    ],
)
def test_protected_streams_are_refused(tag, code):
    with pytest.raises(Unavailable) as refusal:
        parse(tag, "#EXTINF:1,", "a.ts").ensure_savable()
    assert refusal.value.code == code


@pytest.mark.parametrize(
    "body", [b"<html>", b"#EXTM3U\n#EXTINF:long,\na.ts", b"#EXTM3U\n#EXTINF:1,"]
)
def test_a_malformed_playlist_is_broken_media(body):
    with pytest.raises(BrokenMedia):
        parse_playlist(body, BASE)


@pytest.mark.parametrize(
    ("tag", "length_s"),
    [("#EXTINF: 2.5", 2.5), ('#EXTINF:-1 id="a,b",Title', 0), ("#EXTINF:,", 0), ("# None", 0)],
)
def test_no_segment_is_lost_for_how_its_length_is_given(tag, length_s):
    track = parse("#EXTINF:1,", "a.ts", tag, "b.ts", "<!-- 3 ms -->", "#EXT-X-ENDLIST", "junk")
    assert [segment.duration_s for segment in track.segments] == [1, length_s]


def test_flaws_in_a_variants_other_attributes_are_ignored():
    attributes = 'PROGRAM-ID=a, BANDWIDTH=9.5,FRAME-RATE=30/1,NAME="a,AUDIO=b",RESOLUTION=96X54'
    (variant,) = parse(f"#EXT-X-STREAM-INF:{attributes}", "a.m3u8").variants
    assert (variant.bitrate, variant.height) == (9, 54)
