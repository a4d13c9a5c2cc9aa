"""Reading a set whose labels are the names of its folders."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edge.errors import DataError
from edge.vision.photo import find_photos, is_clutter, is_photo_name
from trainer.data.dataset import (
    MAX_LABELS,
    Dataset,
    Splits,
    concatenate_datasets,
    format_count,
    format_names,
    label_key,
    select_labels,
)
from trainer.data.readers.cells import means_unlabelled
from trainer.data.readers.photo_finder import PHOTO_FOLDER_NAMES


class UnlabelledError(DataError):
    """A folder holds photos, but nothing says what they show."""


def read_folders(source: Path, part_folders: Sequence[tuple[str, Path]], labels: Sequence[str]) -> Splits:
    """Read folders of class folders, each given with the name of its part. `labels` chooses the classes to keep."""
    classes_by_part = defaultdict(list)
    notes = []
    for part, path in part_folders:
        class_folders = list_class_folders(path)
        if len(class_folders) > MAX_LABELS:
            raise DataError(f"{path}: over {MAX_LABELS:,} class folders; give a folder with one for each label")
        if not class_folders and (part == "train" or len(part_folders) == 1):
            raise _make_no_labels_error(path)
        notes += describe_unused_photos(path, class_folders)
        for folder in class_folders:
            photos = tuple(find_photos(folder))
            classes_by_part[part].append(Dataset(photos, (folder.name.strip(),), np.ones((len(photos), 1), bool)))
    if not classes_by_part:
        raise _make_no_labels_error(source)

    parts = {part: concatenate_datasets(classes) for part, classes in classes_by_part.items()}
    if labels:
        all_labels = concatenate_datasets(list(parts.values())).labels
        for part, dataset in parts.items():
            selected = select_labels(source, dataset.relabel(all_labels), labels)
            parts[part] = selected.take(np.flatnonzero(selected.targets.any(axis=1)))
    return Splits.from_parts(parts, notes)


def list_subfolders(path: Path) -> list[Path]:
    """List the subfolders that may hold a set's photos, which excludes clutter and training runs."""
    return sorted(
        folder
        for folder in path.iterdir()
        if folder.is_dir() and not is_clutter(folder.name) and not (folder / "run.json").exists()
    )


def list_class_folders(path: Path) -> list[Path]:
    """List the subfolders that hold photos, except those with names such as `images` or `unsorted`."""
    return [
        folder
        for folder in list_subfolders(path)
        if label_key(folder.name) not in PHOTO_FOLDER_NAMES
        and not means_unlabelled(folder.name)
        and any(find_photos(folder))
    ]


def list_loose_photos(path: Path) -> list[Path]:
    """List the photos that lie directly in a folder."""
    return sorted(file for file in path.iterdir() if is_photo_name(file.name) and not file.is_dir())


def describe_unused_photos(path: Path, used: Sequence[Path]) -> list[str]:
    """Return notes about the photos in a folder that are in none of the `used` subfolders."""
    notes = []
    for folder in list_subfolders(path):
        if folder not in used and (count := _count_photos(folder)):
            notes.append(f"{folder}: left out {format_count(count)}, as the folder is no class or part of the set")
    if loose := list_loose_photos(path):
        names = format_names((photo.name for photo in loose), 3)
        notes.append(f"{path}: left out {format_count(len(loose))} in no class folder ({names}); move them into one")
    return notes


def _count_photos(folder: Path) -> int:
    return sum(1 for _ in find_photos(folder))


def _make_no_labels_error(path: Path) -> DataError:
    count = _count_photos(path)
    if not count:
        return DataError(f"{path}: no photos; give a folder that holds a folder of photos for each label")
    return UnlabelledError(
        f"{path}: {format_count(count)} but no labels; sort them into one folder for each label, such as "
        f"{path / 'healthy'} and {path / 'rust'}, or list them in a CSV with the columns image,label"
    )
