"""Install on Debian 12, boot it under real systemd with a private network, and check that the services recover.

Run as root: python -m benchmarks.boot /tmp/debian. Needs debootstrap, systemd-container and iproute2.
"""

import argparse
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from benchmarks.boot_root import (
    PYTHON,
    bootstrap,
    compare_diagnoses,
    describe_libraries,
    install,
    nspawn_command,
    run_in_root,
)
from benchmarks.measuring import Target, print_targets
from edge.cameras.drawing import draw_leaf
from firmware_cfg.provision.services import BROKER_UNIT, DAEMON_UNIT, HUB_UNIT

_PRINT_NEXT_DIAGNOSIS = """
from paho.mqtt.subscribe import simple
login = {"username": "phone", "password": open("/etc/leafedge/secrets/phone").read().strip()}
print(simple("leafedge/bed-1/diagnosis", hostname="127.0.0.1", retained=False, auth=login).payload.decode())
"""
_PRINT_PAGE_STATUS = "from urllib.request import urlopen; print(urlopen('http://192.0.2.1:8080/', timeout=5).status)"


class BootedContainer:
    """A Debian root that is running under systemd, in place of a board."""

    def __init__(self, root: Path, systemd_pid: str) -> None:
        self.root = root
        self.systemd_pid = systemd_pid

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        nsenter = ["nsenter", "--target", self.systemd_pid, "--all", "--root", "--wd"]
        environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "LANG": "C.UTF-8"}
        return subprocess.run([*nsenter, *command], capture_output=True, text=True, env=environment)

    def read_property(self, unit: str, name: str) -> str:
        return self.run("systemctl", "show", "--value", f"--property={name}", unit).stdout.strip()

    def measure_pss_mb(self, unit: str) -> int:
        memory = self.run("cat", f"/proc/{self.read_property(unit, 'MainPID')}/smaps_rollup").stdout
        return round(int(re.findall(r"Pss: +(\d+) kB", memory)[0]) * 1024 / 1e6)

    def is_publishing(self) -> bool:
        return '"status"' in self.run("timeout", "10", PYTHON, "-c", _PRINT_NEXT_DIAGNOSIS).stdout

    def is_serving(self) -> bool:
        return self.run(PYTHON, "-c", _PRINT_PAGE_STATUS).stdout.strip() == "200"


def seconds_until(condition: Callable[[], object], limit_seconds: float = 240) -> float | None:
    """Return how long `condition()` takes to hold, or None if it does not within the limit."""
    started = time.monotonic()
    while not condition():
        if time.monotonic() - started > limit_seconds:
            return None
        time.sleep(0.5)
    return time.monotonic() - started


def measure_wait(name: str, condition: Callable[[], object]) -> Target:
    seconds = seconds_until(condition)
    return name, "never" if seconds is None else f"after {seconds:.0f} s", seconds is not None


