"""The options of `leafedge provision`, checked and merged with the choices of earlier runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from msgspec.structs import replace

from edge.advice import language_codes
from edge.config.loader import suggest
from edge.config.models import bundled_names
from edge.config.mqtt import MqttConfig
from edge.config.secrets import read_secret
from edge.errors import ConfigError
from edge.vision.model_file import load_model
from firmware_cfg.provision.boards import BOARDS, detect_board
from firmware_cfg.provision.broker import DEVICE_ACCOUNT, invited_account
from firmware_cfg.provision.bundle import JoinBundle
from firmware_cfg.provision.certificates import MAX_CA_BYTES, plan_trusted_ca
from firmware_cfg.provision.configs import MODEL_FILE, plan_public_key, validate_values
from firmware_cfg.provision.plan import Plan
from firmware_cfg.provision.record import DEFAULT_TLS_PORT, BoardRole, BoardSetup, WifiNetwork

_ROLE_DESCRIPTIONS = {"main": "runs its own broker", "joined": "has joined another", "guest": "uses a broker of yours"}
_MAIN_OPTIONS = ("tls_port", "plain_mqtt", "address")
_GUEST_OPTIONS = ("username", "password_file", "ca")
_FORBIDDEN_OPTIONS = {
    "main": _GUEST_OPTIONS,
    "joined": ("device", "hub_only", "access_point", "country", *_MAIN_OPTIONS, *_GUEST_OPTIONS),
    "guest": _MAIN_OPTIONS,
}


@dataclass(frozen=True, kw_only=True)
class ProvisionOptions:
    """The options that describe a board, as `leafedge provision --help` explains them. None keeps an earlier choice."""

    board: str | None = None
    device: str | None = None
    name: str | None = None
    camera: str | None = None
    sensor: str | None = None
    model: str | None = None
    language: str | None = None
    hub_only: bool | None = None
    access_point: str | None = None
    country: str | None = None
    public_key: Path | None = None
    port: int | None = None
    tls_port: int | None = None
    plain_mqtt: bool | None = None
    address: str | None = None
    broker: str | None = None
    ca: Path | None = None
    username: str | None = None
    password_file: Path | None = None
    join: Path | None = None


def choose_setup(
    plan: Plan, options: ProvisionOptions, previous: BoardSetup | None, bundle: JoinBundle | None
) -> BoardSetup:
    """Apply the bundle and then the options to the previous setup. Raises `ConfigError` if they do not fit together."""
    role = _choose_role(options, previous, joining=bundle is not None)
    _check_options_fit_role(options, role)
    setup = previous or BoardSetup(board=detect_board(plan.root), role=role)
    if bundle:
        if setup.has_ca and not bundle.ca:
            raise ConfigError(f"{options.join}: made before TLS, which this board uses; invite {bundle.device} again")
        username = invited_account(DEVICE_ACCOUNT, bundle.device)
        setup = replace(
            setup, host=bundle.host, port=bundle.port, has_ca=bool(bundle.ca), username=username, wifi=bundle.wifi
        )
    if options.ca and not setup.has_ca:
        setup = replace(setup, has_ca=True, port=DEFAULT_TLS_PORT)
    chosen: dict[str, Any] = {
        "board": options.board,
        "hub_only": options.hub_only,
        "sensor": options.sensor,
        "host": options.broker,
        "port": options.port,
        "tls_port": options.tls_port,
        "plain_mqtt": options.plain_mqtt,
        "username": options.username,
    }
    setup = replace(setup, **{field: value for field, value in chosen.items() if value is not None})
    setup = replace(setup, wifi=_choose_wifi(options, setup.wifi))
    if options.sensor == "auto":
        setup = replace(setup, sensor=None)
    if options.public_key:
        setup = replace(setup, own_key=True)
    setup = add_address(setup, options.address)

    if setup.board not in BOARDS:
        raise ConfigError(f"there is no board {setup.board!r}; {suggest(setup.board, BOARDS)}")
    if setup.sensor and not BOARDS[setup.board].is_pi:
        raise ConfigError(f"--sensor is for a Raspberry Pi, not {setup.board}; pass --board, or --sensor auto")
    if setup.hub_only and any((options.device, options.name, options.camera, options.model)):
        raise ConfigError(
            "a hub on its own has no device, name, camera or model; leave them out, or pass --with-device"
        )
    if role == "main" and setup.port == setup.tls_port:
        raise ConfigError(f"plain MQTT and TLS cannot share port {setup.port}; choose another --port or --tls-port")
    if setup.plain_devices and not setup.plain_mqtt:
        names = ", ".join(setup.plain_devices)
        raise ConfigError(
            f"closing plain MQTT would cut off {names}; first --invite and join each again, or --remove it"
        )
    validate_values({"host": setup.host, "port": setup.port}, MqttConfig)
    return setup


def add_address(setup: BoardSetup, address: str | None) -> BoardSetup:
    """Add a name or an address to those that a main board's certificate lists."""
    if not address:
        return setup
    validate_values({"host": address}, MqttConfig)
    return replace(setup, addresses=tuple(sorted({*setup.addresses, address})))


