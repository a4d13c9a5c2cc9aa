"""Reads a grower's own advice, which replaces parts of the bundled advice. A device passes it on to the hub."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from edge.advice.entries import AdviceEntry, Name, ProseFile, read_entries
from edge.advice.language import ENGLISH, load_language
from edge.advice.spelling import ANY_CROP, AdviceKey, is_misspelling, list_advice_keys, make_advice_key
from edge.errors import ConfigError

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 128 * 1024
MAX_JSON_BYTES = 64_000
"""The limit on the advice as a device publishes it, in one retained message."""


class AdviceOverrides(msgspec.Struct, frozen=True, kw_only=True):
    """A grower's advice by crop and label. Decoding checks every limit, so it is safe to decode from the broker."""

    crops: dict[Name, dict[Name, AdviceEntry]] = {}

    def __post_init__(self) -> None:
        if len(msgspec.json.encode(self)) >= MAX_JSON_BYTES:
            raise ValueError(f"over {MAX_JSON_BYTES // 1000} KB of advice; shorten it")


class UnusedEntry(NamedTuple):
    """Advice that no model's label leads to. `str` gives the sentence to show."""

    crop: str
    label: str
    meant: str | None = None
    """The known label and crop of which it is nearly a spelling, if there are any."""
    meant_is_in_use: bool = False
    """Whether those are a model's, and not only bundled ones."""

    def __str__(self) -> str:
        fix = f"did you mean {self.meant}?" if self.meant else "no model in use has that crop and label"
        return f"the advice for {self.label!r} under {self.crop!r} is never shown; {fix}"


def read_advice(path: Path, content: bytes | None = None, *, strict: bool = False) -> AdviceOverrides:
    """Read a grower's advice file. If `content` is given, `path` is only the name that mistakes are reported under.

    With `strict`, unquoted text that may or may not end in a comment is an error.
    """
    file = ProseFile(path, content, max_bytes=MAX_FILE_BYTES, strict=strict)
    try:
        overrides = AdviceOverrides(crops=read_entries(file, file.root))
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from None
    if not strict:  # A strict caller knows the models, and checks against their labels too.
        for entry in find_unused_entries(overrides, ()):
            if entry.meant:
                log.warning(
                    "%s: %r under %r is new; if it means %s, check the spelling",
                    path,
                    entry.label,
                    entry.crop,
                    entry.meant,
                )
    return overrides


def find_unused_entries(overrides: AdviceOverrides, model_labels: Iterable[tuple[str, str]]) -> list[UnusedEntry]:
    """Return the entries that none of `model_labels`, which are pairs of a crop and a label, would ever show."""
    in_use = {key: f"{label!r} under {crop!r}" for crop, label in model_labels for key in list_advice_keys(crop, label)}
    bundled = {key: f"{entry.name!r} under {key.crop!r}" for key, entry in load_language(ENGLISH).entries.items()}
    known: dict[str, dict[str, str]] = {}
    for key, name in (bundled | in_use).items():
        known.setdefault(key.crop, {})[key.label] = name
    unused = []
    for crop, labels in overrides.crops.items():
        for label in labels:
            key = make_advice_key(crop, label)
            if key not in in_use and key.crop != ANY_CROP:
                meant = None if key in bundled else _find_meant(key, known)
                unused.append(UnusedEntry(crop, label, meant, meant in in_use.values()))
    return unused


def _find_meant(key: AdviceKey, known: dict[str, dict[str, str]]) -> str | None:
    """Return the name of the entry that `key` misspells. `known` holds the names by normalised crop and label."""
    crops = [key.crop] if key.crop in known else [crop for crop in known if is_misspelling(key.crop, crop)]
    for crop in crops:
        # Under a misspelt crop, a label such as `bean_rust` still holds the crop's right name.
        written = make_advice_key(crop, key.label.removeprefix(crop)).label
        for label, name in known[crop].items():
            if is_misspelling(written, label):
                return name
    return None
