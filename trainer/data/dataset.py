"""A set of labelled photos, and its parts for training, validation and test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.errors import DataError


@dataclass(frozen=True, eq=False)
class Dataset:
    photos: tuple[Path, ...]
    labels: tuple[str, ...]
    targets: NDArray[np.bool_]
    """A row a photo, a column a label."""
    multi_label: bool = False

    def __len__(self) -> int:
        return len(self.photos)

    def counts(self) -> dict[str, int]:
        return dict(zip(self.labels, self.targets.sum(axis=0).tolist(), strict=True))

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> "Dataset":
        return replace(self, photos=tuple(self.photos[row] for row in rows), targets=self.targets[list(rows)])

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


def label_key(label: str) -> str:
    """What two spellings of one label, such as `Bean rust` and `bean_rust`, have in common."""
    return " ".join(label.replace("_", " ").replace("-", " ").casefold().split())


def joined(parts: Sequence[Dataset]) -> Dataset:
    """Several sets as one, with the labels of them all."""
    spellings: dict[str, str] = {}
    for part in parts:
        for label in part.labels:
            spellings.setdefault(label_key(label), label)
    labels = tuple(spellings.values())
    return Dataset(
        photos=tuple(photo for part in parts for photo in part.photos),
        labels=labels,
        targets=np.concatenate([part.relabelled(labels).targets for part in parts]),
        multi_label=any(part.multi_label for part in parts),
    )
