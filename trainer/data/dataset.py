"""A set of labelled photos, and its parts for training, validation and test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from edge.errors import DataError
from edge.vision.card import Task

_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_FILLERS = {"data", "images", "labels", "photos", "set", "split"}


@dataclass(frozen=True, eq=False)
class Dataset:
    photos: tuple[Path, ...]
    labels: tuple[str, ...]
    targets: NDArray[np.bool_]
    """A row a photo, a column a label."""
    multi_label: bool = False
    groups: tuple[str, ...] = ()
    """Each photo's plant, plot or other group, which a split keeps together. Empty where there is none."""

    def __len__(self) -> int:
        return len(self.photos)

    def counts(self) -> dict[str, int]:
        return dict(zip(self.labels, self.targets.sum(axis=0).tolist(), strict=True))

    def diseased(self, task: Task) -> NDArray[np.bool_]:
        """Whether each photo shows any disease."""
        return np.asarray(self.targets[:, task.diseases].any(axis=1))

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> "Dataset":
        return replace(
            self,
            photos=tuple(self.photos[row] for row in rows),
            targets=self.targets[list(rows)],
            groups=tuple(self.groups[row] for row in rows) if self.groups else (),
        )

    def labels_of(self, row: int) -> tuple[str, ...]:
        return tuple(self.labels[column] for column in np.flatnonzero(self.targets[row]))

    def sample(self, most: int, *, seed: int = 0) -> "Dataset":
        """At most `most` photos, drawn from each set of labels in turn so that rare ones are all there."""
        order = np.random.default_rng(seed).permutation(len(self))
        kinds = np.unique(self.targets[order], axis=0, return_inverse=True)[1].ravel()
        turn = np.zeros(len(self), int)
        for kind in np.unique(kinds):
            turn[kinds == kind] = np.arange((kinds == kind).sum())
        return self.take(order[np.argsort(turn, kind="stable")[:most]])

    def relabelled(self, labels: Sequence[str]) -> "Dataset":
        """The same photos, with a column for each of `labels`, in that order. Letter case does not matter."""
        columns = {label_key(label): column for column, label in enumerate(labels)}
        targets = np.zeros((len(self), len(labels)), bool)
        for label, present in zip(self.labels, self.targets.T, strict=True):
            if label_key(label) in columns:
                targets[:, columns[label_key(label)]] |= present
            elif present.any():
                raise DataError(
                    f"the photos have the label {label!r}, which is not one of {', '.join(labels)}; "
                    "rename it, or leave those photos out"
                )
        return replace(self, labels=tuple(labels), targets=targets)


@dataclass(frozen=True)
class Splits:
    """A set as its owner divided it. One that is not divided is all `train`."""

    train: Dataset
    val: Dataset | None = None
    test: Dataset | None = None
    notes: tuple[str, ...] = ()
    """What reading left out, and why."""

    def parts(self) -> dict[str, Dataset]:
        """The parts that hold photos."""
        return {name: part for name in ("train", "val", "test") if (part := getattr(self, name))}

    @classmethod
    def of(cls, parts: Mapping[str, Dataset], notes: Sequence[str]) -> "Splits":
        """A set with only test photos has an empty `train`."""
        train = parts.get("train") or next(iter(parts.values())).take([])
        return cls(train, parts.get("val") or None, parts.get("test") or None, tuple(notes))


def label_key(label: str) -> str:
    """What two spellings of one label, such as `Bean rust` and `bean_rust`, have in common."""
    return " ".join(normalize("NFKC", label).replace("_", " ").replace("-", " ").casefold().split())


def part_named(name: str) -> str | None:
    """`train`, `val` or `test`, if a folder, a file or a cell is named for one, as `Valid_set` is."""
    words = [word for word in label_key(name).split() if word not in _FILLERS]
    return _PARTS.get(words[0]) if len(words) == 1 else None


def concatenate_datasets(parts: Sequence[Dataset]) -> Dataset:
    """Several sets as one, with the labels of them all."""
    spellings: dict[str, str] = {}
    for part in parts:
        for label in part.labels:
            spellings.setdefault(label_key(label), label)
    labels = tuple(spellings.values())
    groups = tuple(group for part in parts for group in part.groups or ("",) * len(part))
    return Dataset(
        photos=tuple(photo for part in parts for photo in part.photos),
        labels=labels,
        targets=np.concatenate([part.relabelled(labels).targets for part in parts]),
        multi_label=any(part.multi_label for part in parts),
        groups=groups if any(groups) else (),
    )
