"""What the owner asks for, laid over what they chose the last time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from edge.advice import language_codes
from edge.config.loader import suggest
from edge.config.mqtt import MqttConfig
from edge.config.secrets import read_secret
from edge.errors import ConfigError
from edge.vision.model_file import bundled_names, load_model
from firmware_cfg.provision.boards import BOARDS, detect_board
from firmware_cfg.provision.broker import DEVICE, invited_account
from firmware_cfg.provision.bundle import Bundle
from firmware_cfg.provision.configs import MODEL, check_keys, parse_camera
from firmware_cfg.provision.keys import install_public_key
from firmware_cfg.provision.plan import Plan
from firmware_cfg.provision.record import Network, Role, Setup

_ROLES = {"main": "runs its own broker", "joined": "has joined another", "guest": "uses a broker of yours"}


@dataclass(frozen=True, kw_only=True)
class ProvisionOptions:
    """None leaves a choice as it is. `leafedge provision --help` says what each means."""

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
    broker: str | None = None
    username: str | None = None
    password_file: Path | None = None
    join: Path | None = None


def choose_setup(plan: Plan, options: ProvisionOptions, before: Setup | None, bundle: Bundle | None) -> Setup:
    role: Role = "joined" if bundle else "guest" if options.broker else "main"
    if (before and bundle and before.role != "joined") or (before and options.broker and before.role == "main"):
        raise ConfigError(f"this board {_ROLES[before.role]}; run `leafedge provision --undo --purge` first")
    setup = before or Setup(board=detect_board(plan.root), role=role)
    if bundle:
        username = invited_account(DEVICE, bundle.device)
        setup = msgspec.structs.replace(setup, host=bundle.host, port=bundle.port, username=username, wifi=bundle.wifi)
    _check_fit(options, setup.role)
    given = {"board": options.board, "hub_only": options.hub_only, "sensor": options.sensor, "port": options.port}
    given |= {"host": options.broker, "username": options.username, "own_key": bool(options.public_key) or None}
    changes: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if options.sensor == "auto":
        changes["sensor"] = None
    setup = msgspec.structs.replace(setup, wifi=_network(options, setup.wifi), **changes)
    if setup.board not in BOARDS:
        raise ConfigError(f"there is no board {setup.board!r}; {suggest(setup.board, BOARDS)}")
    if setup.sensor and not BOARDS[setup.board].is_pi:
        raise ConfigError(f"--sensor is for a Raspberry Pi, not {setup.board}; pass --board, or --sensor auto")
    if setup.hub_only and any((options.device, options.name, options.camera, options.model)):
        raise ConfigError(
            "a hub on its own has no device, name, camera or model; leave them out, or pass --with-device"
        )
    check_keys({"host": setup.host, "port": setup.port}, MqttConfig)
    return setup


def plan_options(plan: Plan, options: ProvisionOptions) -> dict[str, Any]:
    """Plan the files that options bring, and return their keys for the config."""
    keys: dict[str, Any] = {key: getattr(options, key) for key in ("device", "name", "model", "language")}
    if options.camera is not None:
        keys["camera"] = parse_camera(options.camera)
    if options.language is not None and options.language not in language_codes():
        raise ConfigError(f"there is no language {options.language!r}; {suggest(options.language, language_codes())}")
    if options.model is not None and options.model.lower() not in bundled_names():
        plan.give(MODEL, load_model(options.model).to_bytes())
        keys["model"] = Path(MODEL).name
    if options.public_key:
        install_public_key(plan, options.public_key.read_bytes(), options.public_key)
    if options.password_file:
        if not (password := read_secret("broker's password", options.password_file)):
            raise ConfigError(f"{options.password_file}: empty; it must hold the broker's password")
        plan.secret(DEVICE, password)
    return {key: value for key, value in keys.items() if value is not None}


def _check_fit(options: ProvisionOptions, role: Role) -> None:
    unfit = {
        "main": ("username", "password_file"),
        "joined": ("device", "hub_only", "access_point", "country", "username", "password_file"),
        "guest": (),
    }
    for name in unfit[role]:
        if getattr(options, name):
            raise ConfigError(f"--{name.replace('_', '-')} is not for a board that {_ROLES[role]}; leave it out")
    if bool(options.username) != bool(options.password_file):
        raise ConfigError("--username and --password-file go together; pass both")


def _network(options: ProvisionOptions, before: Network | None) -> Network | None:
    ssid = before.ssid if before and options.access_point is None else options.access_point
    if options.country and not ssid:
        raise ConfigError("--country goes with --access-point; pass both")
    return Network(ssid, (options.country or (before.country if before else "")).upper()) if ssid else None
