import base64
from ipaddress import ip_network

import pytest

from app.core.errors import HostBusy, JobError
from app.net.http.access import Access
from app.net.http.address import AddressRule
from app.net.http.client import Http
from app.net.http.cookies import Cookie
from app.net.http.tls import tls_context
from tests.support.server import Request, Server
from tests.support.tls import LOOPBACK, certificate

FIRST_LOOPBACK_ONLY = AddressRule((ip_network("127.0.0.1/32"),))


def fetch(url, rule=None, **access):
    with Http(Access(**access).for_url(url), rule, 10) as http, http.open(url) as response:
        response.raise_for_status()
        return response.read_all(1000)


def error_of(url, rule=None, **access):
    with pytest.raises(JobError) as raised:
        fetch(url, rule, **access)
    return raised.value


@pytest.fixture
def other():
    with Server("127.0.0.2") as running:
        running.add("/file", "elsewhere")
        yield running


def test_credentials_and_custom_headers_stay_with_their_origin(server, other):
    url = server.route("/a", lambda request: request.redirect(other.url("/file")))
    headers = {"X-Api-Key": "k", "Cookie": "a=1", "Referer": "http://page.test/"}
    assert fetch(url, credentials="me:pw", headers=headers) == b"elsewhere"
    first, second = server.requests[0].headers, other.requests[0].headers
    assert first["Authorization"] == "Basic " + base64.b64encode(b"me:pw").decode()
    assert (first["X-Api-Key"], first["Cookie"]) == ("k", "a=1")
    assert [second[name] for name in ("Authorization", "X-Api-Key", "Cookie")] == [None] * 3
    assert second["Referer"] == "http://page.test/"


def test_a_users_accents_are_sent_as_utf_8(server):
    cookies = [Cookie(domain="127.0.0.1", name="user", value="Zoë")]
    fetch(server.add("/a", ""), cookies=cookies, headers={"X-User": "Zoë"})
    sent = [server.requests[0].headers[name].encode("latin-1") for name in ("Cookie", "X-User")]
    assert sent == ["user=Zoë".encode(), "Zoë".encode()]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_cookies_go_where_they_belong_and_new_ones_are_kept(server, host):
    server.route("/a", lambda request: request.redirect("/b", {"Set-Cookie": "fresh=1"}))
    server.add("/b", "")
    cookies = [
        Cookie(domain=host, name="mine", value="1"),
        Cookie(domain=".other.test", name="theirs", value="1"),
        Cookie(domain=host, name="expired", value="1", expires=5),
        Cookie(domain=host, name="secure", value="1", secure=True),
    ]
    fetch(f"http://{host}:{server.port}/a", cookies=cookies)
    assert sorted(server.requests[1].headers["Cookie"].split("; ")) == ["fresh=1", "mine=1"]


@pytest.mark.parametrize("typed", ["/é 1.txt", "/%C3%A9%201.txt"])
def test_spaces_and_accents_work_typed_or_redirected_to(server, typed):
    server.add("/é 1.txt", "found")
    server.route("/r", lambda request: request.redirect(typed.encode().decode("latin-1")))
    assert fetch(server.url(typed)) == fetch(server.url("/r")) == b"found"


@pytest.mark.parametrize(
    "target", ["/a?name=a%2fb&sig=x%3d", "/%61?k[]=a|b%7e{c}", "/a?", "//b/../%2e/a?100%"]
)
def test_a_target_is_sent_as_it_was_spelt(server, other, target):
    redirect = other.route("/r", lambda request: request.redirect(server.url(target)))
    proxy = {"http": server.base}
    for url, proxies in ((server.url(target + "#part"), {}), (other.url(target), proxy)):
        with Http(Access(proxies=proxies), None, 10) as http, http.open(url):
            pass
    with Http(Access(), None, 10) as http, http.open(redirect):
        pass
    # Python's server folds leading slashes.
    direct = "/" + target.lstrip("/")
    assert [seen.target for seen in server.requests] == [direct, other.url(target), direct]


def test_a_percent_sign_that_escapes_nothing_is_escaped(server):
    assert fetch(server.add("/100%.txt", "found")) == b"found"
    assert server.requests[0].target == "/100%25.txt"


