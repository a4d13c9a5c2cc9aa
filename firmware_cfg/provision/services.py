"""The units, with their users, credentials and file permissions."""

import re
import sys
from pathlib import Path

from edge.config.camera import RtspConfig
from edge.config.device import DeviceConfig, HubConfig
from edge.config.mqtt import TlsConfig
from edge.errors import ConfigError
from firmware_cfg.provision import broker
from firmware_cfg.provision.boards import BOARDS
from firmware_cfg.provision.configs import DEVICE_CONFIG, HUB_CONFIG
from firmware_cfg.provision.plan import ETC, SECRETS, Plan
from firmware_cfg.provision.record import Setup

DAEMON, HUB, WIFI, BROKER = "leafedge.service", "leafedge-hub.service", "leafedge-wifi.service", "mosquitto.service"
UNITS = "etc/systemd/system"
USERS, PERMISSIONS = "etc/sysusers.d/leafedge.conf", "etc/tmpfiles.d/leafedge.conf"
PROGRAM = "/opt/leafedge/bin/leafedge"
_SOURCES = Path(__file__).parent.with_name("units")


def plan_services(plan: Plan, setup: Setup, device: HubConfig | None, hub: HubConfig | None) -> None:
    board, users = BOARDS[setup.board], []
    permissions = [f"z /{ETC} 0755 root root", f"z /{SECRETS} 0700 root root"]
    for unit, path, config in ((DAEMON, DEVICE_CONFIG, device), (HUB, HUB_CONFIG, hub)):
        if config:
            user = unit.removesuffix(".service")
            _install(plan, unit)
            plan.generate(f"{UNITS}/{unit}.d/10-credentials.conf", _credentials(plan, config))
            users.append(f'u {user} - "leafedge" /var/lib/{user}')
            permissions.append(f"z /{path} 0640 root {user}")
    if device:
        # Not SupplementaryGroups, where a group that is missing stops the service. These lines make it.
        users += [f"m leafedge {group}" for group in board.groups]
        if board.drop_in:
            plan.generate(f"{UNITS}/{DAEMON}.d/10-board.conf", (_SOURCES / board.drop_in).read_text())
    if setup.role == "main":
        plan.generate(f"{UNITS}/{BROKER}.d/10-leafedge.conf", (_SOURCES / "mosquitto.conf").read_text())
        permissions += [f"z /{path} 0600 mosquitto mosquitto" for path in (broker.PASSWORDS, broker.ACL)]
    if setup.wifi:
        _install(plan, WIFI)
    plan.generate(USERS, "\n".join(users) + "\n")
    # Owners are set on the board, at boot, since an image's user numbers are not those of the computer that holds it.
    plan.generate(PERMISSIONS, "\n".join(permissions) + "\n")


def _install(plan: Plan, unit: str) -> None:
    plan.generate(f"{UNITS}/{unit}", (_SOURCES / unit).read_text().replace(PROGRAM, _program(plan)))
    plan.link(f"{UNITS}/multi-user.target.wants/{unit}", f"../{unit}")


def _program(plan: Plan) -> str:
    if not plan.live or Path(PROGRAM).exists():
        return PROGRAM
    program = Path(sys.executable).with_name("leafedge")
    # The units hide home folders and /tmp.
    if program.exists() and all(
        re.fullmatch(r"/(opt|usr|srv)/[\w./-]+", str(path)) for path in (program, Path(sys.executable).resolve())
    ):
        return str(program)
    raise ConfigError(f"a service cannot run leafedge from {sys.prefix}; install it with sudo firmware_cfg/install.sh")


def _credentials(plan: Plan, config: HubConfig) -> str:
    """systemd hands a service the secrets that its config names, so the files can be root's alone."""
    camera = config.camera if isinstance(config, DeviceConfig) else None
    files = {
        "mqtt-password": config.mqtt.password_file,
        "mqtt-key": config.mqtt.tls.key if isinstance(config.mqtt.tls, TlsConfig) else None,
        "camera-password": camera.password_file if isinstance(camera, RtspConfig) else None,
        "ntfy-token": config.hub.ntfy.token_file if config.hub.ntfy else None,
    }
    lines = ["[Service]"]
    for name, file in files.items():
        if file:
            path = str(file.relative_to(plan.root if file.is_relative_to(plan.root) else "/"))
            if re.search(r"\\|\.\./", path) or plan.read(path) is None:
                raise ConfigError(f"{plan.root / path}: must be a file that holds the {name}, with no .. or \\ in it")
            lines.append(f"LoadCredential={name}:/{path.replace('%', '%%')}")
    return "\n".join(lines) + "\n"
