"""Checks the arguments of the Python API, which has no command-line parser in front of it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from edge.errors import ConfigError, DataError

StrPath = str | os.PathLike[str]

_LISTED_LABEL = re.compile(r'\s*"([^"]+)"\s*(?=,|$)|((?:[^,]|,_)+)')
"""A label in double quotes, or up to a comma. One before an underscore is part of a name, as in `Pepper,_bell`."""


def parse_text(value: StrPath, argument: str) -> str:
    """Return a name or a path as it was written. `argument` names the argument in any error."""
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise ConfigError(f"{argument} cannot be {value!r}; give a name or a path")
    return os.fspath(value)


def parse_texts(values: StrPath | Iterable[StrPath], argument: str) -> list[str]:
    """Return one name or path, or a sequence of at least one, as a list."""
    if isinstance(values, str | bytes | os.PathLike) or not isinstance(values, Iterable):
        values = [values]
    texts = [parse_text(value, argument) for value in values]
    if not texts:
        raise ConfigError(f"{argument} is empty; give at least one")
    return texts


def parse_existing_path(value: StrPath, argument: str, *, folder: bool = False) -> Path:
    """Return a path that exists and, with `folder`, is a folder."""
    path = Path(parse_text(value, argument))
    if not path.exists():
        raise DataError(f"{path}: does not exist; check the path given as {argument}")
    if folder and not path.is_dir():
        raise DataError(f"{path}: not a folder; check the path given as {argument}")
    return path


def parse_labels(labels: str | Iterable[str] | None, argument: str) -> list[str] | None:
    """Return labels that were given as a sequence or, as on the command line, as `A,B`. None means no choice."""
    if labels is None:
        return None
    if isinstance(labels, str):
        listed = [(quoted or plain).strip() for quoted, plain in _LISTED_LABEL.findall(labels)]
        return [label for label in listed if label] or None
    names = list(labels) if isinstance(labels, Iterable) else None
    if names is None or not all(isinstance(name, str) for name in names):
        raise ConfigError(f"{argument} cannot be {labels!r}; give a label's name or a list of names")
    return names or None


def format_labels(labels: Iterable[str]) -> str:
    """Write labels as `A,B`, so that `parse_labels` reads them back."""
    return ",".join(f'"{label}"' if re.search(r"^_|,(?!_)", label) else label for label in labels)
