"""Names and cookies files."""

from pathlib import Path

import pytest

from app.core.errors import InputError
from app.core.file_names import name_from_disposition, name_from_url, safe_name
from app.net.http.access import parse_headers
from app.net.http.cookies import Cookie, read_cookies


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ('attachment; filename="a b.zip";', "a b.zip"),
        ("attachment;filename=a.zip; size=3", "a.zip"),
        ("attachment; filename=x; filename*=UTF-8''%E2%82%AC%20rates.zip", "€ rates.zip"),
        ("attachment; filename*=iso-8859-1'en'%A3.txt", "£.txt"),
        ('attachment; filename="caf\xc3\xa9.txt"', "café.txt"),
        ('attachment; filename="../../etc/passwd"', "passwd"),
        ('attachment; filename="C:\\dir\\a;b.txt"', "a;b.txt"),
        ('attachment; filename=".."', None),
        ("attachment; filename='it.zip'", "it.zip"),
        ("attachment; filename*=bare.zip", "bare.zip"),
        ('attachment; filename="=?UTF-8?B?w6kuemlw?="', "é.zip"),
        ("inline", None),
    ],
)
def test_content_disposition_gives_a_safe_base_name(header, name):
    assert name_from_disposition(header) == name


def test_a_urls_name_is_decoded_and_has_no_path_or_query():
    assert name_from_url("http://h.test/d/my%20caf%C3%A9.7z?x=/y#z") == "my café.7z"
    assert name_from_url("http://h.test/..%2F..%2Fa.txt") == "a.txt"
    assert name_from_url("http://h.test/caf%E9.zip;jsessionid=1") == "café.zip"
    assert name_from_url("http://h.test/d/") is None


@pytest.mark.parametrize(
    ("name", "safe"),
    [("a-1.tar.gz", "a-1.tar.gz"), ("con.a.b", "con_.a.b"), ("LPT1", "LPT1_"), ("a.", "a")],
)
def test_a_name_of_plain_letters_still_suits_windows(name, safe):
    assert safe_name(name) == safe


def test_a_long_name_keeps_its_suffixes():
    name = safe_name("é" * 300 + "\x1b\u202e.7z.001")
    assert name == "é" * 116 + ".7z.001"


def test_a_cookies_file_is_read_with_tabs_or_spaces():
    lines = "# Netscape\n#HttpOnly_.a.test\tTRUE\t/\tTRUE\t0\tsid\tx y\nb.test FALSE /d FALSE 9 e\n"
    Path("cookies.txt").write_text(lines, encoding="utf-16", newline="\r\n")
    assert read_cookies(Path("cookies.txt")) == [
        Cookie(domain=".a.test", name="sid", value="x y", secure=True),
        Cookie(domain="b.test", name="e", value="", path="/d", expires=9),
    ]


def test_a_bad_cookies_file_or_header_is_refused_without_quoting_it():
    Path("cookies.json").write_text('[{"value": "s3cret"}]')
    for attempt in (
        lambda: read_cookies(Path("cookies.json")),
        lambda: parse_headers(["Bearer s3cret"]),
        lambda: parse_headers({"A": "s3cret\r\nB: 1"}),
    ):
        with pytest.raises(InputError) as raised:
            attempt()
        assert "s3cret" not in raised.value.message


def test_a_name_that_a_server_chose_is_never_hidden():
    assert name_from_disposition('attachment; filename=" .env"') == "_env"
    assert name_from_disposition("attachment; filename*=UTF-8''%2Eenv") == "_env"
    assert name_from_url("http://h.test/a/%E2%80%AE.bashrc") == "_bashrc"
