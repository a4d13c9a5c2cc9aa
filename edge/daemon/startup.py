"""Start-up checks that the model, language and advice named by a config exist and can be read."""

from pathlib import Path

from edge.advice import load_language, read_advice
from edge.config.device import DeviceConfig, HubConfig
from edge.config.loader import suggest
from edge.config.models import bundled_names
from edge.errors import ConfigError


def check_device_config(config: DeviceConfig, path: Path | None = None) -> None:
    """Raise `ConfigError` if the language or the advice cannot be read, or if the model is missing.

    `path` is the file that the config came from. If it is given, the message starts with it.
    """
    check_hub_config(config, path)
    if config.model.lower() in bundled_names() or Path(config.model).is_file():
        return
    # A device that has run keeps a copy of its model, and must not stop for good when the SD card loses the file.
    if any(config.state_dir.glob("updates/*")):
        return
    name = Path(config.model).name
    problem = f"model {name!r} is not bundled and there is no file {config.model}; {suggest(name, bundled_names())}"
    raise _config_error(path, problem)


def check_hub_config(config: HubConfig, path: Path | None = None) -> None:
    """Raise `ConfigError` if the language or the advice cannot be read. `path` is as in `check_device_config`."""
    try:
        load_language(config.language)
    except ConfigError as error:
        raise _config_error(path, f"language: {error}") from None
    if config.advice:
        read_advice(config.advice)


def _config_error(path: Path | None, problem: str) -> ConfigError:
    return ConfigError(f"{path}: {problem}" if path else problem)
