"""Deciding which folders of a set are its labels, and which are crops, parts, batches or copies of the set."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from edge.vision.labels import means_no_leaf
from trainer.data.dataset import format_count, format_names, label_key, parse_part_name
from trainer.data.healthy import means_disease, means_healthy
from trainer.data.readers.cells import means_unlabelled
from trainer.data.readers.files import (
    PHOTO_FOLDER_NAMES,
    count_photos,
    list_loose_photos,
    list_subfolders,
    walk_photos,
)

MAX_DEPTH = 4
"""How many folders may lie between a set and its class folders."""
_PHOTO_WORDS = r"( (images?|photos?|data ?set|data))?"
_ORIGINALS = re.compile(rf"(colou?r|rgb|raw|originals?){_PHOTO_WORDS}")
_REWORKED = re.compile(
    rf"(gr[ae]y ?scale|segmented|segmentation ?(class|object)?|masks|annotations|augmented){_PHOTO_WORDS}"
)
_COLLECTION = re.compile(r"\b(diseases|data ?set)\b")
_BATCH = re.compile(
    r"[\d .]+|diseases|data ?(set)?|lab|(plot|site|farm|field|batch|day|week|round|camera|cam|bed|row) ?(\d+| \w+)?"
    r"|(jan|febr)uary|march|april|may|june|july|august|(septem|octo|novem|decem)ber"
)
"""Names that say where or when photos were taken, and not of which crop."""


@dataclass(frozen=True)
class ClassFolder:
    """A folder whose photos, at any depth, have one label."""

    path: Path
    part: str
    crops: tuple[str, ...] = ()
    """The names of the folders above it that may tell it from a class folder of the same name."""


def find_class_folders(path: Path, part: str, notes: list[str]) -> list[ClassFolder]:
    """Find the class folders in a folder or below it. What is left out goes into `notes`."""
    return list(_search(ClassFolder(path, part), notes, 0))


def list_class_folders(path: Path) -> list[Path]:
    return [folder.path for folder in find_class_folders(path, "train", [])]


def names_diagnosis(name: str) -> bool:
    """Return whether a folder is named for a disease, for health or for no leaf. `Rice diseases` is not."""
    is_diagnosis = means_disease(name) or means_healthy(name) or means_no_leaf(name)
    return is_diagnosis and not _COLLECTION.search(label_key(name))


def describe_unused_photos(path: Path, used: Collection[Path]) -> list[str]:
    """Return notes about the photos in a folder that are in none of the `used` subfolders."""
    notes = []
    for folder in list_subfolders(path):
        if folder not in used and (count := count_photos(folder)):
            notes.append(f"{folder}: left out {format_count(count)}, as the folder is no class or part of the set")
    if loose := list_loose_photos(path):
        names = format_names((photo.name for photo in loose), 3)
        notes.append(f"{path}: left out {format_count(len(loose))} in no class folder ({names}); move them into one")
    return notes


def drop_repeated_folders(folders: Sequence[ClassFolder], notes: list[str]) -> list[ClassFolder]:
    """Leave out each folder that repeats, byte for byte, one of the same name and part that lies no deeper."""
    kept: dict[tuple[str, str], list[Path]] = defaultdict(list)
    repeats = set()
    for folder in sorted(folders, key=lambda folder: len(folder.path.parts)):
        namesakes = kept[folder.part, label_key(folder.path.name)]
        if any(_repeats(folder.path, other) for other in namesakes):
            repeats.add(folder.path)
        else:
            namesakes.append(folder.path)
    for parent in sorted({path.parent for path in repeats}):
        count = sum(count_photos(path) for path in repeats if path.parent == parent)
        notes.append(f"{parent}: left out {format_count(count)}, as they repeat class folders of the same names")
    return [folder for folder in folders if folder.path not in repeats]


def name_classes(folders: Sequence[ClassFolder], notes: list[str]) -> list[str]:
    """Return each folder's label. If there are several crops, `bean/rust` gets the label `bean_rust`."""
    levels = zip(*(folder.crops for folder in folders), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    names_by_crop = defaultdict(set)
    for folder in folders:
        names_by_crop[folder.crops[shared:]].add(label_key(folder.path.name))

    labels = []
    renamed = []
    for folder in folders:
        name = folder.path.name.strip()
        crops = folder.crops[shared:]
        # A folder that only has classes which also lie beside it holds more photos of those.
        if means_no_leaf(name) or names_by_crop[crops] <= names_by_crop[()]:
            crops = ()
        missing = [crop for crop in crops if f" {label_key(crop)} " not in f" {label_key(name)} "]
        labels.append("_".join([*missing, name]))
        if missing:
            renamed.append(f"{folder.path} has the label {labels[-1]!r}")
    if renamed:
        notes.append(
            f"{renamed[0]}, as the folders above the classes are taken for crops. "
            "If they hold the same crop, give each as a DATA of its own"
        )
    return labels


def _search(parent: ClassFolder, notes: list[str], depth: int) -> Iterator[ClassFolder]:
    folders = [folder for folder in _list_filled_subfolders(parent.path) if not _is_never_read(folder.name)]
    siblings = {label_key(folder.name) for folder in folders}
    used = set()
    for folder in folders:
        key = label_key(folder.name)
        part = parse_part_name(folder.name)
        holds_photos = key in PHOTO_FOLDER_NAMES or _ORIGINALS.fullmatch(key)
        if _holds_classes(folder, siblings, depth):
            crops = () if part or holds_photos or _BATCH.fullmatch(key) else (folder.name.strip(),)
            yield from _search(ClassFolder(folder, part or parent.part, parent.crops + crops), notes, depth + 1)
        elif holds_photos or (part and depth):
            continue
        else:
            yield ClassFolder(folder, parent.part, parent.crops)
        used.add(folder)
    notes += describe_unused_photos(parent.path, used)


def _holds_classes(folder: Path, siblings: Collection[str], depth: int) -> bool:
    """Return whether a folder's subfolders are the classes, as in `bean/rust`, and not as in `rust/plot1`."""
    children = _list_filled_subfolders(folder)
    if not children or depth >= MAX_DEPTH:
        return False
    names = {label_key(child.name) for child in children}
    if len(names) > 1 and all(name in siblings for name in names):
        return True
    if names_diagnosis(folder.name):
        return any(map(means_healthy, names)) and any(means_disease(name) and not means_healthy(name) for name in names)
    if parse_part_name(folder.name) or _ORIGINALS.fullmatch(label_key(folder.name)):
        return True
    classes = [child for child in children if names_diagnosis(child.name) or _holds_classes(child, (), depth + 1)]
    loose_count = len(list_loose_photos(folder))
    return bool(classes) and (not loose_count or sum(map(count_photos, classes)) > loose_count)


def _is_never_read(name: str) -> bool:
    return means_unlabelled(name) or bool(_REWORKED.fullmatch(label_key(name)))


def _list_filled_subfolders(path: Path) -> list[Path]:
    return [folder for folder in list_subfolders(path) if any(walk_photos(folder))]


def _repeats(folder: Path, original: Path) -> bool:
    """Return whether every photo of a folder is also in the original, under the same name."""
    try:
        return all(
            filecmp.cmp(photo, original / photo.relative_to(folder), shallow=False) for photo in walk_photos(folder)
        )
    except OSError:
        return False
