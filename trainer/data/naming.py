"""The labels in the cells of a label column: `scab rust` is two, but `brown spot` is one."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from edge.errors import DataError
from trainer.data.dataset import label_key
from trainer.data.healthy import means_healthy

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
