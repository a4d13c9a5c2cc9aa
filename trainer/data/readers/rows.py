"""Reading each row's labels and boxes from a column of names, and joining the rows that are about one photo."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from edge.errors import DataError
from trainer.data.dataset import LabelQuestionError, format_count, label_key
from trainer.data.healthy import means_healthy
from trainer.data.readers.box_geometry import RawBox
from trainer.data.readers.cells import means_unlabelled, parse_label_cells, parse_number
from trainer.data.readers.csv_file import CsvRow
from trainer.data.readers.json_cells import JsonCell, parse_json_cell
from trainer.data.readers.label_names import is_number, name_numbered_labels

_CORNER_HEADINGS = (("xmin", "ymin", "xmax", "ymax"), ("x min", "y min", "x max", "y max"), ("x1", "y1", "x2", "y2"))
_MIN_SHARE_WITH_SEVERAL_ROWS = 0.01
"""If fewer photos than this have rows with different diseases, those rows are more likely mistakes than a format."""
_DOUBT_MARKS = re.compile(r"[?*()\[\]~]")


@dataclass(frozen=True)
class LabelledRow:
    """A row with its part, and with what its cells were found to say."""

    row: CsvRow
    part: str
    labels: tuple[str, ...]
    boxes: tuple[RawBox, ...] | None
    """None if the row is not about boxes."""


def find_corner_columns(keys: Iterable[str]) -> tuple[str, ...]:
    """Return the four columns that give each row a box, or none."""
    present = set(keys)
    return next((corners for corners in _CORNER_HEADINGS if present.issuperset(corners)), ())


def label_rows(
    source: Path, rows: Sequence[CsvRow], parts: Sequence[str], column: str, expected: Sequence[str], notes: list[str]
) -> list[LabelledRow]:
    """Read the labels in a column. The `expected` labels, which are the user's or a model's, settle any doubt."""
    cells = _parse_cells(source, rows, column, expected)
    labelled = []
    for row, part in zip(rows, parts, strict=True):
        labels, boxes = cells[row.cells[column]]
        labels = tuple(label for label in labels if not means_unlabelled(label))
        for other_boxes in (row.boxes, _read_corners(row, labels)):
            boxes = boxes if other_boxes is None else other_boxes
        labelled.append(LabelledRow(row, part, labels, boxes))

    all_labels = {label for row in labelled for label in row.labels}
    names = name_numbered_labels(
        source, {row.file.parent: row.file for row in rows}.values(), all_labels, expected, notes
    )
    if names:
        labelled = [_rename(row, names) for row in labelled]
    if not expected:
        _check_doubt_marks(labelled)
    return _settle_healthy(source, _join_rows(source, labelled, notes), notes)


def choose_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Return the commonest spelling of each label by its key, sorted by key. One with no full stop comes first."""
    spellings: dict[str, str] = {}
    for label, _ in sorted(Counter(labels).most_common(), key=lambda count: not count[0][-1].isalnum()):
        spellings.setdefault(label_key(label), label)
    return dict(sorted(spellings.items()))


def _parse_cells(source: Path, rows: Sequence[CsvRow], column: str, expected: Sequence[str]) -> dict[str, JsonCell]:
    cells = {}
    plain = set()
    for cell, row in {row.cells[column]: row for row in reversed(rows)}.items():
        try:
            parsed = parse_json_cell(cell)
        except ValueError:
            raise DataError(f"{row.location}: {cell[:60]!r} holds no labels; choose a column with --labels") from None
        if parsed is None:
            plain.add(cell)
        else:
            cells[cell] = parsed
    return cells | {cell: JsonCell(labels) for cell, labels in parse_label_cells(source, plain, expected).items()}