@contextmanager
def boot_container(root: Path) -> Iterator[BootedContainer]:
    options = ("--boot", "--private-network", "--console=passive", "--link-journal=no")
    with subprocess.Popen(
        nspawn_command(root, *options), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as nspawn:
        children = Path(f"/proc/{nspawn.pid}/task/{nspawn.pid}/children")

        def find_systemd_pids() -> list[str]:
            return [
                pid for pid in children.read_text().split() if Path(f"/proc/{pid}/root/run/systemd/system").is_dir()
            ]

        try:
            time.sleep(2)  # Until then, the child is nspawn's own helper.
            seconds_until(find_systemd_pids)
            container = BootedContainer(root, *find_systemd_pids())
            # Pairing needs an address other than loopback. Both ends of this veth pair stay in the container.
            network = "link add lan type veth peer name end\naddr add 192.0.2.1/24 dev lan\n"
            network += "link set lan up\nlink set end up\n"
            subprocess.run(
                ["nsenter", "-t", container.systemd_pid, "-n", "ip", "-batch", "-"], input=network.encode(), check=True
            )
            yield container
        finally:
            nspawn.terminate()


def check_recovery(container: BootedContainer) -> Iterator[Target]:
    """Kill and freeze each service, and time its return."""
    yield measure_wait("Boots and publishes", container.is_publishing)
    yield measure_wait("The hub serves its page", container.is_serving)
    for unit, is_working, signals in (
        (DAEMON_UNIT, container.is_publishing, (signal.SIGKILL, signal.SIGSTOP)),
        (HUB_UNIT, container.is_serving, (signal.SIGKILL, signal.SIGSTOP)),
        (BROKER_UNIT, container.is_publishing, (signal.SIGKILL,)),
    ):
        for signal_number in signals:
            yield _check_restart(container, unit, signal_number, is_working)
    # Each ran for a whole watchdog period while the other was frozen, so a false alarm would have shown by now.
    restarts = [container.read_property(unit, "NRestarts") for unit in (DAEMON_UNIT, HUB_UNIT)]
    yield "Each service restarted only those two times", " and ".join(restarts), restarts == ["2", "2"]


def _check_restart(
    container: BootedContainer, unit: str, signal_number: signal.Signals, is_working: Callable[[], bool]
) -> Target:
    before = container.read_property(unit, "MainPID")
    container.run("systemctl", "kill", "--kill-whom=main", f"--signal={signal_number.name}", unit)
    return measure_wait(
        f"{unit} comes back from {signal_number.name}",
        lambda: container.read_property(unit, "MainPID") != before and is_working(),
    )


def check_sandbox(container: BootedContainer) -> Iterator[Target]:
    """Check systemd's security rating of the services, and what the daemon may open."""
    for unit in (DAEMON_UNIT, HUB_UNIT):
        rating = re.findall(r"level for \S+ ([\d.]+)", container.run("systemd-analyze", "security", unit).stdout)[0]
        yield f"{unit} is rated 3.0 or lower", rating, float(rating) <= 3
    process = container.read_property(DAEMON_UNIT, "MainPID")
    user = container.run("stat", "-c%U", f"/proc/{process}/status").stdout
    status = container.run("cat", f"/proc/{process}/status").stdout
    confined = all(line in status for line in ("Seccomp:\t2", "NoNewPrivs:\t1", "CapBnd:\t0000000000000000"))
    yield "The daemon is unprivileged and filtered", user.strip(), confined and user.strip() == "leafedge"
    # A stand-in for a camera that is plugged in after the service has started.
    container.run("sh", "-c", "mknod -m 660 /dev/video0 c 1 5 && chgrp video /dev/video0")
    as_daemon = ("nsenter", "-t", process, "-m", "setpriv", "--reuid=leafedge", "--regid=leafedge", "--init-groups")
    camera, key = (
        container.run(*as_daemon, "head", "-c1", path).returncode == 0
        for path in ("/dev/video0", "/etc/leafedge/secrets/signing-key.pem")
    )
    yield "It can open a late device node, and not the signing key", f"{camera}, {key}", camera and not key


def check_commands(container: BootedContainer) -> Iterator[Target]:
    """Run the owner's commands, and try another camera, a bad config, undoing and provisioning again."""
    for command in (
        ["doctor"],
        ["pair"],
        ["ship", "coffee", "--change-crop", "--to", "all"],
        ["provision", "--invite", "bed-2"],
    ):
        result = container.run("leafedge", *command)
        yield f"`leafedge {' '.join(command)}`", result.stderr.strip() or "exits 0", result.returncode == 0
    root_files = container.run("find", "/var/lib/leafedge", "/var/lib/leafedge-hub", "-user", "root").stdout.split()
    yield "They leave no file of root's in the state folders", len(root_files), not root_files
    # A video is read in a child process by Debian's OpenCV, as a real camera is.
    _write_video(container.root / "srv/leaves.avi")
    container.run("leafedge", "provision", "--camera", "{type: video, path: /srv/leaves.avi, every: 0}")
    yield measure_wait("A camera's process works in the sandbox", container.is_publishing)
    config = container.root / "etc/leafedge/device.yaml"
    valid_config = config.read_text()
    config.write_text(valid_config + "intervall: 3\n")
    container.run("systemctl", "restart", DAEMON_UNIT)
    time.sleep(12)  # Over twice RestartSec, so a restart would have happened.
    state = [container.read_property(DAEMON_UNIT, name) for name in ("ActiveState", "ExecMainStatus")]
    yield "A bad config stops it for good", ", status ".join(state), state == ["failed", "78"]
    config.write_text(valid_config)
    container.run("leafedge", "provision", "--undo")
    state = [container.read_property(unit, "ActiveState") for unit in (HUB_UNIT, BROKER_UNIT)]
    yield "Undo stops the hub and leaves Debian's broker", " and ".join(state), state == ["inactive", "active"]
    container.run("leafedge", "provision", "--camera", "simulated")
    yield measure_wait(
        "Provisioning again brings both back", lambda: container.is_publishing() and container.is_serving()
    )


def _write_video(path: Path) -> None:
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 1, (320, 240))
    for seed in range(200):
        writer.write(draw_leaf(np.random.default_rng(seed % 4), (), size=(320, 240)).pixels[..., ::-1].copy())
    writer.release()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="a folder for the Debian root, which a later run uses again")
    parser.add_argument("--photos", type=Path, help="bean photos to diagnose both here and there")
    arguments = parser.parse_args()
    if os.geteuid():
        parser.error("run this as root")
    root = arguments.root.resolve()
    bootstrap(root)
    run_in_root(root, "rm", "-rf", "/var/lib/leafedge", "/var/lib/leafedge-hub", "/var/lib/mosquitto/mosquitto.db")
    install(root, "--device", "bed-1", "--camera", "simulated", "--board", "pi-4", runtime="tflite-runtime")
    config = root / "etc/leafedge/device.yaml"
    config.write_text(config.read_text().replace("interval: 1\n", "") + "interval: 1\n")
    found = describe_libraries(root)
    uses_apt = re.search(r"tflite_runtime, numpy 1\.\S+ from apt, OpenCV \S+ from apt", found)
    targets: list[Target] = [("Debian's own numpy 1.x and OpenCV, with tflite-runtime", found, bool(uses_apt))]
    if arguments.photos:
        same, count, gap = compare_diagnoses(root, arguments.photos, "beans")
        print(f"The same status and labels as here on {same} of {count} photos, with scores within {gap:.3f}.")
    with boot_container(root) as container:
        for checks in (check_recovery, check_sandbox, check_commands):
            targets += checks(container)
        daemon_mb = container.measure_pss_mb(DAEMON_UNIT)
        hub_mb = container.measure_pss_mb(HUB_UNIT)
        print(f"The daemon takes {daemon_mb} MB (PSS), and the hub {hub_mb} MB.\n")
    print_targets(targets)


if __name__ == "__main__":
    main()
