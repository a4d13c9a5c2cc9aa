"""The configs of the daemon, the hub and `leafedge ship`.

Their paths are relative, so they also work in an image that is mounted on another computer.
"""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from edge.config.device import DeviceConfig, HubConfig
from edge.config.loader import Settings, SettingsFile
from edge.errors import ConfigError
from firmware_cfg.provision.boards import BOARDS
from firmware_cfg.provision.broker import DEVICE, HUB, OPERATOR
from firmware_cfg.provision.keys import PUBLIC_KEY, SIGNING_KEY
from firmware_cfg.provision.plan import ETC, PRIVATE, SECRETS, Plan
from firmware_cfg.provision.record import Setup


def set_keys(text: str, values: dict[str, Any]) -> str:
    for key, value in values.items():
        root = yaml.compose(text, yaml.BaseLoader)
        # A line added after braces, or after indented keys, would not belong with them.
        if isinstance(root, yaml.MappingNode) and (root.flow_style or root.start_mark.column):
            return set_keys("", yaml.load(text, yaml.BaseLoader) | values)
        flow = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf)
        line = f"{key}: {flow.strip()[1:-1]}"
        spans = [
            (name.start_mark.index, _end(node)) for name, node in (root.value if root else ()) if name.value == key
        ]
        if spans:
            start, end = spans[0]
            text = text[:start] + line + text[len(text[:end].rstrip()) :]
        else:
            text += f"{line}\n" if text.endswith("\n") or not text else f"\n{line}\n"
    return text


def _end(node: yaml.Node) -> int:
    """An indented section's own end mark lies past the comments that follow it."""
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        return _end(node.value[-1][1])
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _end(node.value[-1])
    return int(node.end_mark.index)


DEVICE_CONFIG, HUB_CONFIG, OPERATOR_CONFIG = (f"{ETC}/{name}.yaml" for name in ("device", "hub", "operator"))
MODEL = f"{ETC}/model.tflite"
GROUP_ONLY = 0o640
"""A camera's or a push server's address may hold a password."""
_HEADER = "# Yours to edit: provisioning keeps it. Then run `sudo leafedge provision` to restart with the changes.\n"


@dataclass(frozen=True)
class Edits:
    given: dict[str, Any]
    """Keys that replace the owner's, because an option or a bundle says so."""
    defaults: dict[str, Any]
    """Keys for where the owner has none."""
    first: bool
    """Only the first run adds defaults, so a key that the owner deletes stays deleted."""
    reconnect: bool
    """Whether the broker has been named anew."""


def plan_device_config(plan: Plan, setup: Setup, edits: Edits) -> DeviceConfig:
    board = BOARDS[setup.board]
    defaults = {"device": hostname(plan), "camera": {"type": board.camera}, "hot": board.hot} | edits.defaults
    defaults |= {"state_dir": "../../var/lib/leafedge", "update_key": Path(PUBLIC_KEY).name}
    _check_options(edits.given)
    return _edit(plan, DEVICE_CONFIG, DeviceConfig, defaults, edits.given, _connection(setup, DEVICE), edits)


def plan_hub_configs(plan: Plan, setup: Setup, edits: Edits) -> HubConfig:
    operator: dict[str, Any] = {"mqtt": _connection(setup, OPERATOR)}
    if not setup.own_key:
        operator["signing_key"] = str(Path(SIGNING_KEY).relative_to(ETC))
    plan.generate(OPERATOR_CONFIG, set_keys("# What `leafedge ship` reads.\n", operator), PRIVATE)
    defaults = {"hub": {"host": "0.0.0.0", "port": 8080}, "state_dir": "../../var/lib/leafedge-hub"}
    given = {key: value for key, value in edits.given.items() if key == "language"}
    return _edit(plan, HUB_CONFIG, HubConfig, defaults, given, _connection(setup, HUB), edits)


def read_keys(plan: Plan, path: str) -> dict[str, Any]:
    """A config's keys, with every value as text."""
    content = plan.read(path)
    if content is None:
        return {}
    SettingsFile(plan.locate(path), content)
    return dict(yaml.load(content, yaml.BaseLoader))


def hostname(plan: Plan) -> str:
    found = re.search(r"(?m)^\w[\w-]{0,62}", plan.text("etc/hostname"))
    return found[0] if found else "leafedge-1"


def parse_camera(text: str) -> Any:
    """A camera's type, or its whole section in braces."""
    try:
        return yaml.load(text, yaml.BaseLoader) if text.lstrip().startswith("{") else {"type": text}
    except (yaml.YAMLError, RecursionError):
        raise ConfigError("--camera takes a type like usb, or a section like '{type: usb, rotation: 180}'") from None


def _connection(setup: Setup, account: str) -> dict[str, Any]:
    username, secret = (account, account) if setup.role == "main" else (setup.username, DEVICE)
    login = {"username": username, "password_file": f"{Path(SECRETS).name}/{secret}"} if username else {}
    return {"host": setup.host, "port": setup.port} | login


def _edit(
    plan: Plan,
    path: str,
    kind: type[Settings],
    defaults: dict[str, Any],
    given: dict[str, Any],
    connection: dict[str, Any],
    edits: Edits,
) -> Settings:
    owners = read_keys(plan, path)
    fresh = edits.first or not owners
    values = {key: value for key, value in defaults.items() if fresh and key not in owners} | given
    mqtt = owners.get("mqtt", {})
    if isinstance(mqtt, dict):
        if edits.reconnect:
            values["mqtt"] = mqtt | connection
        elif fresh and mqtt.get("host", "localhost") in ("localhost", connection["host"]):
            values["mqtt"] = connection | mqtt
    try:
        content = set_keys(plan.text(path).removeprefix("\ufeff") or _HEADER, values).encode()
    except (yaml.YAMLError, UnicodeError):
        raise ConfigError(f"{plan.locate(path)}: cannot be edited; save it in UTF-8, with no YAML anchors") from None
    plan.give(path, content, GROUP_ONLY)
    return SettingsFile(plan.locate(path), content).read(kind)


def _check_options(given: dict[str, Any]) -> None:
    """On their own, so that a mistake in an option is not blamed on a line of the config."""
    check_keys({"device": "any", "camera": {"type": "usb"}} | given, DeviceConfig)


def check_keys(values: dict[str, Any], kind: type[Settings]) -> None:
    try:
        SettingsFile(Path("options"), yaml.safe_dump(values).encode()).read(kind)
    except ConfigError as error:
        raise ConfigError(str(error).partition(": ")[2]) from None
