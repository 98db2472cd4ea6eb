"""Single files from a real FTP server."""

import hashlib
import random

import pytest

from app.core.errors import InputError
from tests.support.file_servers import file_server, tree
from tests.support.getting import saved
from tests.support.tls import LOOPBACK, certificate
from tests.support.wait import wait_for

DATA = random.Random(0).randbytes(2_000_000)


def get(home, url, **options):
    return home.finish(home.client().submit_downloads(url, home.out, **options))[0]


def test_a_login_comes_from_the_url_or_netrc_and_is_never_shown(home, tmp_path, monkeypatch):
    with file_server("ftp", "login") as server:
        server.put({"a é.bin": b"a", "b.bin": b"b"})
        job = get(home, server.url.replace("//", "//me:p%40ss@") + "/a é.bin")
        assert (saved(job), job.url) == (b"a", f"{server.url}/a é.bin")
        assert get(home, f"{server.url}/b.bin").error.code == "ACCESS_DENIED"
        (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password p@ss")
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
        assert saved(get(home, f"{server.url}/b.bin")) == b"b"
        missing = get(home, f"{server.url}/c.bin").error
        assert (missing.code, "answered 550" in missing.message) == ("NOT_FOUND", True)
        assert get(home, f"{server.url}/a%0D%0ADELE%20b.bin").error.code == "BAD_URL"


def test_ftps_checks_the_certificate(home, tmp_path, monkeypatch):
    certificate("ftp", *LOOPBACK)
    with file_server("ftp", "tls") as server:
        server.put({"set/a.bin": DATA, "set/d/empty": b""})
        assert get(home, f"{server.url}/set/a.bin").error.code == "BAD_CERTIFICATE"
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ftp.pem"))
        copied = home.run("get", "-r", f"{server.url}/set/", "-o", home.out)
        assert copied.returncode == 0, copied
        assert tree(home.out) == tree(server.root / "set")


def test_ftps_on_its_own_port_starts_with_tls(home, tmp_path, monkeypatch):
    certificate("ftp", *LOOPBACK)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ftp.pem"))
    with file_server("ftp", "implicit tls") as server:
        monkeypatch.setattr("app.net.ftp._IMPLICIT_TLS_PORT", int(server.url.rpartition(":")[2]))
        server.put({"a.bin": DATA})
        assert saved(get(home, f"{server.url}/a.bin")) == DATA


def test_a_refresh_and_a_list_of_checksums_work_over_ftp(home):
    with file_server("ftp") as server:
        for body, age_s in ((b"one", 600), (b"one", 600), (b"two", 60)):
            if tree(server.root).get("a.bin") != body:
                sums = f"{hashlib.md5(body).hexdigest()}  a.bin".encode()
                server.put({"a.bin": body, "SUMS": sums}, age_s)
            job = get(home, f"{server.url}/a.bin", refresh=True, checksums=f"{server.url}/SUMS")
            assert saved(job) == body


@pytest.mark.parametrize("changes", [False, True])
def test_a_stopped_download_resumes_unless_the_file_has_changed(home, changes):
    with file_server("ftp") as server:
        server.put({"a.bin": DATA})
        arguments = "get", f"{server.url}/a.bin", "-o", home.out
        client = home.client()
        slow = home.spawn(*arguments, "--limit-rate", "200K")
        wait_for(lambda: any(job.bytes_done > 50_000 for job in client.jobs()))
        slow.signal(2)
        slow.wait()
        if changes:
            server.put({"a.bin": DATA[::-1]}, age_s=60)
        assert home.run(*arguments).returncode == 0
        assert server.requests("<- REST")
        assert tree(home.out) == tree(server.root)
        assert home.sql("SELECT host FROM jobs") == [(server.url.removeprefix("ftp://"),)]


def test_only_the_operator_reaches_ftp(home, server):
    with file_server("ftp") as ftp:
        ftp.put({"a.bin": b"a"})
        for options in ({}, {"recursive": True}):
            with pytest.raises(InputError, match="not an http"):
                get(home, f"{ftp.url}/a.bin", trusted=False, **options)
        redirect = server.route("/a.bin", lambda request: request.redirect(f"{ftp.url}/a.bin"))
        assert get(home, redirect).error.code == "BAD_URL"
        assert not ftp.requests("USER")
