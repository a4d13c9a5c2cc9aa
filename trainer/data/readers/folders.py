"""Reading a set whose labels are the names of its folders."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edge.errors import DataError
from trainer.data.dataset import (
    MAX_LABELS,
    Dataset,
    LabelQuestionError,
    Splits,
    concatenate_datasets,
    format_count,
    select_labels,
)
from trainer.data.readers.class_folders import drop_repeated_folders, find_class_folders, name_classes
from trainer.data.readers.files import count_photos, walk_photos
from trainer.data.readers.label_names import name_numbered_labels


def read_folders(
    source: Path, part_folders: Sequence[tuple[str, Path]], labels: Sequence[str], known: Sequence[str]
) -> Splits:
    """Read folders of class folders, each given with the name of its part. `labels` chooses the classes to keep."""
    folders = []
    notes: list[str] = []
    for part, path in part_folders:
        found = find_class_folders(path, part, notes)
        if len(found) > MAX_LABELS:
            raise DataError(f"{path}: over {MAX_LABELS:,} class folders; give a folder with one for each label")
        if not found and (part == "train" or len(part_folders) == 1):
            raise _make_no_labels_error(path)
        folders += found
    if not folders:
        raise _make_no_labels_error(source)

    folders = drop_repeated_folders(folders, notes)
    names = name_classes(folders, notes)
    renamed = name_numbered_labels(source, [], names, labels or known, notes)
    classes_by_part = defaultdict(list)
    for folder, name in zip(folders, names, strict=True):
        photos = tuple(walk_photos(folder.path))
        label = renamed.get(name, name)
        classes_by_part[folder.part].append(Dataset(photos, (label,), np.ones((len(photos), 1), bool)))

    parts = {part: concatenate_datasets(classes) for part, classes in classes_by_part.items()}
    if labels:
        all_labels = concatenate_datasets(list(parts.values())).labels
        for part, dataset in parts.items():
            selected = select_labels(source, dataset.relabel(all_labels), labels)
            parts[part] = selected.take(np.flatnonzero(selected.targets.any(axis=1)))
    return Splits.from_parts(parts, notes)


def _make_no_labels_error(path: Path) -> DataError:
    count = count_photos(path)
    if not count:
        return DataError(f"{path}: no photos; give a folder that holds a folder of photos for each label")
    return LabelQuestionError(
        f"{path}: {format_count(count)} but no labels; sort them into one folder for each label, such as "
        f"{path / 'healthy'} and {path / 'rust'}, or list them in a CSV with the columns image,label"
    )
