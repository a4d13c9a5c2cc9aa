"""A set whose labels are the names of its folders."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edge.errors import DataError
from edge.vision.photo import find_photos, is_clutter, is_photo_name
from trainer.data.choosing import MAX_LABELS, only_classes
from trainer.data.dataset import Dataset, Splits, concatenate_datasets, label_key
from trainer.data.notes import counted, listed
from trainer.data.readers.columns import is_unlabelled
from trainer.data.readers.csv_file import PHOTO_FOLDERS


class UnlabelledError(DataError):
    """A folder holds photos, but nothing says what they show."""


def subfolders(path: Path) -> list[Path]:
    """Those that may hold a set's photos: not clutter, and not a run made from the set."""
    return sorted(
        folder
        for folder in path.iterdir()
        if folder.is_dir() and not is_clutter(folder.name) and not (folder / "run.json").exists()
    )


def class_folders(path: Path) -> list[Path]:
    return [
        folder
        for folder in subfolders(path)
        if label_key(folder.name) not in PHOTO_FOLDERS and not is_unlabelled(folder.name) and any(find_photos(folder))
    ]


def loose_photos(path: Path) -> list[Path]:
    return sorted(file for file in path.iterdir() if is_photo_name(file.name) and not file.is_dir())


def strays(path: Path, used: Sequence[Path]) -> list[str]:
    """Notes on the photos in a folder that are in none of the `used` subfolders."""
    notes = [
        f"{folder}: left out {counted(count)}, as the folder is no class or part of the set"
        for folder in subfolders(path)
        if folder not in used and (count := sum(1 for _ in find_photos(folder)))
    ]
    if loose := loose_photos(path):
        names = listed((photo.name for photo in loose), 3)
        notes.append(f"{path}: left out {counted(len(loose))} in no class folder ({names}); move them into one")
    return notes


def read_folders(where: Path, folders: Sequence[tuple[str, Path]], labels: Sequence[str]) -> Splits:
    """`folders` are the parts, each of which holds class folders."""
    found: dict[str, list[Dataset]] = {}
    notes = []
    for part, path in folders:
        classes = class_folders(path)
        if len(classes) > MAX_LABELS:
            raise DataError(f"{path}: over {MAX_LABELS:,} class folders; give a folder with one for each label")
        if not classes and (part == "train" or len(folders) == 1):
            raise _unlabelled(path)
        notes += strays(path, classes)
        for folder in classes:
            photos = tuple(find_photos(folder))
            one = Dataset(photos, (folder.name.strip(),), np.ones((len(photos), 1), bool))
            found.setdefault(part, []).append(one)
    if not found:
        raise _unlabelled(where)
    parts = {part: concatenate_datasets(classes) for part, classes in found.items()}
    if labels:
        every = concatenate_datasets(list(parts.values())).labels
        chosen = {name: only_classes(where, part.relabelled(every), labels) for name, part in parts.items()}
        parts = {name: part.take(np.flatnonzero(part.targets.any(axis=1))) for name, part in chosen.items()}
    return Splits.of(parts, notes)


def _unlabelled(path: Path) -> DataError:
    count = sum(1 for _ in find_photos(path))
    if not count:
        return DataError(f"{path}: no photos; give a folder that holds a folder of photos for each label")
    return UnlabelledError(
        f"{path}: {counted(count)} but no labels; sort them into one folder for each label, such as "
        f"{path / 'healthy'} and {path / 'rust'}, or list them in a CSV with the columns image,label"
    )
