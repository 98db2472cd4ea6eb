import socket
from ipaddress import ip_network

import pytest
from urllib3.contrib.socks import SOCKSProxyManager
from urllib3.exceptions import HTTPError

from app.media.guard import open_guard
from app.net.http.access import Access
from app.net.http.address import AddressRule
from app.net.http.guard_proxy import GuardProxy


def test_the_guard_judges_an_address_before_passing_it_to_the_users_proxy(site, elsewhere):
    asked = []

    def connect(host, port):
        asked.append(host)
        return socket.create_connection((host, port))

    rule = AddressRule((ip_network("127.0.0.1/32"),))
    with (
        GuardProxy(connect) as users,
        open_guard(rule, Access(proxies={"all": f"socks5://{users.address}"}), 30) as guard,
        SOCKSProxyManager(f"socks5h://{guard.address}", retries=False) as manager,
    ):
        assert manager.request("GET", site.server.url("/main.mp4")).status == 200
        with pytest.raises(HTTPError):
            manager.request("GET", elsewhere.server.url("/main.mp4"))
    assert asked == ["127.0.0.1"]
