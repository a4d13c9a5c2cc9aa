"""Choosing the columns of a CSV that hold labels: one column of names, or a 0/1 (flag) column for each label."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from edge.errors import DataError
from trainer.arguments import format_labels
from trainer.data.dataset import LabelQuestionError, format_names, label_key
from trainer.data.healthy import means_disease, means_healthy
from trainer.data.readers.cells import parse_flag, parse_number
from trainer.data.readers.csv_file import CsvRow

_LABEL_HEADING = re.compile(
    r"(labels?|class(es)?|categor(y|ies)|diseases?|diagnosis|targets?|tags?|condition|choices?|objects)"
    r"( ?(names?|id|type))?"
)
_METADATA_HEADING = re.compile(
    r"\b(id|index|unnamed|severity|grade|score|confidence|count|date|time|notes?|comments?|remarks?|width"
    r"|height|fold|split|train|val|valid|test|verified|checked|reviewed|augmented|flash|blurry|blurred"
    r"|irrigated|sprayed|treated|location|site|plot|farm|variety|cultivar|camera|source|url"
    r"|annotator|agreement|created|updated)\b"
)
_FILE_EXTENSION = re.compile(r"\.[A-Za-z]{3,4}$")
_MAX_INVALID_FLAG_SHARE = 0.34
"""A column with up to this share of other values is taken for a flag column with typos."""
_MAX_INVALID_NUMERIC_FLAG_SHARE = 0.02
"""The share is lower for a column of numbers, because a severity grade is mostly 0 and 1 too."""
_MAX_SUGGESTIONS = 6
_ADD_LABELS = "add a column `label` with each photo's disease, or `healthy`"


@dataclass(frozen=True)
class CsvColumn:
    """A column's heading, and the distinct values in its cells that are not empty."""

    key: str
    name: str
    values: frozenset[str]

    @property
    def is_flag(self) -> bool:
        return all(parse_flag(value) is not None for value in self.values)

    @property
    def is_numeric(self) -> bool:
        return all(parse_number(value) is not None for value in self.values)

    @property
    def has_label_heading(self) -> bool:
        return bool(_LABEL_HEADING.fullmatch(self.key))


@dataclass(frozen=True)
class LabelColumns:
    """The columns that hold a CSV's labels."""

    columns: tuple[CsvColumn, ...]
    are_flags: bool
    """Whether there is a 0/1 column for each label. Otherwise there is one column of names."""
    classes: tuple[str, ...] = ()
    """The labels to keep, if the user named some."""


def choose_label_columns(
    source: Path, headings: Mapping[str, str], rows: Sequence[CsvRow], labels: Sequence[str], known: Sequence[str]
) -> LabelColumns:
    """Choose the label columns.

    `labels` is the user's choice of columns or of classes. `known` holds a model's labels, and is used only if the
    user made no choice.
    """
    columns = {}
    for key, name in headings.items():
        columns[key] = CsvColumn(key, name, frozenset(row.cells.get(key, "") for row in rows) - {""})

    named = [columns[key] for key in dict.fromkeys(map(label_key, labels)) if key in columns]
    if named:
        _check_columns_exist(source, labels, columns)
        if len(named) == 1 and (named[0].has_label_heading or not named[0].is_flag):
            return LabelColumns((named[0],), are_flags=False)
        return _use_as_flags(named, rows)
    if known and not labels and all(label_key(name) in columns for name in known):
        # A column for a disease that the model lacks is read too, or its photos would pass for healthy ones.
        others = [key for key, column in columns.items() if column.values and column.is_flag and means_disease(key)]
        return _use_as_flags([columns[key] for key in dict.fromkeys([*map(label_key, known), *others])], rows)

    candidates = _list_candidates(source, list(columns.values()), labels or known)
    guess = _guess_label_columns(source, candidates, rows, labels or known)
    if guess.are_flags:
        _check_columns_exist(source, labels, columns)
    return replace(guess, classes=tuple(labels))


def suggest_labels_option(labels: str) -> str:
    """Write `--labels` with a list from `format_labels`, in the quotes that a shell needs."""
    return f"--labels '{labels}'" if '"' in labels else f'--labels "{labels}"'


def _check_columns_exist(source: Path, labels: Sequence[str], columns: Mapping[str, CsvColumn]) -> None:
    if unknown := [name for name in labels if label_key(name) not in columns]:
        names = format_names(column.name for column in columns.values())
        raise DataError(f"{source}: no column {unknown[0]!r}; give --labels from {names}")


