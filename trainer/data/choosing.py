"""Keeping only the classes that `--labels` names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from edge.errors import DataError
from trainer.data.dataset import Dataset, label_key
from trainer.data.notes import listed

MAX_LABELS = 1_000


def only_classes(where: Path, dataset: Dataset, classes: Sequence[str]) -> Dataset:
    """The same photos with only these labels, in this order."""
    columns = {label_key(label): column for column, label in enumerate(dataset.labels)}
    if unknown := [name for name in classes if label_key(name) not in columns]:
        raise DataError(f"{where}: no label {unknown[0]!r}; give --labels from {listed(dataset.labels)}")
    kept = [columns[key] for key in dict.fromkeys(map(label_key, classes))]
    return replace(dataset, labels=tuple(dataset.labels[at] for at in kept), targets=dataset.targets[:, kept])
