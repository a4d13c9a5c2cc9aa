"""Advice as it is written, by crop and label: the same in a language's file and in a grower's."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import yaml
from msgspec import Meta

from edge.advice.document import Document
from edge.advice.spelling import ANY_CROP, REASONS, STATUSES, topic
from edge.config.loader import suggest

MAX_NAME = 100
MAX_TEXT = 1000
MAX_STEPS = 12
_ONE_LINE = r"\A[^\x00-\x1f\x7f-\x9f]+\Z"
Name = Annotated[str, Meta(max_length=MAX_NAME, pattern=_ONE_LINE)]
Text = Annotated[str, Meta(max_length=MAX_TEXT, pattern=_ONE_LINE)]


class Entry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A part that is left out comes from the entry beneath: the language's, or else English's."""

    name: Name | None = None
    what: Text | None = None
    confirm: Text | None = None
    now: Annotated[tuple[Text, ...], Meta(max_length=MAX_STEPS)] | None = None
    adviser: Text | None = None


def by_topic(crops: Mapping[str, Mapping[str, Entry]]) -> dict[tuple[str, str], Entry]:
    return {topic(crop, label): entry for crop, labels in crops.items() for label, entry in labels.items()}


def read_entries(document: Document, node: yaml.Node) -> dict[str, dict[str, Entry]]:
    crops: dict[str, dict[str, Entry]] = {}
    seen: dict[tuple[str, str], str] = {}
    general = {topic(ANY_CROP, label) for label in STATUSES + REASONS}
    for crop, (crop_node, labels) in document.section(node).items():
        crops[crop] = {}
        for label, (key, parts) in document.section(labels).items():
            about = topic(crop, label)
            if label in Entry.__struct_fields__:
                raise document.mistake(key, f"{label!r} must be indented under a label, and the label under its crop")
            if about[0] == ANY_CROP and about not in general:
                raise document.mistake(
                    key, f"{label!r} needs a crop; under {crop}, {suggest(label, STATUSES + REASONS)}"
                )
            if about in seen:
                raise document.mistake(key, f"{label!r} is the same label as {seen[about]!r}; keep one")
            seen[about] = label
            crops[crop][label] = _entry(document, parts)
            if crops[crop][label] == Entry():
                raise document.mistake(key, f"{label!r} has nothing under it; indent its advice, or remove it")
        if not crops[crop]:
            raise document.mistake(crop_node, f"{crop!r} has nothing under it; indent its labels, or remove it")
    return crops


def _entry(document: Document, node: yaml.Node) -> Entry:
    parts: dict[str, Any] = {}
    for part, (_, value) in document.section(node, Entry.__struct_fields__).items():
        if part == "now":
            steps = value.value if isinstance(value, yaml.SequenceNode) else [value]
            if len(steps) > MAX_STEPS:
                raise document.mistake(value, f"now has {len(steps)} steps; keep {MAX_STEPS} at most")
            parts[part] = tuple(document.text(step, "a step", MAX_TEXT) for step in steps)
        else:
            parts[part] = document.text(value, part, MAX_NAME if part == "name" else MAX_TEXT)
    return Entry(**parts)
