"""What real playlists and hosts do beyond the usual."""

import gzip
import re

import pytest
from Cryptodome.Cipher import AES
from Cryptodome.Util.Padding import pad

from tests.media.ffmpeg import APART, FRAMES, H264, HLS, made, probed, warnings_of, without
from tests.media.made_streams import failure, spliced

pytestmark = pytest.mark.usefixtures("no_chromium")

NAMES = [f"index{number}.ts" for number in range(4)]
CUT_UP = "-f segment -segment_time 1 -segment_list index.m3u8"
HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=0:keyint=10:open-gop=0"


def stream(options="-c copy", name="index"):
    files = made(f"-i base.mp4 {options} {HLS} {name}.m3u8")
    del files["base.mp4"]
    return files


def apart(options="-c copy"):
    files = made(f"-i base.mp4 {options} {HLS} {APART}")
    return files | {"index.m3u8": files["i.m3u8"]}


def rewritten(old, new):
    return stream() | {"index.m3u8": stream()["index.m3u8"].replace(old, new)}


def each_segment(change):
    return stream() | {name: change(stream()[name]) for name in NAMES}


def master(*variants):
    lines = (f"#EXT-X-STREAM-INF:BANDWIDTH={h},RESOLUTION=96x{h}\n{url}\n" for url, h in variants)
    return {"index.m3u8": "#EXTM3U\n" + "".join(lines)}


def with_variables():
    listed = re.sub(rb"index(\d)", rb"{$stem}\1", stream()["index.m3u8"])
    own = b'#EXTM3U\n#EXT-X-DEFINE:IMPORT="stem"'
    top = '#EXTM3U\n#EXT-X-DEFINE:NAME="stem",VALUE="index"\n#EXT-X-STREAM-INF:BANDWIDTH=1\n'
    return stream() | {
        "index.m3u8": top + "{$stem}-low.m3u8",
        "index-low.m3u8": listed.replace(b"#EXTM3U", own),
    }


def with_aes_256():
    key, iv = bytes(range(32)), bytes(16)
    tag = b'#EXTM3U\n#EXT-X-KEY:METHOD=AES-256,URI="key",IV=0x00'
    locked = each_segment(lambda data: AES.new(key, AES.MODE_CBC, iv).encrypt(pad(data, 16)))
    return locked | {"key": key, "index.m3u8": stream()["index.m3u8"].replace(b"#EXTM3U", tag)}


WHOLE = {
    "separate sound in a transport stream": apart,
    "a clock that restarts in each segment": lambda: made(
        f"-i base.mp4 -c copy {CUT_UP} -reset_timestamps 1 s%d.ts"
    ),
    "a late clock that restarts": lambda: (
        stream() | {"index0.ts": stream("-c copy -output_ts_offset 3600")["index0.ts"]}
    ),
    "a whole MP4 for each segment": lambda: made(f"-i base.mp4 -c copy {CUT_UP} s%d.mp4"),
    "a clock that wraps": lambda: apart("-c copy -output_ts_offset 95441"),
    "an image in front of each segment": lambda: each_segment(
        made("-i base.mp4 -s 1x1 -frames:v 1 dot.png")["dot.png"].__add__
    ),
    "padding after each segment": lambda: each_segment(lambda data: data + bytes(12)),
    "overstated lengths": lambda: rewritten(b"INF:1.0", b"INF:1.6"),
    "no lengths": lambda: rewritten(b"#EXTINF:1.000000,\n", b""),
    "variables": with_variables,
    "AES-256": with_aes_256,
    "a backup for a lost playlist": lambda: (
        stream(name="b") | master(("gone.m3u8", 54), ("b.m3u8", 54))
    ),
    "a backup for a lost segment": lambda: (
        stream(name="b")
        | {"a.m3u8": stream(name="b")["b.m3u8"].replace(b"b2.ts", b"gone.ts")}
        | master(("a.m3u8", 54), ("b.m3u8", 54))
    ),
    "a master playlist in a master playlist": lambda: (
        stream(name="b") | {"m.m3u8": master(("b.m3u8", 54))["index.m3u8"]} | master(("m.m3u8", 54))
    ),
}


@pytest.mark.parametrize("form", WHOLE)
def test_it_is_saved_whole_in_step_and_without_a_warning(site, save, form):
    job = save(site.files(WHOLE[form]()))
    found = probed(job)
    assert (found.frames, job.warnings) == (FRAMES, [])
    assert found.times(found.sound) == pytest.approx((0, 4), abs=0.1)
    assert found.times(found.picture) == pytest.approx((0, 4), abs=0.1)


@pytest.mark.parametrize(
    "advert",
    [HEVC, "-c copy -map 0:a -map 0:v", "-c copy -hls_segment_type fmp4", "-c:v copy -c:a ac3"],
)
@pytest.mark.parametrize("tag", [b"#EXT-X-DISCONTINUITY\n", b""], ids=["announced", "unannounced"])
def test_an_advert_in_another_form_is_joined_in(site, save, advert, tag):
    files = spliced(stream(name="a"), stream(advert, "b"), stream(name="a"))
    files["index.m3u8"] = files["index.m3u8"].replace(b"#EXT-X-DISCONTINUITY\n", tag)
    found = probed(save(site.files(files)))
    assert found.frames == 3 * FRAMES
    assert found.times(found.sound) == pytest.approx(found.times(found.picture), abs=0.15)


def overstating_the_last(files):
    head, _, tail = files["index.m3u8"].rpartition(b"#EXTINF:")
    return files | {"index.m3u8": head + b"#EXTINF:2.000000," + tail.partition(b",")[2]}


