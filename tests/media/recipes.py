"""Random videos in the shapes that ffmpeg gives them, and random damage to them."""

import io
import re
from dataclasses import dataclass

import av

from tests.media.ffmpeg import APART, made_from, sources

X264 = "libx264 -preset veryfast -sc_threshold 0 -bf"
PICTURES = {
    "h264": f"{X264} 0",
    "h264 reordered": f"{X264} 3",
    "hevc": "libx265 -preset ultrafast -x265-params log-level=0:open-gop=0:pools=none",
    "vp8": "libvpx -deadline realtime",
    "vp9": "libvpx-vp9 -deadline realtime -cpu-used 8",
    "mpeg4": "mpeg4 -bf 2",
    "mjpeg": "mjpeg",
    "theora": "libtheora",
    "wmv": "wmv2",
}
AVC = ("h264", "h264 reordered")
MODERN = (*AVC, *AVC, "hevc")
HLS = "-f hls -hls_time {length} -hls_playlist_type vod"
FMP4 = f"{HLS} -hls_segment_type fmp4"
DASH = "-f dash -seg_duration {length}"
CUT_UP = "-f segment -segment_time {length} -segment_list i.m3u8"
# The link, the muxer's options, and the pictures and audio tracks that it can hold.
PACKAGES = [
    ("a.mp4", "a.mp4", (*MODERN, "vp9", "mpeg4"), "aac ac3 libmp3lame"),
    ("a.mp4", "-movflags faststart a.mp4", MODERN, "aac"),
    ("a.mp4", "-movflags frag_keyframe+dash+global_sidx a.mp4", MODERN, "aac"),
    ("a.mov", "-movflags faststart a.mov", (*MODERN, "mjpeg"), "aac pcm_s16le alac"),
    ("a.mkv", "a.mkv", (*MODERN, "vp8", "mpeg4"), "aac flac libvorbis libopus eac3 mp2"),
    ("a.webm", "a.webm", ("vp8", "vp9"), "libvorbis libopus"),
    ("a.flv", "a.flv", AVC, "aac libmp3lame"),
    ("a.avi", "a.avi", (*AVC, "mpeg4", "mjpeg"), "libmp3lame pcm_s16le ac3"),
    ("a.wmv", "a.wmv", ("wmv",), "wmav2"),
    ("a.ogv", "a.ogv", ("theora",), "libvorbis"),
    ("a.ts", "a.ts", MODERN, "aac ac3 mp2"),
    ("i.m3u8", f"{HLS} i.m3u8", MODERN, "aac aac ac3 libmp3lame"),
    ("i.m3u8", f"{HLS} -hls_flags round_durations i.m3u8", AVC, "aac"),
    ("i.m3u8", f"{HLS} -hls_flags single_file i.m3u8", AVC, "aac"),
    ("i.m3u8", f"{FMP4} i.m3u8", MODERN, "aac ac3"),
    ("i.m3u8", f"{HLS} {APART}", MODERN, "aac ac3"),
    ("i.m3u8", f"{FMP4} {APART}", MODERN, "aac"),
    ("i.m3u8", f"{CUT_UP} s%d.ts", AVC, "aac"),
    ("i.m3u8", f"{CUT_UP} -reset_timestamps 1 s%d.ts", AVC, "aac"),
    ("i.mpd", f"{DASH} i.mpd", (*MODERN, "vp9"), "aac libopus"),
    ("i.mpd", f"{DASH} -use_timeline 0 i.mpd", MODERN, "aac"),
    ("i.mpd", f"{DASH} -single_file 1 -global_sidx 1 i.mpd", AVC, "aac"),
]
QUIRKS = (
    "",
    "",
    "",
    "silent",
    "still",
    "late clock",
    "overstated",
    "stall",
    "muted",
    "short sound",
)
SUSPECT = ("stall", "muted", "short sound")


@dataclass(frozen=True)
class Video:
    command: str
    link: str
    files: dict
    frames: int
    rate: int
    quirk: str


def random_video(random):
    link, muxer, pictures, sounds = random.choice(PACKAGES)
    quirk = random.choice(QUIRKS)
    if quirk == "silent" and APART in muxer:
        quirk = ""
    if quirk in ("still", "late clock", "stall", "muted") and link in ("a.avi", "a.ogv"):
        quirk = ""  # These containers have a fixed rate.
    if quirk == "short sound" and "-use_timeline 0" in muxer:
        quirk = ""  # Its manifest would name segments that were never written.
    if quirk == "late clock" and "-reset_timestamps" in muxer:
        quirk = ""  # Its playlist would say that the first segment lasts an hour.
    rate, seconds = random.choice((5, 10, 24, 25, 30)), random.randint(4, 7)
    since = random.randint(1, rate * 2)
    until = since + random.randint(rate // 2 + 1, rate * 3 // 2)
    skip_frames = f"-vf select='not(between(n\\,{since}\\,{until - 1}))'"
    skip_sound = f"-af aselect='not(between(t\\,{since / rate}\\,{until / rate}))'"
    filters = {
        "silent": "-an",
        "still": skip_frames,
        "stall": f"{skip_frames} {skip_sound}",
        "muted": skip_sound,
        "short sound": "-af atrim=end=1.5",
        "late clock": f"-output_ts_offset {random.choice((10, 3600))}",
    }
    command = (
        f"{sources(seconds, rate, random.choice(('64x36', '160x90')))} {filters.get(quirk, '')} "
        f"-fps_mode vfr -c:v {PICTURES[random.choice(pictures)]} -g {rate * random.randint(1, 2)} "
        f"-c:a {random.choice(sounds.split())} -b:a 64k -ac {random.randint(1, 2)} "
        + muxer.format(length=random.randint(1, 2))
    )
    files = made_from({}, command)
    if quirk == "overstated":
        files |= _overstated(files, random.choice((1.1, 1.5)))
    frames = rate * seconds - (until - since) * (quirk in ("still", "stall"))
    if link == "a.ogv":  # Theora's encoder leaves out a frame that is much like the last.
        with av.open(io.BytesIO(files[link])) as media:
            frames = sum(packet.size > 0 for packet in media.demux(video=0))
    return Video(command, link, files, frames, rate, quirk)


def _overstated(files, factor):
    def longer(found):
        return b"#EXTINF:%.3f" % (float(found[1]) * factor)

    playlists = {name: body for name, body in files.items() if name.endswith(".m3u8")}
    return {name: re.sub(rb"#EXTINF:([\d.]+)", longer, body) for name, body in playlists.items()}


@dataclass(frozen=True)
class Damage:
    kind: str
    name: str
    body: bytes | None
    is_declared: bool  # The container or the playlist states the size that is lacking.


def random_damage(random, video):
    name = random.choice(sorted(n for n in video.files if not n.endswith((".m3u8", ".mpd"))))
    data = video.files[name]
    kind = random.choice(("absent", "empty", "a page", "cut", "cut", "cut", "cut", "cut"))
    if kind != "cut":
        body = {"absent": None, "empty": b"", "a page": b"<html>Busy</html>"}[kind]
        return Damage(kind, name, body, is_declared=True)
    size = random.randint(len(data) // 10, len(data) * 9 // 10)
    if name.endswith(".ts") and random.random() < 0.7:
        size -= size % 188
    is_declared = not name.endswith(".ts") or (name != video.link and size % 188 > 0)
    return Damage(f"cut to {size} of {len(data)} bytes", name, data[:size], is_declared)
