"""Finding the names of numbered labels: in a JSON map, in YOLO's `data.yaml`, or in a list such as `classes.txt`."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import yaml

from edge.config.loader import YamlFile
from edge.errors import ConfigError, DataError
from trainer.data.dataset import LabelQuestionError, format_names, parse_part_name
from trainer.data.readers.files import list_files, parse_json, read_text

_MAX_BYTES = 1_000_000
_NAME_LIST = re.compile(r"(classes|labels|(class|label)_?names)\.txt|.*\.(names|labels)")
_NAMING_STEM = re.compile(r"label|class|categor|name|map|^data$")
"""A file with such a name is meant to hold the names, so a mistake in it is reported and not passed over."""
_NUMBER = re.compile(r"[0-9]{1,9}")
_NUMBERED_LINE = re.compile(r"([0-9]{1,9})[\s:,]+(\S.*)")


def is_number(label: str) -> bool:
    return bool(_NUMBER.fullmatch(label))


def name_numbered_labels(
    source: Path, label_files: Iterable[Path], labels: Collection[str], expected: Sequence[str], notes: list[str]
) -> dict[str, str]:
    """Return the name of each label if all are numbers and a file names them, or else an empty mapping.

    The file is looked for in the set's folder, and from there down to each of `label_files`. Numbers stay as they are
    if the `expected` labels, which are the user's or a model's, are numbers too.
    """
    if not labels or not all(map(is_number, labels)) or (expected and all(map(is_number, expected))):
        return {}
    maps: dict[Path, dict[int, str]] = {}
    for folder in _list_folders(source, label_files):
        maps |= {file: names for file in list_files(folder) if (names := _read_names(file))}
    if not maps:
        return {}

    numbers = sorted(set(map(int, labels)))
    complete = [file for file, names in maps.items() if all(number in names for number in numbers)]
    if not complete:
        file, names = next(iter(maps.items()))
        missing = format_names(number for number in numbers if number not in names)
        raise LabelQuestionError(f"{file}: no name for the label {missing}; add it. A list of names counts from 0")
    if len({tuple(maps[file][number] for number in numbers) for file in complete}) > 1:
        files = format_names(file.name for file in complete)
        raise LabelQuestionError(f"{source}: {files} give the numbered labels different names; keep only the right one")
    notes.append(f"{source}: the numbered labels are named as in {complete[0].name}")
    return {label: maps[complete[0]][int(label)] for label in labels}


def _list_folders(source: Path, label_files: Iterable[Path]) -> list[Path]:
    root = source.absolute() if source.is_dir() else source.absolute().parent
    folders = [root, root.parent] if parse_part_name(root.name) else [root]
    for file in label_files:
        folders += [folder for folder in file.absolute().parents if folder.is_relative_to(root)]
    return list(dict.fromkeys(folders))


def _read_names(file: Path) -> dict[int, str]:
    """Return the names that a file gives to numbers. A file of another kind gives none."""
    suffix = file.suffix.lower()
    is_list = _NAME_LIST.fullmatch(file.name.lower())
    if not (is_list or suffix in (".json", ".yaml", ".yml")) or not file.is_file() or file.stat().st_size > _MAX_BYTES:
        return {}
    try:
        if is_list:
            return _parse_lines(read_text(file, _MAX_BYTES))
        if suffix != ".json":
            return _read_yaml_names(file)
        content = parse_json(read_text(file, _MAX_BYTES), file)
    except (ConfigError, DataError) as error:
        if _NAMING_STEM.search(file.stem.lower()):
            raise DataError(str(error)) from None
        return {}
    if isinstance(content, dict):
        content = content.get("id2label", content)
        if isinstance(content, dict) and all(map(is_number, content)):
            return _parse_map(content)
    # Other files hold lists of words and tables of counts too, so these forms need a file name that says so.
    return _parse_map(content) if _NAMING_STEM.search(file.stem.lower()) else {}


def _read_yaml_names(file: Path) -> dict[int, str]:
    document = YamlFile(file, max_bytes=_MAX_BYTES)
    item = document.read_mapping(document.root).get("names")
    if item and isinstance(item.value, yaml.SequenceNode):
        return _parse_map([document.read_key(node) for node in item.value.value])
    if item and isinstance(item.value, yaml.MappingNode):
        entries = document.read_mapping(item.value)
        return _parse_map({number: document.read_key(entry.value) for number, entry in entries.items()})
    return {}


def _parse_lines(text: str) -> dict[int, str]:
    """Parse a name on each line, perhaps after its number."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    numbered = [match for line in lines if (match := _NUMBERED_LINE.fullmatch(line))]
    return _parse_map({match[1]: match[2] for match in numbered} if len(numbered) == len(lines) else lines)


def _parse_map(content: object) -> dict[int, str]:
    """Parse a list of names, a mapping of numbers to names, or one of names to numbers."""
    if isinstance(content, list):
        content = {str(number): name for number, name in enumerate(content)}
    if not isinstance(content, dict):
        return {}
    if all(type(number) is int for number in content.values()):
        swapped = {str(number): name for name, number in content.items()}
        content = swapped if len(swapped) == len(content) else {}
    names = {number: name.strip() for number, name in content.items() if isinstance(name, str)}
    return {int(number): name for number, name in names.items() if is_number(number) and name}
