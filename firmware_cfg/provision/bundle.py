"""The one file that joins a device to a main board's broker and hub."""

import os
from pathlib import Path
from typing import Any

import msgspec

from edge.advice import language_codes
from edge.errors import ConfigError
from edge.vision.model_file import MAX_BYTES, ModelFile, bundled_names, load_model
from firmware_cfg.provision import wifi
from firmware_cfg.provision.broker import DEVICE, DOCTOR, invited_account
from firmware_cfg.provision.changes import write_file
from firmware_cfg.provision.configs import DEVICE_CONFIG, HUB_CONFIG, MODEL, hostname, read_keys
from firmware_cfg.provision.keys import PUBLIC_KEY, install_public_key
from firmware_cfg.provision.plan import ETC, PRIVATE, Plan
from firmware_cfg.provision.record import DeviceName, Network, Setup, decode_stored

FORMAT = 1
_FLEET_KEYS = ("model", "language", "interval", "daylight", "alerts", "home_assistant")
"""The rest of a config belongs to one board, or to where its camera is mounted."""


class Bundle(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    device: DeviceName
    host: str
    port: int
    password: str
    doctor_password: str
    public_key: bytes
    settings: dict[str, Any]
    model: bytes | None = None
    """The file, unless `settings` names a bundled one."""
    wifi: Network | None = None
    wifi_password: str | None = None


def make_bundle(plan: Plan, setup: Setup, device: str, address: str | None) -> Bundle:
    keys = read_keys(plan, HUB_CONFIG if setup.hub_only else DEVICE_CONFIG)
    settings = {key: keys[key] for key in _FLEET_KEYS if key in keys}
    if settings.get("language") not in language_codes():  # A language's own file stays on this board.
        settings.pop("language", None)
    model = None
    if "model" in settings and settings["model"].lower() not in bundled_names():
        model = load_model(plan.root / str(Path("/", ETC, settings.pop("model")).relative_to("/"))).to_bytes()
    return Bundle(
        device=device,
        host=address or (wifi.ADDRESS if setup.wifi else f"{hostname(plan)}.local"),
        port=setup.port,
        password=plan.secret(invited_account(DEVICE, device)),
        doctor_password=plan.secret(invited_account(DOCTOR, device)),
        public_key=plan.read(PUBLIC_KEY) or b"",
        settings=settings,
        model=model,
        wifi=setup.wifi,
        wifi_password=plan.secret(wifi.SECRET) if setup.wifi else None,
    )


def write_bundle(bundle: Bundle, path: Path) -> None:
    write_file(path, msgspec.json.encode(bundle), PRIVATE)
    if os.geteuid() == 0 and "SUDO_UID" in os.environ:  # So that whoever ran sudo can copy it.
        os.chown(path, int(os.environ["SUDO_UID"]), -1, follow_symlinks=False)


def read_bundle(path: Path) -> Bundle:
    with path.open("rb") as stream:
        content = stream.read(2 * MAX_BYTES)
    problem = f"{path}: not a whole bundle; make one on the main board with `leafedge provision --invite NAME`"
    bundle = decode_stored(content, Bundle, FORMAT, path, problem)
    if not set(bundle.settings) <= set(_FLEET_KEYS):
        raise ConfigError(problem)
    return bundle


def unpack_bundle(plan: Plan, bundle: Bundle, source: Path) -> dict[str, Any]:
    """Plan its files, and return its keys for the config."""
    install_public_key(plan, bundle.public_key, source)
    plan.secret(DEVICE, bundle.password)
    plan.secret(DOCTOR, bundle.doctor_password)
    if bundle.wifi:
        plan.secret(wifi.SECRET, bundle.wifi_password)
    if bundle.model is None:
        return bundle.settings
    ModelFile.from_bytes(bundle.model, f"the model in {source}")
    plan.give(MODEL, bundle.model)
    return bundle.settings | {"model": Path(MODEL).name}
