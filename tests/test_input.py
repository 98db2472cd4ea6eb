"""Files as people save them, and what is said when input is wrong."""

import json
import sys
from pathlib import Path

import pytest

from app.core.errors import InputError
from app.core.settings import load_settings
from app.core.textfiles import MAX_TEXT_BYTES, decode, read_list
from app.core.urls import parse_http_url
from app.files.releases.manifest import load_manifest

SAVED_AS = pytest.mark.parametrize(
    ("encoding", "newline"),
    [
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-16-le", "\n"),
        ("utf-16-be", "\r"),
        ("utf-32", "\n"),
        ("cp1252", "\r\n"),
    ],
)
URL = "http://h.test/a.zip"


@SAVED_AS
def test_a_url_list_reads_the_same_however_it_was_saved(encoding, newline):
    text = (
        '# mine\n\n  http://h.test/é 1.zip#x \t\n  # off\nhttp://h.test/b  #why\n"http://h.test/c"'
    )
    Path("list").write_text(text, encoding, newline=newline)
    assert read_list(Path("list")) == [
        "http://h.test/é 1.zip#x",
        "http://h.test/b",
        "http://h.test/c",
    ]


@SAVED_AS
def test_a_manifest_reads_the_same_however_it_was_saved(encoding, newline):
    data = {"releaseId": " é ", "assets": [{"id": "a", "urls": [URL], "targetDirectory": "x\\y"}]}
    Path("m").write_text(json.dumps(data, indent=1, ensure_ascii=False), encoding, newline=newline)
    manifest = load_manifest("m")
    assert (manifest.release_id, manifest.assets[0].target_directory) == ("é", "x/y")


@SAVED_AS
def test_dotenv_reads_the_same_however_it_was_saved(encoding, newline, monkeypatch):
    text = "TUGLINE_MAX_ATTEMPTS = 7\nTUGLINE_LEASE_S=9\nTUGLINE_BROKER_URL=\nOTHER=é\n"
    Path(".env").write_text(text, encoding, newline=newline)
    monkeypatch.setenv("TUGLINE_LEASE_S", "4")
    settings = load_settings({"env_file": ".env"})
    assert (settings.max_attempts, settings.lease_s, settings.broker_url) == (7, 4, None)


def test_a_named_file_beats_the_homes_and_the_current_folders_is_not_read():
    Path("home").mkdir()
    Path("home/.env").write_text("TUGLINE_MAX_ATTEMPTS=5\nTUGLINE_LEASE_S=5\n")
    Path("named").write_text("TUGLINE_HOME=home\nTUGLINE_LEASE_S=6\n")
    Path(".env").write_text("TUGLINE_SEVEN_ZIP=./tool\n")
    settings = load_settings({"env_file": "named"})
    assert (settings.max_attempts, settings.lease_s, settings.seven_zip) == (5, 6, None)


def test_an_unnamed_env_file_is_pointed_out_and_stops_a_server(home):
    (home.cwd / ".env").write_text("OTHER=1\n")
    assert ".env" not in home.run("jobs").stderr
    (home.cwd / ".env").write_text("TUGLINE_MAX_ATTEMPTS=7\n")
    listed, served = home.run("jobs"), home.run("up")
    assert (listed.returncode, served.returncode) == (0, 2)
    assert "tugline --env-file .env jobs" in listed.stderr
    assert "tugline --env-file .env up" in served.stderr
    named = home.run("--env-file", ".env", "get", "http://127.0.0.1:9/a", "--detach", "--json")
    assert (named.jobs[0]["max_attempts"], ".env" in named.stderr) == (7, False)
    assert "Cannot read the settings file gone" in home.run("--env-file", "gone", "jobs").stderr


def test_the_defaults_are_the_documented_ones():
    settings = load_settings()
    assert (settings.max_attempts, settings.retry_delay_s, settings.lease_s) == (3, 30, 15)


