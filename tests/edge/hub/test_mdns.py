import os
import subprocess
import sys
from pathlib import Path

import ifaddr
import pytest

from edge.config.hub import ALL_INTERFACES
from edge.hub import mdns
from tests.broker import TIMEOUT_SECONDS


def run_in_new_network(*command):
    environment = os.environ | {"PATH": os.environ["PATH"] + os.pathsep + "/usr/sbin"}
    return subprocess.run(
        ["env", "unshare", "--map-root-user", "--net", *command],
        cwd=Path(__file__).parents[3],
        env=environment,
        capture_output=True,
        text=True,
        timeout=3 * TIMEOUT_SECONDS,
    )


def test_another_host_finds_the_hub_by_name_and_follows_a_change_of_address(tmp_path):
    probe = run_in_new_network("ip", "link", "add", "name", "first0", "type", "veth", "peer", "name", "second0")
    if probe.returncode:
        pytest.skip(f"network namespaces cannot be made here: {probe.stderr.strip()}")
    result = run_in_new_network(sys.executable, "-m", "tests.edge.hub.mdns_network", tmp_path)
    assert result.stdout.splitlines() == ["192.0.2.1 204", "192.0.2.2 204"], result.stderr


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
