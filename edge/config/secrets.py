"""Passwords and tokens, which live in files of their own and never in a config."""

import os
from pathlib import Path

from edge.errors import ConfigError


def locate_secret(credential: str, file: Path | None) -> Path | None:
    """The systemd credential of this name if the unit loads one, since `file` may then be root's alone."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    return Path(folder, credential) if folder and Path(folder, credential).is_file() else file


def read_secret(credential: str, file: Path | None) -> str | None:
    path = locate_secret(credential, file)
    try:
        return path.read_text("utf-8-sig").strip("\r\n") if path else None
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "not UTF-8 text")
        raise ConfigError(f"{path}: {reason}; it must be a readable file that holds the {credential}") from None
