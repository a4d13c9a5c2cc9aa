"""Making a system take up the files that have changed."""

import os
import shutil
import subprocess
from pathlib import Path

from edge.errors import ConfigError
from firmware_cfg.provision import broker
from firmware_cfg.provision.changes import Change
from firmware_cfg.provision.plan import Plan
from firmware_cfg.provision.record import Setup
from firmware_cfg.provision.services import BROKER, DAEMON, HUB, PERMISSIONS, UNITS, USERS


def systemd_runs() -> bool:
    return Path("/run/systemd/system").is_dir()


def unit_state(unit: str) -> str | None:
    """Such as `active` or `failed`; None where systemd has no such unit."""
    if not (systemd_runs() and Path("/", UNITS, unit).exists()):
        return None
    return subprocess.run(["systemctl", "is-active", unit], capture_output=True, text=True).stdout.strip()


def check_system(plan: Plan, setup: Setup) -> None:
    if _has_users(plan) and os.geteuid() != 0:
        raise ConfigError("provisioning writes to /etc and adds users; run it with sudo")
    if _has_users(plan) and not shutil.which("systemd-sysusers"):
        raise ConfigError("systemd-sysusers is missing; provision from a system that has systemd")
    needed = {
        "mosquitto": ("mosquitto", setup.role == "main"),
        "nmcli": ("network-manager", setup.wifi),
        "dnsmasq": ("dnsmasq-base", setup.wifi and setup.role != "joined"),
    }
    for program, (package, used) in needed.items():
        if plan.live and plan.entries and used and not shutil.which(program, path="/usr/sbin:/usr/bin"):
            raise ConfigError(f"{program} is not installed; run sudo apt install {package}")


def stop_removed(plan: Plan, changes: list[Change]) -> None:
    for unit in (DAEMON, HUB):
        if plan.live and systemd_runs() and Change("remove", f"{UNITS}/{unit}") in changes:
            _run("systemctl", "stop", unit)


def activate(plan: Plan, changes: list[Change], *, restart: bool) -> None:
    """Wi-Fi and boot settings wait for a reboot, since an access point would cut off whoever is logged in."""
    if USERS in plan.entries and _has_users(plan):
        _run("systemd-sysusers", f"--root={plan.root}", Path(USERS).name)
    if not (plan.live and systemd_runs()):
        return
    changed = {change.path for change in changes if change.action != "keep"}
    if PERMISSIONS in plan.entries:
        _run("systemd-tmpfiles", "--create", f"/{PERMISSIONS}")
    if any(path.endswith(".rules") for path in changed) and Path("/run/udev/control").exists():
        _run("udevadm", "control", "--reload")
        _run("udevadm", "trigger", *(f"--subsystem-match={name}" for name in ("dma_heap", "usb", "apex")))
    _run("systemctl", "daemon-reload")
    if broker.CONFIG in plan.entries:
        _run("systemctl", "enable", BROKER)
        _run("systemctl", "restart" if broker.CONFIG in changed else "reload-or-restart", BROKER)
    elif broker.CONFIG in changed:
        _run("systemctl", "try-restart", BROKER)
    for unit in (HUB, DAEMON):
        if restart and f"{UNITS}/{unit}" in plan.entries:
            _run("systemctl", "restart", unit)


def _has_users(plan: Plan) -> bool:
    """Whether the root is a system's, and not just a folder."""
    return plan.read("etc/passwd") is not None


def _run(*command: str) -> None:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        where = f"see journalctl -u {command[-1]}" if command[-1].endswith(".service") else result.stderr.strip()
        raise ConfigError(f"`{' '.join(command)}` failed ({' '.join(where.split())}); then provision again")
