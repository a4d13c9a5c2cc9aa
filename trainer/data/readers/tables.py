"""Building a set from one table, or from one for each part."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.errors import DataError
from trainer.arguments import format_labels
from trainer.data.dataset import (
    MAX_LABELS,
    Dataset,
    LabelQuestionError,
    Splits,
    format_count,
    format_names,
    label_key,
    parse_part_name,
    select_labels,
)
from trainer.data.healthy import means_healthy
from trainer.data.readers.box_geometry import place_boxes
from trainer.data.readers.cells import parse_flag, says_unlabelled
from trainer.data.readers.columns import LabelColumns, choose_label_columns, suggest_labels_option
from trainer.data.readers.csv_file import CsvFile, CsvRow
from trainer.data.readers.rows import LabelledRow, choose_spellings, find_corner_columns, label_rows

_PART_HEADINGS = ("split", "set", "subset", "part", "partition", "dataset", "data set")
_MAX_SUGGESTED_LABELS = 30


def build_splits(
    source: Path,
    tables: Sequence[tuple[str, CsvFile]],
    *,
    labels: Sequence[str],
    known: Sequence[str],
    group: str | None,
) -> Splits:
    """Build a set from tables, each given with the name of its part.

    The parts are read together, so that they agree on the label columns and on what a cell means.
    """
    headings = {key: name for _, table in tables for key, name in table.headings.items()}
    if group:
        if label_key(group) not in headings:
            raise DataError(f"{source}: no column {group!r}; give --group one of {format_names(headings.values())}")
        del headings[label_key(group)]
    all_rows = [row for _, table in tables for row in table.rows]
    part_column = _find_part_column(all_rows) if len(tables) == 1 else None
    if part_column:
        headings.pop(part_column, None)
    for key in [*find_corner_columns(headings), *filter(says_unlabelled, headings)]:
        del headings[key]
    chosen = choose_label_columns(source, headings, all_rows, labels, known)

    notes = _describe_unused_columns(source, headings, all_rows, chosen)
    rows, parts = _collect_rows(tables, chosen, part_column, notes)
    if chosen.are_flags:
        dataset = _read_flags(rows, chosen)
    else:
        (column,) = chosen.columns
        labelled = label_rows(source, rows, parts, column.key, chosen.classes or known, notes)
        rows, parts = [row.row for row in labelled], [row.part for row in labelled]
        dataset = _read_names(source, labelled, column.name)
    if group:
        dataset = replace(dataset, groups=tuple(label_key(row.cells.get(label_key(group), "")) for row in rows))

    keep = _mask_labelled_rows(source, dataset, rows, chosen, notes) & _mask_first_mentions(dataset, rows, parts, notes)
    if chosen.classes:
        dataset = select_labels(source, dataset, chosen.classes)
        keep &= dataset.targets.any(axis=1)
    if not keep.any():
        names = format_names(column.name for column in chosen.columns)
        raise DataError(f"{source}: no photo has a label; fill in {names}")

    is_lone_flag = chosen.are_flags and len(dataset.labels) == 1
    has_one_label_each = (dataset.targets[keep].sum(axis=1) == 1).all()
    dataset = replace(dataset, multi_label=is_lone_flag or not has_one_label_each)
    by_part = {part: dataset.take(np.flatnonzero(keep & (np.array(parts) == part))) for part in set(parts)}
    return Splits.from_parts(by_part, notes)


def _find_part_column(rows: Sequence[CsvRow]) -> str | None:
    """Find a column, such as `split`, that assigns the rows to train, val and test."""
    for key in _PART_HEADINGS:
        values = {row.cells.get(key, "") for row in rows} - {""}
        if values and all(map(parse_part_name, values)):
            return key
    return None


def _describe_unused_columns(
    source: Path, headings: Mapping[str, str], rows: Sequence[CsvRow], chosen: LabelColumns
) -> list[str]:
    used = {column.key: column.name for column in chosen.columns}
    unused = []
    for key, name in headings.items():
        is_blank = key.startswith("column ") and not any(row.cells.get(key) for row in rows)
        if key not in used and not is_blank:
            unused.append(name)
    if not unused:
        return []
    return [f"{source}: labels from {format_names(used.values())}; left out {format_names(unused)} (--labels chooses)"]


def _collect_rows(
    tables: Sequence[tuple[str, CsvFile]], chosen: LabelColumns, part_column: str | None, notes: list[str]
) -> tuple[list[CsvRow], list[str]]:
    """Return the rows of the tables that hold labels, and each row's part. What is left out goes into `notes`."""
    rows = []
    parts = []
    for table_part, table in tables:
        if table.skipped_lines:
            notes.append(f"{table.path}: left out lines that name no photo: {format_names(table.skipped_lines)}")
        if not _has_labels(table, chosen):
            notes.append(f"{table.path}: left out, because it holds no labels")
            continue
        unlabelled = []
        for row in table.rows:
            if _is_marked_unlabelled(row, chosen):
                unlabelled.append(row.photo.name)
                continue
            row_part = parse_part_name(row.cells[part_column]) if part_column else None
            rows.append(row)
            parts.append(row_part or table_part)
        if unlabelled:
            count = format_count(len(unlabelled), "row")
            notes.append(f"{table.path}: left out {count} marked as unlabelled ({format_names(unlabelled, 3)})")
    return rows, parts


