"""Parsing what a CSV cell holds: a number, a yes or no, or the names of one or more labels."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from edge.vision.labels import means_no_leaf
from trainer.data.dataset import LabelQuestionError, label_key
from trainer.data.healthy import means_healthy

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
_YES = re.compile(r"true|t|yes|y|x|✓|✔|wahr|vrai|verdadero|verdadeiro|vero|ja|oui|s[ií]|sim")
_NO = re.compile(r"|-|false|f|no|n|falsch|faux|falso|nein|non|n[aã]o")
_UNLABELLED = frozenset({"", "?", "na", "n a", "#n a", "nan", "null", "unlabelled", "unlabeled", "unsorted"})
_LABEL_SEPARATOR = re.compile(r"[;|+]|,(?!_)")
"""A comma before an underscore is part of a name, as in PlantVillage's `Pepper,_bell___healthy`."""
_QUALIFIER = re.compile(
    r"leaf|stem|fruit|root|stripe|early|late|common|northern|southern|bacterial"
    r"|black|brown|gray|grey|white|yellow|downy|powdery|mild|severe|not"
)
"""Words that usually begin a longer name, as in `leaf rust`, and are no label by themselves."""


def parse_number(cell: str) -> float | None:
    """Parse a number with a decimal point or comma. Return None for anything else."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def parse_flag(cell: str) -> bool | None:
    """Parse a cell of a 0/1 column, where an empty cell means 0. Return None if it is neither yes nor no."""
    if parse_number(cell) == 1 or _YES.fullmatch(cell.casefold()):
        return True
    if parse_number(cell) == 0 or _NO.fullmatch(cell.casefold()):
        return False
    return None


def means_unlabelled(name: str) -> bool:
    """Return whether a cell or a folder's name is a placeholder for a missing label, such as `N/A`."""
    return label_key(name) in _UNLABELLED


def says_unlabelled(name: str) -> bool:
    """Return whether a cell or a heading says in so many words that a photo has not been labelled."""
    return label_key(name) in ("unlabelled", "unlabeled")


def parse_label_cells(source: Path, cells: Collection[str], known: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Return the labels in each distinct cell of a column of names.

    Whether a space separates two labels is decided once for the whole column. The `known` labels, which are the
    user's or a model's, help to decide it.
    """
    known_keys = set(map(label_key, known))
    phrases_by_cell = {cell: _split_cell(cell, known_keys) for cell in cells}
    has_separators = any(len(phrases) > 1 for phrases in phrases_by_cell.values())
    all_phrases = {phrase for phrases in phrases_by_cell.values() for phrase in phrases if not means_no_leaf(phrase)}
    if _spaces_separate_labels(source, all_phrases, known_keys, has_separators=has_separators):
        return {cell: _split_at_spaces(phrases) for cell, phrases in phrases_by_cell.items()}
    return phrases_by_cell


def _split_cell(cell: str, known: Collection[str]) -> tuple[str, ...]:
    """Split a cell at its separators other than spaces, and strip the brackets and quotes of a printed list."""
    if label_key(cell) in known:  # A label may hold a comma.
        return (cell,)
    if whole_number := re.fullmatch(r"(\d+)[.,]0+", cell):  # A spreadsheet may write class 3 as `3.0` or `3,0`.
        return (whole_number[1],)
    phrases = (" ".join(piece.strip(" []'\"").split()) for piece in _LABEL_SEPARATOR.split(cell))
    return tuple(phrase for phrase in phrases if not means_unlabelled(phrase))


def _split_at_spaces(phrases: Sequence[str]) -> tuple[str, ...]:
    """Make each word a label, except in a name such as `not a leaf`."""
    return tuple(label for phrase in phrases for label in ([phrase] if means_no_leaf(phrase) else phrase.split()))


def _spaces_separate_labels(source: Path, phrases: Collection[str], known: set[str], *, has_separators: bool) -> bool:
    """Decide whether phrases such as `scab rust` are lists of labels, or single labels such as `brown spot`.

    If the column gives evidence both ways, or too little, the user is asked.
    """
    certain_labels = known | {label_key(phrase) for phrase in phrases if " " not in phrase}
    words_by_phrase = {phrase: set(map(label_key, phrase.split())) for phrase in sorted(phrases) if " " in phrase}
    if any(label_key(phrase) in certain_labels for phrase in words_by_phrase):
        return False

    has_qualified_names = False
    likely_lists = []
    possible_lists = []
    for phrase, words in words_by_phrase.items():
        other_words = words - certain_labels
        if any(map(_QUALIFIER.fullmatch, other_words)):
            has_qualified_names = True
        # Only a word that is a label by itself suggests a list, and a healthy leaf has no second label.
        if words & certain_labels and not means_healthy(phrase):
            possible_lists.append(phrase)
            if not other_words or "_" in phrase:
                likely_lists.append(phrase)

    if likely_lists:
        if not has_qualified_names:
            return True
        ambiguous = likely_lists[0]
    elif possible_lists and not (has_separators or known or has_qualified_names):
        ambiguous = possible_lists[0]
    else:
        return False
    raise LabelQuestionError(
        f"{source}: is {ambiguous!r} one label or several? Name all the labels with --labels A,B, "
        "or put ; between a photo's labels"
    )
