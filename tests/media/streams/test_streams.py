import re
import signal
import threading
from pathlib import Path

import av
import psutil
import pytest

from tests.media.ffmpeg import warnings_of
from tests.media.made_streams import (
    OTHER,
    Content,
    content_of,
    encoded,
    encrypted,
    failure,
    hls,
    saved,
    segment_names,
    spliced,
    whole,
    with_separate_audio,
)
from tests.media.streams.forms import FORMS, RARER_FORMS
from tests.support.wait import wait_for

pytestmark = pytest.mark.usefixtures("no_chromium")

EVERY_FORM = FORMS | RARER_FORMS


@pytest.mark.parametrize("form", EVERY_FORM)
def test_a_stream_is_saved_with_every_frame_and_its_audio(site, save, form):
    job = save(site.files(EVERY_FORM[form]()))
    assert saved(job) == whole(seconds=4)
    assert job.result["source_type"] == "hls"
    with av.open(job.output) as media:
        picture, sound = (
            (s.start_time * s.time_base, s.duration * s.time_base) for s in media.streams
        )
    assert list(map(float, picture)) == pytest.approx(list(map(float, sound)), abs=0.2)
    assert picture[1] == pytest.approx(4, abs=0.2)


def test_audio_that_starts_after_a_silent_part_is_kept(site, save):
    job = save(site.files(spliced(hls("one", 2, audio=None), hls("two", 2))))
    assert saved(job) == Content(180, 100, 2)


def test_packed_audio_is_joined_to_the_video(site, save):
    tag = b"ID3\4\0\0\0\0\0\x0a" + bytes(10)
    sound = tag + encoded("a.aac", 2, video=None)["a.aac"]
    playlist = b"#EXTM3U\n#EXTINF:2.0,\n1.aac\n#EXTINF:2.0,\n2.aac\n#EXT-X-ENDLIST"
    files = with_separate_audio() | {"sound.m3u8": playlist, "1.aac": sound, "2.aac": sound}
    assert saved(save(site.files(files))) == whole(seconds=4)


def test_the_cap_chooses_a_smaller_variant(site, save):
    assert saved(save(site.files(with_separate_audio()), max_height=150)) == whole(OTHER, 4)


def test_a_playlist_is_known_by_its_content_and_resolved_after_redirects(site, server, save):
    site.files(hls(), "/cdn")
    server.add("/cdn/manifest", hls()["index.m3u8"], "text/html")
    assert saved(save(server.route("/v", lambda r: r.redirect("/cdn/manifest")))) == whole(
        seconds=4
    )


def test_a_server_that_ignores_ranges_still_gives_the_right_bytes(site, server, save):
    files = hls(single_file=True)
    url = site.files(files)
    server.add("/index.ts", files["index.ts"], ranges=False)
    assert saved(save(url)) == whole(seconds=4)


def long_stream():
    return hls(seconds=40, height=OTHER)


