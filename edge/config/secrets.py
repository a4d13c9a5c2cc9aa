"""Reads passwords and tokens, which live in files of their own and never in a config."""

import os
from pathlib import Path

from edge.errors import ConfigError


def locate_secret(credential: str, file: Path | None) -> Path | None:
    """Return the path of the systemd credential of this name if the unit loads one, and otherwise `file`.

    The credential comes first, because `file` may then be readable only by root.
    """
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    if folder and Path(folder, credential).is_file():
        return Path(folder, credential)
    return file


def read_secret(credential: str, file: Path | None) -> str | None:
    """Return the secret that `locate_secret` finds, without its line ending, or None if there is none."""
    path = locate_secret(credential, file)
    try:
        return path.read_text("utf-8-sig").strip("\r\n") if path else None
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "not UTF-8 text")
        raise ConfigError(f"{path}: {reason}; it must be a readable file that holds the {credential}") from None