def logins_seen(server):
    sent = [seen.headers.get("Authorization", "Basic ") for seen in server.requests]
    return [base64.b64decode(value.removeprefix("Basic ")).decode() for value in sent]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_netrc_serves_the_operators_urls_only(server, other, tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("HOME", str(tmp_path))
    text = 'machine 127.0.0.1\r\n login me\r\n password "p w"\r\ndefault login all password x\r\n'
    (tmp_path / ".netrc").write_bytes(text.encode(encoding))
    url = server.route("/a", lambda request: request.redirect(other.url("/file")))
    fetch(url)
    fetch(url, AddressRule((ip_network("127.0.0.0/8"),)))
    fetch(url, credentials="typed:first")
    with Http(Access(), None, 10, netrc=False) as http, http.open(url):
        pass
    assert logins_seen(server) == ["me:p w", "", "typed:first", ""]
    assert logins_seen(other) == [""] * 4


def test_a_broken_netrc_is_logged_without_its_words(server, tmp_path, monkeypatch, caplog):
    (path := tmp_path / "logins").write_text("machine 127.0.0.1 login me password two s3cret\n")
    monkeypatch.setenv("NETRC", str(path))
    assert fetch(server.add("/a", "open")) == b"open"
    assert "is not valid at line" in caplog.text
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize(
    ("status", "headers", "code", "delay_s"),
    [
        (429, {}, "RATE_LIMITED", 0),
        (429, {"Retry-After": "7"}, "RATE_LIMITED", 7),
        (503, {"Retry-After": "7"}, "RATE_LIMITED", 7),
        (403, {"Retry-After": "7"}, "RATE_LIMITED", 7),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}, "RATE_LIMITED", 1),
        (503, {}, "SERVER_ERROR", None),
    ],
)
def test_a_busy_host_is_told_from_a_refusal(server, status, headers, code, delay_s):
    error = error_of(server.route("/a", lambda request: request.reply(status, headers=headers)))
    assert isinstance(error, HostBusy)
    assert (error.code, error.status, error.delay_s) == (code, status, delay_s)


def test_a_403_with_quota_left_is_a_refusal(server):
    headers = {"X-RateLimit-Remaining": "59", "X-RateLimit-Reset": "1"}
    url = server.route("/a", lambda request: request.reply(403, headers=headers))
    assert error_of(url).code == "ACCESS_DENIED"


def test_head_follows_redirects(server, monkeypatch):
    monkeypatch.setattr(Request, "do_HEAD", Request.do_GET, raising=False)
    server.route("/b", lambda request: request.reply(200, headers={"Content-Length": 5}))
    url = server.route("/a", lambda request: request.redirect("/b"))
    with Http(Access(), None, 10) as http, http.open(url, method="HEAD") as response:
        assert response.length == 5
    assert [seen.method for seen in server.requests] == ["HEAD", "HEAD"]


def test_bad_redirects_fail_for_good(server):
    loop = server.route("/loop", lambda request: request.redirect("/loop"))
    local = server.route("/local", lambda request: request.redirect("file:///etc/hostname"))
    assert (error_of(loop).code, error_of(local).code) == ("TOO_MANY_REDIRECTS", "BAD_URL")


def test_the_address_rule_holds_at_every_redirect(server, other):
    url = server.route("/a", lambda request: request.redirect(other.url("/file")))
    assert error_of(url, FIRST_LOOPBACK_ONLY).code == "ADDRESS_REFUSED"
    assert error_of(f"http://localhost:{server.port}/a", AddressRule()).code == "ADDRESS_REFUSED"
    assert (len(server.requests), other.requests) == (1, [])


def test_a_proxy_is_used_with_its_login_unless_the_host_is_exempt(server, other):
    server.add("/file", "proxied")
    proxies = {"http": f"http://me:pw@127.0.0.1:{server.port}"}
    assert fetch(other.url("/file"), proxies=proxies) == b"proxied"
    assert server.requests[0].target == other.url("/file")
    assert server.requests[0].headers["Proxy-Authorization"].startswith("Basic ")
    assert (
        fetch(other.url("/file"), proxies=proxies | {"no": "a.test, 127.0.0.0/8"}) == b"elsewhere"
    )
    refused = error_of(other.url("/file"), FIRST_LOOPBACK_ONLY, proxies=proxies)
    assert refused.code == "ADDRESS_REFUSED"


def test_errors_never_quote_a_query(server):
    server.route("/cut", lambda request: request.reply(200, "abc", drop_after=1))
    for path in ("/missing", "/cut"):
        assert "s3cret" not in error_of(server.url(f"{path}?signature=s3cret")).message


def test_certificates_are_checked(tmp_path, monkeypatch):
    with Server(tls=certificate("cert", *LOOPBACK)) as server:
        url = server.add("/a", "secure")
        assert error_of(url).code == "BAD_CERTIFICATE"
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        assert fetch(url) == fetch(url, FIRST_LOOPBACK_ONLY) == b"secure"
        assert error_of(url, AddressRule()).code == "ADDRESS_REFUSED"
        assert tls_context() is tls_context()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
        assert "SSL_CERT_FILE names" in error_of(url).message
        monkeypatch.delenv("SSL_CERT_FILE")  # A kept connection does not outlast the trust in it.
        assert error_of(url).code == "BAD_CERTIFICATE"


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "255.255.255.255",
        "192.0.0.200",
        "::",
        "::1",
        "fe80::1%lo",
        "fd00::1",
        "fec0::1",
        "ff02::1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_the_rule_refuses_addresses_that_are_not_public(address):
    assert not AddressRule().permits(address)


def test_the_rule_permits_public_addresses_and_listed_networks():
    assert all(
        map(AddressRule().permits, ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34"])
    )
    assert AddressRule((ip_network("10.0.0.0/8"),)).permits("::ffff:10.0.0.1")
