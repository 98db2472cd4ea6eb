"""What becomes of files in other containers and codecs."""

import re

import pytest

from app.core.errors import PermanentError
from app.media.choices import Choices
from app.media.mp4.tags import Chapter, Tags
from app.media.mp4.thumbnail import make_thumbnail
from app.media.mp4.verdict import Expected
from tests.media.ffmpeg import FRAMES, Probe, made, made_from, without


def file(name, options=""):
    return made(f"-i base.mp4 {options} {name}")[name]


VIDEOS = [
    ("a.mpg", "-c:v libx264 -preset veryfast"),
    ("a.avi", "-c:v mpeg4 -bf 2"),
    ("a.avi", "-c:v rawvideo -pix_fmt bgr24 -s 97x55 -c:a pcm_u8"),
    ("a.wmv", ""),
    ("a.flv", ""),
    ("a.ogv", ""),
    ("a.webm", "-c:v libvpx -deadline realtime -live 1"),
    ("a.mov", "-c:v prores -c:a pcm_s16be -timecode 01:00:00:00"),
    ("a.m2ts", "-c:v copy -c:a pcm_bluray -ar 48000"),
]


@pytest.mark.parametrize(("name", "options"), VIDEOS)
def test_a_video_becomes_an_mp4_with_every_frame_in_step(assembled, name, options):
    saved = assembled(file(name, options))
    found = Probe(saved.path)
    assert (saved.path.suffix, saved.warnings, found.frames) == (".mp4", [], FRAMES)
    assert found.times(found.sound) == pytest.approx(found.times(found.picture), abs=0.15)


def test_a_bare_stream_gets_times_of_its_own(assembled):
    found = Probe(assembled(file("a.h264", "-c copy")).path)
    assert (found.frames, found.seconds) == (FRAMES, pytest.approx(4, abs=0.1))


