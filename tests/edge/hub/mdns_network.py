"""A hub and a phone in two network namespaces, joined by a virtual cable. test_mdns.py runs this under `unshare`.

The first process is the hub. It forks the phone into a namespace of its own, and the phone prints what it finds.
"""

import asyncio
import ctypes
import multiprocessing
import subprocess
import sys
from pathlib import Path

from zeroconf import AddressResolverIPv4, Zeroconf

from edge.config.device import HubConfig
from edge.config.hub import ALL_INTERFACES, HubServerConfig
from edge.hub import mdns
from edge.hub.server import serving
from tests.broker import wait_until
from tests.edge.hub.helpers import HubClient

CLONE_NEWNET = 0x40000000
PHONE_ADDRESS = "192.0.2.9"
HUB_ADDRESSES = ("192.0.2.1", "192.0.2.2")


def ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def resolve(name):
    with Zeroconf(interfaces=[PHONE_ADDRESS]) as zeroconf:
        resolver = AddressResolverIPv4(name)
        resolver.request(zeroconf, 500)
        return resolver.parsed_addresses()


def run_phone(hub):
    assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0
    hub.send("isolated")
    hub.recv()
    ip(f"address add {PHONE_ADDRESS}/24 dev phone0", "link set phone0 up")
    for address in HUB_ADDRESSES:
        wait_until(lambda address=address: resolve("farm.local.") == [address], address)
        status = HubClient(f"http://{address}:8080/").get("/hello", {"Host": "farm.local:8080"}).status
        print(address, status, flush=True)
        hub.send("found")


async def run_hub(state_dir, phone):
    mdns.ADDRESS_POLL_SECONDS = 0.05
    async with serving(HubConfig(state_dir=state_dir, hub=HubServerConfig(host=ALL_INTERFACES, name="farm"))):
        for address in HUB_ADDRESSES:
            ip("address flush dev wlan0", f"address add {address}/24 dev wlan0")
            await asyncio.to_thread(phone.recv)


def main():
    assert not mdns.find_lan_addresses(ALL_INTERFACES), "run this only in a new network namespace"
    context = multiprocessing.get_context("fork")
    hub_end, phone_end = context.Pipe()
    phone = context.Process(target=run_phone, args=(phone_end,), daemon=True)
    phone.start()
    phone_end.close()
    hub_end.recv()
    ip("link set lo up", f"link add name wlan0 type veth peer name phone0 netns {phone.pid}", "link set wlan0 up")
    hub_end.send("plugged in")
    asyncio.run(run_hub(Path(sys.argv[1]), hub_end))
    phone.join()


if __name__ == "__main__":
    main()