def _is_marked_unlabelled(row: CsvRow, chosen: LabelColumns) -> bool:
    """Return whether a row's label is `Unlabeled`, or it has a 1 in the column of that name which Roboflow adds."""
    if any(says_unlabelled(row.cells[column.key]) for column in chosen.columns):
        return True
    return any(parse_flag(cell) for key, cell in row.cells.items() if says_unlabelled(key))


def _has_labels(table: CsvFile, chosen: LabelColumns) -> bool:
    """Return whether a table holds any label. A competition's test.csv, for one, lists only photos."""
    missing = [column.name for column in chosen.columns if column.key not in table.headings]
    if missing and len(missing) < len(chosen.columns):
        raise DataError(f"{table.path}: no column {missing[0]!r}, which the other parts have; add it")
    return any(row.cells.get(column.key) for row in table.rows for column in chosen.columns)


def _read_flags(rows: Sequence[CsvRow], chosen: LabelColumns) -> Dataset:
    targets = np.zeros((len(rows), len(chosen.columns)), bool)
    for index, column in enumerate(chosen.columns):
        true_values = {value for value in column.values if parse_flag(value)}
        targets[:, index] = [row.cells[column.key] in true_values for row in rows]
    return Dataset(tuple(row.photo for row in rows), tuple(column.name for column in chosen.columns), targets)


def _read_names(source: Path, rows: Sequence[LabelledRow], heading: str) -> Dataset:
    spellings = choose_spellings(label for row in rows for label in row.labels)
    if len(spellings) > MAX_LABELS:
        raise DataError(f"{source}: {heading} holds over {MAX_LABELS:,} labels; choose another column with --labels")
    index_by_key = {key: index for index, key in enumerate(spellings)}
    targets = np.zeros((len(rows), len(spellings)), bool)
    for target, row in zip(targets, rows, strict=True):
        target[[index_by_key[label_key(label)] for label in row.labels]] = True
    dataset = Dataset(tuple(row.row.photo for row in rows), tuple(spellings.values()), targets)
    if all(row.boxes is None for row in rows):
        return dataset
    boxes = (None if row.boxes is None else place_boxes(row.row.photo, row.boxes, row.row.location) for row in rows)
    return replace(dataset, boxes=tuple(boxes))


def _mask_labelled_rows(
    source: Path, dataset: Dataset, rows: Sequence[CsvRow], chosen: LabelColumns, notes: list[str]
) -> NDArray[np.bool_]:
    """Return which rows have been labelled, and add a note about the others.

    Zeros in every flag column mean healthy, unless the set has a label for that. An empty name never means healthy.
    """
    has_label = np.asarray(dataset.targets.any(axis=1))
    has_healthy_label = any(map(means_healthy, dataset.labels))
    if chosen.are_flags and not (has_healthy_label and has_label.any()):
        return np.ones_like(has_label)
    if has_label.all() or not has_label.any():
        return has_label

    blank_count = format_count(int((~has_label).sum()), "row")
    first_blank = rows[int(has_label.argmin())].location
    if not has_healthy_label and not chosen.classes:
        option = suggest_labels_option(format_labels(dataset.labels[:_MAX_SUGGESTED_LABELS]))
        raise LabelQuestionError(
            f"{first_blank}: no label ({blank_count} in all). Healthy, or not labelled yet? Write `healthy` there, "
            f"or leave such rows out with {option}"
        )
    notes.append(f"{source}: left out {blank_count} with no label, the first at {first_blank}")
    return has_label


def _mask_first_mentions(
    dataset: Dataset, rows: Sequence[CsvRow], parts: Sequence[str], notes: list[str]
) -> NDArray[np.bool_]:
    """Return which rows do not merely repeat an earlier one, and add a note about the others.

    Rows that give one photo different labels are all kept, so that `inspect` can show the conflict.
    """
    targets_seen: dict[tuple[str, Path], set[bytes]] = defaultdict(set)
    is_first = np.ones(len(rows), bool)
    repeats = []
    conflicts = []
    for index, (part, row) in enumerate(zip(parts, rows, strict=True)):
        earlier_targets = targets_seen[part, row.photo]
        target = dataset.targets[index].tobytes()
        if target in earlier_targets:
            is_first[index] = False
            repeats.append(row.location)
        elif earlier_targets:
            conflicts.append(row.location)
        earlier_targets.add(target)
    if repeats:
        notes.append(f"{repeats[0]}: left out as a repeat ({format_count(len(repeats), 'row')} in all)")
    if conflicts:
        notes.append(
            f"{conflicts[0]}: the photo has other labels on an earlier line ({format_count(len(conflicts), 'row')} "
            "in all); each row counts by itself, so give a photo with several diseases one row"
        )
    return is_first
