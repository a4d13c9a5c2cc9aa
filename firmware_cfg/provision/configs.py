"""The configs of the daemon, the hub and `leafedge ship`, and the update keys that they name.

The paths in the configs are relative, so that they also work in an image that is mounted on another computer.
"""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from edge.config.device import DeviceConfig, HubConfig
from edge.config.loader import SettingsFile
from edge.errors import ConfigError
from edge.updates.keys import SigningKey, generate_private_key
from firmware_cfg.provision.boards import BOARDS
from firmware_cfg.provision.broker import DEVICE_ACCOUNT, HUB_ACCOUNT, OPERATOR_ACCOUNT
from firmware_cfg.provision.certificates import CA_FILE
from firmware_cfg.provision.plan import CONFIG_DIR, PRIVATE_MODE, SECRETS_DIR, Plan, append_lines
from firmware_cfg.provision.record import BoardSetup

DEVICE_CONFIG = f"{CONFIG_DIR}/device.yaml"
HUB_CONFIG = f"{CONFIG_DIR}/hub.yaml"
OPERATOR_CONFIG = f"{CONFIG_DIR}/operator.yaml"
MODEL_FILE = f"{CONFIG_DIR}/model.tflite"
PUBLIC_KEY_FILE = f"{CONFIG_DIR}/update-key.pem"
SIGNING_KEY_FILE = f"{SECRETS_DIR}/signing-key.pem"
_CONFIG_MODE = 0o640
"""Only the service's group may read its config, since a camera's or a push server's address may hold a password."""
_HEADER = "# Yours to edit: provisioning keeps it. Then run `sudo leafedge provision` to restart with the changes.\n"

_Config = TypeVar("_Config", bound=HubConfig)


@dataclass(frozen=True)
class ConfigEdits:
    """What one run of provisioning changes in the configs. By default it changes nothing."""

    overrides: dict[str, Any] = field(default_factory=dict)
    """Values from an option or a bundle that replace the owner's."""
    defaults: dict[str, Any] = field(default_factory=dict)
    """Values for keys that the owner has not set."""
    is_first_run: bool = False
    """Only the first run adds defaults, so that a key that the owner deletes stays deleted."""
    has_new_broker: bool = False
    """Whether this run names the broker or its account, which then replace those in the configs."""


def plan_device_config(plan: Plan, setup: BoardSetup, edits: ConfigEdits) -> DeviceConfig:
    """Plan the daemon's config, and return it as the daemon will read it."""
    board = BOARDS[setup.board]
    defaults = {
        "device": read_hostname(plan),
        "camera": {"type": board.camera},
        "hot": board.hot_celsius,
        **edits.defaults,
        "state_dir": "../../var/lib/leafedge",
        "update_key": Path(PUBLIC_KEY_FILE).name,
    }
    # The options are first checked alone, so that a mistake in one is not blamed on a line of the config.
    validate_values({"device": "any", "camera": {"type": "usb"}} | edits.overrides, DeviceConfig)
    edits = replace(edits, defaults=defaults)
    return _plan_config(plan, DEVICE_CONFIG, DeviceConfig, edits, _make_mqtt_section(setup, DEVICE_ACCOUNT))


def plan_hub_config(plan: Plan, setup: BoardSetup, edits: ConfigEdits) -> HubConfig:
    """Plan the hub's config, and return it as the hub will read it. Of the overrides, it takes only the language."""
    defaults = {"hub": {"host": "0.0.0.0", "port": 8080}, "state_dir": "../../var/lib/leafedge-hub"}
    overrides = {key: value for key, value in edits.overrides.items() if key == "language"}
    edits = replace(edits, defaults=defaults, overrides=overrides)
    return _plan_config(plan, HUB_CONFIG, HubConfig, edits, _make_mqtt_section(setup, HUB_ACCOUNT))


def plan_operator_config(plan: Plan, setup: BoardSetup) -> None:
    values: dict[str, Any] = {"mqtt": _make_mqtt_section(setup, OPERATOR_ACCOUNT)}
    if not setup.own_key:
        values["signing_key"] = str(Path(SIGNING_KEY_FILE).relative_to(CONFIG_DIR))
    plan.add_generated(OPERATOR_CONFIG, set_yaml_keys("# What `leafedge ship` reads.\n", values), PRIVATE_MODE)


def plan_key_pair(plan: Plan) -> None:
    """Plan a key pair, unless the board has a public key: its fleet would refuse updates signed with a new one."""
    if plan.read(PUBLIC_KEY_FILE) is None:
        private_key = plan.read(SIGNING_KEY_FILE) or generate_private_key()
        plan.add_owned(SIGNING_KEY_FILE, private_key, PRIVATE_MODE)
        plan.add_owned(PUBLIC_KEY_FILE, SigningKey(private_key, str(plan.locate(SIGNING_KEY_FILE))).public)


