"""Reading DATA: class folders, split folders, or CSVs. It needs nothing from the [train] extra."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from edge.errors import DataError
from edge.vision.photo import find_photos, is_clutter
from trainer.data.dataset import Dataset, Splits, concatenate_datasets, part_named
from trainer.data.notes import listed, tell
from trainer.data.readers.csv_file import read_table
from trainer.data.readers.folders import class_folders, loose_photos, read_folders, strays, subfolders
from trainer.data.readers.tables import read_tables

_TABLES = (".csv", ".tsv")
_LABEL_FILES = ("labels", "annotations")
_Parts = list[tuple[str, Path]]


def read_data(
    path: Path,
    *,
    labels: Sequence[str] | None = None,
    images: Path | None = None,
    group: str | None = None,
    known: Sequence[str] = (),
) -> Splits:
    """A set as its owner divided it. What is left out is said on standard error.

    `labels` chooses a CSV's columns, or classes. `known`, a model's labels, settles an ambiguous CSV.
    A photo that a CSV names stays in the set even if it is missing, so that whoever opens it can say so.
    """
    tables, folders, notes = _layout(path, table_wanted=bool(images or group))
    if tables:
        read = [(part, read_table(table, images)) for part, table in tables]
        splits = read_tables(path, read, labels=labels or (), known=known, group=group)
    else:
        splits = read_folders(path, folders, labels or ())
        if group:
            notes.append(f"{path}: --group does not apply, as the labels are in folders and not in a CSV")
    splits = replace(splits, notes=(*notes, *splits.notes))
    for note in splits.notes:
        tell(note)
    return splits


def read_part(
    path: Path,
    part: Literal["val", "test"],
    *,
    labels: Sequence[str] | None = None,
    images: Path | None = None,
    known: Sequence[str] = (),
) -> Dataset:
    """The photos to measure on: all of an undivided set, or this part of a divided one."""
    parts = read_data(path, labels=labels, images=images, known=known).parts()
    used = next(name for name in (part, "val", "test", "train") if name in parts)
    if used != part and len(parts) > 1:
        tell(f"{path}: no {part} part, so its {used} photos are used")
    return parts[used]


def training_data(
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
    """Photos to train on and to validate on: those of `val`, else each set's own, else `share` held out.

    Training photos that are copies of validation photos are left out. `earlier` is another run's two parts.
    """
    from trainer.data.preparing import train_and_val  # Splitting needs the [train] extra.

    sets = []
    for path in [data] if isinstance(data, Path) else data:
        sets.append(splits := read_data(path, labels=labels, images=images, group=group))
        if not splits.train:
            raise DataError(f"{path}: no photos to train on, only {' and '.join(splits.parts())} photos")
    known = concatenate_datasets([splits.train for splits in sets]).labels
    held = read_part(val, "val", labels=labels, images=images, known=known) if val else None
    return train_and_val(sets, held, share=share, seed=seed, earlier=earlier)


def crop_name(data: Path) -> str:
    """A guess at the crop from where its photos are, such as `beans` for `beans/train`."""
    path = data.resolve()
    generic = part_named(path.stem) or path.stem.lower() in _LABEL_FILES
    return (path.parent if generic else path).stem


def _layout(path: Path, *, table_wanted: bool) -> tuple[_Parts, _Parts, list[str]]:
    """The set's CSVs or else its folders of class folders, each with its part, and notes on the rest."""
    if not path.is_dir():
        if path.suffix.lower() not in (*_TABLES, ".txt") or not path.is_file():
            raise DataError(f"{path}: not a folder or a CSV; a spreadsheet must be saved as 'CSV UTF-8'")
        return [("train", path)], [], []
    tables, inside = _tables_in(path), subfolders(path)
    divided = [(part, folder) for folder in inside if (part := part_named(folder.name))]
    if "train" not in dict(divided) and len(divided) < len(class_folders(path)):
        divided = []
    if named := [(part, table) for table in tables if (part := part_named(table.stem))]:
        return named, [], []
    if divided:
        notes = strays(path, [folder for _, folder in divided])
        if any(class_folders(folder) for _, folder in divided):
            return [], divided, notes
        if own := [(part, _only(found)) for part, folder in divided if (found := _tables_in(folder))]:
            return own, [], notes
    if likely := [table for table in tables if table.stem.lower() in _LABEL_FILES]:
        return [("train", _only(likely))], [], []
    if tables and (table_wanted or divided or len(class_folders(path)) < 2):
        return [("train", _only(tables))], [], []
    holding = [folder for folder in inside if any(find_photos(folder))]
    if len(holding) == 1 and not (divided or loose_photos(path) or loose_photos(holding[0])):
        # An unpacked archive wraps the set in one more folder.
        tables_below, folders, notes = _layout(holding[0], table_wanted=table_wanted)
        return tables_below, folders, [f"{path}: reading the set in {holding[0].name}", *notes]
    notes = [f"{table}: not read, as the folders give the labels; give it as DATA to use it" for table in tables]
    return [], divided or [("train", path)], notes


def _tables_in(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() in _TABLES and file.is_file() and not is_clutter(file.name)
    )


def _only(tables: Sequence[Path]) -> Path:
    if len(tables) > 1:
        names = listed(table.name for table in tables)
        raise DataError(f"{tables[0].parent}: which of {names} holds the labels? Give that file as DATA")
    return tables[0]
