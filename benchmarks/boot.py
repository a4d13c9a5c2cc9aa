"""Install on Debian 12, boot it under real systemd with a private network, and do harm to the services.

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

from benchmarks.boot_root import PYTHON, bootstrap, compare_diagnoses, inside, install, libraries, nspawn
from benchmarks.measuring import print_targets
from edge.cameras.drawing import draw_leaf
from firmware_cfg.provision.services import BROKER, DAEMON, HUB

Target = tuple[str, object, bool]
_NEXT_DIAGNOSIS = """
from paho.mqtt.subscribe import simple
login = {"username": "phone", "password": open("/etc/leafedge/secrets/phone").read().strip()}
print(simple("leafedge/bed-1/diagnosis", hostname="127.0.0.1", retained=False, auth=login).payload.decode())
"""
_PAGE = "from urllib.request import urlopen; print(urlopen('http://192.0.2.1:8080/', timeout=5).status)"


class Board:
    def __init__(self, root: Path, systemd: str) -> None:
        self.root, self.systemd = root, systemd

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        entering = ["nsenter", "--target", self.systemd, "--all", "--root", "--wd"]
        environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "LANG": "C.UTF-8"}
        return subprocess.run([*entering, *command], capture_output=True, text=True, env=environment)

    def show(self, unit: str, name: str) -> str:
        return self.run("systemctl", "show", "--value", f"--property={name}", unit).stdout.strip()

    def megabytes(self, unit: str) -> int:
        memory = self.run("cat", f"/proc/{self.show(unit, 'MainPID')}/smaps_rollup").stdout
        return round(int(re.findall(r"Pss: +(\d+) kB", memory)[0]) * 1024 / 1e6)

    def publishes(self) -> bool:
        return '"status"' in self.run("timeout", "10", PYTHON, "-c", _NEXT_DIAGNOSIS).stdout

    def serves(self) -> bool:
        return self.run(PYTHON, "-c", _PAGE).stdout.strip() == "200"


def seconds_until(condition: Callable[[], object], limit: float = 240) -> float | None:
    started = time.monotonic()
    while not condition():
        if time.monotonic() - started > limit:
            return None
        time.sleep(0.5)
    return time.monotonic() - started


def timed(name: str, condition: Callable[[], object]) -> Target:
    seconds = seconds_until(condition)
    return name, "never" if seconds is None else f"after {seconds:.0f} s", seconds is not None


@contextmanager
def booted(root: Path) -> Iterator[Board]:
    options = ("--boot", "--private-network", "--console=passive", "--link-journal=no")
    with subprocess.Popen(nspawn(root, *options), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as container:
        children = Path(f"/proc/{container.pid}/task/{container.pid}/children")

        def systemd() -> list[str]:
            return [
                pid for pid in children.read_text().split() if Path(f"/proc/{pid}/root/run/systemd/system").is_dir()
            ]

        try:
            time.sleep(2)  # Until then, the child is nspawn's own helper.
            seconds_until(systemd)
            board = Board(root, *systemd())
            # Pairing needs an address other than loopback. Both ends of this cable are inside.
            network = "link add lan type veth peer name end\naddr add 192.0.2.1/24 dev lan\n"
            network += "link set lan up\nlink set end up\n"
            subprocess.run(
                ["nsenter", "-t", board.systemd, "-n", "ip", "-batch", "-"], input=network.encode(), check=True
            )
            yield board
        finally:
            container.terminate()


def recovery(board: Board) -> Iterator[Target]:
    yield timed("Boots and publishes", board.publishes)
    yield timed("The hub serves its page", board.serves)
    for unit, works, harms in (
        (DAEMON, board.publishes, (signal.SIGKILL, signal.SIGSTOP)),
        (HUB, board.serves, (signal.SIGKILL, signal.SIGSTOP)),
        (BROKER, board.publishes, (signal.SIGKILL,)),
    ):
        for harm in harms:
            yield _survives(board, unit, harm, works)
    # Each has now outlived its watchdog's period while the other was frozen.
    restarts = [board.show(unit, "NRestarts") for unit in (DAEMON, HUB)]
    yield "No restarts but those two each", " and ".join(restarts), restarts == ["2", "2"]


def _survives(board: Board, unit: str, harm: signal.Signals, works: Callable[[], bool]) -> Target:
    before = board.show(unit, "MainPID")
    board.run("systemctl", "kill", "--kill-whom=main", f"--signal={harm.name}", unit)
    return timed(f"{unit} comes back from {harm.name}", lambda: board.show(unit, "MainPID") != before and works())


def sandbox(board: Board) -> Iterator[Target]:
    for unit in (DAEMON, HUB):
        rating = re.findall(r"level for \S+ ([\d.]+)", board.run("systemd-analyze", "security", unit).stdout)[0]
        yield f"{unit} is rated 3.0 or lower", rating, float(rating) <= 3
    process = board.show(DAEMON, "MainPID")
    user, status = (board.run(*command, f"/proc/{process}/status").stdout for command in (["stat", "-c%U"], ["cat"]))
    confined = all(line in status for line in ("Seccomp:\t2", "NoNewPrivs:\t1", "CapBnd:\t0000000000000000"))
    yield "The daemon is unprivileged and filtered", user.strip(), confined and user.strip() == "leafedge"
    # A stand-in for a camera that is plugged in after the service has started.
    board.run("sh", "-c", "mknod -m 660 /dev/video0 c 1 5 && chgrp video /dev/video0")
    as_daemon = ("nsenter", "-t", process, "-m", "setpriv", "--reuid=leafedge", "--regid=leafedge", "--init-groups")
    camera, key = (
        board.run(*as_daemon, "head", "-c1", path).returncode == 0
        for path in ("/dev/video0", "/etc/leafedge/secrets/signing-key.pem")
    )
    yield "It can open a late device node, and not the signing key", f"{camera}, {key}", camera and not key


def commands(board: Board) -> Iterator[Target]:
    for command in (["doctor"], ["pair"], ["ship", "coffee", "--to", "all"], ["provision", "--invite", "bed-2"]):
        result = board.run("leafedge", *command)
        yield f"`leafedge {' '.join(command)}`", result.stderr.strip() or "exits 0", result.returncode == 0
    strays = board.run("find", "/var/lib/leafedge", "/var/lib/leafedge-hub", "-user", "root").stdout.split()
    yield "They leave no file of root's in the state folders", len(strays), not strays
    # A video is read in a child process by Debian's OpenCV, as a real camera is.
    _write_video(board.root / "srv/leaves.avi")
    board.run("leafedge", "provision", "--camera", "{type: video, path: /srv/leaves.avi, every: 0}")
    yield timed("A camera's process works in the sandbox", board.publishes)
    config = board.root / "etc/leafedge/device.yaml"
    sound = config.read_text()
    config.write_text(sound + "intervall: 3\n")
    board.run("systemctl", "restart", DAEMON)
    time.sleep(12)
    state = [board.show(DAEMON, name) for name in ("ActiveState", "ExecMainStatus")]
    yield "A bad config stops it for good", ", status ".join(state), state == ["failed", "78"]
    config.write_text(sound)
    board.run("leafedge", "provision", "--undo")
    state = [board.show(unit, "ActiveState") for unit in (HUB, BROKER)]
    yield "Undo stops the hub and leaves Debian's broker", " and ".join(state), state == ["inactive", "active"]
    board.run("leafedge", "provision", "--camera", "simulated")
    yield timed("Provisioning again brings both back", lambda: board.publishes() and board.serves())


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
    inside(root, "rm", "-rf", "/var/lib/leafedge", "/var/lib/leafedge-hub", "/var/lib/mosquitto/mosquitto.db")
    install(root, "--device", "bed-1", "--camera", "simulated", "--board", "pi-4", runtime="tflite-runtime")
    config = root / "etc/leafedge/device.yaml"
    config.write_text(config.read_text().replace("interval: 1\n", "") + "interval: 1\n")
    found = libraries(root)
    own = re.search(r"tflite_runtime, numpy 1\.\S+ from apt, OpenCV \S+ from apt", found)
    targets: list[Target] = [("Debian's own numpy 1.x and OpenCV, with tflite-runtime", found, bool(own))]
    if arguments.photos:
        same, count, gap = compare_diagnoses(root, arguments.photos, "beans")
        print(f"The same status and labels as here on {same} of {count} photos, with scores within {gap:.3f}.")
    with booted(root) as board:
        for checks in (recovery, sandbox, commands):
            targets += checks(board)
        print(f"The daemon takes {board.megabytes(DAEMON)} MB (PSS), and the hub {board.megabytes(HUB)} MB.\n")
    print_targets(targets)


if __name__ == "__main__":
    main()
