"""The systemd services: planning their units, users, credentials and permissions, and starting and stopping them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from edge.config.device import DeviceConfig, HubConfig
from edge.config.mqtt import TlsConfig
from edge.errors import ConfigError
from firmware_cfg.provision.boards import BOARDS
from firmware_cfg.provision.broker import ACL_FILE, BROKER_CONFIG, PASSWORD_FILE, TLS_CONFIG
from firmware_cfg.provision.certificates import BROKER_CERTIFICATE_FILE
from firmware_cfg.provision.changes import FileChange
from firmware_cfg.provision.configs import DEVICE_CONFIG, HUB_CONFIG
from firmware_cfg.provision.plan import CONFIG_DIR, SECRETS_DIR, Plan
from firmware_cfg.provision.record import BoardSetup

DAEMON_UNIT = "leafedge.service"
HUB_UNIT = "leafedge-hub.service"
WIFI_UNIT = "leafedge-wifi.service"
WIFI_RETRY_UNIT = "leafedge-wifi-retry.service"
BROKER_UNIT = "mosquitto.service"
UNITS_DIR = "etc/systemd/system"
SYSUSERS_FILE = "etc/sysusers.d/leafedge.conf"
TMPFILES_FILE = "etc/tmpfiles.d/leafedge.conf"
INSTALLED_PROGRAM = "/opt/leafedge/bin/leafedge"
_TEMPLATES_DIR = Path(__file__).parent.with_name("units")
_VISIBLE_TO_SERVICES = re.compile(r"/(opt|usr|srv)/[\w./-]+")
"""Where a service can run a program from. The units hide home folders and /tmp."""


def plan_services(plan: Plan, setup: BoardSetup, device: DeviceConfig | None, hub: HubConfig | None) -> None:
    """Plan a service for each config that is given, with its user, its credentials and its files' owners."""
    board = BOARDS[setup.board]
    users = []
    permissions = [f"z /{CONFIG_DIR} 0755 root root", f"z /{SECRETS_DIR} 0700 root root"]
    for unit, config_path, config in ((DAEMON_UNIT, DEVICE_CONFIG, device), (HUB_UNIT, HUB_CONFIG, hub)):
        if config:
            user = unit.removesuffix(".service")
            _plan_unit(plan, unit)
            plan.add_generated(f"{UNITS_DIR}/{unit}.d/10-credentials.conf", _format_credentials(plan, config))
            users.append(f'u {user} - "leafedge" /var/lib/{user}')
            permissions.append(f"z /{config_path} 0640 root {user}")
    if device:
        # sysusers creates a group that is missing, whereas SupplementaryGroups would stop the service.
        users += [f"m leafedge {group}" for group in board.groups]
        if board.drop_in:
            plan.add_generated(f"{UNITS_DIR}/{DAEMON_UNIT}.d/10-board.conf", _read_template(board.drop_in))
    if setup.role == "main":
        plan.add_generated(f"{UNITS_DIR}/{BROKER_UNIT}.d/10-leafedge.conf", _read_template("mosquitto.conf"))
        permissions += [
            f"z /{path} 0600 mosquitto mosquitto" for path in (PASSWORD_FILE, ACL_FILE, BROKER_CERTIFICATE_FILE)
        ]
    if setup.wifi:
        _plan_unit(plan, WIFI_UNIT)
    if setup.wifi or setup.board != "generic":  # A generic computer's own Wi-Fi is left to whoever sits at it.
        _plan_unit(plan, WIFI_RETRY_UNIT)
        plan.add_generated(f"{CONFIG_DIR}/retry-wifi.sh", _read_template("retry-wifi.sh"))
    plan.add_generated(SYSUSERS_FILE, "\n".join(users) + "\n")
    # Owners are set on the board, at boot, since an image's user numbers are not those of the computer that holds it.
    plan.add_generated(TMPFILES_FILE, "\n".join(permissions) + "\n")


def check_prerequisites(plan: Plan, setup: BoardSetup) -> None:
    """Raise `ConfigError` if provisioning lacks root's rights, or a program that the setup needs."""
    if _has_user_database(plan):
        if os.geteuid() != 0:
            raise ConfigError("provisioning writes to /etc and adds users; run it with sudo")
        if not shutil.which("systemd-sysusers"):
            raise ConfigError("systemd-sysusers is missing; provision from a system that has systemd")
    if not plan.is_live or not plan.files:  # An image gets its packages later, and undoing needs none.
        return
    if setup.role == "main":
        _require_program("mosquitto", package="mosquitto")
    if setup.wifi:
        _require_program("nmcli", package="network-manager")
        if setup.role != "joined":
            _require_program("dnsmasq", package="dnsmasq-base")


def stop_removed_services(plan: Plan, changes: list[FileChange]) -> None:
    if plan.is_live and _is_systemd_running():
        for unit in (DAEMON_UNIT, HUB_UNIT, WIFI_RETRY_UNIT):
            if FileChange("remove", f"{UNITS_DIR}/{unit}") in changes:
                _run("systemctl", "stop", unit)