@pytest.mark.parametrize("audio_s", [4, 3.8, 3.5, 3.1])
@pytest.mark.parametrize("muxer", ["", "-muxdelay 0", "-bf 2 -preset fast"])
def test_a_playlist_may_overstate_its_last_segment_wherever_the_audio_ends(
    site, save, audio_s, muxer
):
    files = overstating_the_last(stream(f"{H264} {muxer} -af atrim=end={audio_s}"))
    assert probed(save(site.files(files))).frames == FRAMES


def test_a_last_segment_that_was_cut_before_its_held_back_audio_is_refused(site, save, home):
    files = stream()
    data = files[NAMES[-1]]
    audio = [at for at in range(0, len(data), 188) if data[at + 1 : at + 3] == b"\x41\x01"]
    files[NAMES[-1]] = data[: audio[1]]
    assert failure(save(site.files(files)), home) == "INVALID_MEDIA"


def test_a_playlist_past_the_size_limit_is_not_saved_in_part(site, save, home):
    head, tag, tail = stream()["index.m3u8"].rpartition(b"#EXTINF")
    padded = head + b"#" * (17 * 1024 * 1024) + b"\n" + tag + tail
    assert failure(save(site.files(stream() | {"index.m3u8": padded})), home) == "LIMIT_EXCEEDED"


def test_a_still_slide_is_no_gap_while_separate_audio_goes_on(site, save):
    job = save(site.files(apart(f"-vf select={without(0.45, 2.95)} -fps_mode vfr {H264}")))
    assert (probed(job).frames, job.warnings) == (15, [])


def test_a_segment_marked_as_a_gap_is_not_requested(site, server, save):
    job = save(site.files(rewritten(b"index2.ts", b"#EXT-X-GAP\nabsent.ts")))
    assert probed(job).times(probed(job).picture)[1] == pytest.approx(4, abs=0.1)
    assert re.search(r"a gap of 1\.. s at 2\.0 s", warnings_of(job)["MEDIA_GAP"])
    assert not server.hits("/absent.ts")


@pytest.mark.parametrize("late_s", [0, 0.5])
def test_packed_audio_starts_at_the_time_in_its_tag(site, save, late_s):
    owner = b"com.apple.streaming.transportStreamTimestamp\0"
    stamp = owner + round((5 + late_s) * 90_000).to_bytes(8)
    frame = b"PRIV" + len(stamp).to_bytes(4) + bytes(2) + stamp
    sound = b"ID3\4\0\0" + len(frame).to_bytes(4) + frame + made("-i base.mp4 a.aac")["a.aac"]
    files = apart() | stream("-an -c copy -muxdelay 0 -output_ts_offset 5", "v")
    files |= {"a.aac": sound, "a.m3u8": "#EXTM3U\n#EXTINF:4.0,\na.aac\n#EXT-X-ENDLIST"}
    found = probed(save(site.files(files)))
    assert found.times(found.sound)[0] == pytest.approx(late_s, abs=0.05)


def test_a_video_that_ends_long_before_its_audio_is_a_warning_or_fails_if_strict(site, save, home):
    files = apart()
    files["v.m3u8"] = b"#EXTINF".join(files["v.m3u8"].split(b"#EXTINF")[:2]) + b"#EXT-X-ENDLIST"
    url = site.files(files)
    assert failure(save(url, strict=True), home) == "TRACK_SHORT"
    assert "picture ends at 1.0 s" in warnings_of(save(url))["TRACK_SHORT"]


def test_a_lesser_variant_stands_in_for_a_lost_playlist_with_a_warning(site, save):
    job = save(site.files(stream(name="b") | master(("gone.m3u8", 720), ("b.m3u8", 54))))
    assert "54p" in warnings_of(job)["LESSER_VERSION"]


def test_a_lesser_variant_does_not_hide_a_lost_segment(site, save, home):
    best = {"a.m3u8": stream(name="b")["b.m3u8"].replace(b"b2.ts", b"gone.ts")}
    files = stream(name="b") | best | master(("a.m3u8", 720), ("b.m3u8", 54))
    assert failure(save(site.files(files)), home) == "NOT_FOUND"


def test_segments_that_the_host_compresses_unasked_are_unpacked(site, server, save):
    url = site.files(stream())
    for name in NAMES:
        server.add(f"/{name}", gzip.compress(stream()[name]), headers={"Content-Encoding": "gzip"})
    assert probed(save(url)).frames == FRAMES


def guarded(server, files):
    def answer(request):
        is_signed = "token=a%2fb" in request.path.lower()
        request.serve(files[request.seen.path[1:]]) if is_signed else request.reply(403)

    for name in files:
        server.route(f"/{name}", answer)


def test_a_links_token_is_passed_on_to_what_refuses_without_it(server, save):
    guarded(server, apart())
    assert probed(save(server.url("/index.m3u8?token=a%2fb"))).frames == FRAMES
    assert {len(server.hits(f"/{name}")) for name in apart() if name.endswith(".ts")} == {1}


def test_a_links_token_is_not_passed_to_another_origin(site, elsewhere, save, home):
    guarded(elsewhere.server, stream())
    url = site.files(rewritten(b"\nindex", f"\n{elsewhere.server.url('/index')}".encode()))
    assert failure(save(f"{url}?token=a%2fb"), home) == "ACCESS_DENIED"
    assert not any("token" in seen.target for seen in elsewhere.server.requests)


def test_too_many_segments_are_refused_before_any_is_requested(site, server, save, home):
    playlist = "#EXTM3U\n" + "#EXTINF:1,\na\n" * 100_001 + "#EXT-X-ENDLIST"
    job = save(site.files({"index.m3u8": playlist}))
    assert failure(job, home) == "LIMIT_EXCEEDED"
    assert ("100,000" in job.error.message, server.hits("/a")) == (True, [])