def test_settings_survive_the_trip_to_a_child_process(monkeypatch):
    settings = load_settings({"home": "h", "allowed_networks": "10.0.0.1/8, ::1", "lease_s": 2.5})
    for name, value in settings.to_environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir("/")
    assert dict(load_settings()) == dict(settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TUGLINE_MAX_ATTEMPTS", "0"),
        ("TUGLINE_LEASE_S", "nan"),
        ("TUGLINE_ALLOWED_NETWORKS", "lan"),
        ("TUGLINE_DATABASE_URL", "mysql://me:s3cret@h/d"),
        ("TUGLINE_BROKER_URL", "redis://:s3cret@h:port"),
        ("TUGLINE_MAX_EXTRACT_BYTES", "big"),
        ("AO3_MIN_REQUEST_INTERVAL_MS", "soon"),
    ],
)
def test_a_bad_setting_is_named(name, value, monkeypatch):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name) as raised:
        load_settings()
    assert "s3cret" not in raised.value.message


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"urls": []}, r"assets\[0\].urls: List should have at least 1"),
        ({"urls": [{"sha256": "x"}]}, r"assets\[0\].urls\[0\].url: Field required"),
        ({"id": "../up"}, r"assets\[0\].id: '../up' cannot be a folder's name"),
        ({"targetDirectory": "a/../../b"}, "must be a relative path inside"),
        ({"targetDirectory": "/etc"}, "must be a relative path inside"),
        ({"password": ["s3cret"]}, r"assets\[0\].password"),
        ({"urls": [{"url": URL, "sha256": "abc"}]}, "Asset 'a': 'abc' is not a sha256"),
        ({"urls": ["ftp://me:s3cret@h.test/a"]}, "Asset 'a': 'ftp://h.test/a' is not an http"),
        ({"encoding": "klingon"}, "'klingon' is not a known encoding"),
    ],
)
def test_a_bad_manifest_names_the_place_and_queues_nothing(home, change, message):
    assets = [{"id": "a", "urls": [URL]} | change, {"id": "fine", "urls": [URL]}]
    with pytest.raises(InputError, match=message) as raised:
        home.client().submit_release({"releaseId": "r", "assets": assets}, home.out)
    assert "s3cret" not in raised.value.message
    assert home.client().jobs() == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"releaseId": "r",\n,}', "line 2, column 1"),
        (b" \n", "is empty"),
        (b"[]", "should be a JSON object"),
        (b"PK\x03\x04\x14\x00\x00\x00\x00\x00", "not a text file"),
        (b" " * (MAX_TEXT_BYTES + 1), "larger than 16.0 MiB"),
    ],
    ids=["syntax", "empty", "list", "binary", "huge"],
)
def test_a_file_that_is_no_manifest_says_why(content, message):
    Path("m").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_manifest("m")


@pytest.mark.parametrize(
    "url",
    [
        "",
        "h.test/a",
        "http://",
        "http://h:x/",
        "http://[/",
        "http://a b/",
        "http://h/\n\rx",
        "http://me:s3cret/x@h/a",
    ],
)
def test_a_bad_url_is_refused(url):
    with pytest.raises(InputError) as raised:
        parse_http_url(url)
    assert "s3cret" not in raised.value.message


def test_credentials_are_taken_out_of_a_url():
    assert parse_http_url(" http://me:p%40ss@h.test/a@b?c ") == ("http://h.test/a@b?c", "me:p@ss")


@pytest.mark.parametrize(
    ("urls", "options", "message"),
    [
        ("file://[x", {}, "must name this machine"),
        ("caf\udce9.zip", {}, "not valid UTF-8"),
        (URL, {"output_dir": "caf\udce9"}, "not valid UTF-8"),
        ([URL, URL], {"sha256": ["0" * 64, "1" * 64]}, "listed twice"),
        ([URL, URL + "2"], {"sha256": "0" * 64}, "one sha256 for each URL"),
    ],
    ids=["file host", "source", "folder", "repeat", "count"],
)
def test_a_request_that_cannot_be_honoured_is_refused(home, urls, options, message):
    with pytest.raises(InputError, match=message):
        home.client().submit_downloads(urls, **options)


def test_a_program_with_its_own_app_module_is_told_of_the_clash(home):
    (home.cwd / "app.py").touch()
    done = home.execute([sys.executable, "-c", "import app, tugline; tugline.connect()"]).wait()
    assert "has imported its own 'app'" in done.stderr


@pytest.mark.parametrize(
    ("assets", "message"),
    [
        ("[{}] * 3 * 10**6", "more than 1,000,000 values"),
        ("[{'id': 'a', 'urls': ['x'] * 10**6}]", "more than 1,000,000 values"),
        ("[{'id': 'a', 'urls': 'x'}] * 300_000", "at most 100000 items"),
        ("[{}] * 100_000", "assets[0].id: Field required"),
    ],
)
@pytest.mark.parametrize("as_file", [True, False])
def test_a_huge_manifest_is_refused_in_little_memory(home, assets, message, as_file):
    script = f"""
import json, resource
from app.core.errors import InputError
from app.files.releases.manifest import load_manifest
data = dict(releaseId="m", assets={assets})
if {as_file}:
    with open("m.json", "w") as file:
        file.write(json.dumps(data))
    data = "m.json"
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
try:
    load_manifest(data)
except InputError as error:
    print(error)
"""
    done = home.execute([sys.executable, "-c", script]).wait()
    assert message in done.stdout, done


@pytest.mark.parametrize(
    ("encoding", "note"),
    [
        ("cp1251", "Очень трогательная история, советую всем"),
        ("cp1250", "Bardzo wzruszająca historia, polecam gorąco każdemu"),
        ("cp932", "とても感動的な物語です"),
        ("cp1252", "très émouvant"),
    ],
)
def test_a_sheet_is_read_in_its_windows_code_page(encoding, note):
    sheet = f"Title;Link;Notes\r\nTide;https://archiveofourown.org/works/101;{note}\r\n"
    assert decode(sheet.encode(encoding)) == sheet


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_a_typed_file_that_is_not_unicode_is_never_read_in_silence(encoding, caplog):
    Path("list").write_text("http://h.test/мод.zip", encoding)
    read_list(Path("list"))
    assert ("list is not UTF-8" in caplog.text) == (encoding == "cp1251")
