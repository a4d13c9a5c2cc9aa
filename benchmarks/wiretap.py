"""Capture a provisioned farm's MQTT traffic between two network namespaces, and look in it for passwords and pictures.

Run as root: python -m benchmarks.wiretap. Needs Mosquitto, iproute2 and util-linux. The boards are temporary folders,
and the namespaces have no route to any other network.
"""

import argparse
import ctypes
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.measuring import LEAFEDGE, Target, print_targets
from edge.config.operator import load_operator_config
from edge.mqtt.blocking import BlockingClient
from edge.mqtt.topics import topic
from firmware_cfg.provision.broker import BROKER_CONFIG, TLS_CONFIG
from firmware_cfg.provision.configs import DEVICE_CONFIG, OPERATOR_CONFIG, set_yaml_keys
from firmware_cfg.provision.plan import SECRETS_DIR
from tests.broker import TIMEOUT_SECONDS, wait_until

MAIN_ADDRESS = "192.0.2.1"
MOVED_ADDRESS = "192.0.2.3"
"""A second address of the main board, which its certificate does not name."""
DEVICE_ADDRESS = "192.0.2.2"
DEVICE = "bed-2"
PHOTO_COUNT = 10
SAMPLE_BYTES = 32
SAMPLES_PER_PHOTO = 16
_ALL_PROTOCOLS = 0x0003
_CLONE_NEWNET = 0x40000000
_SO_RCVBUFFORCE = 33


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def running(*command: object, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("w") as output, subprocess.Popen(list(map(str, command)), stdout=output, stderr=output) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def device_network(folder: Path) -> Iterator[list[str]]:
    """Link this namespace to a new one by the interface `lan`, and yield the prefix that runs a command there."""
    log = folder / "namespace.log"
    with running("unshare", "--net", "sh", "-c", "echo ready; exec sleep infinity", log=log) as holder:
        wait_until(lambda: "ready" in log.read_text(), "the device's namespace")
        inside = ["nsenter", "--target", str(holder.pid), "--net"]
        run("ip", "link", "add", "lan", "type", "veth", "peer", "name", "lan", "netns", holder.pid)
        for prefix, addresses in (([], (MAIN_ADDRESS, MOVED_ADDRESS)), (inside, (DEVICE_ADDRESS,))):
            for address in addresses:
                run(*prefix, "ip", "address", "add", f"{address}/24", "dev", "lan")
            for interface in ("lo", "lan"):
                run(*prefix, "ip", "link", "set", interface, "up")
        yield inside


@contextmanager
def running_broker(main: Path) -> Iterator[None]:
    """Run Mosquitto with the listeners and accounts that provisioning wrote under `main`."""
    settings = "".join((main / path).read_text() for path in (TLS_CONFIG, BROKER_CONFIG))
    config = main / "mosquitto.conf"
    config.write_text("user root\n" + settings.replace(" /etc/", f" {main}/etc/"))
    log = main / "mosquitto.log"
    with running("mosquitto", "-c", config, log=log):
        wait_until(lambda: " running" in log.read_text(), "Mosquitto")
        yield


@contextmanager
def capturing() -> Iterator[bytearray]:
    """Collect every frame that crosses `lan` in either direction."""
    frames = bytearray()
    stopping = threading.Event()
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as tap:
        tap.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, 64 * 2**20)
        tap.bind(("lan", _ALL_PROTOCOLS))
        tap.settimeout(0.2)

        def read_frames() -> None:
            while True:
                try:
                    frames.extend(tap.recv(2**17))
                except TimeoutError:
                    if stopping.is_set():
                        return

        reader = threading.Thread(target=read_frames)
        reader.start()
        try:
            yield frames
        finally:
            stopping.set()
            reader.join()


