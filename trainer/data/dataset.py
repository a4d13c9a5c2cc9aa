"""A set of labelled photos, its parts for training, validation and test, and the wording of notes about it.

A device reads sets for `leafedge evaluate`, so this module needs nothing from the [train] extra.
"""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from edge.config.scan import Extent
from edge.errors import DataError
from edge.vision.card import Task

MAX_LABELS = 1_000
_MAX_NAME_CHARACTERS = 80
_TYPO_SIMILARITY = 0.75
_WORD_SEPARATOR = re.compile(r"[-_/]")
_SPACE_NOT_BETWEEN_DIGITS = re.compile(r"(?<!\d) | (?!\d)")
_PART_BY_WORD = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}
_FILLER_WORDS = {"data", "images", "labels", "photos", "set", "split"}


class LabelQuestionError(DataError):
    """The labels are missing or in doubt, so the user has to settle them. `inspect` shows this as its question."""


@dataclass(frozen=True)
class Box:
    """A labelled part of a photo. The label is spelt as in its file, so `find_label` matches it with a set's."""

    label: str
    extent: Extent


@dataclass(frozen=True, eq=False)
class Dataset:
    """Photos and their labels. A photo's index is called its row."""

    photos: tuple[Path, ...]
    labels: tuple[str, ...]
    targets: NDArray[np.bool_]
    """One row for each photo and one column for each label."""
    multi_label: bool = False
    groups: tuple[str, ...] = ()
    """Each photo's plant, plot or other group, which a split keeps together. Empty if the set has no groups."""
    boxes: tuple[tuple[Box, ...] | None, ...] = ()
    """Each photo's boxes, or None for a photo that is labelled as a whole. Empty if the set has no boxes."""

    @classmethod
    def without_labels(cls, photos: Iterable[Path]) -> "Dataset":
        paths = tuple(photos)
        return cls(paths, (), np.zeros((len(paths), 0), bool))

    def __len__(self) -> int:
        return len(self.photos)

    def counts(self) -> dict[str, int]:
        """Count the photos of each label."""
        return dict(zip(self.labels, self.targets.sum(axis=0).tolist(), strict=True))

    def is_background(self, task: Task) -> NDArray[np.bool_]:
        """Say for each photo whether it has one of the task's background labels."""
        return np.asarray(self.targets[:, [label in task.background for label in task.labels]].any(axis=1))

    def is_diseased(self, task: Task) -> NDArray[np.bool_]:
        """Return whether each photo shows any disease."""
        return np.asarray(self.targets[:, task.diseases].any(axis=1))

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> "Dataset":
        """Return a set of only these rows, in this order."""
        return replace(
            self,
            photos=tuple(self.photos[row] for row in rows),
            targets=self.targets[list(rows)],
            groups=tuple(self.groups[row] for row in rows) if self.groups else (),
            boxes=tuple(self.boxes[row] for row in rows) if self.boxes else (),
        )

    def labels_of(self, row: int) -> tuple[str, ...]:
        return tuple(self.labels[column] for column in np.flatnonzero(self.targets[row]))

    def sample(self, limit: int, *, seed: int = 0) -> "Dataset":
        """Draw at most `limit` photos, from each combination of labels in turn so that rare ones are included."""
        order = np.random.default_rng(seed).permutation(len(self))
        combinations = np.unique(self.targets[order], axis=0, return_inverse=True)[1].ravel()
        rank = np.zeros(len(self), int)
        for combination in np.unique(combinations):
            members = combinations == combination
            rank[members] = np.arange(members.sum())
        return self.take(order[np.argsort(rank, kind="stable")[:limit]])

    def relabel(self, labels: Sequence[str]) -> "Dataset":
        """Return the same photos with a column for each of `labels`, in that order.

        Labels are matched by `find_label`. It is an error if a photo has a label that is not among them.
        """
        columns = {label: column for column, label in enumerate(labels)}
        targets = np.zeros((len(self), len(labels)), bool)
        for label, present in zip(self.labels, self.targets.T, strict=True):
            if (match := find_label(label, labels)) is not None:
                targets[:, columns[match]] |= present
            elif present.any():
                raise DataError(
                    f"the photos have the label {label!r}, which is not one of {', '.join(labels)}; "
                    "rename it, or leave those photos out"
                )
        return replace(self, labels=tuple(labels), targets=targets)


