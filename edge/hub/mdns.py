"""The hub's addresses on the local network, and its `.local` name, which is announced over mDNS."""

import asyncio
import logging
from ipaddress import IPv4Address

import ifaddr
from zeroconf import Error as ZeroconfError
from zeroconf import ServiceInfo
from zeroconf.asyncio import AsyncZeroconf

from edge.config.hub import ALL_INTERFACES
from edge.system.retry import ThrottledLog

log = logging.getLogger(__name__)

ADDRESS_POLL_SECONDS = 15.0
_VIRTUAL_INTERFACE_PREFIXES = ("docker", "br-", "veth", "virbr", "l4tbr", "tun", "tailscale", "wg")


def find_lan_addresses(host: str) -> list[str]:
    """Return the IPv4 addresses at which a hub that listens on `host` can be reached, with Wi-Fi first.

    A phone on the farm's Wi-Fi is unlikely to reach a virtual interface, so those count only if there is no other.
    """
    if host != ALL_INTERFACES:
        return [host]
    wireless: list[str] = []
    wired: list[str] = []
    virtual: list[str] = []
    for adapter in ifaddr.get_adapters():
        ipv4 = [ip.ip for ip in adapter.ips if isinstance(ip.ip, str)]  # ifaddr gives IPv6 addresses as tuples.
        addresses = [address for address in ipv4 if not IPv4Address(address).is_loopback]
        if adapter.name.startswith(_VIRTUAL_INTERFACE_PREFIXES):
            virtual += addresses
        elif adapter.name.startswith("wl"):
            wireless += addresses
        else:
            wired += addresses
    physical = sorted(wireless) + sorted(wired)
    return physical or virtual


async def announce(name: str, host: str, port: int, scheme: str) -> None:
    """Answer mDNS queries for `name`.local until cancelled, and follow the computer's addresses as they change."""
    failure_log = ThrottledLog(log)
    while True:
        try:
            if addresses := find_lan_addresses(host):
                await _announce_until_addresses_change(name, host, port, scheme, addresses)
                continue
        except (OSError, RuntimeError, ZeroconfError) as error:
            failure_log.warning("cannot announce %s.local (%r); if another hub has it, change hub.name", name, error)
        await asyncio.sleep(ADDRESS_POLL_SECONDS)


async def _announce_until_addresses_change(name: str, host: str, port: int, scheme: str, addresses: list[str]) -> None:
    service_type = f"_{scheme}._tcp.local."
    service = ServiceInfo(
        service_type, f"{name}.{service_type}", port, parsed_addresses=addresses, server=f"{name}.local."
    )
    async with AsyncZeroconf(interfaces=addresses) as responder:
        await responder.async_register_service(service)
        while find_lan_addresses(host) == addresses:
            await asyncio.sleep(ADDRESS_POLL_SECONDS)