def _list_candidates(source: Path, columns: Sequence[CsvColumn], expected_labels: Sequence[str]) -> list[CsvColumn]:
    """List the columns that may hold the labels, or raise if the labels were left out of the file.

    A column such as `date` or `plant` must not stand in for a label column that is empty or missing.
    """
    filled = [column for column in columns if column.values]
    if not filled:
        raise DataError(f"{source}: no labels; {_ADD_LABELS}")
    candidates = [column for column in filled if not _is_metadata(column)]
    names = format_names(column.name for column in filled)
    other_remedy = f"If the labels are in another column ({names}), name it with --labels"

    empty = [column for column in columns if column.has_label_heading and not column.values]
    if empty and not any(_shows_labels(column, expected_labels) for column in candidates):
        raise DataError(
            f"{source}: the column {empty[0].name!r} is empty; fill in each photo's disease, or `healthy`. "
            f"{other_remedy}"
        )
    candidates = candidates or [column for column in filled if _shows_labels(column, expected_labels)]
    if not candidates:
        raise DataError(f"{source}: no column holds labels; {_ADD_LABELS}. {other_remedy}")
    return candidates


def _shows_labels(column: CsvColumn, expected_labels: Sequence[str]) -> bool:
    """Return whether a column's heading or its values are evidence that it holds labels."""
    is_named_for_label = column.has_label_heading or means_disease(column.key) or means_healthy(column.key)
    return is_named_for_label or _holds_diagnoses(column) or _mentions_any(column, expected_labels)


def _guess_label_columns(
    source: Path, candidates: Sequence[CsvColumn], rows: Sequence[CsvRow], expected_labels: Sequence[str]
) -> LabelColumns:
    """Work out the label columns from their headings and values. If there are two readings, ask the user."""
    flag_columns = _find_flag_columns(candidates, rows)
    others = [column for column in candidates if column not in flag_columns]
    text_columns = [column for column in others if not column.is_numeric]

    matching = [column for column in text_columns if _mentions_any(column, expected_labels)]
    if len(matching) == 1:
        return LabelColumns((matching[0],), are_flags=False)

    name_columns = [column for column in text_columns if column.has_label_heading or _holds_diagnoses(column)]
    if not name_columns:
        name_columns = [column for column in others if column.has_label_heading]  # Numbered classes.
    if not name_columns:
        if flag_columns:
            return _use_as_flags(flag_columns, rows)
        name_columns = text_columns or others
    if len(name_columns) == 1 and not flag_columns:
        return LabelColumns((name_columns[0],), are_flags=False)

    choices = [format_labels([column.name]) for column in name_columns]
    if flag_columns:
        choices.append(format_labels(column.name for column in flag_columns))
    suggestions = " or ".join(suggest_labels_option(choice) for choice in choices[:_MAX_SUGGESTIONS])
    raise LabelQuestionError(f"{source}: which columns hold the labels? Give {suggestions}")


def _is_metadata(column: CsvColumn) -> bool:
    return not column.has_label_heading and bool(_METADATA_HEADING.search(column.key))


def _find_flag_columns(columns: Sequence[CsvColumn], rows: Sequence[CsvRow]) -> list[CsvColumn]:
    flags = [column for column in columns if not column.has_label_heading and _is_meant_as_flag(column, rows)]
    if not flags:
        return []
    # Beside a flag such as `healthy`, a 0/1 column called `disease` is one more flag, despite its heading.
    return [column for column in columns if column in flags or (column.is_flag and means_disease(column.key))]


def _is_meant_as_flag(column: CsvColumn, rows: Sequence[CsvRow]) -> bool:
    """Return whether a column is a 0/1 column, perhaps with typos.

    A typo must lead to an error. If the column were passed over instead, the set would silently lose a label.
    """
    invalid = {value for value in column.values if parse_flag(value) is None}
    if not invalid:
        return True
    is_named_for_label = means_disease(column.key) or means_healthy(column.key)
    if is_named_for_label and (column.is_numeric or invalid != column.values):
        return True
    filled = [row.cells[column.key] for row in rows if row.cells.get(column.key)]
    max_share = _MAX_INVALID_NUMERIC_FLAG_SHARE if column.is_numeric else _MAX_INVALID_FLAG_SHARE
    return sum(cell in invalid for cell in filled) <= len(filled) * max_share


def _mentions_any(column: CsvColumn, labels: Sequence[str]) -> bool:
    """Return whether any of the labels occurs in one of the column's cells as whole words."""
    cells = [re.sub(r'[,;|+"]', " ", label_key(value)) for value in column.values]
    text = "\n".join(f" {cell} " for cell in cells)
    return any(f" {label_key(label).replace(',', ' ')} " in text for label in labels)


def _holds_diagnoses(column: CsvColumn) -> bool:
    """Return whether at least half of the values name a disease or health, and none is a file name."""
    diagnoses = sum(means_disease(value) or means_healthy(value) for value in column.values)
    return diagnoses >= len(column.values) / 2 and not any(map(_FILE_EXTENSION.search, column.values))


def _use_as_flags(columns: Sequence[CsvColumn], rows: Sequence[CsvRow]) -> LabelColumns:
    """Take these as the flag columns, or name the first cell in them that is neither 0 nor 1."""
    for column in columns:
        if not column.is_flag:
            row = next(row for row in rows if parse_flag(row.cells.get(column.key, "")) is None)
            raise DataError(
                f"{row.location}: {column.name} is {row.cells[column.key][:40]!r}, not 0 or 1; "
                "correct it, or choose other columns with --labels"
            )
    return LabelColumns(tuple(columns), are_flags=True)
