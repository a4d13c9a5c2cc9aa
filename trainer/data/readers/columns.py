"""Which of a CSV's columns hold labels: one column of names, or a 0/1 column for each label."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from edge.errors import DataError
from trainer.data.dataset import label_key
from trainer.data.healthy import means_healthy, names_disease
from trainer.data.notes import listed
from trainer.data.readers.csv_file import Row, number

_UNLABELLED = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "unlabelled", "unlabeled", "unsorted"})
_SEPARATOR = re.compile(r"[;|+]|,(?!_)")
_QUALIFIERS = frozenset(
    {
        "leaf",
        "stem",
        "fruit",
        "root",
        "stripe",
        "early",
        "late",
        "common",
        "northern",
        "southern",
        "bacterial",
    }
    | {"black", "brown", "gray", "grey", "white", "yellow", "downy", "powdery", "mild", "severe", "not"}
)


def is_unlabelled(name: str) -> bool:
    return label_key(name) in _UNLABELLED


def labels_in(where: Path, cells: Collection[str], names: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Each cell's labels. `names`, the user's or a model's, settle what spaces mean."""
    pieces = {cell: _pieces(cell) for cell in cells}
    listed = any(len(found) > 1 for found in pieces.values())
    phrases = {piece for found in pieces.values() for piece in found}
    if _spaces_separate(where, phrases, set(map(label_key, names)), listed):
        return {cell: tuple(" ".join(found).split()) for cell, found in pieces.items()}
    return pieces


def spellings(labels: Iterable[str]) -> dict[str, str]:
    """The commonest spelling of each label, by its key, in name order."""
    commonest = {label_key(label): label for label, _ in reversed(Counter(labels).most_common())}
    return dict(sorted(commonest.items()))


def _pieces(cell: str) -> tuple[str, ...]:
    if number := re.fullmatch(r"(\d+)[.,]0+", cell):
        return (number[1],)
    pieces = (" ".join(piece.strip(" []'\"").split()) for piece in _SEPARATOR.split(cell))
    return tuple(piece for piece in pieces if not is_unlabelled(piece))


def _spaces_separate(where: Path, phrases: Collection[str], names: set[str], listed: bool) -> bool:
    spaced = {phrase: [label_key(word) for word in phrase.split()] for phrase in phrases if " " in phrase}
    alone = {label_key(phrase) for phrase in phrases if " " not in phrase}
    if any(label_key(phrase) in names | alone for phrase in spaced):
        return False
    # Only a word that is a label by itself somewhere hints at a list; a healthy leaf has no second label.
    hints = {
        phrase: [word for word in words if word not in alone | names]
        for phrase, words in sorted(spaced.items())
        if (alone | names).intersection(words) and not means_healthy(phrase)
    }
    lists = [phrase for phrase, unseen in hints.items() if not unseen or "_" in phrase]
    worded = [phrase for phrase, words in spaced.items() if _QUALIFIERS.intersection(words) - alone - names]
    if lists and not worded:
        return True
    open_cases = lists or [phrase for phrase in hints if phrase not in worded]
    if not open_cases or (not lists and (listed or names or worded)):
        return False
    raise DataError(
        f"{where}: is {open_cases[0]!r} one label or several? Name all the labels with --labels A,B, "
        "or put ; between a photo's labels"
    )


_YES = re.compile(r"true|t|yes|y|x|✓|✔|wahr|vrai|verdadero|verdadeiro|vero|ja|oui|s[ií]|sim")
_NO = re.compile(r"|-|false|f|no|n|falsch|faux|falso|nein|non|n[aã]o")
_LABEL_HEADING = re.compile(
    r"(labels?|class(es)?|categor(y|ies)|diseases?|diagnosis|targets?|tags?|condition)( ?(names?|id|type))?"
)
_ABOUT_THE_PHOTO = re.compile(
    r"\b(id|index|unnamed|severity|grade|score|confidence|count|date|time|notes?|comments?|remarks?|width"
    r"|height|fold|split|train|val|valid|test|verified|checked|reviewed|augmented|flash|blurry|blurred"
    r"|irrigated|sprayed|treated|location|site|plot|farm|variety|cultivar|camera|source|url)\b"
)


@dataclass(frozen=True)
class Column:
    key: str
    name: str
    values: frozenset[str]

    @property
    def is_flag(self) -> bool:
        return all(flag(value) is not None for value in self.values)

    @property
    def is_numeric(self) -> bool:
        return all(number(value) is not None for value in self.values)

    @property
    def says_label(self) -> bool:
        return bool(_LABEL_HEADING.fullmatch(self.key))


@dataclass(frozen=True)
class LabelColumns:
    columns: tuple[Column, ...]
    flags: bool
    """A 0/1 column for each label; otherwise one column of names."""
    classes: tuple[str, ...] = ()
    """The names to keep from that one column, if not all."""


