import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import pytest
from yt_dlp.utils import encode_data_uri

from app.media.ytdlp import tracks
from tests.media.made_streams import (
    KEY,
    OTHER,
    clip,
    encoded,
    encrypted,
    failure,
    hls,
    saved,
    segment_names,
    whole,
    with_separate_audio,
)
from tests.support.wait import wait_for

pytestmark = pytest.mark.usefixtures("no_chromium")

PADDING = (4_000_000).to_bytes(4) + b"free" + bytes(3_999_992)


def partial_bytes(home):
    return sum(path.stat().st_size for path in home.path.glob("parts/**/track.part"))


def test_video_and_audio_are_fetched_by_the_sites_rules_and_joined(tube, site, server, save):
    site.files({"picture": clip(audio=None), "sound": clip(video=None)})
    rule = {"downloader_options": {"http_chunk_size": 4000}}
    forms = tube.form("sound", vcodec="none"), tube.form("picture", acodec="none", **rule)
    assert saved(save(tube.video("tides", *forms))) == whole()
    ranges = [re.findall(r"\d+", seen.headers["Range"]) for seen in server.hits("/picture")]
    assert len(ranges) > 1
    assert all(int(last) - int(first) < 4000 for first, last in ranges)


def test_dash_is_fetched(tube, site, server, save):
    site.files(encoded("index.mpd", 4, (("seg_duration", "1"),)), "/v")
    assert saved(save(tube.add("tides", mpd=server.url("/v/index.mpd")))) == whole(seconds=4)


def test_a_variant_with_no_codecs_keeps_its_audio_group(tube, site, save):
    url = tube.add("tides", master=site.files(with_separate_audio(), "/v"))
    assert saved(save(url)) == whole(seconds=4)


def test_a_tiktok_post_keeps_its_own_audio(tube, site, server, save):
    def size(key, path):
        return {"PlayAddr": {"UrlKey": key, "UrlList": [server.url(path)]}}

    site.files({"media-video-hvc1/": clip(OTHER, audio=None), "song": clip(seconds=6, video=None)})
    sizes = [size("v1_h264_540p_9", "/main.mp4"), size("v1_bytevc1_1080p_14", "/media-video-hvc1/")]
    post = {"music": {"playUrl": server.url("/song")}, "video": {"bitrateInfo": sizes}}
    url = tube.add("tides", tiktok=post)
    assert saved(save(url)) == whole()
    with av.open(save(url, audio_only=True).output) as sound:
        assert (len(sound.streams.video), round(sound.duration / av.time_base)) == (0, 2)
    assert not server.hits("/song")


def test_a_lesser_version_follows_a_dead_one_with_a_warning(tube, save):
    job = save(tube.video("tides", tube.form(height=180), tube.form("gone", height=1080)))
    assert saved(job) == whole()
    assert [warning.code for warning in job.warnings] == ["LESSER_VERSION"]


def test_a_refused_address_is_replaced_by_a_fresh_one(tube, server, save):
    def stale(request):
        tube.video()
        request.reply(403)

    server.route("/stale", stale)
    assert saved(save(tube.video("tides", tube.form("stale")))) == whole()


def locked_stream(tube):
    """Its key is one that only the extractor knows."""
    files = encrypted(hls())
    del files["key"]
    url = tube.site.files(files, "/v")
    form = {"url": url, "ext": "mp4", "protocol": "m3u8_native", "hls_aes": {"key": KEY.hex()}}
    return tube.video("tides", form), [f"/v/{name}" for name in segment_names(files)]


def test_a_missing_fragment_fails_by_its_name(tube, server, save, home):
    url, segments = locked_stream(tube)
    del server.routes[segments[2]]
    job = save(url)
    assert failure(job, home) == "NOT_FOUND"
    assert segments[2] in job.error.message


def test_the_next_attempt_fetches_only_the_fragments_that_are_missing(tube, server, save, home):
    url, segments = locked_stream(tube)
    answer = server.routes[segments[3]]
    server.route(segments[3], lambda request: request.reply(500))
    job = save(url)
    assert job.status == "PENDING"
    server.route(segments[3], answer)
    assert saved(home.work(job)) == whole(seconds=4)
    assert [len(server.hits(path)) for path in segments[:3]] == [1, 1, 1]


