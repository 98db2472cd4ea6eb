import subprocess
import sys
from pathlib import Path

import pytest

from app.cli.group import built
from app.core.errors import InputError
from app.jobs.batch import dedupe_key
from app.media.request import MediaRequest
from tests.media.made_streams import OTHER, clip, hls, saved, whole

pytestmark = pytest.mark.usefixtures("no_chromium")

COOKIE = "127.0.0.1\tFALSE\t/\tFALSE\t0\tpass\t1"


def test_the_flags_cover_the_model():
    given = {flag.name for flag in built("media").params} - {"input_file"}
    not_for_the_command = {"trusted", "folder", "cookies_text"}
    wanted = set(MediaRequest.model_fields) - not_for_the_command
    assert wanted <= given <= wanted | {"detach", "timeout", "as_json"}


@pytest.mark.parametrize("given", ["EN, pt_BR", ["pt-BR,en", "en"], "en pt-br"])
def test_languages_are_taken_as_people_type_them(given):
    assert MediaRequest.of(urls=["http://a.test"], subtitles=given).subtitles == ["en", "pt-br"]


@pytest.mark.parametrize(
    "options",
    [{"subtitles": "english"}, {"audio_language": "../x"}, {"limit": 0}, {"limit": 10**6}],
)
def test_a_bad_option_is_named(home, options):
    with pytest.raises(InputError, match=next(iter(options))):
        home.client().submit_media(["http://a.test/v"], home.out, **options)


def test_a_plain_request_keeps_its_first_key_and_an_option_makes_another_job(home):
    def submit(**options):
        return home.client().submit_media(["http://a.test/v"], home.out, **options)[0].id

    assert submit() == submit(overwrite=True, subtitles=None) != submit(audio_only=True)
    first = home.sql("SELECT dedupe_key FROM jobs ORDER BY seq")[0][0]
    assert first == dedupe_key("media", "a.test/v?#", home.out, None, True)


def test_a_repeat_without_cookies_keeps_those_of_the_waiting_job(site, server, save, home):
    url = server.url("/main.mp4")
    home.client().submit_media([url], home.out, cookies_text=COOKIE, headers={"X-A": "a"})
    assert saved(save(url, headers={"X-B": "b"})) == whole()
    sent = server.hits("/main.mp4")[-1].headers
    assert [sent[name] for name in ("Cookie", "X-A", "X-B")] == ["pass=1", "a", "b"]


def test_a_video_that_was_cut_or_replaced_later_is_the_users(site, server, save):
    url = server.url("/main.mp4")
    output = Path(save(url).output)
    output.write_bytes(clip()[:5000])
    assert (save(url).error.code, output.read_bytes()) == ("FILE_EXISTS", clip()[:5000])
    output.write_bytes(b"mine")
    assert (save(url).error.code, output.read_bytes()) == ("FILE_EXISTS", b"mine")


def test_both_are_kept_on_request_even_on_a_retry(site, server, save, home):
    first = save(server.url("/main.mp4"), name="film")
    second = save(server.url("/b.mp4"), name="film")
    assert second.error.code == "FILE_EXISTS"
    with pytest.raises(InputError, match="Choose between overwriting and keeping both"):
        home.client().retry(second, overwrite=True, keep_both=True)
    second = home.work(home.client().retry(second, keep_both=True)[0])
    assert (saved(first), saved(second)) == (whole(), whole(OTHER, 3))
    assert second.result["thumbnail"] == str(Path(second.output).with_suffix(".jpg"))


def test_a_direct_stream_loads_neither_yt_dlp_nor_the_browser(site, home):
    script = """import sys, tugline
from app.jobs.running.runner import run_job
client = tugline.connect()
(job,) = client.submit_media([sys.argv[1]], sys.argv[2])
print(run_job(client.store, job.id), *sys.modules)"""
    command = home.execute([sys.executable, "-c", script, site.files(hls()), home.out]).wait()
    status, *loaded = command.stdout.split()
    assert status == "COMPLETED", command
    assert not {"playwright", "yt_dlp.extractor"} & set(loaded)


def test_an_idle_worker_holds_no_heavy_library():
    script = "import sys, app.media.job; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "app.media.job" in loaded
    assert not {"av", "playwright", "yt_dlp"} & set(loaded)
