"""Connections that outlive a job. Each `fetch` is a job of its own."""

import os
from ipaddress import ip_network

import pytest

from app.core import idle
from app.net.http.access import Access
from app.net.http.address import AddressRule
from app.net.http.client import Http
from app.net.http.cookies import Cookie
from tests.net.http.test_client import FIRST_LOOPBACK_ONLY, error_of, fetch
from tests.support.server import Server
from tests.support.wait import wait_for


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(idle, "IDLE_S", 600)
    monkeypatch.setattr("app.net.http.client.IDLE", idle.IdleResources())


@pytest.fixture
def port_url(server):
    """Answers with the client's port, which tells one connection from another."""
    return server.route("/port", lambda request: request.reply(200, str(request.client_address[1])))


@pytest.mark.parametrize("rule", [None, FIRST_LOOPBACK_ONLY])
def test_jobs_share_one_connection(server, port_url, rule):
    first = fetch(port_url, rule)
    with Http(Access(), rule, 10) as http, http.open(server.add("/empty", "")):
        pass
    assert {fetch(port_url, rule) for _ in range(5)} == {first}


def test_an_untrusted_job_never_gets_a_connection_that_the_rule_has_not_passed(server, port_url):
    fetch(port_url)
    fetch(port_url, FIRST_LOOPBACK_ONLY)
    for rule in (AddressRule(), AddressRule((ip_network("127.0.0.2/32"),))):
        assert error_of(port_url, rule).code == "ADDRESS_REFUSED"
    assert len(server.requests) == 2


def test_jobs_with_other_secrets_or_another_proxy_have_their_own(server, port_url):
    accesses = [
        {},
        {"credentials": "me:pw"},
        {"headers": {"Authorization": "NTLM abc"}},
        {"cookies": [Cookie(domain="127.0.0.1", name="session", value="1")]},
        {"proxies": {"http": server.base}},
        {"proxies": {"http": server.base.replace("//", "//me:pw@")}},
    ]
    ports = [fetch(port_url, **access) for access in accesses]
    assert len(set(ports)) == len(accesses)
    assert [fetch(port_url, **access) for access in accesses] == ports


def test_one_process_sends_each_job_with_its_own_secrets_proxy_and_rule(home, server, monkeypatch):
    def run(name, login="", proxy="", **options):
        monkeypatch.setenv("http_proxy", proxy)
        url = server.add(f"/{name}.bin", name, headers={"Set-Cookie": f"given={name}"})
        client = home.client()
        [job] = client.submit_downloads(url.replace("//", f"//{login}"), **options)
        return home.work(job)

    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
    cookie = f"{server.host}\tFALSE\t/\tFALSE\t0\tid\t7"
    with Server() as proxy:
        proxy.add("/proxied.bin", "proxied")
        secret_jobs = {
            "cookie": {"cookies_text": cookie},
            "login": {"login": "me:pw@"},
            "header": {"headers": {"X-Key": "k"}},
            "proxied": {"proxy": proxy.base.replace("//", "//me:pw@")},
        }
        for name, secrets in secret_jobs.items():
            assert run(name, **secrets).status == run(f"after-{name}").status == "COMPLETED"
    assert run("strangers", trusted=False).error.code == "ADDRESS_REFUSED"
    secret = ("Cookie", "Authorization", "X-Key", "Proxy-Authorization")
    sent = {
        seen.path: [name for name in secret if seen.headers[name]]
        for seen in (*server.requests, *proxy.requests)
    }
    assert sent == {f"/after-{name}.bin": [] for name in secret_jobs} | {
        "/cookie.bin": ["Cookie"],
        "/login.bin": ["Authorization"],
        "/header.bin": ["X-Key"],
        "/proxied.bin": ["Proxy-Authorization"],
    }
    assert (len(proxy.requests), len(server.sockets)) == (1, 4)  # The plain jobs shared one.


def test_a_cookie_that_one_job_was_set_does_not_reach_the_next(server, port_url):
    fetch(server.add("/login", "in", headers={"Set-Cookie": "session=1"}))
    fetch(port_url)
    assert server.requests[1].headers["Cookie"] is None
    assert len(server.sockets) == 1


@pytest.mark.parametrize("farewell", [None, 408])
def test_a_connection_that_dies_as_it_is_reused_costs_nothing(server, farewell):
    def once_a_connection(request):
        if not vars(request).get("has_answered"):
            request.has_answered = True
            return request.reply(200, "fresh")
        request.close_connection = True
        return farewell and request.reply(farewell)

    url = server.route("/a", once_a_connection)
    assert [fetch(url) for _ in range(3)] == [b"fresh"] * 3
    assert len(server.requests) == 5


def test_a_new_connection_that_dies_is_a_failure(server):
    url = server.route("/a", lambda request: setattr(request, "close_connection", True))
    assert error_of(url).code == "NETWORK"
    assert len(server.requests) == 1


def test_the_rest_of_an_abandoned_body_is_not_the_next_jobs_answer(server):
    url = server.add("/big", bytes(100_000), hold_after=10)
    with Http(Access(), None, 10) as http, http.open(url) as response:
        response.read(10)
    server.release()
    assert fetch(server.add("/next", "next")) == b"next"


def test_an_idle_connection_is_closed(server, port_url, monkeypatch):
    monkeypatch.setattr(idle, "IDLE_S", 0.01)
    fetch(port_url)
    wait_for(lambda: not server.sockets)


def test_only_so_many_are_kept(server, port_url, monkeypatch):
    monkeypatch.setattr(idle, "_MOST_KEPT", 1)
    fetch(port_url)
    with Server() as other:
        fetch(other.add("/a", "a"))
        wait_for(lambda: not server.sockets)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_worker_does_not_share_its_parents_connection(port_url):
    parents = fetch(port_url)
    if not (child := os.fork()):
        is_own = False
        try:
            is_own = fetch(port_url) != parents
        finally:
            os._exit(not is_own)
    assert os.waitpid(child, 0)[1] == 0
    assert fetch(port_url) == parents
