"""Reading a command's DATA argument, whether it holds class folders, split folders, tables or boxes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from edge.errors import DataError
from trainer.data.dataset import (
    Dataset,
    LabelQuestionError,
    Splits,
    concatenate_datasets,
    format_names,
    label_key,
    parse_part_name,
    print_note,
)
from trainer.data.readers.box_sets import BoxSet, find_box_set, is_coco_file, read_box_set
from trainer.data.readers.class_folders import describe_unused_photos, list_class_folders, names_diagnosis
from trainer.data.readers.csv_file import CsvFile, read_csv
from trainer.data.readers.files import (
    PHOTO_FOLDER_NAMES,
    describe_skipped,
    list_files,
    list_loose_photos,
    list_subfolders,
    walk_photos,
)
from trainer.data.readers.folders import read_folders
from trainer.data.readers.json_table import is_label_studio_export, read_json_table
from trainer.data.readers.label_names import is_number
from trainer.data.readers.tables import build_splits

if TYPE_CHECKING:
    from trainer.data.earlier import EarlierPhotos

_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar")
_LABEL_FILE_STEMS = ("labels", "annotations")
_SET_FILE_STEMS = (*_LABEL_FILE_STEMS, "metadata")


@dataclass(frozen=True)
class _DataLayout:
    """Where a set's labels are: in boxes, or in tables or folders of class folders, each with the name of its part."""

    tables: Sequence[tuple[str, Path]] = ()
    folders: Sequence[tuple[str, Path]] = ()
    boxes: BoxSet | None = None
    notes: Sequence[str] = ()


def read_data(
    path: Path,
    *,
    labels: Sequence[str] | None = None,
    images: Path | None = None,
    group: str | None = None,
    known: Sequence[str] = (),
    prefer_boxes: bool = False,
) -> Splits:
    """Read a set as its owner divided it, and say on standard error what is left out.

    `labels` chooses a table's columns, or the classes to keep. `known` holds a model's labels, which settle an
    ambiguous table. `prefer_boxes` lets a folder's boxes take precedence over its class folders and tables.
    A photo that a table names stays in the set even if it is missing, so that it is reported when opened.
    """
    unreadable, notes = _report_skipped(path, images)
    boxes = find_box_set(path) if prefer_boxes and path.is_dir() else None
    layout = _DataLayout(boxes=boxes) if boxes else _detect_layout(path, prefer_table=bool(images or group))
    notes += layout.notes
    if layout.folders:
        splits = read_folders(path, layout.folders, labels or (), known)
        if group:
            notes.append(f"{path}: --group does not apply, as the labels are in folders and not in a CSV")
    else:
        splits = build_splits(path, _read_tables(layout, images, notes), labels=labels or (), known=known, group=group)
    notes += splits.notes
    for note in notes:
        print_note(note)
    return replace(splits, notes=tuple(notes), unreadable_folders=tuple(unreadable))


def read_unlabelled(path: Path, *, images: Path | None = None) -> Dataset:
    """Read every photo in a folder and below it, or that a table names, once each and without any labels.

    A photo that a table names stays in the set even if it is missing, so that it is reported when opened.
    """
    _, notes = _report_skipped(path, images)
    photos = list(walk_photos(path)) if path.is_dir() else []
    if not photos:
        tables = _read_tables(_detect_layout(path, prefer_table=True), images, notes)
        photos = [row.photo for _, table in tables for row in table.rows]
        for _, table in tables:
            if table.skipped_lines:
                notes.append(f"{table.path}: left out lines that name no photo: {format_names(table.skipped_lines)}")
    if not photos:
        raise DataError(f"{path}: no photos; give a folder of photos, or a table that lists them")
    for note in notes:
        print_note(note)
    return Dataset.without_labels(dict.fromkeys(photos))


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
    earlier: "EarlierPhotos | None" = None,
    crop_folder: Path | None = None,
) -> tuple[Dataset, Dataset]:
    """Read one or more sets, and return the photos to train on and those to validate on.

    `split_train_val` describes how they are divided, and `continue_split` how they join an `earlier` run's photos.
    With a `crop_folder`, each box is cut out into that folder, and takes the place of its photo.
    """
    # Unlike the readers, these need the [train] extra.
    from trainer.data.box_crops import cut_boxes
    from trainer.data.earlier import continue_split
    from trainer.data.split import split_train_val

    # A run whose labels are numbers must not meet them again under their names.
    numbers = earlier.train.labels if earlier and all(map(is_number, earlier.train.labels)) else ()
    paths = [data] if isinstance(data, Path) else data
    sets = []
    for path in paths:
        splits = read_data(
            path, labels=labels, images=images, group=group, known=numbers, prefer_boxes=bool(crop_folder)
        )
        if not splits.train:
            raise DataError(f"{path}: no photos to train on, only {' and '.join(splits.parts())} photos")
        sets.append(splits)
    known = concatenate_datasets([splits.train for splits in sets]).labels
    given_val = read_part(val, "val", labels=labels, images=images, known=known) if val else None
    if crop_folder:
        sets, given_val = cut_boxes(sets, given_val, crop_folder, seed=seed)
    if earlier:
        return continue_split(earlier, sets, given_val, share=share, seed=seed)
    return split_train_val(sets, given_val, share=share, seed=seed)


