"""How a phone finds the hub: by an address from a QR code at first, and by a `.local` name from then on."""

import asyncio
import logging
from dataclasses import dataclass
from ipaddress import IPv4Address

import ifaddr
import segno
from zeroconf import Error as ZeroconfError
from zeroconf import ServiceInfo
from zeroconf.asyncio import AsyncZeroconf

from edge.config.hub import EVERY_ADDRESS

log = logging.getLogger(__name__)

_VIRTUAL = ("docker", "br-", "veth", "virbr", "l4tbr", "tun", "tailscale", "wg")
"""Interfaces that a phone on the farm's Wi-Fi is unlikely to reach."""
_LOOK_EVERY = 15.0


@dataclass(frozen=True)
class Invitation:
    code: str
    address: str
    port: int
    name: str

    @property
    def page(self) -> str:
        return f"http://{self.address}:{self.port}/"

    @property
    def link(self) -> str:
        """It holds the number, which any phone can open; one that can look the name up moves there before it pairs.

        Browsers send no fragment, so a link preview does not use the code up.
        """
        return f"{self.page}#/pair/{self.code}/{self.name}"

    @property
    def qr(self) -> segno.QRCode:
        return segno.make_qr(self.link)


def lan_addresses(host: str) -> list[str]:
    """Where a hub that listens on `host` can be reached, likeliest first."""
    if host != EVERY_ADDRESS:
        return [host]
    found = [
        (adapter.name.startswith(_VIRTUAL), not adapter.name.startswith("wl"), ip.ip)
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
        if isinstance(ip.ip, str) and not IPv4Address(ip.ip).is_loopback
    ]
    return [address for virtual, _, address in sorted(found) if not virtual] or [address for *_, address in found]


async def announce(name: str, host: str, port: int) -> None:
    """Answer for `name`.local until cancelled, and follow the computer's addresses as they change."""
    complained = False
    while True:
        try:
            if addresses := lan_addresses(host):
                await _answer_until_moved(name, host, port, addresses)
                continue
        except (OSError, RuntimeError, ZeroconfError) as error:
            if not complained:
                log.warning("cannot announce %s.local (%r); if another hub has it, change hub.name", name, error)
            complained = True
        await asyncio.sleep(_LOOK_EVERY)


async def _answer_until_moved(name: str, host: str, port: int, addresses: list[str]) -> None:
    kind = "_http._tcp.local."
    service = ServiceInfo(kind, f"{name}.{kind}", port, parsed_addresses=addresses, server=f"{name}.local.")
    async with AsyncZeroconf(interfaces=addresses) as responder:
        await responder.async_register_service(service)
        while lan_addresses(host) == addresses:
            await asyncio.sleep(_LOOK_EVERY)