def plan_public_key(plan: Plan, pem: bytes, source: Path) -> None:
    """Plan a public key that comes from the file `source`. One with a private key beside it is refused."""
    try:
        is_usable = b"PRIVATE" not in pem and isinstance(load_pem_public_key(pem), Ed25519PublicKey)
    except (ValueError, UnsupportedAlgorithm):
        is_usable = False
    if not is_usable:
        raise ConfigError(f"{source}: holds no Ed25519 public key; `leafedge ship --new-key FILE` makes FILE.pub")
    plan.add_owned(PUBLIC_KEY_FILE, pem)


def read_config_values(plan: Plan, path: str) -> dict[str, Any]:
    """Return what a config says, with every scalar as text, or nothing if there is no such file."""
    content = plan.read(path)
    if content is None:
        return {}
    SettingsFile(plan.locate(path), content)  # Raises a `ConfigError` that names the line, if the YAML is bad.
    return dict(yaml.load(content, yaml.BaseLoader))


def read_hostname(plan: Plan) -> str:
    match = re.search(r"(?m)^\w[\w-]{0,62}", plan.read_text("etc/hostname"))
    return match[0] if match else "leafedge-1"


def validate_values(values: dict[str, Any], schema: type[msgspec.Struct]) -> None:
    """Check values from the command line as a config's are checked. The `ConfigError` names no file or line."""
    try:
        SettingsFile(Path("options"), yaml.safe_dump(values).encode()).read(schema)
    except ConfigError as error:
        _location, _, problem = str(error).partition(": ")
        raise ConfigError(problem) from None


def set_yaml_keys(text: str, values: dict[str, Any]) -> str:
    """Set top-level keys in YAML text, each on one line, and keep the other lines and their comments."""
    for key, value in values.items():
        root = yaml.compose(text, yaml.BaseLoader)
        if isinstance(root, yaml.MappingNode) and (root.flow_style or root.start_mark.column):
            # A line added after braces, or after indented keys, would not belong with them. So write all keys afresh.
            return set_yaml_keys("", yaml.load(text, yaml.BaseLoader) | values)
        line = f"{key}: {_format_yaml_value(value)}"
        for key_node, value_node in root.value if root else ():
            if key_node.value == key:
                end = len(text[: _find_end_index(value_node)].rstrip())
                text = text[: key_node.start_mark.index] + line + text[end:]
                break
        else:
            text = append_lines(text, f"{line}\n")
    return text


def _format_yaml_value(value: Any) -> str:
    """Write a value on one line. It is dumped inside a list, since a bare scalar would get an end-of-document mark."""
    as_list = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf)
    return as_list.strip()[1:-1]


def _find_end_index(node: yaml.Node) -> int:
    """Return where a value's text ends. An indented section's own end mark lies past the comments that follow it."""
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        return _find_end_index(node.value[-1][1])
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _find_end_index(node.value[-1])
    return int(node.end_mark.index)


def _make_mqtt_section(setup: BoardSetup, account: str) -> dict[str, Any]:
    """Return a config's `mqtt` section. On another's broker, all programs share one login in place of `account`."""
    section: dict[str, Any] = {"host": setup.host, "port": setup.port}
    secrets_dir = Path(SECRETS_DIR).name
    if setup.role == "main":
        section |= {"username": account, "password_file": f"{secrets_dir}/{account}"}
    elif setup.username:
        section |= {"username": setup.username, "password_file": f"{secrets_dir}/{DEVICE_ACCOUNT}"}
    if setup.has_ca:
        section["tls"] = {"ca": Path(CA_FILE).name}
        if setup.role == "joined":
            # The farm's authority signs for its broker alone, so the signature identifies it at any address.
            section["tls"]["verify_hostname"] = False
    return section


def _plan_config(plan: Plan, path: str, schema: type[_Config], edits: ConfigEdits, mqtt: dict[str, Any]) -> _Config:
    """Plan the owner's config with the edits and the `mqtt` section merged in, and return it parsed."""
    owner_values = read_config_values(plan, path)
    is_new = edits.is_first_run or not owner_values
    values = {}
    if is_new:
        values = {key: value for key, value in edits.defaults.items() if key not in owner_values}
    values |= edits.overrides
    owner_mqtt = owner_values.get("mqtt", {})
    if isinstance(owner_mqtt, dict):  # Anything else is a mistake, which parsing the result reports.
        if edits.has_new_broker:
            values["mqtt"] = owner_mqtt | mqtt
            if "tls" in mqtt and isinstance(owner_mqtt.get("tls"), dict):  # It may name a client certificate.
                values["mqtt"]["tls"] = owner_mqtt["tls"] | mqtt["tls"]
        elif is_new and owner_mqtt.get("host", "localhost") in ("localhost", mqtt["host"]):
            values["mqtt"] = mqtt | owner_mqtt
    try:
        content = set_yaml_keys(plan.read_text(path).removeprefix("\ufeff") or _HEADER, values).encode()
    except (yaml.YAMLError, UnicodeError):
        raise ConfigError(f"{plan.locate(path)}: cannot be edited; save it in UTF-8, with no YAML anchors") from None
    plan.add_owned(path, content, _CONFIG_MODE)
    return SettingsFile(plan.locate(path), content).read(schema)
