"""What shipped settings and advice may hold. The workstation and the device make the same checks."""

from pathlib import Path
from typing import Any

import msgspec

from edge.advice import language_codes, read_advice
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.config.loader import SettingsFile, suggest
from edge.errors import ConfigError
from edge.updates.protocol import Slot

SHIPPABLE = (
    "name",
    "interval",
    "scan",
    "threads",
    "delegate",
    "daylight",
    "hot",
    "alerts",
    "collect",
    "collect_mb",
    "language",
)
"""None of these names a file, or can cut a device off from the update that would mend a mistake."""


def read_settings(path: Path, content: bytes, base: DeviceConfig) -> dict[str, Any]:
    """The values that the file gives, with a section's missing keys taken from `base`. Raises `ConfigError`."""
    file = SettingsFile(path, content)
    for key in sorted(file.given.difference(SHIPPABLE)):
        fix = "change it in the device's own config" if key in base.__struct_fields__ else suggest(key, SHIPPABLE)
        raise ConfigError(f"{path}: {key[:80]!r} cannot be shipped; {fix}")
    if base.scan is True:  # It has no keys for a section to be laid over.
        base = msgspec.structs.replace(base, scan=False)
    config = file.read(DeviceConfig, base)
    if "language" in file.given:
        codes = language_codes()
        if config.language.lower() not in map(str.lower, codes):
            raise ConfigError(f"{path}: a shipped language must be a bundled one; {suggest(config.language, codes)}")
    return {key: getattr(config, key) for key in SHIPPABLE if key in file.given}


def check_text(slot: Slot, path: Path, content: bytes) -> tuple[str, ...]:
    """The keys of a config that shipped settings or advice stand in for. Raises `ConfigError`."""
    if slot == "advice":
        read_advice(path, content)
        return ("advice",)
    return tuple(read_settings(path, content, DeviceConfig(device="any", camera=SimulatedConfig())))