def half(data, unit=1):
    return data[: len(data) // 2 // unit * unit]


def unlisted(files, name):
    return {"index.m3u8": re.sub(rb"#EXTINF.*\n%b\n" % name, b"", files["index.m3u8"])}


DAMAGE = {
    "an empty segment": (hls, lambda f: {"index2.ts": b""}),
    "a page for a segment": (hls, lambda f: {"index2.ts": b"<html>Busy</html>"}),
    "half a segment": (hls, lambda f: {"index2.ts": half(f["index2.ts"]) + b"x"}),
    "half a segment in whole packets": (hls, lambda f: {"index2.ts": half(f["index2.ts"], 188)}),
    "half the last segment": (hls, lambda f: {"index3.ts": half(f["index3.ts"], 188)}),
    "half the last of many segments": (
        long_stream,
        lambda f: {"index39.ts": half(f["index39.ts"], 188)},
    ),
    "only tables in the last of many segments": (
        long_stream,
        lambda f: {"index39.ts": f["index39.ts"][:564]},
    ),
    "noise for the first segment": (hls, lambda f: {"index0.ts": bytes(range(256)) * 20}),
    "a segment twice": (hls, lambda f: {"index2.ts": f["index1.ts"]}),
    "half a fragment": (FORMS["fMP4"], lambda f: {"index2.m4s": half(f["index2.m4s"])}),
    "a hole in the sound": (with_separate_audio, lambda f: {"sound1.ts": f["sound1.ts"][:564]}),
    "the wrong key": (lambda: encrypted(hls()), lambda f: {"key": bytes(16)}),
    "no segments": (hls, lambda f: {"index.m3u8": b"#EXTM3U\n#EXT-X-ENDLIST"}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_stream_fails_and_leaves_nothing(site, save, home, damage):
    make, spoil = DAMAGE[damage]
    assert failure(save(site.files(make() | spoil(make()))), home) == "INVALID_MEDIA"


@pytest.mark.parametrize(("form", "name"), [("transport stream", "2.ts"), ("fMP4", "2.m4s")])
def test_a_hole_that_the_playlist_never_promised_to_fill_is_a_warning(site, save, form, name):
    files = FORMS[form]()
    job = save(site.files(files | unlisted(files, f"index{name}".encode())))
    assert saved(job) == whole(seconds=3)
    assert re.search(r"gap of 1\.. s at (1\.9|2\.0) s", warnings_of(job)["MEDIA_GAP"])


def unended(files):
    return re.sub(rb"#EXT-X-(ENDLIST|PLAYLIST-TYPE).*", b"", files["index.m3u8"])


def test_a_live_stream_is_refused_before_any_segment_is_fetched(server, save, home):
    def growing(request):
        request.reply(200, unended(hls()) + b"#EXTINF:1,\nnew.ts\n" * len(server.requests))

    assert failure(save(server.route("/index.m3u8", growing)), home) == "LIVE_STREAM"
    assert {seen.path for seen in server.requests} == {"/index.m3u8"}


@pytest.mark.parametrize("headers", [{}, {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}])
def test_a_playlist_with_no_end_tag_that_has_stopped_growing_is_saved(site, server, save, headers):
    url = site.files(hls())
    server.add("/index.m3u8", unended(hls()), headers=headers)
    job = save(url)
    assert (saved(job), warnings_of(job)) == (whole(seconds=4), {})
    assert (len(server.hits("/index.m3u8")) == 2) == bool(headers)


def test_a_playlist_cannot_name_a_local_file(site, save, home, tmp_path):
    (tmp_path / "own.ts").write_bytes(hls()["index0.ts"])
    playlist = f"#EXTM3U\n#EXTINF:1,\n{(tmp_path / 'own.ts').as_uri()}\n#EXT-X-ENDLIST"
    assert failure(save(site.files({"index.m3u8": playlist})), home) == "BAD_URL"


def test_many_segments_are_in_flight_at_once(site, server, save):
    files = long_stream()
    url = site.files(files)
    together = threading.Barrier(16)

    def wait_for_the_others(request):
        together.wait(60)
        request.serve(files[request.seen.path[1:]])

    for name in segment_names(files)[24:]:
        server.route(f"/{name}", wait_for_the_others)
    assert saved(save(url)) == whole(OTHER, 40)


def test_a_host_that_allows_two_connections_gets_no_more_than_it_will_take(site, server, save):
    files = long_stream()
    url = site.files(files)
    slots = threading.Semaphore(2)

    def limited(request):
        if not slots.acquire(blocking=False):
            return request.reply(429)
        data = files[request.seen.path[1:]]
        request.serve(data, rate=len(data) * 100)
        return slots.release()

    for name in segment_names(files):
        server.route(f"/{name}", limited)
    assert saved(save(url)) == whole(OTHER, 40)
    assert 41 < len(server.requests) < 41 + 30


def test_a_long_retry_after_snoozes_the_job_and_keeps_its_segments(site, server, save, home):
    url = site.files(hls())

    def busy(request):
        wait_for(lambda: len(list(home.path.glob("parts/**/[012]-????????????"))) == 3)
        request.reply(429, headers={"Retry-After": "600"})

    server.route("/index3.ts", busy)
    job = save(url)
    assert (job.status, home.events(job)[-1]) == ("PENDING", "SNOOZED")
    assert len(list(home.path.glob("parts/**/[012]-????????????"))) == 3


def test_a_killed_worker_resumes_without_fetching_finished_segments_again(site, server, home):
    home.env["TUGLINE_LEASE_S"] = "3"
    files = long_stream()
    url, names = site.files(files), segment_names(files)
    for name in names[30:]:
        server.add(f"/{name}", files[name], hold_after=500)
    home.start_workers("media")
    (job,) = home.client().submit_media([url], home.out)
    wait_for(lambda: len(list(home.path.glob("parts/**/*-????????????"))) == 30)
    assert 50 < wait_for(lambda: (p := home.client().job(job).progress_percent) > 50 and p) < 100

    ((worker,),) = home.sql("SELECT worker FROM jobs")
    psutil.Process(int(worker.rpartition("/")[2])).send_signal(signal.SIGKILL)
    server.release()

    done = home.wait_until(job, "COMPLETED")
    assert content_of(done.output) == whole(OTHER, 40)
    assert [len(server.hits(f"/{name}")) for name in names[:30]] == [1] * 30
    assert {path.suffix for path in Path(done.output).parent.iterdir()} == {".mp4", ".jpg"}
