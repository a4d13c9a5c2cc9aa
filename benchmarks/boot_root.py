"""A Debian 12 root with leafedge installed by the boards' own script. Needs root, debootstrap and systemd-container."""

import json
import ssl
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PYTHON = "/opt/leafedge/bin/python"
_PRINT_LIBRARIES = """
import cv2, numpy, platform
from edge.vision.runtime import Interpreter
print(f"Python {platform.python_version()}", Interpreter.__module__.partition(".")[0], sep=", ", end="")
for name, module in {"numpy": numpy, "OpenCV": cv2}.items():
    print(f", {name} {module.__version__} from", "apt" if module.__file__.startswith("/usr/lib") else "pip", end="")
"""


def nspawn_command(root: Path, *arguments: str) -> list[str]:
    return ["systemd-nspawn", "--quiet", "--register=no", "--keep-unit", f"--directory={root}", *arguments]


def run_in_root(root: Path, *arguments: str) -> str:
    """Run a command in a root that has not been booted, with no network, and return its output."""
    command = nspawn_command(root, "--pipe", "--private-network", *arguments)
    return subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True).stdout


def bootstrap(root: Path, architecture: str | None = None) -> None:
    """Install roughly the packages of a freshly flashed board. A root that is already there is used again."""
    if not (root / "usr/bin/python3").is_symlink():
        options = ["--variant=minbase", "--include=systemd,systemd-sysv,udev,dbus,ca-certificates,python3"]
        if architecture:
            options.append(f"--arch={architecture}")
        subprocess.run(["debootstrap", *options, "bookworm", root], check=True, stdout=sys.stderr)
    # Installing borrows the host's network, where apt must not start a broker.
    (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
    (root / "usr/sbin/policy-rc.d").chmod(0o755)


def install(root: Path, *options: str, runtime: str = "", wrapper: Sequence[str] = ()) -> None:
    """Run install.sh in the root. `wrapper`, here and below, is a command there that runs the rest of its arguments."""
    mounts = [f"--bind-ro={CHECKOUT}:/mnt", f"--bind-ro={ssl.get_default_verify_paths().cafile}:/run/ca.pem"]
    variables = ["--setenv=PIP_CERT=/run/ca.pem", f"--setenv=LEAFEDGE_RUNTIME={runtime}"]
    container = nspawn_command(root, "--pipe", "--resolv-conf=replace-host", *mounts, *variables)
    command = [*container, *wrapper, "/mnt/firmware_cfg/install.sh", *options]
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)


def describe_libraries(root: Path, *wrapper: str) -> str:
    return run_in_root(root, *wrapper, PYTHON, "-c", _PRINT_LIBRARIES)


def compare_diagnoses(root: Path, photos: Path, model: str, *wrapper: str) -> tuple[int, int, float]:
    """Diagnose photos both on this computer and in the root.

    Return how many got the same status and labels, how many there are, and the largest difference in a score.
    """
    arguments = ["-m", "leafedge", "diagnose", "--model", model, "--json", "--threads", "1"]
    here = subprocess.run([sys.executable, *arguments, photos], check=True, stdout=subprocess.PIPE, text=True).stdout
    there = run_in_root(root, f"--bind-ro={photos.resolve()}:/mnt", *wrapper, PYTHON, *arguments, "/mnt")
    pairs = list(zip(map(json.loads, here.splitlines()), map(json.loads, there.splitlines()), strict=True))
    same = sum((ours["status"], ours["labels"]) == (theirs["status"], theirs["labels"]) for ours, theirs in pairs)
    gaps = [abs(score - theirs["scores"][label]) for ours, theirs in pairs for label, score in ours["scores"].items()]
    return same, len(pairs), max(gaps)
