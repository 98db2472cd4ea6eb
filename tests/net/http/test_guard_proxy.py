import socket
from functools import partial
from ipaddress import ip_network

import pytest
import socks
from urllib3.contrib.socks import SOCKSProxyManager
from urllib3.exceptions import HTTPError

from app.net.http.address import AddressRule
from app.net.http.guard_proxy import GuardProxy


def guard(*networks):
    return GuardProxy(partial(AddressRule(tuple(map(ip_network, networks))).connect, timeout=30))


def get(proxy, url):
    with SOCKSProxyManager(f"socks5h://{proxy.address}") as manager:
        return manager.request("GET", url, retries=False, timeout=30).data


def test_an_allowed_address_is_relayed_byte_for_byte(server):
    data = bytes(range(256)) * 20_000
    with guard("127.0.0.1/32") as proxy:
        assert get(proxy, server.add("/file", data)) == data
    assert proxy.refusals == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_a_refused_address_is_never_connected_to_under_any_name(server, host):
    with guard("127.0.0.2/32") as proxy, pytest.raises(HTTPError):
        get(proxy, f"http://{host}:{server.port}/")
    assert [refusal.code for refusal in proxy.refusals] == ["ADDRESS_REFUSED"]
    assert server.requests == []


def test_a_closed_port_is_a_failure_and_not_a_refusal():
    with socket.socket() as unheard, guard("127.0.0.1/32") as proxy:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(HTTPError):
            get(proxy, f"http://127.0.0.1:{unheard.getsockname()[1]}/")
    assert proxy.refusals == []


def test_another_protocol_is_hung_up_on_and_the_proxy_goes_on(server):
    with guard("127.0.0.1/32") as proxy:
        with socket.create_connection(("127.0.0.1", port_of(proxy)), 30) as client:
            client.sendall(b"GE")
            assert client.recv(1) == b""
        assert get(proxy, server.add("/file", b"a")) == b"a"


def test_closing_the_proxy_cuts_its_connections(server):
    with socks.socksocket() as client:
        with guard("127.0.0.1/32") as proxy:
            client.set_proxy(socks.SOCKS5, "127.0.0.1", port_of(proxy))
            client.settimeout(30)
            client.connect((server.host, server.port))
        assert client.recv(1) == b""


def port_of(proxy):
    return int(proxy.address.rpartition(":")[2])