def plan_option_files(plan: Plan, options: ProvisionOptions) -> dict[str, Any]:
    """Plan the model, key and password that the options bring, and return the options' values for the config."""
    values: dict[str, Any] = {key: getattr(options, key) for key in ("device", "name", "model", "language")}
    if options.camera is not None:
        values["camera"] = _parse_camera(options.camera)
    if options.language is not None and options.language not in language_codes():
        raise ConfigError(f"there is no language {options.language!r}; {suggest(options.language, language_codes())}")
    if options.model is not None and options.model.lower() not in bundled_names():
        plan.add_owned(MODEL_FILE, load_model(options.model).to_bytes())
        values["model"] = Path(MODEL_FILE).name
    if options.public_key:
        plan_public_key(plan, options.public_key.read_bytes(), options.public_key)
    if options.ca:
        with options.ca.open("rb") as stream:
            plan_trusted_ca(plan, stream.read(MAX_CA_BYTES + 1), options.ca)
    if options.password_file:
        password = read_secret("broker's password", options.password_file)
        if not password:
            raise ConfigError(f"{options.password_file}: empty; it must hold the broker's password")
        plan.ensure_password(DEVICE_ACCOUNT, password)
    return {key: value for key, value in values.items() if value is not None}


def _choose_role(options: ProvisionOptions, previous: BoardSetup | None, *, joining: bool) -> BoardRole:
    """Return the board's role, which the first run decides. Options that need another role are refused."""
    if previous:
        if (joining and previous.role != "joined") or (options.broker and previous.role == "main"):
            description = _ROLE_DESCRIPTIONS[previous.role]
            raise ConfigError(f"this board {description}; run `leafedge provision --undo --purge` first")
        return previous.role
    if joining:
        return "joined"
    return "guest" if options.broker else "main"


def _check_options_fit_role(options: ProvisionOptions, role: BoardRole) -> None:
    for name in _FORBIDDEN_OPTIONS[role]:
        if getattr(options, name):
            option = f"--{name.replace('_', '-')}"
            raise ConfigError(f"{option} is not for a board that {_ROLE_DESCRIPTIONS[role]}; leave it out")
    if bool(options.username) != bool(options.password_file):
        raise ConfigError("--username and --password-file go together; pass both")


def _choose_wifi(options: ProvisionOptions, previous: WifiNetwork | None) -> WifiNetwork | None:
    """Merge the Wi-Fi options with the previous network. An empty `--access-point` ends the network."""
    ssid = options.access_point
    country = options.country or ""
    if previous:
        ssid = previous.ssid if ssid is None else ssid
        country = country or previous.country
    if ssid:
        return WifiNetwork(ssid, country.upper())
    if options.country:
        raise ConfigError("--country goes with --access-point; pass both")
    return None


def _parse_camera(text: str) -> Any:
    """Turn `--camera`, which is a camera's type or its whole section in braces, into the config's section."""
    if not text.lstrip().startswith("{"):
        return {"type": text}
    try:
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        raise ConfigError("--camera takes a type like usb, or a section like '{type: usb, rotation: 180}'") from None