@dataclass(frozen=True)
class Splits:
    """A set as its owner divided it. If it is not divided, all its photos are in `train`."""

    train: Dataset
    val: Dataset | None = None
    test: Dataset | None = None
    notes: tuple[str, ...] = ()
    """What was left out in reading the set, and why."""
    unreadable_folders: tuple[str, ...] = ()
    """A message for each folder that could not be listed."""

    @classmethod
    def from_parts(cls, parts: Mapping[str, Dataset], notes: Sequence[str]) -> "Splits":
        """Build the splits from parts by name. A set with no training photos gets an empty `train`."""
        train = parts.get("train") or next(iter(parts.values())).take([])
        return cls(train, parts.get("val") or None, parts.get("test") or None, tuple(notes))

    def parts(self) -> dict[str, Dataset]:
        """Return the parts that hold photos, by name."""
        parts = {"train": self.train, "val": self.val, "test": self.test}
        return {name: part for name, part in parts.items() if part}


@lru_cache(maxsize=4 * MAX_LABELS)
def label_key(label: str) -> str:
    """Normalise a label, so that spellings such as `Bean rust`, `bean/rust` and `bean_rust.` compare equal."""
    return " ".join(_WORD_SEPARATOR.sub(" ", normalize("NFKC", label)).casefold().split()).rstrip(".,:;!。 ")


@lru_cache(maxsize=4 * MAX_LABELS)
def compact_label(label: str) -> str:
    """Return a label's key without its spaces. One between digits stays, since `grade 1-2` is not `grade 12`."""
    return _SPACE_NOT_BETWEEN_DIGITS.sub("", label_key(label))


def find_label(label: str, labels: Sequence[str]) -> str | None:
    """Return the one of `labels` that is this label in any spelling, as `brownspot` is `Brown spot`, or else None.

    The closest spelling wins, so a model that has both of those as labels still keeps them apart.
    """
    if label in labels:
        return label
    for normalise in (label_key, compact_label):
        for other in labels:
            if normalise(other) == normalise(label):
                return other
    return None


def parse_part_name(name: str) -> str | None:
    """Return `train`, `val` or `test` if a folder, file or cell is named for that part, as `Valid_set` is."""
    words = [word for word in label_key(name).split() if word not in _FILLER_WORDS]
    return _PART_BY_WORD.get(words[0]) if len(words) == 1 else None


def concatenate_datasets(parts: Sequence[Dataset]) -> Dataset:
    """Join several sets into one that has the labels of them all, each in its first spelling."""
    labels: tuple[str, ...] = ()
    groups: list[str] = []
    boxes: list[tuple[Box, ...] | None] = []
    for part in parts:
        labels += tuple(label for label in part.labels if find_label(label, labels) is None)
        groups += part.groups or [""] * len(part)
        boxes += part.boxes or [None] * len(part)
    return Dataset(
        photos=tuple(photo for part in parts for photo in part.photos),
        labels=labels,
        targets=np.concatenate([part.relabel(labels).targets for part in parts]),
        multi_label=any(part.multi_label for part in parts),
        groups=tuple(groups) if any(groups) else (),
        boxes=tuple(boxes) if any(part.boxes for part in parts) else (),
    )


def select_labels(source: Path, dataset: Dataset, names: Sequence[str]) -> Dataset:
    """Keep every photo but only the labels that `--labels` names, in that order.

    The set may lack some of them, as one of several sets often does. It is an error only if it lacks them all,
    or if a missing name looks like a typo for one of its other labels.
    """
    matches = {name: find_label(name, dataset.labels) for name in names}
    missing = [name for name, match in matches.items() if match is None]
    unwanted = [label for label in dataset.labels if label not in matches.values()]
    for name in missing:
        is_typo = get_close_matches(label_key(name), map(label_key, unwanted), cutoff=_TYPO_SIMILARITY)
        if is_typo or len(missing) == len(matches):
            raise DataError(f"{source}: no label {name!r}; give --labels from {format_names(dataset.labels)}")
    labels = tuple({label_key(match or name): match or name for name, match in matches.items()}.values())
    reordered = dataset.relabel([*labels, *unwanted])
    return replace(reordered, labels=labels, targets=reordered.targets[:, : len(labels)])


def print_note(note: str) -> None:
    """Print a note on standard error, so that standard output stays free for results."""
    print(note, file=sys.stderr)


def format_count(count: int, noun: str = "photo") -> str:
    """Format a count with its noun, such as `1 photo` or `1,200 photos`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_names(names: Iterable[object], limit: int = 12) -> str:
    """Join the first `limit` names on one line, and say how many more there are."""
    words = [" ".join(str(name).split())[:_MAX_NAME_CHARACTERS] for name in names]
    text = ", ".join(words[:limit])
    if len(words) > limit:
        text += f" and {len(words) - limit:,} more"
    return text
