import re

import pytest

from tests.media.ffmpeg import DASH, FRAMES, made, probed, warnings_of
from tests.media.made_streams import failure
from tests.support.wait import wait_for

pytestmark = pytest.mark.usefixtures("no_chromium")


def dash(options=""):
    return made(f"-i base.mp4 -c copy {DASH} {options} i.mpd")


@pytest.fixture
def link(site, server):
    def serve(files):
        site.files(files)
        return server.url("/i.mpd")

    return serve


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-use_template 0",
        "-single_file 1",
        "-use_timeline 0 -seg_duration 0.7",  # Implies more segments than there are.
        "-c:v libvpx-vp9 -deadline realtime -g 10 -c:a libopus",
    ],
)
def test_a_manifest_is_saved_with_every_frame_and_its_audio(link, save, options):
    job = save(link(dash(options)))
    found = probed(job)
    assert (found.frames, job.result["source_type"], job.warnings) == (FRAMES, "dash", [])
    assert found.times(found.sound) == pytest.approx(found.times(found.picture), abs=0.1)


def test_periods_follow_one_another(link, save):
    text = dash()["i.mpd"].decode()
    period = re.search("<Period.*</Period>", text, re.DOTALL)[0]
    twice = text.replace(period, re.sub("<Period.*?>", '<Period duration="PT4S">', period) * 2)
    found = probed(save(link(dash() | {"i.mpd": twice})))
    assert found.frames == 2 * FRAMES
    assert found.times(found.sound)[1] == pytest.approx(8, abs=0.15)


@pytest.mark.parametrize("options", ["", "-use_timeline 0"])
@pytest.mark.parametrize("name", ["0-00002", "0-00004", "1-00003"])
def test_a_missing_segment_fails(link, save, home, options, name):
    files = dash(options)
    del files[f"chunk-stream{name}.m4s"]
    job = save(link(files))
    assert failure(job, home) == "NOT_FOUND"
    assert name in job.error.message


def test_a_second_base_address_stands_in_for_the_first(site, link, save):
    site.files(dash(), "/spare")
    bases = b"<BaseURL>gone/</BaseURL><BaseURL>spare/</BaseURL><Period"
    job = save(link({"i.mpd": dash()["i.mpd"].replace(b"<Period", bases)}))
    assert (probed(job).frames, warnings_of(job)) == (FRAMES, {})


def test_the_next_attempt_fetches_only_the_segments_that_are_lacking(link, server, save, home):
    files, last = dash(), "chunk-stream0-00004.m4s"
    others = [name for name in files if name.endswith(".m4s") and name != last]
    url = link(files)

    def busy(request):
        wait_for(lambda: len(list(home.path.glob("parts/**/*-????????????"))) == len(others))
        request.reply(429, headers={"Retry-After": "600"})

    server.route(f"/{last}", busy)
    job = save(url)
    assert job.status == "PENDING"
    server.add(f"/{last}", files[last])
    home.end_waits()
    assert probed(home.work(job)).frames == FRAMES
    assert {len(server.hits(f"/{name}")) for name in others} == {1}


def test_protected_media_is_drm_even_if_its_manifest_does_not_say_so(link, save, home):
    keys = f"encryption_scheme=cenc-aes-ctr:encryption_key={'0' * 32}:encryption_kid={'0' * 32}"
    files = made(f"-i base.mp4 -an -c copy -{keys.replace('=', ' ').replace(':', ' -')} v.mp4")
    manifest = '<MPD><Period><AdaptationSet mimeType="video/mp4"><Representation>'
    manifest += "<BaseURL>v.mp4</BaseURL></Representation></AdaptationSet></Period></MPD>"
    assert failure(save(link(files | {"i.mpd": manifest})), home) == "DRM"
