"""HLS, DASH, and finding a video in a page."""

import shutil
import statistics
import sys
from functools import partial
from pathlib import Path

import av

from app.media.mp4.sample import FPS, sample_video, write_sample
from benchmarks.bench import TUGLINE, Bench, report, report_growth, report_ratio, require, run

SEGMENTS = 200

_MUXERS = {
    "index.m3u8": {"hls_time": "1", "hls_playlist_type": "vod"},
    "index.mpd": {"seg_duration": "1"},
}
_PAGE = """<!doctype html><title>Clip</title><video controls></video>
<script>fetch("clip.txt").then((r) => r.text()).then((name) => {
  document.querySelector("video").src = name;
});</script>"""


def hls(bench: Bench) -> None:
    _against_yt_dlp(bench, "HLS", _make_stream(bench, SEGMENTS), 0.4)


def dash(bench: Bench) -> None:
    """Video and audio come apart, in 200 segments each."""
    _against_yt_dlp(bench, "DASH", _make_stream(bench, SEGMENTS, "index.mpd"), 0.45)


def _against_yt_dlp(bench: Bench, name: str, url: str, most: float) -> None:
    """With ffmpeg, yt-dlp makes a real MP4 as we do; without, it only joins the segments."""
    require(shutil.which("ffmpeg"), "ffmpeg is not installed")

    def yt_dlp(*options: str) -> float:
        with bench.scratch() as out:
            program = Path(sys.executable).with_name("yt-dlp")
            took = run([program, "--ignore-config", "-q", "-N", "8", *options, url], cwd=out)
            _check_frames(out, SEGMENTS)
            return took

    with bench.service() as service:
        cold, served, theirs, *unmuxed = bench.medians(
            lambda: _save(bench, url, SEGMENTS, bench.env()),
            partial(_save, bench, url, SEGMENTS, dict(service.env)),
            yt_dlp,
            *[partial(yt_dlp, "--fixup", "never")] if name == "HLS" else [],
        )
    report_ratio(f"{name}, 200 segments, 50 ms latency", cold, "yt-dlp -N 8", theirs, most)
    report_ratio("  service running", served, "yt-dlp -N 8", theirs, None)
    for joined in unmuxed:
        report_ratio("  cold, against segments only joined", cold, "yt-dlp -N 8", joined, None)


def hls_growth(bench: Bench) -> None:
    urls = {scale: _make_stream(bench, SEGMENTS * scale) for scale in (1, 10)}
    report_growth("HLS", lambda scale: _save(bench, urls[scale], SEGMENTS * scale, bench.env()))


def browser(bench: Bench) -> None:
    """Times the whole job, which is more than finding the video."""
    url = make_page(bench)
    rounds = []
    for _ in range(bench.runs):
        with bench.service(media_concurrency=1) as service:
            times = []
            for _browser in ("cold", "warm"):
                with bench.scratch() as out:
                    jobs = service.client.submit_media(url, out)
                    [job] = service.client.wait(jobs)
                    _check_frames(out, 2)
                    assert job.finished_at
                    times.append((job.finished_at - job.created_at).total_seconds())
            rounds.append(times)
    cold, warm = map(statistics.median, zip(*rounds, strict=True))
    figures = f"{warm:.2f} s warm; {cold:.2f} s cold; ratio {warm / cold:.2f}"
    report("A page that loads its video by script", figures, "<= 2 s", warm <= 2)


def make_page(bench: Bench) -> str:
    (bench.www / "clip.mp4").write_bytes(sample_video(2))
    (bench.www / "clip.txt").write_text("clip.mp4")
    (bench.www / "clip.html").write_text(_PAGE)
    return f"{bench.site}/fast/clip.html"


def _make_stream(bench: Bench, segments: int, name: str = "index.m3u8") -> str:
    folder = bench.www / f"{segments}{Path(name).suffix}-stream"
    if not folder.exists():
        folder.mkdir()
        write_sample(folder / name, segments, muxer=_MUXERS[name])
    return f"{bench.site}/late/{folder.name}/{name}"


def _save(bench: Bench, url: str, seconds: int, env: dict[str, str]) -> float:
    with bench.scratch() as out:
        took = run([TUGLINE, "media", url, "-o", out], env)
        _check_frames(out, seconds)
        return took


def _check_frames(folder: Path, seconds: int) -> None:
    videos = list(folder.rglob("*.mp4"))
    require(len(videos) == 1, f"{len(videos)} videos were saved")
    with av.open(str(videos[0])) as video:
        frames = sum(packet.size > 0 for packet in video.demux(video=0))
        require(frames == seconds * FPS and video.streams.audio, f"the video has {frames} frames")
        sound = video.streams.audio[0]
        heard_s = float((sound.duration or 0) * (sound.time_base or 0))
        require(abs(heard_s - seconds) < 0.2, f"the sound lasts {heard_s:.1f} s")
