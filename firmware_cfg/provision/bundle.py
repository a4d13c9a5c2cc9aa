"""The join bundle: one file with all that a new device needs to use a main board's broker and hub."""

import os
from pathlib import Path
from typing import Any

import msgspec

from edge.advice import language_codes
from edge.config.models import bundled_names
from edge.errors import ConfigError
from edge.system.versioned import NewerFormatError, decode_versioned
from edge.vision.model_file import MAX_MODEL_BYTES, ModelFile, load_model
from firmware_cfg.provision.broker import DEVICE_ACCOUNT, DOCTOR_ACCOUNT, invited_account
from firmware_cfg.provision.certificates import CA_FILE, plan_trusted_ca
from firmware_cfg.provision.changes import write_file
from firmware_cfg.provision.configs import (
    DEVICE_CONFIG,
    HUB_CONFIG,
    MODEL_FILE,
    PUBLIC_KEY_FILE,
    plan_public_key,
    read_config_values,
    read_hostname,
)
from firmware_cfg.provision.plan import CONFIG_DIR, PRIVATE_MODE, Plan
from firmware_cfg.provision.record import BoardSetup, DeviceName, WifiNetwork
from firmware_cfg.provision.wifi import ACCESS_POINT_ADDRESS, WIFI_PASSWORD_NAME

BUNDLE_FORMAT = 2
MAX_BUNDLE_BYTES = 2 * MAX_MODEL_BYTES
"""Room for the largest model in base64."""
_FLEET_KEYS = ("model", "language", "interval", "daylight", "alerts", "home_assistant")
"""The config keys that a bundle carries. The others belong to one board, or to where its camera is mounted."""


class JoinBundle(msgspec.Struct, frozen=True, kw_only=True):
    """The content of a `.join` file, which is JSON."""

    format: int = BUNDLE_FORMAT
    device: DeviceName
    host: str
    port: int
    ca: bytes | None = None
    """The farm's certificate authority. Format 1 has none, and its `port` is that of plain MQTT."""
    password: str
    doctor_password: str
    public_key: bytes
    settings: dict[str, Any]
    model: bytes | None = None
    """The model's file, unless `settings` names one of leafedge's own."""
    wifi: WifiNetwork | None = None
    wifi_password: str | None = None


def make_bundle(plan: Plan, setup: BoardSetup, device: str, address: str | None) -> JoinBundle:
    """Gather an invited device's bundle from a main board's plan. `address` is how the device reaches that board."""
    values = read_config_values(plan, HUB_CONFIG if setup.hub_only else DEVICE_CONFIG)
    settings = {key: values[key] for key in _FLEET_KEYS if key in values}
    if settings.get("language") not in language_codes():  # The owner's own language file stays on this board.
        settings.pop("language", None)
    model = None
    if "model" in settings and settings["model"].lower() not in bundled_names():
        path_on_board = Path("/", CONFIG_DIR, settings.pop("model"))  # The config's path may be relative or absolute.
        model = load_model(plan.root / path_on_board.relative_to("/")).to_bytes()
    if not address:
        address = ACCESS_POINT_ADDRESS if setup.wifi else f"{read_hostname(plan)}.local"
    return JoinBundle(
        device=device,
        host=address,
        port=setup.tls_port,
        ca=plan.read(CA_FILE),
        password=plan.ensure_password(invited_account(DEVICE_ACCOUNT, device)),
        doctor_password=plan.ensure_password(invited_account(DOCTOR_ACCOUNT, device)),
        public_key=plan.read(PUBLIC_KEY_FILE) or b"",
        settings=settings,
        model=model,
        wifi=setup.wifi,
        wifi_password=plan.ensure_password(WIFI_PASSWORD_NAME) if setup.wifi else None,
    )


def write_bundle(bundle: JoinBundle, path: Path) -> None:
    write_file(path, msgspec.json.encode(bundle), PRIVATE_MODE)
    if os.geteuid() == 0 and "SUDO_UID" in os.environ:  # Whoever ran sudo must be able to copy it.
        os.chown(path, int(os.environ["SUDO_UID"]), -1, follow_symlinks=False)


def read_bundle(path: Path) -> JoinBundle:
    with path.open("rb") as stream:
        content = stream.read(MAX_BUNDLE_BYTES)
    problem = f"{path}: not a whole bundle; make one on the main board with `leafedge provision --invite NAME`"
    try:
        bundle = decode_versioned(content, JoinBundle, newest=BUNDLE_FORMAT)
    except NewerFormatError as error:
        raise ConfigError(f"{path}: {error}") from None
    except ValueError:
        raise ConfigError(problem) from None
    if any(key not in _FLEET_KEYS for key in bundle.settings) or (bundle.format > 1 and not bundle.ca):
        raise ConfigError(problem)
    return bundle


def plan_bundle_files(plan: Plan, bundle: JoinBundle, source: Path, *, is_first_run: bool) -> dict[str, Any]:
    """Plan the keys, passwords and model of the bundle read from `source`, and return its values for the config.

    A board that joins again, as it must to move to TLS, keeps the model file that it has.
    """
    plan_public_key(plan, bundle.public_key, source)
    if bundle.ca:
        plan_trusted_ca(plan, bundle.ca, source)
    plan.ensure_password(DEVICE_ACCOUNT, bundle.password)
    plan.ensure_password(DOCTOR_ACCOUNT, bundle.doctor_password)
    if bundle.wifi:
        plan.ensure_password(WIFI_PASSWORD_NAME, bundle.wifi_password)
    if bundle.model is None:
        return bundle.settings
    ModelFile.from_bytes(bundle.model, f"the model in {source}")  # Raises `ModelError` if it is damaged.
    if is_first_run or plan.read(MODEL_FILE) is None:
        plan.add_owned(MODEL_FILE, bundle.model)
    return bundle.settings | {"model": Path(MODEL_FILE).name}