@pytest.mark.parametrize("name", ["a.avi", "a.wmv", "a.flv", "a.ogv", "a.wav", "a.mp3", "a.flac"])
def test_a_file_with_less_than_its_container_declares_fails(assembled, name):
    data = file(name)
    with pytest.raises(PermanentError, match=r"cut short|of the 4\.0 s"):
        assembled(data[: len(data) * 2 // 3])


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.ts", "-c copy"), ("a.mpg", "-r 25"), ("a.aac", ""), ("a.mkv", "-c copy -live 1")],
)
def test_an_abrupt_end_is_a_warning_unless_the_site_promised_more(assembled, name, options):
    data = file(name, options)
    cut = data[: len(data) // 2 | 1]
    assert [code for code, _ in assembled(cut).warnings] == ["MEDIA_SHORT"]
    with pytest.raises(PermanentError, match="cut short"):
        assembled(cut, expected=Expected(duration_s=4))


def test_a_separate_audio_that_is_cut_fails(assembled):
    sound = file("a.m4a", "-vn -c copy -movflags faststart")
    with pytest.raises(PermanentError, match="cut short"):
        assembled(file("v.mp4", "-an -c copy"), sound[: len(sound) // 2])


def test_a_recorders_stall_is_saved_as_it_is_with_its_time(assembled):
    skip = without(1.95, 2.35)
    data = file("a.mp4", f"-vf select={skip} -af aselect={skip} -fps_mode vfr -preset ultrafast")
    saved = assembled(data)
    assert saved.path.read_bytes() == data
    assert re.search(r"gap of 0\.4 s at (1\.9|2\.0) s", saved.warnings[0][1])


def test_a_pause_in_audio_that_is_converted_keeps_it_in_step(assembled):
    found = Probe(assembled(file("a.mkv", f"-af aselect={without(1, 3)} -c:v copy")).path)
    assert int(found.sound["nb_read_frames"]) * 1024 / 44100 == pytest.approx(4, abs=0.1)


def test_a_subtitle_that_outlasts_the_video_is_no_damage_and_can_be_saved(assembled):
    text = (
        "1\n00:00:01,000 --> 00:00:02,000\nFish & café\n\n2\n00:00:30,000 --> 00:00:31,000\nEnd\n"
    )
    inputs = made() | {"a.srt": text.encode()}
    files = made_from(inputs, "-i base.mp4 -i a.srt -c copy -metadata:s:s language=fre a.mkv")
    saved = assembled(files["a.mkv"], choices=Choices(subtitles=("fr",)))
    assert saved.warnings == []
    assert re.search(
        r"01\.0.. --> 00:00:02\.0..\nFish &amp; café", saved.subtitles["fre"].read_text()
    )


@pytest.mark.parametrize("codec", ["copy", "prores"])
def test_rotation_pixel_shape_and_chapters_are_kept(assembled, codec):
    chapters = b";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=3\ntitle=One\n"
    files = made_from(
        made() | {"c.txt": chapters},
        f"-i base.mp4 -i c.txt -map_chapters 1 -c:v {codec} -aspect 4:3 t.mov",
        "-i t.mov -c copy a.mov",
    )
    upright, turned = (0x10000, 0, 0, 0, 0x10000), (0, 0x10000, 0, -0x10000, 0)
    before, after = (b"".join(n.to_bytes(4, signed=True) for n in m) for m in (upright, turned))
    at = files["a.mov"].index(b"tkhd")
    saved = assembled(files["a.mov"][:at] + files["a.mov"][at:].replace(before, after, 1))
    found = Probe(saved.path)
    assert [side["rotation"] for side in found.picture["side_data_list"]] == [-90]
    assert found.picture["display_aspect_ratio"] == "4:3"
    assert [chapter["tags"]["title"] for chapter in found.chapters] == ["One"]
    saved.path.with_suffix(".jpg").write_bytes(make_thumbnail(None, saved.path))
    picture = Probe(saved.path.with_suffix(".jpg")).picture
    assert (picture["width"], picture["height"]) == (54, 72)


TAGS = Tags("Ré\0gen", "Owl", "2024-01-02", "Two\nlines", "https://a.test/", (Chapter("In", 0, 2),))


@pytest.mark.parametrize("audio_only", [False, True])
def test_what_the_site_says_goes_into_the_tags(assembled, audio_only):
    found = Probe(
        assembled(made()["base.mp4"], tags=TAGS, choices=Choices(audio_only=audio_only)).path
    )
    names = ("title", "artist", "date", "description", "comment")
    expected = ["Régen", "Owl", "2024-01-02", "Two\nlines", "https://a.test/"]
    assert [found.tags[name] for name in names] == expected
    assert [chapter["tags"]["title"] for chapter in found.chapters] == ["In"]


def test_a_files_own_tags_are_kept_whatever_their_encoding(assembled):
    data = file("a.avi", "-metadata title='Un cafe tres serre'")
    saved = assembled(data.replace(b"cafe tres serre", "café très serré".encode("cp1252")))
    assert Probe(saved.path).tags["title"] == "Un café très serré"


@pytest.mark.parametrize(
    ("codec", "suffix"),
    [
        ("aac", ".m4a"),
        ("mp3", ".mp3"),
        ("opus", ".opus"),
        ("vorbis", ".ogg"),
        ("flac", ".flac"),
        ("wavpack", ".mka"),
    ],
)
def test_audio_is_taken_out_without_encoding(assembled, codec, suffix):
    encoder = f"lib{codec}" if codec in ("opus", "vorbis") else codec
    saved = assembled(file("a.mkv", f"-c:v copy -c:a {encoder}"), choices=Choices(audio_only=True))
    found = Probe(saved.path)
    assert (saved.path.suffix, found.sound["codec_name"], found.picture) == (suffix, codec, {})
    assert found.seconds == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize("name", ["a.mp3", "a.flac", "a.wav"])
def test_a_file_of_audio_is_kept_as_it_is(assembled, name):
    saved = assembled(file(name))
    assert (saved.path.suffix, saved.path.read_bytes()) == (name[1:], file(name))


def test_a_silent_video_has_no_audio_to_give(assembled):
    with pytest.raises(PermanentError, match="no sound"):
        assembled(file("v.mp4", "-an -c copy"), choices=Choices(audio_only=True))


@pytest.mark.parametrize(("wish", "rate"), [(None, "22050"), ("de", "8000"), ("ja", "22050")])
def test_a_files_default_audio_is_taken_unless_another_is_wanted(assembled, wish, rate):
    sounds = (
        "-map 0:a -map 0:a -ar:a:0 8000 -ar:a:1 22050 -disposition:a:0 0 -disposition:a:1 default"
    )
    labels = "-metadata:s:a:0 language=ger -metadata:s:a:1 language=eng"
    data = file("a.mkv", f"-map 0:v -c:v copy -c:a aac {sounds} {labels}")
    saved = assembled(data, choices=Choices(audio_language=wish))
    assert Probe(saved.path).sound["sample_rate"] == rate
    assert [code for code, _ in saved.warnings] == ["LANGUAGE_MISSING"] * (wish == "ja")


def test_a_codec_that_ffmpeg_lacks_is_saved_as_it_came_with_a_warning(assembled):
    data = made()["base.mp4"].replace(b"avc1", b"zzzz").replace(b"avcC", b"zzzC")
    saved = assembled(data)
    assert (saved.path.suffix, saved.path.read_bytes()) == (".mp4", data)
    assert [code for code, _ in saved.warnings] == ["MEDIA_UNCHECKED"]


@pytest.mark.parametrize("sound", ["", "-an"])
def test_a_video_that_ffmpeg_takes_for_data_is_not_dropped(assembled, sound):
    data = file("a.ts", f"-c:v libvpx -deadline realtime {sound}")
    saved = assembled(data)
    assert (saved.path.suffix, saved.path.read_bytes(), saved.has_video) == (".ts", data, True)
    assert [code for code, _ in saved.warnings] == ["MEDIA_UNCHECKED"]


def test_a_chain_of_ogg_files_in_differing_forms_is_saved(assembled):
    data = file("a.ogg", "-vn") + file("b.ogg", "-vn -ar 22050 -ac 2")
    assert assembled(data).path.read_bytes() == data


@pytest.mark.parametrize(
    ("name", "options", "mark", "place", "order"),
    [
        ("a.mp4", "-c copy -movflags faststart", b"mdat", -4, "big"),
        ("a.wav", "", b"RIFF", 4, "little"),
    ],
)
def test_a_size_that_its_writer_overstated_is_no_cut(assembled, name, options, mark, place, order):
    data = bytearray(file(name, options))
    at = data.index(mark) + place
    data[at : at + 4] = (int.from_bytes(data[at : at + 4], order) + 36).to_bytes(4, order)
    assert assembled(bytes(data)).warnings == []
    with pytest.raises(PermanentError, match="cut short"):
        assembled(bytes(data[:-20]))


def test_uneven_tracks_do_not_make_an_abrupt_end_a_cut(assembled):
    data = file("a.ts", "-c:v copy -af atrim=end=1")[:-100]
    assert [code for code, _ in assembled(data).warnings] == ["TRACK_SHORT", "MEDIA_SHORT"]


@pytest.mark.parametrize(("name", "options"), [("a.mkv", ""), ("a.mp4", "-movflags empty_moov")])
def test_a_video_with_no_frames_leaves_the_audio(assembled, name, options):
    saved = assembled(file(name, f"-c copy -bsf:v noise=drop=1 {options}"))
    assert (saved.path.suffix, saved.has_video, saved.warnings) == (".m4a", False, [])
    assert Probe(saved.path).seconds == pytest.approx(4, abs=0.1)


def test_a_first_packet_that_is_drawn_out_is_no_gap(assembled):
    options = f"-vf select={without(0.05, 0.95)} -fps_mode vfr -movflags frag_keyframe+empty_moov"
    assert assembled(file("a.mp4", options)).warnings == []
