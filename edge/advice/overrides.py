"""Reads a grower's own advice, which replaces parts of the bundled advice. A device passes it on to the hub."""

import difflib
import logging
from pathlib import Path

import msgspec

from edge.advice.entries import AdviceEntry, Name, ProseFile, read_entries
from edge.advice.language import ENGLISH, load_language
from edge.advice.spelling import make_advice_key
from edge.errors import ConfigError

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 128 * 1024
MAX_JSON_BYTES = 64_000
"""The limit on the advice as a device publishes it, in one retained message."""
_MISSPELLING_SIMILARITY = 0.88
"""A new crop and label that are at least this like a bundled pair, by difflib's ratio, get a warning."""


class AdviceOverrides(msgspec.Struct, frozen=True, kw_only=True):
    """A grower's advice by crop and label. Decoding checks every limit, so it is safe to decode from the broker."""

    crops: dict[Name, dict[Name, AdviceEntry]] = {}

    def __post_init__(self) -> None:
        if len(msgspec.json.encode(self)) >= MAX_JSON_BYTES:
            raise ValueError(f"over {MAX_JSON_BYTES // 1000} KB of advice; shorten it")


def read_advice(path: Path, content: bytes | None = None) -> AdviceOverrides:
    """Read a grower's advice file. If `content` is given, `path` is only the name that mistakes are reported under."""
    file = ProseFile(path, content, max_bytes=MAX_FILE_BYTES)
    crops = read_entries(file, file.root)
    _warn_of_misspellings(path, crops)
    try:
        return AdviceOverrides(crops=crops)
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from None


def _warn_of_misspellings(path: Path, crops: dict[str, dict[str, AdviceEntry]]) -> None:
    """Log each label that is nearly a bundled one. It is not an error, because a new label may well be similar."""
    bundled_names = {" ".join(key): entry.name for key, entry in load_language(ENGLISH).entries.items()}
    for crop, labels in crops.items():
        for label in labels:
            key = " ".join(make_advice_key(crop, label))
            if key in bundled_names:
                continue
            if nearest := difflib.get_close_matches(key, bundled_names, n=1, cutoff=_MISSPELLING_SIMILARITY):
                meant = bundled_names[nearest[0]]
                log.warning("%s: %r under %r is new; if it means %s, check the spelling", path, label, crop, meant)
