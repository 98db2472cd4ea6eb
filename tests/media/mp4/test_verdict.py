import io
import re

import av
import pytest

from app.core.errors import PermanentError
from app.media.mp4.verdict import Expected
from tests.media.made_streams import clip, encoded, hls

FRAGMENTED = (("movflags", "frag_keyframe+empty_moov+default_base_moof"),)


def fragmented(**options):
    return encoded("a.mp4", 4, FRAGMENTED, **options)["a.mp4"]


def without_second_fragment(data):
    starts = [match.start() - 4 for match in re.finditer(b"moof", data)]
    return data[: starts[1]] + data[starts[2] : data.rindex(b"mfra") - 4]


def cut_between_indexed_fragments():
    data = encoded("a.mp4", 4, (("movflags", "frag_keyframe+dash+global_sidx"),))["a.mp4"]
    return data[: data.rindex(b"moof") - 4]


def zeroed_from(data, start):
    return data[:start] + bytes(len(data) - start)


def without_last_quarter(data):
    return data[: len(data) * 3 // 4]


def scrambled(data):
    start = data.index(b"mdat") + 4
    return data[:start] + b"\x7f" * (len(data) - start)


def with_a_held_frame():
    """Variable frame rate: the picture stands still for two seconds."""
    saved = io.BytesIO()
    with av.open(io.BytesIO(clip(audio=None))) as source, av.open(saved, "w", "mp4") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(p for p in source.demux() if p.size):
            pause = round(2 / packet.time_base) * (number >= 25)
            packet.dts, packet.pts, packet.stream = packet.dts + pause, packet.pts + pause, stream
            output.mux(packet)
    return saved.getvalue()


def retimed(container, start_s=0, slower=1, **muxer):
    """A silent clip whose clock starts late, as a cut from a broadcast does, or runs slowly."""
    saved = io.BytesIO()
    with (
        av.open(io.BytesIO(clip(audio=None))) as source,
        av.open(saved, "w", container, options=muxer) as output,
    ):
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in (p for p in source.demux() if p.size):
            start = round(start_s / packet.time_base)
            packet.dts, packet.pts = packet.dts * slower + start, packet.pts * slower + start
            packet.duration, packet.stream = packet.duration * slower, stream
            output.mux(packet)
    return saved.getvalue()


@pytest.fixture
def check(assembled):
    def run(data, **expected):
        try:
            warnings = assembled(data, expected=Expected(**expected)).warnings
        except PermanentError as error:
            return f"{error.code}: {error}"
        return " ".join(f"{code}: {message}" for code, message in warnings) or "whole"

    return run


WHOLE = {
    "index in front": clip,
    "index at the end": lambda: encoded("a.mp4")["a.mp4"],
    "fragments": fragmented,
    "silent": lambda: clip(audio=None),
    "a camera's trailer": lambda: clip() + b"\xff" * 37,
    "a held frame": with_a_held_frame,
    "fragments that start late": lambda: retimed(
        "mp4", start_s=100, movflags="frag_keyframe+delay_moov+frag_discont"
    ),
    "Matroska that starts late": lambda: retimed("matroska", start_s=100),
    "slow Matroska with reordered frames": lambda: retimed("matroska", slower=25),
}
BROKEN = {
    "cut short": lambda: clip()[: len(clip()) // 2],
    "cut short at": lambda: clip()[:-1],
    "web page": lambda: b"\n<!doctype html><p>Sign in</p>",
    "is empty": lambda: b"",
    "initialization segment": lambda: hls(fmp4=True)["index-init.mp4"],
    "cannot be read": lambda: hls(fmp4=True)["index1.m4s"],
    "data is missing": lambda: zeroed_from(clip(), len(clip()) * 3 // 4),
    "no frame of it decodes": lambda: scrambled(clip(audio=None)),
    "cut short at 20000": lambda: encoded("a.mkv", 4)["a.mkv"][:20_000],
    "cut short at .* bytes": cut_between_indexed_fragments,
    "cut short at .* of": lambda: without_last_quarter(retimed("matroska", start_s=100, slower=10)),
}


@pytest.mark.parametrize("form", WHOLE)
def test_a_whole_video_passes(check, form):
    assert check(WHOLE[form]()) == "whole"


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_video_is_refused_for_what_is_wrong_with_it(check, fault):
    assert re.match(f"INVALID_MEDIA: .*{fault}", check(BROKEN[fault]()))


@pytest.mark.parametrize("audio", ["aac", None])
def test_a_hole_in_a_file_that_declares_no_size_is_a_warning(check, audio):
    found = check(without_second_fragment(fragmented(audio=audio)))
    assert re.fullmatch(r"MEDIA_GAP: .* gap of 1\.. s at (0\.9|1\.0) s", found)


def test_less_audio_or_length_than_the_site_promised_is_a_warning(check):
    assert re.match("NO_SOUND: .*silent", check(clip(audio=None), has_audio=True))
    assert re.match("MEDIA_SHORT: .*2.0 s of the 10.0 s", check(clip(), duration_s=10))
    assert check(clip(), duration_s=3, has_audio=True) == "whole"


def test_a_promised_length_is_measured_as_a_player_would(check):
    assert check(retimed("matroska", slower=25), duration_s=50) == "whole"
    late = encoded("a.mp4", 2, (("output_ts_offset", "10"),))["a.mp4"]
    assert check(late, duration_s=12) == "whole"
    assert "of the 8.0 s" in check(late, duration_s=8)


def test_audio_alone_is_saved_as_audio(assembled):
    saved = assembled(clip(video=None))
    assert (saved.path.suffix, saved.has_video, saved.warnings) == (".m4a", False, [])


def test_an_encrypted_file_is_drm(check):
    secret = "00" * 16
    muxer = {
        "encryption_scheme": "cenc-aes-ctr",
        "encryption_key": secret,
        "encryption_kid": secret,
    }
    assert check(encoded("a.mp4", 2, tuple(muxer.items()))["a.mp4"]).startswith("DRM")


def test_a_file_cannot_make_ffmpeg_read_another(check, tmp_path):
    (tmp_path / "neighbour.mp4").write_bytes(clip())
    assert "cannot be read" in check(b"ffconcat version 1.0\nfile neighbour.mp4\n")
