"""A set whose labels are in one CSV, or in one for each part."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge.errors import DataError
from trainer.data.choosing import MAX_LABELS, only_classes
from trainer.data.dataset import Dataset, Splits, label_key, part_named
from trainer.data.healthy import means_healthy
from trainer.data.notes import counted, listed
from trainer.data.readers.columns import LabelColumns, flag, label_columns, labels_in, spellings
from trainer.data.readers.csv_file import Row, Table

_PART_HEADINGS = ("split", "set", "subset", "part", "partition", "dataset", "data set")


def read_tables(
    where: Path,
    tables: Sequence[tuple[str, Table]],
    *,
    labels: Sequence[str],
    known: Sequence[str],
    group: str | None,
) -> Splits:
    """The parts are read as one, so that they agree on the columns and on what a cell means."""
    headings = {key: name for _, table in tables for key, name in table.headings.items()}
    if group and not headings.pop(label_key(group), None):
        raise DataError(f"{where}: no column {group!r}; give --group one of {listed(headings.values())}")
    rows = [row for _, table in tables for row in table.rows]
    divider = _part_column(rows) if len(tables) == 1 else None
    headings.pop(divider or "", None)
    chosen = label_columns(where, headings, rows, labels, known)
    notes = _left_out_columns(where, headings, rows, chosen)

    rows, parts = [], []
    for part, table in tables:
        if table.skipped:
            notes.append(f"{table.path}: left out lines that name no photo: {listed(table.skipped)}")
        if _has_labels(table, chosen):
            rows += table.rows
            parts += [part_named(row.cells.get(divider or "", "")) or part for row in table.rows]
        else:
            notes.append(f"{table.path}: left out, because it holds no labels")
    whole = _from_flags(rows, chosen) if chosen.flags else _from_names(where, rows, chosen, known)
    if group:
        whole = replace(whole, groups=tuple(label_key(row.cells.get(label_key(group), "")) for row in rows))

    usable = _labelled(where, whole, rows, chosen, notes) & _first_mentions(whole, rows, parts, notes)
    if chosen.classes:
        whole = only_classes(where, whole, chosen.classes)
        usable &= whole.targets.any(axis=1)
    if not usable.any():
        raise DataError(f"{where}: no photo has a label; fill in {listed(one.name for one in chosen.columns)}")
    one_each = len(whole.labels) > 1 or not chosen.flags
    whole = replace(whole, multi_label=not (one_each and (whole.targets[usable].sum(axis=1) == 1).all()))
    placed = np.array(parts)
    return Splits.of({part: whole.take(np.flatnonzero(usable & (placed == part))) for part in set(parts)}, notes)


def _part_column(rows: Sequence[Row]) -> str | None:
    for key in _PART_HEADINGS:
        values = {row.cells.get(key, "") for row in rows} - {""}
        if values and all(map(part_named, values)):
            return key
    return None


def _left_out_columns(where: Path, headings: dict[str, str], rows: Sequence[Row], chosen: LabelColumns) -> list[str]:
    used = {column.key: column.name for column in chosen.columns}
    others = [
        name
        for key, name in headings.items()
        if key not in used and (not key.startswith("column ") or any(row.cells.get(key) for row in rows))
    ]
    if not others:
        return []
    return [f"{where}: labels from {listed(used.values())}; left out {listed(others)} (--labels chooses)"]


def _has_labels(table: Table, chosen: LabelColumns) -> bool:
    """A competition's test.csv lists photos only."""
    absent = [column.name for column in chosen.columns if column.key not in table.headings]
    if absent and len(absent) < len(chosen.columns):
        raise DataError(f"{table.path}: no column {absent[0]!r}, which the other parts have; add it")
    return any(row.cells.get(column.key) for row in table.rows for column in chosen.columns)


def _from_flags(rows: Sequence[Row], chosen: LabelColumns) -> Dataset:
    targets = np.zeros((len(rows), len(chosen.columns)), bool)
    for at, column in enumerate(chosen.columns):
        present = {value for value in column.values if flag(value)}
        targets[:, at] = [row.cells[column.key] in present for row in rows]
    return Dataset(tuple(row.photo for row in rows), tuple(column.name for column in chosen.columns), targets)


def _from_names(where: Path, rows: Sequence[Row], chosen: LabelColumns, known: Sequence[str]) -> Dataset:
    (column,) = chosen.columns
    meaning = labels_in(where, column.values | {""}, chosen.classes or known)
    found = [meaning[row.cells[column.key]] for row in rows]
    names = spellings(label for labels in found for label in labels)
    if len(names) > MAX_LABELS:
        raise DataError(f"{where}: {column.name} holds over {MAX_LABELS:,} labels; choose another column with --labels")
    order = {key: at for at, key in enumerate(names)}
    targets = np.zeros((len(rows), len(names)), bool)
    for target, labels in zip(targets, found, strict=True):
        target[[order[label_key(label)] for label in labels]] = True
    return Dataset(tuple(row.photo for row in rows), tuple(names.values()), targets)


def _labelled(where: Path, whole: Dataset, rows: Sequence[Row], chosen: LabelColumns, notes: list[str]) -> np.ndarray:
    """All zeros mean healthy, unless the set has a label for that. An empty label cell never does."""
    labelled = np.asarray(whole.targets.any(axis=1))
    has_healthy = any(map(means_healthy, whole.labels))
    if labelled.all() or not labelled.any():
        return labelled | chosen.flags
    if chosen.flags and not has_healthy:
        return np.ones_like(labelled)
    blank, first = counted(int((~labelled).sum()), "row"), rows[int(labelled.argmin())].place
    if not has_healthy and not chosen.classes:
        raise DataError(
            f"{first}: no label ({blank} in all). Healthy, or not labelled yet? Write `healthy` there, "
            f'or leave such rows out with --labels "{",".join(whole.labels[:30])}"'
        )
    notes.append(f"{where}: left out {blank} with no label, the first at {first}")
    return labelled


def _first_mentions(whole: Dataset, rows: Sequence[Row], parts: Sequence[str], notes: list[str]) -> np.ndarray:
    """Rows that only repeat another are dropped. Those that disagree stay, for `inspect` to show."""
    seen: dict[tuple[str, Path], set[bytes]] = defaultdict(set)
    first, repeats, disputes = np.ones(len(rows), bool), [], []
    for at, (part, row) in enumerate(zip(parts, rows, strict=True)):
        earlier, target = seen[part, row.photo], whole.targets[at].tobytes()
        if target in earlier:
            first[at] = False
            repeats.append(row.place)
        elif earlier:
            disputes.append(row.place)
        earlier.add(target)
    if repeats:
        notes.append(f"{repeats[0]}: left out as a repeat ({counted(len(repeats), 'row')} in all)")
    if disputes:
        notes.append(
            f"{disputes[0]}: the photo has other labels on an earlier line ({counted(len(disputes), 'row')} "
            "in all); each row counts by itself, so give a photo with several diseases one row"
        )
    return first
