"""The address rule: an untrusted URL may reach only public addresses and the allowed networks."""

import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from app.core.errors import PermanentError
from app.core.settings import Settings
from app.net.http.access import Access

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")


@dataclass(frozen=True)
class AddressRule:
    allowed_networks: tuple[IPv4Network | IPv6Network, ...] = ()
    own_host: str | None = None  # A feed or a manifest may always name its own host.

    def permits(self, text: str) -> bool:
        address = ip_address(text.partition("%")[0])
        if isinstance(address, IPv6Address):
            address = _embedded_ipv4(address) or address
        if any(address in network for network in self.allowed_networks):
            return True
        if isinstance(address, IPv6Address):
            return address.is_global and address in _GLOBAL_UNICAST and not address.teredo
        return address.is_global and not (address.is_multicast or address in _PROTOCOL_ASSIGNMENTS)

    def resolve(self, host: str, port: int) -> list[str]:
        """The host's permitted addresses. Connect to these, never to the name again."""
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        if host.strip("[]").lower() == self.own_host:
            return addresses
        if permitted := [address for address in addresses if self.permits(address)]:
            return permitted
        raise PermanentError(
            "ADDRESS_REFUSED",
            f"{host} is not a public address; the operator can allow it "
            "in TUGLINE_ALLOWED_NETWORKS",
        )

    def connect(self, host: str, port: int, timeout: float | None) -> socket.socket:
        *others, last = self.resolve(host, port)
        for address in others:
            try:
                return socket.create_connection((address, port), timeout)
            except OSError:
                continue
        return socket.create_connection((last, port), timeout)


def rule_for(trusted: bool, settings: Settings, access: Access) -> AddressRule | None:
    """None for a URL that the operator typed, which may go anywhere."""
    if not trusted:
        return AddressRule(settings.allowed_networks)
    if access.named_by:
        return AddressRule(settings.allowed_networks, own_host=access.named_by)
    return None


def _embedded_ipv4(address: IPv6Address) -> IPv4Address | None:
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour
