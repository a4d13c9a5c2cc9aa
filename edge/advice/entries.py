"""Reads advice by crop and label, which is laid out the same in a language's file and in a grower's own."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any

import msgspec
import yaml
from msgspec import Meta

from edge.advice.spelling import ANY_CROP, STATUS_BY_REASON, STATUSES, AdviceKey, make_advice_key
from edge.config.loader import QUOTING_HINT, MappingItem, YamlFile, suggest

MAX_KEY_CHARS = 100
MAX_NAME_CHARS = 100
MAX_TEXT_CHARS = 1000
MAX_STEPS = 12

_ONE_LINE = r"\A[^\x00-\x1f\x7f-\x9f]+\Z"
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_ANY_CROP_LABELS = (*STATUSES, *STATUS_BY_REASON)
_ANY_CROP_KEYS = {make_advice_key(ANY_CROP, label) for label in _ANY_CROP_LABELS}

Name = Annotated[str, Meta(max_length=MAX_NAME_CHARS, pattern=_ONE_LINE)]
Text = Annotated[str, Meta(max_length=MAX_TEXT_CHARS, pattern=_ONE_LINE)]


class AdviceEntry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one file says about one label. A part that it leaves out comes from the language, or else from English."""

    name: Name | None = None
    what: Text | None = None
    confirm: Text | None = None
    now: Annotated[tuple[Text, ...], Meta(max_length=MAX_STEPS)] | None = None
    adviser: Text | None = None


class ProseFile(YamlFile):
    """A YAML file of free text, under keys that its writer chooses."""

    # An alias can multiply the text, and a sentence that starts with & or ! would silently lose its first word.
    allows_aliases_and_tags = False
    expected_mapping = "one indented `key: value` a line"

    def read_key(self, node: yaml.Node) -> str:
        return self.read_text(node, "a key", MAX_KEY_CHARS)

    def read_section(self, node: yaml.Node, known_keys: Collection[str] | None = None) -> dict[str, MappingItem]:
        """Return a section's items, which may be none. Without `known_keys`, any key is allowed."""
        if isinstance(node, yaml.ScalarNode) and not node.value:
            return {}
        items = self.read_mapping(node)
        if known_keys is not None:
            self.check_keys(items, known_keys)
        return items

    def read_text(self, node: yaml.Node, what: str, max_chars: int) -> str:
        """Return a value as one line, however its writer wrapped it. `what` names the value in messages."""
        if not isinstance(node, yaml.ScalarNode):
            raise self.error_at(node, f"{what} must be plain text; {QUOTING_HINT}")
        text = " ".join(self.read_whole_text(node, is_prose=True).split())
        if not text:
            raise self.error_at(node, f"{what} is empty; write it or remove the line")
        if len(text) > max_chars:
            raise self.error_at(node, f"{what} has {len(text)} characters; shorten it to {max_chars}")
        if _CONTROL_CHARACTER.search(text):
            raise self.error_at(node, f"{what} holds a control character; remove it, or use single quotes")
        return text


def read_entries(file: ProseFile, node: yaml.Node) -> dict[str, dict[str, AdviceEntry]]:
    """Read a section of crops, each with its labels. Crops and labels keep their writer's spelling."""
    crops: dict[str, dict[str, AdviceEntry]] = {}
    seen_labels: dict[AdviceKey, str] = {}
    for crop, crop_item in file.read_section(node).items():
        crops[crop] = {}
        for label, item in file.read_section(crop_item.value).items():
            key = make_advice_key(crop, label)
            if label in AdviceEntry.__struct_fields__:
                raise file.error_at(item.key, f"{label!r} must be indented under a label, and the label under its crop")
            if key.crop == ANY_CROP and key not in _ANY_CROP_KEYS:
                raise file.error_at(
                    item.key, f"{label!r} needs a crop; under {crop}, {suggest(label, _ANY_CROP_LABELS)}"
                )
            if key in seen_labels:
                raise file.error_at(item.key, f"{label!r} is the same label as {seen_labels[key]!r}; keep one")
            seen_labels[key] = label
            entry = _read_entry(file, item.value)
            if entry == AdviceEntry():
                raise file.error_at(item.key, f"{label!r} has nothing under it; indent its advice, or remove it")
            crops[crop][label] = entry
        if not crops[crop]:
            raise file.error_at(crop_item.key, f"{crop!r} has nothing under it; indent its labels, or remove it")
    return crops


def index_entries(crops: Mapping[str, Mapping[str, AdviceEntry]]) -> dict[AdviceKey, AdviceEntry]:
    """Key each entry by its normalised crop and label, so that any spelling of them finds it."""
    return {make_advice_key(crop, label): entry for crop, labels in crops.items() for label, entry in labels.items()}


def _read_entry(file: ProseFile, node: yaml.Node) -> AdviceEntry:
    parts: dict[str, Any] = {}
    for part, item in file.read_section(node, AdviceEntry.__struct_fields__).items():
        if part == "now":
            parts[part] = _read_steps(file, item.value)
        else:
            parts[part] = file.read_text(item.value, part, MAX_NAME_CHARS if part == "name" else MAX_TEXT_CHARS)
    return AdviceEntry(**parts)


def _read_steps(file: ProseFile, node: yaml.Node) -> tuple[str, ...]:
    """Read a list of steps, or one step that is written without a list."""
    steps = node.value if isinstance(node, yaml.SequenceNode) else [node]
    if len(steps) > MAX_STEPS:
        raise file.error_at(node, f"now has {len(steps)} steps; keep {MAX_STEPS} at most")
    return tuple(file.read_text(step, "a step", MAX_TEXT_CHARS) for step in steps)