def activate_changes(plan: Plan, changes: list[FileChange], *, restart: bool) -> None:
    """Create the users, and make a running system take up the changed files. `restart` includes leafedge's services.

    Wi-Fi and boot settings wait for a reboot, since starting an access point would cut off whoever is logged in.
    """
    if SYSUSERS_FILE in plan.files and _has_user_database(plan):
        _run("systemd-sysusers", f"--root={plan.root}", Path(SYSUSERS_FILE).name)
    if not (plan.is_live and _is_systemd_running()):
        return
    changed = {change.path for change in changes if change.action != "keep"}
    if TMPFILES_FILE in plan.files:
        _run("systemd-tmpfiles", "--create", f"/{TMPFILES_FILE}")
    if any(path.endswith(".rules") for path in changed) and Path("/run/udev/control").exists():
        _run("udevadm", "control", "--reload")
        _run("udevadm", "trigger", *(f"--subsystem-match={name}" for name in ("dma_heap", "usb", "apex")))
    _run("systemctl", "daemon-reload")
    if BROKER_CONFIG in plan.files:
        _run("systemctl", "enable", BROKER_UNIT)
        # Reloading reads the accounts and the certificate again, but opens and closes no listener.
        _run("systemctl", "restart" if changed & {BROKER_CONFIG, TLS_CONFIG} else "reload-or-restart", BROKER_UNIT)
    elif changed & {BROKER_CONFIG, TLS_CONFIG}:
        _run("systemctl", "try-restart", BROKER_UNIT)
    for unit in (HUB_UNIT, DAEMON_UNIT):
        if restart and f"{UNITS_DIR}/{unit}" in plan.files:
            _run("systemctl", "restart", unit)


def read_unit_state(unit: str) -> str | None:
    """Return a unit's state on this computer, such as `active` or `failed`, or None if it is not installed."""
    if not (_is_systemd_running() and Path("/", UNITS_DIR, unit).exists()):
        return None
    return subprocess.run(["systemctl", "is-active", unit], capture_output=True, text=True).stdout.strip()


def _read_template(name: str) -> str:
    return (_TEMPLATES_DIR / name).read_text()


def _plan_unit(plan: Plan, unit: str) -> None:
    """Plan a unit, and the link that enables it."""
    plan.add_generated(f"{UNITS_DIR}/{unit}", _read_template(unit).replace(INSTALLED_PROGRAM, _find_program(plan)))
    plan.add_link(f"{UNITS_DIR}/multi-user.target.wants/{unit}", f"../{unit}")


def _find_program(plan: Plan) -> str:
    """Return the `leafedge` that the services run: the one from install.sh, or else the one that is running now."""
    if not plan.is_live or Path(INSTALLED_PROGRAM).exists():
        return INSTALLED_PROGRAM
    program = Path(sys.executable).with_name("leafedge")
    interpreter = Path(sys.executable).resolve()
    if program.exists() and all(_VISIBLE_TO_SERVICES.fullmatch(str(path)) for path in (program, interpreter)):
        return str(program)
    raise ConfigError(f"a service cannot run leafedge from {sys.prefix}; install it with sudo firmware_cfg/install.sh")


def _format_credentials(plan: Plan, config: HubConfig) -> str:
    """Return a drop-in that hands a service the secrets that its config names, so that only root need read them."""
    camera = config.camera if isinstance(config, DeviceConfig) else None
    files = {
        "mqtt-password": config.mqtt.password_file,
        "mqtt-key": config.mqtt.tls.key if isinstance(config.mqtt.tls, TlsConfig) else None,
        "camera-password": getattr(camera, "password_file", None),
        "hub-key": config.hub.tls.key if config.hub.tls else None,
        "ntfy-token": config.hub.ntfy.token_file if config.hub.ntfy else None,
    }
    lines = ["[Service]"]
    for name, file in files.items():
        if file:
            # A config's relative path has been resolved under the root, and an absolute one is the board's own.
            path = str(file.relative_to(plan.root if file.is_relative_to(plan.root) else "/"))
            if re.search(r"\\|\.\./", path) or plan.read(path) is None:
                raise ConfigError(f"{plan.root / path}: must be a file that holds the {name}, with no .. or \\ in it")
            lines.append(f"LoadCredential={name}:/{path.replace('%', '%%')}")
    return "\n".join(lines) + "\n"


def _is_systemd_running() -> bool:
    return Path("/run/systemd/system").is_dir()


def _has_user_database(plan: Plan) -> bool:
    """Return whether the root is that of a system, running or mounted, and not just a folder."""
    return plan.read("etc/passwd") is not None


def _require_program(program: str, *, package: str) -> None:
    if not shutil.which(program, path="/usr/sbin:/usr/bin"):
        raise ConfigError(f"{program} is not installed; run sudo apt install {package}")


def _run(*command: str) -> None:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        if command[-1].endswith(".service"):
            detail = f"see journalctl -u {command[-1]}"
        else:
            detail = " ".join(result.stderr.split())
        raise ConfigError(f"`{' '.join(command)}` failed ({detail}); then provision again")
