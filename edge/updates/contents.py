"""The config keys that updates override: what a shipped file sets, and what the owner has set."""

import os
from pathlib import Path
from typing import Any

import msgspec

from edge.advice import language_codes, read_advice
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.config.loader import SettingsFile, suggest
from edge.errors import ConfigError
from edge.updates.ledger import OwnerValues
from edge.updates.protocol import UpdateSlot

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
    "photos",
    "collect",
    "collect_mb",
    "language",
)
"""None of these names a file, and none can cut a device off from the update that would correct a mistake."""
_DEFAULTS = DeviceConfig(device="any", camera=SimulatedConfig())


def read_shipped_settings(path: Path, content: bytes, base: DeviceConfig, *, strict: bool = False) -> dict[str, Any]:
    """Return the values that a settings file gives, or raise `ConfigError`.

    Keys that are missing from a section, such as `alerts`, are taken from `base`. `path` only names the file in errors.
    """
    file = SettingsFile(path, content, strict=strict)
    if forbidden := file.given.difference(SHIPPABLE_KEYS):
        key = min(forbidden)
        fix = "change it in the device's own config" if key in base.__struct_fields__ else suggest(key, SHIPPABLE_KEYS)
        raise ConfigError(f"{path}: {key[:80]!r} cannot be shipped; {fix}")
    if base.scan in (True, "auto"):  # These are no sections, so a shipped section has no keys to take from it.
        base = msgspec.structs.replace(base, scan=False)
    config = file.read(DeviceConfig, base)
    if "language" in file.given:
        codes = language_codes()
        if config.language.lower() not in map(str.lower, codes):
            raise ConfigError(f"{path}: a shipped language must be a bundled one; {suggest(config.language, codes)}")
    return {key: getattr(config, key) for key in SHIPPABLE_KEYS if key in file.given}


def validate_yaml_content(slot: UpdateSlot, path: Path, content: bytes, *, strict: bool = False) -> tuple[str, ...]:
    """Validate shipped settings or advice, and return the config keys that they override. Raises `ConfigError`.

    The sender is `strict` about unquoted text with a `#` in it, which release 0.2.0 would cut short.
    """
    if slot == "advice":
        read_advice(path, content, strict=strict)
        return ("advice",)
    return tuple(read_shipped_settings(path, content, _DEFAULTS, strict=strict))


def read_owner_values(config: DeviceConfig, path: Path | None) -> OwnerValues:
    """Return what the owner has set of the keys that updates override, as it is written in the config file at `path`.

    A config that was made in code has no file. Its values count as set if they differ from the defaults.
    """
    keys = (*SHIPPABLE_KEYS, "model", "advice")
    if path:
        file = SettingsFile(path)
        file.read(DeviceConfig)
        values = {key: text for key, text in file.written.items() if key.partition(".")[0] in keys}
        return OwnerValues(source="file", values=values)
    values = {key: str(getattr(config, key)) for key in keys if getattr(config, key) != getattr(_DEFAULTS, key)}
    return OwnerValues(source="code", values={key: _resolve(text) for key, text in values.items()})


def _resolve(text: str) -> str:
    """Give an absolute path its one spelling, and leave any other text as it is."""
    return os.path.realpath(text) if text.startswith(os.sep) else text
