"""The config of whoever ships updates."""

from pathlib import Path

import msgspec

from edge.config.device import DeviceConfig
from edge.config.loader import File, SettingsFile
from edge.config.mqtt import MqttConfig, MqttSection
from edge.errors import ConfigError
from edge.updates.keys import SigningKey

DEFAULT_PATH = Path("/etc/leafedge/operator.yaml")


class OperatorConfig(msgspec.Struct, frozen=True, kw_only=True):
    mqtt: MqttSection = MqttConfig()
    signing_key: File | None = None


def load_operator(path: Path | None, key: Path | None) -> tuple[MqttConfig, SigningKey]:
    """Read an operator's config or a device's. `key` goes before the file's own."""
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
    if not (key := key or config.signing_key):
        raise ConfigError(f"{file.path}: names no signing_key; give --key FILE, or make one with --new-key FILE")
    return config.mqtt, SigningKey(key.read_bytes(), str(key))
