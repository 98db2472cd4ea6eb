"""Sound, subtitles and the machine's limits, for streams."""

import re
import shutil
from pathlib import Path

import pytest

from app.media.streams import segments
from tests.media.ffmpeg import DASH, FRAMES, HLS, made, probed, warnings_of

pytestmark = pytest.mark.usefixtures("no_chromium")

MASTER = """#EXTM3U
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="Deutsch",LANGUAGE="de",URI="de.m3u8"
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="English",LANGUAGE="en-GB",DEFAULT=YES,URI="en.m3u8"
#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="s",NAME="Français",LANGUAGE="fr",URI="fr.m3u8"
#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="s",NAME="Up",LANGUAGE="../x",URI="gone.m3u8"
#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION=96x54,AUDIO="a",SUBTITLES="s"
v.m3u8
"""
CLOCK = "WEBVTT\nX-TIMESTAMP-MAP=MPEGTS:945000,LOCAL:00:00:00.000\n\n"
SPANNING = "00:01.000 --> 00:03.000 line:0\nÇa va\nbien\n\n"


def stream():
    options = f"-muxdelay 0 -output_ts_offset 10 {HLS}"
    files = made(
        f"-i base.mp4 -an -c copy {options} v.m3u8 -vn -ar 8000 {options} de.m3u8"
        f" -vn -c copy {options} en.m3u8"
    )
    return files | {
        "index.m3u8": MASTER,
        "fr.m3u8": "#EXTM3U\n#EXTINF:2,\n1.vtt\n#EXTINF:2,\n2.vtt\n#EXT-X-ENDLIST",
        "1.vtt": CLOCK + SPANNING,
        "2.vtt": (CLOCK + SPANNING + "two\n00:03.000 --> 00:03.400\nFin").replace("\n", "\r\n"),
    }


@pytest.mark.parametrize(
    ("wish", "rate", "label"),
    [(None, "44100", "eng"), ("deu", "8000", "deu"), ("ja", "44100", "eng")],
)
def test_the_default_audio_is_taken_unless_another_is_wanted(site, save, wish, rate, label):
    job = save(site.files(stream()), audio_language=wish)
    sound = probed(job).sound
    assert (sound["sample_rate"], sound["tags"]["language"]) == (rate, label)
    assert list(warnings_of(job)) == ["LANGUAGE_MISSING"] * (wish == "ja")


def test_for_audio_alone_no_video_is_fetched(site, server, save):
    job = save(site.files(stream()), audio_only=True)
    assert (Path(job.output).suffix, probed(job).picture, job.warnings) == (".m4a", {}, [])
    assert not [seen for seen in server.requests if seen.path.startswith("/v")]


def subtitles_of(job):
    return {p.suffixes[-2]: p.read_text() for p in Path(job.output).parent.glob("*.vtt")}


def test_subtitle_segments_become_one_file_on_the_videos_clock(site, save):
    job = save(site.files(stream()), subtitles=["all"])
    pattern = (
        r"WEBVTT\n\n00:00:01\.5.. --> 00:00:03\.5.. line:0\nÇa va\nbien\n\n"
        r"00:00:03\.5.. --> 00:00:03\.9..\nFin\n"
    )
    assert list(subtitles_of(job)) == [".fr"]
    assert re.fullmatch(pattern, subtitles_of(job)[".fr"])
    assert "404" in warnings_of(job)["SUBTITLES_MISSING"]


def test_a_manifests_ttml_subtitles_become_webvtt(site, server, save):
    files = made(f"-i base.mp4 -c copy {DASH} i.mpd")
    text = '<AdaptationSet mimeType="application/ttml+xml" lang="nl"><Representation>'
    text += "<BaseURL>nl.xml</BaseURL></Representation></AdaptationSet></Period>"
    ttml = '<tt xmlns="http://www.w3.org/ns/ttml"><body><p begin="1s" end="2s">Hoi</p></body></tt>'
    site.files(
        files | {"i.mpd": files["i.mpd"].decode().replace("</Period>", text), "nl.xml": ttml}
    )
    job = save(server.url("/i.mpd"), subtitles=["nl"])
    assert subtitles_of(job) == {".nl": "WEBVTT\n\n00:00:01.000 --> 00:00:02.000\nHoi\n"}


def test_every_byte_of_a_stream_counts_against_the_speed_limit(site, save, home, monkeypatch):
    booked = []
    monkeypatch.setattr(
        segments, "throttle", lambda share, n: booked.append((share.speed_limit, n))
    )
    home.client().config("limit_rate", 10_000_000)
    assert probed(save(site.files(stream()))).frames == FRAMES
    sizes = [len(body) for name, body in stream().items() if re.fullmatch(r"(v|en)\d\.ts", name)]
    assert sum(size for limit, size in booked if limit == 10_000_000) == sum(sizes)


def test_a_stream_waits_for_room_on_the_disk(site, save, home):
    disk = shutil.disk_usage(home.folder)
    home.env["TUGLINE_MIN_FREE_BYTES"] = str((disk.free + disk.total) // 2)
    job = save(site.files(stream()))
    assert job.status == "PENDING"
    assert "The disk is full" in job.waiting.reason