def guess_crop_name(data: Path) -> str:
    """Guess the crop from where its photos are, such as `beans` for `beans/train`."""
    path = data.resolve()
    if parse_part_name(path.stem) or path.stem.lower() in _SET_FILE_STEMS or path.name == "data.yaml":
        return path.parent.stem
    return path.stem


def _report_skipped(path: Path, images: Path | None) -> tuple[list[str], list[str]]:
    """Return what `describe_skipped` does. Unreadable folders are named at once, as an error may follow from them."""
    folder = images or path
    unreadable, notes = describe_skipped(folder) if folder.is_dir() else ([], [])
    for message in unreadable:
        print_note(message)
    return unreadable, notes


def _read_tables(layout: _DataLayout, images: Path | None, notes: list[str]) -> list[tuple[str, CsvFile]]:
    if layout.boxes:
        return read_box_set(layout.boxes, images, notes)
    return [
        (part, (read_json_table if path.suffix.lower() in (".json", ".jsonl") else read_csv)(path, images))
        for part, path in layout.tables
    ]


def _detect_layout(path: Path, *, prefer_table: bool) -> _DataLayout:
    """Decide where a set's labels are. `prefer_table` lets any table take precedence over class folders."""
    if not path.is_dir():
        return _detect_file(path)

    tables = _list_tables(path)
    part_tables = _pair_with_parts((file.stem, file) for file in tables)
    if part_tables:
        return _DataLayout(tables=part_tables)

    part_folders = _find_part_folders(path)
    if part_folders:
        notes = describe_unused_photos(path, [folder for _, folder in part_folders])
        if class_folders := [folder for _, part in part_folders for folder in list_class_folders(part)]:
            return _detect_boxes(path, class_folders) or _DataLayout(folders=part_folders, notes=notes)
        for part, folder in part_folders:
            if files := _list_tables(folder):
                part_tables.append((part, _require_one(files)))
        if part_tables:
            return _DataLayout(tables=part_tables, notes=notes)

    if label_files := [file for file in tables if file.stem.lower() in _LABEL_FILE_STEMS]:
        return _DataLayout(tables=[("train", _require_one(label_files))])
    class_folders = list_class_folders(path)
    top_folders = {label_key(folder.relative_to(path).parts[0]) for folder in class_folders} - PHOTO_FOLDER_NAMES
    if tables and (prefer_table or part_folders or len(top_folders) < 2):
        return _DataLayout(tables=[("train", _require_one(tables))])
    if boxes := _detect_boxes(path, class_folders):
        return boxes

    if not part_folders and (nested := _find_nested_set(path)):
        layout = _detect_layout(nested, prefer_table=prefer_table)
        return replace(layout, notes=[f"{path}: reading the set in {nested.name}", *layout.notes])
    archives = [file for file in list_files(path) if file.suffix.lower() in _ARCHIVE_SUFFIXES]
    if archives and not any(walk_photos(path)):
        return _detect_file(archives[0])
    notes = [f"{file}: not read, as the folders give the labels; give it as DATA to use it" for file in tables]
    return _DataLayout(folders=part_folders or [("train", path)], notes=notes)


def _detect_file(path: Path) -> _DataLayout:
    suffix = path.suffix.lower()
    if suffix in _ARCHIVE_SUFFIXES:
        raise DataError(f"{path}: an archive; unzip it, and give the folder that it makes")
    if suffix in (".yaml", ".yml"):
        if boxes := find_box_set(path.parent):
            return _DataLayout(boxes=boxes)
        raise DataError(f"{path}: there are no boxes in its folder; put it in the folder of its YOLO set")
    if suffix == ".json" and is_coco_file(path):
        return _DataLayout(boxes=BoxSet(path.parent, "COCO", [path]))
    if suffix not in (*_TABLE_SUFFIXES, ".txt", ".json") or not path.is_file():
        raise DataError(f"{path}: not a folder, a CSV or a JSON export; a spreadsheet must be saved as 'CSV UTF-8'")
    return _DataLayout(tables=[("train", path)])


def _detect_boxes(path: Path, class_folders: Sequence[Path]) -> _DataLayout | None:
    """Find a folder's boxes, unless it has class folders that are named for diseases."""
    if any(names_diagnosis(folder.name) and list_loose_photos(folder) for folder in class_folders):
        return None
    boxes = find_box_set(path)
    return _DataLayout(boxes=boxes) if boxes else None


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
    """Find the single extra folder in which an unpacked archive wraps a set. `rust/plot1` is a class, and no set."""
    with_photos = [folder for folder in list_subfolders(path) if any(walk_photos(folder))]
    if len(with_photos) != 1 or list_loose_photos(path):
        return None
    (nested,) = with_photos
    has_table = bool(_list_tables(nested))
    if not names_diagnosis(nested.name):
        return nested if has_table or not list_loose_photos(nested) else None
    inner = [*list_class_folders(nested), *list_subfolders(nested)]
    holds_set = has_table or any(names_diagnosis(folder.name) or parse_part_name(folder.name) for folder in inner)
    return nested if holds_set and not list_loose_photos(nested) else None


def _list_tables(folder: Path) -> list[Path]:
    return [
        file
        for file in list_files(folder)
        if (file.suffix.lower() in _TABLE_SUFFIXES and file.is_file()) or is_label_studio_export(file)
    ]


def _require_one(tables: Sequence[Path]) -> Path:
    if len(tables) > 1:
        names = format_names(file.name for file in tables)
        raise LabelQuestionError(f"{tables[0].parent}: which of {names} holds the labels? Give that file as DATA")
    return tables[0]
