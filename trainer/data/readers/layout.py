"""Reading a command's DATA argument, whether it holds class folders, split folders or CSVs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from edge.errors import DataError
from edge.vision.photo import find_photos, is_clutter
from trainer.data.dataset import Dataset, Splits, concatenate_datasets, format_names, parse_part_name, print_note
from trainer.data.readers.csv_file import read_csv
from trainer.data.readers.folders import (
    describe_unused_photos,
    list_class_folders,
    list_loose_photos,
    list_subfolders,
    read_folders,
)
from trainer.data.readers.tables import build_splits

_CSV_SUFFIXES = (".csv", ".tsv")
_LABEL_FILE_STEMS = ("labels", "annotations")


@dataclass(frozen=True)
class _DataLayout:
    """Where a set's labels are: in CSVs or else in folders of class folders, each with the name of its part."""

    csv_files: Sequence[tuple[str, Path]] = ()
    folders: Sequence[tuple[str, Path]] = ()
    notes: Sequence[str] = ()


def read_data(
    path: Path,
    *,
    labels: Sequence[str] | None = None,
    images: Path | None = None,
    group: str | None = None,
    known: Sequence[str] = (),
) -> Splits:
    """Read a set as its owner divided it, and say on standard error what is left out.

    `labels` chooses a CSV's columns, or the classes to keep. `known` holds a model's labels, which settle an
    ambiguous CSV. A photo that a CSV names stays in the set even if it is missing, so that it is reported when opened.
    """
    layout = _detect_layout(path, prefer_csv=bool(images or group))
    notes = list(layout.notes)
    if layout.csv_files:
        tables = [(part, read_csv(csv_path, images)) for part, csv_path in layout.csv_files]
        splits = build_splits(path, tables, labels=labels or (), known=known, group=group)
    else:
        splits = read_folders(path, layout.folders, labels or ())
        if group:
            notes.append(f"{path}: --group does not apply, as the labels are in folders and not in a CSV")
    notes += splits.notes
    for note in notes:
        print_note(note)
    return replace(splits, notes=tuple(notes))


def read_part(
    path: Path,
    part: Literal["val", "test"],
    *,
    labels: Sequence[str] | None = None,
    images: Path | None = None,
    known: Sequence[str] = (),
) -> Dataset:
    """Read the photos to measure a model on: all of an undivided set, or this part of a divided one.

    If a divided set lacks that part, the first of `val`, `test` and `train` that it has is used, with a note.
    """
    parts = read_data(path, labels=labels, images=images, known=known).parts()
    used = next(name for name in (part, "val", "test", "train") if name in parts)
    if used != part and len(parts) > 1:
        print_note(f"{path}: no {part} part, so its {used} photos are used")
    return parts[used]


def read_training_data(
    data: Path | Sequence[Path],
    val: Path | None,
    *,
    share: float,
    seed: int,
    labels: Sequence[str] | None = None,
    images: Path | None = None,
    group: str | None = None,
    earlier: tuple[Dataset, Dataset] | None = None,
) -> tuple[Dataset, Dataset]:
    """Read one or more sets, and return the photos to train on and those to validate on.

    `split_train_val` describes how they are divided, and what `share` and `earlier` mean.
    """
    from trainer.data.split import split_train_val  # Unlike the readers, it needs the [train] extra.

    paths = [data] if isinstance(data, Path) else data
    sets = []
    for path in paths:
        splits = read_data(path, labels=labels, images=images, group=group)
        if not splits.train:
            raise DataError(f"{path}: no photos to train on, only {' and '.join(splits.parts())} photos")
        sets.append(splits)
    known = concatenate_datasets([splits.train for splits in sets]).labels
    given_val = read_part(val, "val", labels=labels, images=images, known=known) if val else None
    return split_train_val(sets, given_val, share=share, seed=seed, earlier=earlier)


def guess_crop_name(data: Path) -> str:
    """Guess the crop from where its photos are, such as `beans` for `beans/train`."""
    path = data.resolve()
    if parse_part_name(path.stem) or path.stem.lower() in _LABEL_FILE_STEMS:
        return path.parent.stem
    return path.stem


def _detect_layout(path: Path, *, prefer_csv: bool) -> _DataLayout:
    """Decide where a set's labels are. `prefer_csv` lets any CSV take precedence over class folders."""
    if not path.is_dir():
        if path.suffix.lower() not in (*_CSV_SUFFIXES, ".txt") or not path.is_file():
            raise DataError(f"{path}: not a folder or a CSV; a spreadsheet must be saved as 'CSV UTF-8'")
        return _DataLayout(csv_files=[("train", path)])

    csv_files = _list_csv_files(path)
    part_csv_files = _pair_with_parts((file.stem, file) for file in csv_files)
    if part_csv_files:
        return _DataLayout(csv_files=part_csv_files)

    part_folders = _find_part_folders(path)
    if part_folders:
        notes = describe_unused_photos(path, [folder for _, folder in part_folders])
        if any(list_class_folders(folder) for _, folder in part_folders):
            return _DataLayout(folders=part_folders, notes=notes)
        for part, folder in part_folders:
            if files := _list_csv_files(folder):
                part_csv_files.append((part, _require_one(files)))
        if part_csv_files:
            return _DataLayout(csv_files=part_csv_files, notes=notes)

    if label_files := [file for file in csv_files if file.stem.lower() in _LABEL_FILE_STEMS]:
        return _DataLayout(csv_files=[("train", _require_one(label_files))])
    if csv_files and (prefer_csv or part_folders or len(list_class_folders(path)) < 2):
        return _DataLayout(csv_files=[("train", _require_one(csv_files))])

    if not part_folders and (nested := _find_nested_set(path)):
        layout = _detect_layout(nested, prefer_csv=prefer_csv)
        return replace(layout, notes=[f"{path}: reading the set in {nested.name}", *layout.notes])
    notes = [f"{file}: not read, as the folders give the labels; give it as DATA to use it" for file in csv_files]
    return _DataLayout(folders=part_folders or [("train", path)], notes=notes)


def _pair_with_parts(named_paths: Iterable[tuple[str, Path]]) -> list[tuple[str, Path]]:
    """Keep the paths whose name is that of a part, and pair each with the part."""
    return [(part, path) for name, path in named_paths if (part := parse_part_name(name))]


def _find_part_folders(path: Path) -> list[tuple[str, Path]]:
    """Find the folders that divide a set. A folder such as `test` among class folders, with no `train`, is a class."""
    part_folders = _pair_with_parts((folder.name, folder) for folder in list_subfolders(path))
    has_train = any(part == "train" for part, _ in part_folders)
    if not has_train and len(part_folders) < len(list_class_folders(path)):
        return []
    return part_folders


def _find_nested_set(path: Path) -> Path | None:
    """Find the single extra folder in which an unpacked archive wraps a set."""
    with_photos = [folder for folder in list_subfolders(path) if any(find_photos(folder))]
    if len(with_photos) == 1 and not list_loose_photos(path) and not list_loose_photos(with_photos[0]):
        return with_photos[0]
    return None


def _list_csv_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() in _CSV_SUFFIXES and file.is_file() and not is_clutter(file.name)
    )


def _require_one(csv_files: Sequence[Path]) -> Path:
    if len(csv_files) > 1:
        names = format_names(file.name for file in csv_files)
        raise DataError(f"{csv_files[0].parent}: which of {names} holds the labels? Give that file as DATA")
    return csv_files[0]