def flag(cell: str) -> bool | None:
    """What a cell of a 0/1 column says. An empty one is 0."""
    if (value := number(cell)) in (0, 1):
        return bool(value)
    text = cell.casefold()
    return True if _YES.fullmatch(text) else False if _NO.fullmatch(text) else None


def label_columns(
    where: Path, headings: Mapping[str, str], rows: Sequence[Row], labels: Sequence[str], known: Sequence[str]
) -> LabelColumns:
    """`labels` is the user's choice of columns or classes. `known` only settles what is open."""
    columns = {
        key: Column(key, name, frozenset(row.cells.get(key, "") for row in rows) - {""})
        for key, name in headings.items()
    }
    chosen = [columns[key] for key in dict.fromkeys(map(label_key, labels)) if key in columns]
    if chosen:
        _check_named(where, labels, columns)
        if len(chosen) == 1 and (chosen[0].says_label or not chosen[0].is_flag):
            return LabelColumns((chosen[0],), flags=False)
        return _flag_columns(chosen, rows)
    if known and not labels and all(label_key(name) in columns for name in known):
        return _flag_columns([columns[label_key(name)] for name in known], rows)
    found = _guess(where, [column for column in columns.values() if column.values], rows, labels or known)
    if found.flags:
        _check_named(where, labels, columns)
    return LabelColumns(found.columns, found.flags, tuple(labels))


def _check_named(where: Path, labels: Sequence[str], columns: Mapping[str, Column]) -> None:
    if unknown := [name for name in labels if label_key(name) not in columns]:
        names = listed(column.name for column in columns.values())
        raise DataError(f"{where}: no column {unknown[0]!r}; give --labels from {names}")


def _guess(where: Path, columns: Sequence[Column], rows: Sequence[Row], names: Sequence[str]) -> LabelColumns:
    if not columns:
        raise DataError(f"{where}: no labels; add a column `label` with each photo's disease, or `healthy`")
    possible = [one for one in columns if one.says_label or not _ABOUT_THE_PHOTO.search(one.key)] or columns
    flags = [one for one in possible if not one.says_label and _meant_as_flag(one, rows)]
    if flags:  # Beside `healthy`, a 0/1 column called `disease` is one more label.
        flags = [one for one in possible if one in flags or (one.is_flag and names_disease(one.key))]
    rest = [one for one in possible if one not in flags]
    worded = [one for one in rest if not one.is_numeric]
    holding = [one for one in worded if _holds(one, names)]
    if len(holding) == 1:
        return LabelColumns((holding[0],), flags=False)
    texts = [one for one in worded if one.says_label or _names_conditions(one)]
    texts = texts or [one for one in rest if one.says_label] or ([] if flags else worded or rest)
    if flags and not texts:
        return _flag_columns(flags, rows)
    if len(texts) == 1 and not flags:
        return LabelColumns((texts[0],), flags=False)
    choices = [one.name for one in texts] + ([",".join(one.name for one in flags)] if flags else [])
    offers = " or ".join(f'--labels "{choice}"' for choice in choices[:6])
    raise DataError(f"{where}: which columns hold the labels? Give {offers}")


def _meant_as_flag(column: Column, rows: Sequence[Row]) -> bool:
    """A slip in a 0/1 column must be an error, and not cost the set a label."""
    odd = {value for value in column.values if flag(value) is None}
    named = names_disease(column.key) or means_healthy(column.key)
    if not odd or (named and (column.is_numeric or odd != column.values)):
        return True
    filled = [cell for row in rows if (cell := row.cells.get(column.key))]
    return sum(cell in odd for cell in filled) <= len(filled) * (0.02 if column.is_numeric else 0.34)


def _holds(column: Column, names: Sequence[str]) -> bool:
    text = f" {' '.join(re.sub(r'[,;|+]', ' ', label_key(value)) for value in column.values)} "
    return any(f" {label_key(name)} " in text for name in names)


def _names_conditions(column: Column) -> bool:
    named = sum(names_disease(value) or means_healthy(value) for value in column.values)
    return 2 * named >= len(column.values) and not any(map(_is_file_name, column.values))


def _is_file_name(value: str) -> bool:
    return bool(re.search(r"\.[A-Za-z]{3,4}$", value))


def _flag_columns(columns: Sequence[Column], rows: Sequence[Row]) -> LabelColumns:
    for column in columns:
        if not column.is_flag:
            row = next(row for row in rows if flag(row.cells.get(column.key, "")) is None)
            raise DataError(
                f"{row.place}: {column.name} is {row.cells[column.key][:40]!r}, not 0 or 1; "
                "correct it, or choose other columns with --labels"
            )
    return LabelColumns(tuple(columns), flags=True)
