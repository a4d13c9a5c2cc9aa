"""Reading a model's labels, in the order of its outputs, from a text or JSON file."""

import contextlib
import json
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from edge.errors import DataError
from trainer.arguments import parse_labels

LABEL_FILE_SUFFIXES = (".txt", ".json")
_USUAL_NAMES = re.compile(r"(labels?|classes|class[_ -]?(names|labels|indices)|label[_ -]?map)\.(txt|json)", re.I)
_LIST_KEYS = ("labels", "class_names", "classes", "names", "id2label")
_NUMBERED_LINE = re.compile(r"(\d+)[ \t:,;]+(\S.*)")
_MAX_BYTES = 1 << 20


class LabelList(NamedTuple):
    """The names of a model's outputs, in order."""

    origin: str
    """A file's name, or `--labels`."""
    names: tuple[str, ...]


def read_label_file(path: Path) -> LabelList:
    """Read a label on each line, with or without its number, or a JSON list, or a JSON map to or from numbers."""
    with path.open("rb") as file:
        return _parse(path.name, file.read(_MAX_BYTES + 1))


def find_label_lists(folder: Path) -> list[LabelList]:
    """Read the files in a folder that have a usual name, such as `labels.txt`, and do hold labels."""
    lists = []
    for path in sorted(folder.iterdir()):
        if _USUAL_NAMES.fullmatch(path.name) and path.is_file():
            with contextlib.suppress(DataError):
                lists.append(read_label_file(path))
    return lists


def read_packed_label_lists(archive: zipfile.ZipFile) -> list[LabelList]:
    """Read the text files in a zip that hold labels."""
    lists = []
    for member in archive.infolist():
        if member.filename.endswith(".txt") and member.file_size <= _MAX_BYTES:
            with contextlib.suppress(DataError):
                lists.append(_parse(member.filename, archive.read(member)))
    return lists


def _parse(origin: str, content: bytes) -> LabelList:
    try:
        if len(content) > _MAX_BYTES:
            raise ValueError(f"it is over {_MAX_BYTES >> 20} MB")
        text = content.decode("utf-8-sig").strip()
        is_json = origin.lower().endswith(".json") or text.startswith(("[", "{"))
        names = _parse_json(json.loads(text)) if is_json else _parse_lines(text)
        if not names or not all(isinstance(name, str) and name.strip() and name.isprintable() for name in names):
            raise ValueError("give a label on each line, or a JSON list of labels")
    except UnicodeDecodeError:
        raise DataError(f"{origin}: not UTF-8 text; save it as that") from None
    except (ValueError, RecursionError) as error:
        raise DataError(f"{origin}: not a list of labels: {error}") from None
    return LabelList(origin, tuple(name.strip() for name in names))


def _parse_lines(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) == 1:
        return parse_labels(lines[0], "labels") or []
    numbered = [(match[1], match[2]) for line in lines if (match := _NUMBERED_LINE.fullmatch(line))]
    return _sort_by_number(numbered) if len(numbered) == len(lines) else lines


def _parse_json(value: Any) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else []
    for key in _LIST_KEYS:
        if isinstance(value.get(key), list | dict):
            return _parse_json(value[key])
    if all(isinstance(number, int) for number in value.values()):  # Keras' `class_indices`.
        return _sort_by_number([(number, name) for name, number in value.items()])
    return _sort_by_number(list(value.items())) if all(key.isdigit() for key in value) else []


def _sort_by_number(pairs: list[tuple[Any, Any]]) -> list[Any]:
    names = {int(number): name for number, name in pairs}
    numbers = sorted(names)
    if numbers not in (list(range(len(pairs))), list(range(1, len(pairs) + 1))):
        raise ValueError("its numbers have a gap, or one is used twice")
    return [names[number] for number in numbers]
