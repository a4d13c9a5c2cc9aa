import ifaddr
import pytest
from zeroconf import AddressResolverIPv4, Zeroconf

from edge.config.hub import ALL_INTERFACES
from edge.hub import mdns
from tests.broker import wait_until
from tests.edge.hub.helpers import LAN, hub_in_thread


def resolve(name):
    with Zeroconf(interfaces=["127.0.0.1"]) as zeroconf:
        resolver = AddressResolverIPv4(f"{name}.local.")
        resolver.request(zeroconf, 500)
        return resolver.parsed_addresses()


def test_local_name_follows_a_change_of_address(tmp_path, broker, monkeypatch):
    name = f"farm-{broker.port}"  # Another run of the tests on this machine must not answer for it.
    addresses = [LAN]
    monkeypatch.setattr(mdns, "find_lan_addresses", lambda _: list(addresses))
    monkeypatch.setattr(mdns, "ADDRESS_POLL_SECONDS", 0.05)
    with hub_in_thread(tmp_path, broker.port, host=LAN, name=name):
        wait_until(lambda: resolve(name) == [LAN], "the name")
        addresses[0] = "127.0.0.3"
        wait_until(lambda: resolve(name) == ["127.0.0.3"], "the new address")


@pytest.mark.parametrize(
    ("interfaces", "expected"),
    [
        ({"docker0": "192.0.2.1", "eth0": "192.0.2.2", "wlan0": "192.0.2.3"}, ["192.0.2.3", "192.0.2.2"]),
        ({"lo": "127.0.0.1", "docker0": "192.0.2.1"}, ["192.0.2.1"]),
    ],
)
def test_wifi_comes_first_and_a_virtual_interface_is_a_last_resort(monkeypatch, interfaces, expected):
    adapters = [ifaddr.Adapter(name, name, [ifaddr.IP(address, 24, name)]) for name, address in interfaces.items()]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    assert mdns.find_lan_addresses(ALL_INTERFACES) == expected