def _read_corners(row: CsvRow, labels: Sequence[str]) -> tuple[RawBox, ...] | None:
    """Read the box in a row's own columns, which is in pixels unless it lies between 0 and 1."""
    keys = find_corner_columns(row.cells)
    if not any(row.cells[key] for key in keys):
        return () if keys and labels else None
    left, top, right, bottom = (parse_number(row.cells[key]) for key in keys)
    if left is None or top is None or right is None or bottom is None:
        raise DataError(f"{row.location}: {', '.join(keys)} must all be numbers; correct them")
    width, height = (parse_number(row.cells.get(key, "")) for key in ("width", "height"))
    canvas = (width, height) if width and height else None
    return tuple(
        RawBox(label, (left, top, right, bottom), (1, 1) if max(right, bottom) <= 1 else canvas) for label in labels
    )


def _rename(row: LabelledRow, names: dict[str, str]) -> LabelledRow:
    boxes = row.boxes and tuple(replace(box, label=names.get(box.label, box.label)) for box in row.boxes)
    return replace(row, labels=tuple(names[label] for label in row.labels), boxes=boxes)


def _check_doubt_marks(rows: Sequence[LabelledRow]) -> None:
    """Ask about a label such as `rust?` beside `rust`, which would otherwise become a class of its own."""
    first_rows = {label: row for row in reversed(rows) for label in row.labels}
    keys = set(map(label_key, first_rows))
    for label, row in first_rows.items():
        plain = _DOUBT_MARKS.sub("", label).strip()
        if plain != label and label_key(plain) in keys:
            raise LabelQuestionError(
                f"{row.row.location}: does {label!r} mean {plain!r}? Correct it, or choose with --labels"
            )


def _join_rows(source: Path, rows: Sequence[LabelledRow], notes: list[str]) -> list[LabelledRow]:
    """Join the rows of a photo, if the table has a row for each box or for each label.

    Rows stay apart, as a conflict for `inspect` to show, if they are different people's annotations, or if they are not
    boxes and one says healthy.
    """
    rows_by_photo = defaultdict(list)
    for index, row in enumerate(rows):
        rows_by_photo[row.part, row.row.photo, row.row.cells.get("annotation id")].append(index)
    boxed = []
    several = []
    for indices in rows_by_photo.values():
        labels = {label_key(label) for index in indices for label in rows[index].labels}
        if all(rows[index].boxes is not None for index in indices):
            boxed.append(indices)
        elif len(indices) > 1 and len(labels) > 1 and not any(map(means_healthy, labels)):
            several.append(indices)
    is_common = len(several) >= max(2, _MIN_SHARE_WITH_SEVERAL_ROWS * len(rows_by_photo))
    if is_common and all(len(row.labels) <= 1 for row in rows):
        notes.append(f"{source}: read as a row for each label, so {format_count(len(several))} have several")
    else:
        several = []

    joined = dict(enumerate(rows))
    for indices in [*boxed, *several]:
        members = [joined.pop(index) for index in indices]
        all_labels = tuple(dict.fromkeys(label for member in members for label in member.labels))
        boxes = tuple(dict.fromkeys(box for member in members for box in member.boxes or ()))
        joined[indices[0]] = replace(members[0], labels=all_labels, boxes=None if members[0].boxes is None else boxes)
    return [joined[index] for index in sorted(joined)]


def _settle_healthy(source: Path, rows: list[LabelledRow], notes: list[str]) -> list[LabelledRow]:
    """Label a photo with no box healthy, unless the set has such a label. One with a diseased box is not healthy."""
    all_labels = {label for row in rows for label in row.labels}
    healthy = set(filter(means_healthy, all_labels))
    empty_count = sum(row.boxes == () and not row.labels for row in rows)
    if empty_count and all_labels and not healthy:
        if all(map(is_number, all_labels)):
            raise LabelQuestionError(
                f"{source}: the boxes' labels are numbers, so it is unclear whether photos with no box are healthy; "
                "add classes.txt, with a name on each line, starting with that of 0"
            )
        notes.append(f"{source}: gave the label healthy to {format_count(empty_count)} with no box")
        return [replace(row, labels=("healthy",)) if row.boxes == () and not row.labels else row for row in rows]
    return [
        replace(row, labels=tuple(label for label in row.labels if label not in healthy))
        if row.boxes and not healthy.issuperset(row.labels)
        else row
        for row in rows
    ]
