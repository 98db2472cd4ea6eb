"""What people hand to `get`: flags, lists, aria2's input files, and very many URLs."""

import hashlib
from pathlib import Path

import pytest
from sqlalchemy import event

from app.cli.group import built
from app.core.errors import InputError
from app.files.input_file import parse_input_file
from app.lanes import request_model
from tests.support.samples import SplitArchive, tree, under


@pytest.fixture
def get_list(get):
    def run(text):
        urls, options = zip(*parse_input_file(text, "list"), strict=True)
        return get(urls, url_options=list(options))

    return run


@pytest.mark.parametrize(("command", "model"), [("get", "downloads"), ("release", "releases")])
def test_the_flags_cover_the_request_model(command, model):
    spelt_otherwise = {"no_extract": "extract", "password_file": "passwords"}
    spelt_otherwise["input_file"] = "url_options"
    flags = [flag.name for flag in built(command).params]
    not_for_the_request = {"detach", "timeout", "as_json"}
    only_for_the_web = {"trusted", "folder", "cookies_text"}
    fields = {spelt_otherwise.get(name, name) for name in flags} - not_for_the_request
    assert fields == set(request_model(model).model_fields) - only_for_the_web


def test_an_aria2_input_file_works_from_the_command_line(home, server):
    archive = SplitArchive(server, password="second")
    server.add("/key", "k")
    (home.cwd / "passwords.txt").write_text("first\r\n\r\nsecond\r\n")
    (home.cwd / "list.txt").write_text(
        f"# mine\n{server.url('/gone/a.bin')}\t{server.add('/a.bin', 'a')}\n"
        f"  out=sub/b.bin\n\tdir=deep\n checksum=sha-1={hashlib.sha1(b'a').hexdigest()}\n"
        f"  split=16\n\n{server.url('/key')}\n  header=X-Key: 1\n  pause=true\n"
        + "\n".join(archive.urls),
        encoding="utf-16",
    )
    done = home.run("get", "-i", "list.txt", "-o", home.out, "--password-file", "passwords.txt")
    assert done.returncode == 0, done
    assert tree(home.out) == under("t", archive.files) | {"deep/sub/b.bin": b"a", "key": b"k"}
    assert {seen.path for seen in server.requests if seen.headers["X-Key"]} == {"/key"}
    assert "Line 10 of list.txt: pause= is not supported" in done.stderr


@pytest.mark.parametrize(
    ("second", "complaint"),
    [
        ("  checksum=sha-1=abc", "40 hex digits"),
        ("  chekcsum=md5=abc", "Did you mean checksum"),
        ("  out=../b", "below the folder"),
        ("  out b", "name=value"),
        ("  out=", "one value"),
        ("sftp://h.test/b.zip", "not an http"),
        ("example.org/b.zip", "Did you mean https://example.org/b.zip"),
    ],
)
def test_a_bad_line_is_named_by_its_number(get_list, home, server, second, complaint):
    with pytest.raises(InputError, match=f"^Line 2 of list: .*{complaint}"):
        get_list(f"{server.url('/a.bin')}\n{second}\n")
    assert home.client().jobs() == []


def test_an_option_never_lands_on_the_wrong_url(get_list, server):
    with pytest.raises(InputError, match="Line 3 of list: out= must follow"):
        get_list(f"{server.url('/a.bin')}\nmistyped\n  out=b\n")


def test_links_on_a_line_are_files_unless_tabs_part_them(get_list, home, server):
    a, b, c, d = (server.add(f"/{name}.txt", name) for name in "abcd")
    jobs = get_list(f"see {a} and {b}!\n{c}\t{d}\n{a}\n out=again.txt\n")
    assert set(tree(home.out)) == {"a.txt", "b.txt", "c.txt", "again.txt"}
    assert [warning.code for warning in jobs[2].warnings] == ["TAKEN_FOR_A_MIRROR"]


def test_a_list_that_is_given_as_a_url_gets_a_hint(home, server):
    Path(home.cwd, "urls.txt").write_text(f"# mine\n{server.url('/a.bin')}\n", encoding="utf-16")
    done = home.run("get", "urls.txt")
    assert (done.returncode, "tugline get --input-file urls.txt" in done.stderr) == (2, True)


@pytest.mark.parametrize("suffix", ["bin", "zip"])
def test_neither_a_list_nor_its_repeat_costs_a_statement_for_each_url(home, server, suffix):
    client, statements = home.client(), []
    event.listen(client.store.db.engine, "before_cursor_execute", lambda *_: statements.append(1))
    urls = [server.url(f"/{n}.{suffix}") for n in range(150)]
    counts, ids = [], []
    for headers in (None, {"X-Key": "1"}):
        ids.append([job.id for job in client.submit_downloads(urls, home.out, headers=headers)])
        counts.append(len(statements) - sum(counts))
    assert ids[0] == ids[1]
    assert max(counts) < 50, counts