def test_a_killed_download_goes_on_where_it_was(tube, server, home):
    data = clip() + PADDING
    server.add("/main.mp4", data, hold_after=3_000_000)
    arguments = "media", tube.video(), "-o", home.out, "--json"
    command = home.spawn(*arguments)
    wait_for(lambda: partial_bytes(home) > 2_700_000)  # The rest may sit in a write buffer.
    (job,) = wait_for(lambda: [job for job in home.client().jobs() if job.bytes_done])
    assert (job.bytes_total, job.progress_percent >= 50) == (len(data), True)
    command.kill_all()
    kept = partial_bytes(home)
    server.release()
    (job,) = home.run(*arguments).jobs
    assert job["status"] == "COMPLETED"
    assert (home.out / job["output"]).read_bytes() == data
    assert server.hits("/main.mp4")[-1].headers["Range"] == f"bytes={kept}-"


def test_a_file_that_changed_between_attempts_is_begun_again(tube, server, save, home):
    def breaks_off(request):
        if request.headers["Range"]:
            return request.reply(500)
        return request.serve(clip(OTHER) + PADDING, drop_after=500_000)

    server.route("/main.mp4", breaks_off)
    job = save(tube.video())
    assert (job.status, partial_bytes(home) > 0) == ("PENDING", True)
    server.add("/main.mp4", clip() + PADDING)
    assert saved(home.work(job)) == whole()


def test_dropped_connections_cost_no_attempt_while_each_gets_further(tube, server, save):
    data = clip() + PADDING
    server.add("/main.mp4", data, drop_after=600_000)
    job = save(tube.video())
    assert (job.attempt, Path(job.output).read_bytes()) == (1, data)


@pytest.mark.parametrize("is_replaced", [True, False])
def test_chunks_of_two_versions_are_not_spliced(tube, server, save, is_replaced):
    """But mirrors that each have a validator of their own are no reason to fail."""
    old, new = clip() + PADDING[:-1] + b"1", clip() + PADDING[:9] + b"2" + PADDING[10:]

    def answer(request):
        count = len(server.hits("/main.mp4"))
        data = old if is_replaced and count == 1 else new
        request.serve(data, headers=None if is_replaced else {"ETag": f'"{count}"'})

    server.route("/main.mp4", answer)
    job = save(tube.video("tides", tube.form(downloader_options={"http_chunk_size": 1_000_000})))
    assert Path(job.output).read_bytes() == new


def test_a_manifest_that_the_extractor_holds_itself_is_followed(tube, site, server, save):
    site.files(files := hls(), "/v")
    text = re.sub(r"(?m)^(?=[^#\n])", server.url("/v/"), files["index.m3u8"].decode())
    url = encode_data_uri(text.encode(), "application/x-mpegurl")
    job = save(tube.video("tides", {"url": url, "ext": "mp4", "protocol": "m3u8_native"}))
    assert saved(job) == whole(seconds=4)


def test_a_format_of_an_unknown_protocol_is_a_file(tube, save):
    assert saved(save(tube.video("tides", tube.form(protocol="download")))) == whole()


def test_a_cancel_ends_a_stalled_download_and_leaves_nothing(tube, server, home):
    server.add("/main.mp4", clip() + PADDING, hold_after=1_000_000)
    (job,) = home.client().submit_media([tube.video()], home.out)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(home.work, job)
        wait_for(lambda: partial_bytes(home))
        home.client().cancel(job)
        assert running.result(20).status == "CANCELLED"
    server.release()
    assert not list(home.out.rglob("*"))
    assert not partial_bytes(home)


def test_every_byte_is_booked_against_the_speed_limit(tube, save, monkeypatch):
    booked = []
    monkeypatch.setattr(tracks, "throttle", lambda context, size: booked.append(size))
    assert saved(save(tube.video())) == whole()
    assert sum(booked) == len(clip())