def watch_farm(main: Path, device: Path, inside: Sequence[str]) -> tuple[bytes, list[bytes]]:
    """Run the daemon and its board's `doctor`, and ship it a model. Return the capture and the photos delivered."""
    photos: list[bytes] = []
    operator, _ = load_operator_config(main / OPERATOR_CONFIG, None)
    with ExitStack() as stack:
        stack.enter_context(running_broker(main))
        frames = stack.enter_context(capturing())
        reader = stack.enter_context(
            BlockingClient(operator, "reader", lambda _, photo: photos.append(photo), timeout_seconds=TIMEOUT_SECONDS)
        )
        reader.subscribe(topic(DEVICE, "photo"))
        config = device / DEVICE_CONFIG
        stack.enter_context(running(*inside, LEAFEDGE, "run", "--config", config, log=device / "daemon.log"))
        assert reader.wait_until(lambda: len(photos) >= PHOTO_COUNT, TIMEOUT_SECONDS), "too few photos arrived"
        run(*inside, LEAFEDGE, "doctor", "--config", config)
        run(LEAFEDGE, "ship", "simulated", "--to", DEVICE, "--config", main / OPERATOR_CONFIG)
    return bytes(frames), photos[:PHOTO_COUNT]


def search_capture(capture: bytes, photos: list[bytes], device: Path) -> tuple[str, int]:
    """Return what a capture gives away, in words and as a count. A photo counts if any sample of it is there."""
    passwords = [file.read_bytes().strip() for file in (device / SECRETS_DIR).iterdir()]
    password_count = sum(password in capture for password in passwords)
    photo_count = sum(
        any(
            photo[start : start + SAMPLE_BYTES] in capture
            for start in range(0, len(photo) - SAMPLE_BYTES, len(photo) // SAMPLES_PER_PHOTO)
        )
        for photo in photos
    )
    found = f"{password_count} of {len(passwords)} passwords and {photo_count} of {len(photos)} photos"
    return f"{found} in {len(capture) / 1e6:.1f} MB", password_count + photo_count


def check_farm(folder: Path, inside: Sequence[str]) -> Iterator[Target]:
    main, device, bundle = folder / "main", folder / DEVICE, folder / "device.join"
    run(LEAFEDGE, "provision", "--root", main, "--hub-only")
    run(LEAFEDGE, "provision", "--root", main, "--invite", DEVICE, "--out", bundle, "--address", MAIN_ADDRESS)
    run(LEAFEDGE, "provision", "--root", device, "--join", bundle, "--camera", "simulated")
    config = device / DEVICE_CONFIG
    config.write_text(set_yaml_keys(config.read_text(), {"interval": 1}))

    found, count = search_capture(*watch_farm(main, device, inside), device)
    yield "As provisioned, the capture shows nothing", found, count == 0

    run(LEAFEDGE, "provision", "--root", device, "--broker", MOVED_ADDRESS)
    found, count = search_capture(*watch_farm(main, device, inside), device)
    yield "Nor does it after the main board's address has changed", found, count == 0

    plain = {"host": MAIN_ADDRESS, "username": f"device-{DEVICE}", "password_file": "secrets/device"}
    config.write_text(set_yaml_keys(config.read_text(), {"mqtt": plain}))
    with running_broker(main):
        doctor = subprocess.run([*inside, LEAFEDGE, "doctor", "--config", config], capture_output=True, text=True)
    is_refused = "Connection refused" in doctor.stdout
    yield "Plain MQTT from the network is refused", "refused" if is_refused else "not refused", is_refused

    run(LEAFEDGE, "provision", "--root", main, "--plain-mqtt")
    found, count = search_capture(*watch_farm(main, device, inside), device)
    yield "As a control, a device on `--plain-mqtt` shows everything", found, count == PHOTO_COUNT + 2


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if os.geteuid():
        sys.exit("Run this as root.")
    # From here on the process has a network of its own, so that this computer's is never changed.
    if ctypes.CDLL(None).unshare(_CLONE_NEWNET):
        sys.exit("This system allows no new network namespace.")
    with tempfile.TemporaryDirectory() as folder, device_network(Path(folder)) as inside:
        print_targets(check_farm(Path(folder), inside))


if __name__ == "__main__":
    main()
