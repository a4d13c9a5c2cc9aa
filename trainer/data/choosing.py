"""Keeping only the classes that `--labels` names."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from edge.errors import DataError
from trainer.data.dataset import Dataset, label_key
from trainer.data.notes import listed

MAX_LABELS = 1_000


def only_classes(where: Path, dataset: Dataset, classes: Sequence[str]) -> Dataset:
    """The same photos with only these labels, in this order.

    The set may lack some, as one of several sets often does, unless the name looks like a slip.
    """
    ours, wanted = ({label_key(name): name for name in names} for names in (dataset.labels, classes))
    absent, spare = [key for key in wanted if key not in ours], [key for key in ours if key not in wanted]
    slips = [key for key in absent if len(absent) == len(wanted) or get_close_matches(key, spare, cutoff=0.75)]
    if slips:
        raise DataError(f"{where}: no label {wanted[slips[0]]!r}; give --labels from {listed(dataset.labels)}")
    labels = tuple(ours.get(key, name) for key, name in wanted.items())
    every = dataset.relabelled([*labels, *(ours[key] for key in spare)])
    return replace(every, labels=labels, targets=every.targets[:, : len(labels)])
