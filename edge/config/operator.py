"""The config that `leafedge ship` reads: the broker, and the key that signs updates."""

from pathlib import Path

import msgspec

from edge.config.device import DeviceConfig
from edge.config.loader import File, SettingsFile
from edge.config.mqtt import MqttConfig, MqttSection
from edge.errors import ConfigError

DEFAULT_PATH = Path("/etc/leafedge/operator.yaml")


class OperatorConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The keys of `operator.yaml`."""

    mqtt: MqttSection = MqttConfig()
    signing_key: File | None = None


def load_operator_config(path: Path | None, signing_key: Path | None) -> tuple[MqttConfig, Path]:
    """Read an operator's config or a device's, and return its broker and the path of the signing key.

    `signing_key` takes precedence over the file's own.
    """
    try:
        file = SettingsFile(path or DEFAULT_PATH)
    except ConfigError as error:
        if path:
            raise
        raise ConfigError(f"{error}; use sudo on the board that holds the broker, or give --config FILE") from None
    if file.given & {"device", "camera"}:
        config = OperatorConfig(mqtt=file.read(DeviceConfig).mqtt)
    else:
        config = file.read(OperatorConfig)
    signing_key = signing_key or config.signing_key
    if not signing_key:
        raise ConfigError(f"{file.path}: names no signing_key; give --key FILE, or make one with --new-key FILE")
    return config.mqtt, signing_key
