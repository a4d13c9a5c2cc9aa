"""Validation of shipped settings and advice. The sender and the device make the same checks."""

from pathlib import Path
from typing import Any

import msgspec

from edge.advice import language_codes, read_advice
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.config.loader import SettingsFile, suggest
from edge.errors import ConfigError
from edge.mqtt.health import Slot

SHIPPABLE_KEYS = (
    "name",
    "interval",
    "scan",
    "strictness",
    "threads",
    "delegate",
    "daylight",
    "hot",
    "alerts",
    "collect",
    "collect_mb",
    "language",
)
"""None of these names a file, and none can cut a device off from the update that would correct a mistake."""


def read_shipped_settings(path: Path, content: bytes, base: DeviceConfig) -> dict[str, Any]:
    """Return the values that a settings file gives, or raise `ConfigError`.

    Keys that are missing from a section, such as `alerts`, are taken from `base`. `path` only names the file in errors.
    """
    file = SettingsFile(path, content)
    if forbidden := file.given.difference(SHIPPABLE_KEYS):
        key = min(forbidden)
        fix = "change it in the device's own config" if key in base.__struct_fields__ else suggest(key, SHIPPABLE_KEYS)
        raise ConfigError(f"{path}: {key[:80]!r} cannot be shipped; {fix}")
    if base.scan is True:  # `true` is no section, so a shipped section has no keys to take from it.
        base = msgspec.structs.replace(base, scan=False)
    config = file.read(DeviceConfig, base)
    if "language" in file.given:
        codes = language_codes()
        if config.language.lower() not in map(str.lower, codes):
            raise ConfigError(f"{path}: a shipped language must be a bundled one; {suggest(config.language, codes)}")
    return {key: getattr(config, key) for key in SHIPPABLE_KEYS if key in file.given}


def validate_yaml_content(slot: Slot, path: Path, content: bytes) -> tuple[str, ...]:
    """Validate shipped settings or advice, and return the config keys that they override. Raises `ConfigError`."""
    if slot == "advice":
        read_advice(path, content)
        return ("advice",)
    return tuple(read_shipped_settings(path, content, DeviceConfig(device="any", camera=SimulatedConfig())))
