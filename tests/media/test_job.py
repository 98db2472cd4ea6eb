import io
import subprocess
import sys
from pathlib import Path

import av
import pytest

from app.core.errors import InputError
from app.media.demo import DIRECT_PATH, PAGE_PATH, demo_pages
from tests.media.browser.pages import MAIN
from tests.media.made_streams import OTHER, clip, encoded, failure, saved, whole
from tests.support.wait import wait_for


def height_of_jpeg(path):
    with av.open(io.BytesIO(Path(path).read_bytes())) as image:
        assert image.streams.video[0].codec_context.name == "mjpeg"
        return next(image.decode(video=0)).height


def test_a_direct_link_is_saved_untouched_with_no_browser(any_home, no_chromium, server, save):
    url = server.add("/films/Night rain.mp4", clip()) + "?from=feed"
    job = save(url)
    output = Path(job.output)
    assert output.read_bytes() == clip()
    assert output.parent == any_home.out / "127.0.0.1"
    assert output.name.startswith("Night rain [")
    assert job.result == {
        "files": [job.output],
        "sizes": [len(clip())],
        "subtitles": [],
        "extras": [],
        "date": None,
        "description": None,
        "thumbnail": str(output.with_suffix(".jpg")),
        "source_type": "direct",
        "account": "127.0.0.1",
        "title": "Night rain",
        "source_url": url,
        "post_id": None,
    }
    assert height_of_jpeg(job.result["thumbnail"]) == 180


@pytest.mark.parametrize(
    ("name", "codecs"),
    [
        ("a.webm", {"video": "libvpx-vp9", "audio": "libopus"}),
        ("a.webm", {"video": "libvpx", "audio": "libopus"}),
        ("a.mkv", {}),
        ("a.mov", {"audio": "pcm_s16le"}),
        ("a.ts", {}),
    ],
)
def test_another_container_becomes_an_mp4(no_chromium, server, save, name, codecs):
    assert saved(save(server.add("/get", encoded(name, height=OTHER, **codecs)[name]))) == whole(
        OTHER
    )


def test_without_chromium_a_page_says_how_to_get_it(no_chromium, site, save, home):
    job = save(site.page(MAIN))
    assert failure(job, home) == "NO_BROWSER"
    assert "playwright install chromium" in job.error.message


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("/absent.mp4", "REMOVED"),
        ("/main.mp4?Expires=1500000000", "LINK_EXPIRED"),
        ("/notes", "NO_VIDEO"),
        ("/bundle", "NO_VIDEO"),
    ],
)
def test_a_link_that_cannot_give_a_video_says_why(
    no_chromium, site, server, save, home, path, code
):
    server.add("/notes", b"%PDF-1.7", "application/pdf")
    server.add("/bundle", b"PK\3\4" + bytes(50))
    assert failure(save(server.url(path)), home) == code
    assert not server.hits("/main.mp4")


def test_a_server_error_costs_an_attempt_and_the_next_one_succeeds(no_chromium, server, save, home):
    job = save(server.route("/a.mp4", lambda request: request.reply(500)))
    assert (job.status, job.attempt) == ("PENDING", 1)
    server.add("/a.mp4", clip())
    assert saved(home.work(job)) == whole()


def test_the_same_post_is_one_job_and_is_fetched_again_only_when_it_is_gone(
    site, server, save, home
):
    url = server.url("/main.mp4")
    (job,) = home.client().submit_media([url, f"{url}?utm_source=a#t=1"], home.out)
    assert save(url).id == job.id
    requests = len(server.requests)
    again = save(url)
    assert (again.id, len(server.requests)) == (job.id, requests)
    Path(again.output).unlink()
    assert saved(save(url)) == whole()


def test_a_different_file_under_the_name_stays_unless_told_otherwise(site, server, save, home):
    url = server.url("/main.mp4")
    output = Path(save(url).output)
    home.sql("DELETE FROM jobs")
    output.write_text("mine")
    assert (save(url).error.code, output.read_text()) == ("FILE_EXISTS", "mine")
    assert saved(save(url, overwrite=True)) == whole()


@pytest.mark.parametrize(
    ("url", "options"), [("ftp://a.test/v", {}), ("http://a.test/v", {"max_height": 0})]
)
def test_bad_input_queues_nothing(home, url, options):
    with pytest.raises(InputError):
        home.client().submit_media(["http://a.test/good", url], home.out, **options)
    assert home.sql("SELECT id FROM jobs") == []


@pytest.mark.parametrize(
    ("image", "height"), [("/cover.png", 72), ("/absent", 180), ("/watch", 180)]
)
def test_the_thumbnail_is_the_pages_image_or_else_a_frame(
    chromium, site, server, save, image, height
):
    png = av.CodecContext.create("png", "w")
    png.width, png.height, png.pix_fmt = 128, 72, "rgb24"
    server.add("/cover.png", bytes(png.encode(av.VideoFrame(128, 72, "rgb24"))[0]), "image/png")
    about = f'<meta property="og:image" content="{image}"><meta name="author" content="Night Owl">'
    job = save(site.page(about + MAIN))
    assert height_of_jpeg(job.result["thumbnail"]) == height
    assert (job.name, job.result["account"]) == ("Rain", "Night Owl")
    assert Path(job.output).parent.name == "night-owl"


def test_progress_is_50_once_the_video_is_found_and_then_follows_the_bytes(server, home):
    data = clip() + bytes(4_000_000)
    url = server.add("/a.mp4", data, ranges=False, hold_after=len(data) // 2)
    command = home.spawn("media", url, "-o", home.out, "--json")
    wait_for(lambda: home.path.joinpath("tugline.db").exists())
    (job,) = wait_for(lambda: [job for job in home.client().jobs() if job.bytes_done])
    assert job.progress_percent == int(50 + 50 * job.bytes_done / len(data))
    server.release()
    assert command.wait().jobs[0]["progress_percent"] == 100


@pytest.mark.parametrize("path", [PAGE_PATH, DIRECT_PATH])
def test_the_demos_pages_give_its_video(chromium, server, save, path):
    for route, (content_type, body) in demo_pages().items():
        server.add(route, body, content_type)
    assert saved(save(server.url(path))) == whole()


def test_submitting_loads_no_heavy_library():
    script = "import sys, app.media.kind, app.media.request, app.media.demo; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "app.media.request" in loaded
    assert not {"av", "playwright", "yt_dlp", "m3u8", "urllib3"} & set(loaded)
