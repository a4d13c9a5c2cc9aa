"""Deciding which labels mean that a leaf has no disease. If the names do not say, the user is asked."""

import re
from collections.abc import Sequence

from edge.errors import DataError
from edge.vision.card import Task
from trainer.data.dataset import Dataset, label_key

_HEALTHY_WORDS = re.compile(
    r"\b(healthy|normal|fresh ?leaf|no disease|disease free"
    r"|sanas?|sanos?|saines?|sains?|saud[aá]vel|gesund|afya)\b"
)
_NEGATIONS = re.compile(r"\b(not|non|no|un|sin|pas|n[aã]o|nicht|bila) ")
_DISEASE_WORDS = re.compile(
    r"anthracnose|bacteri|blast|blight|canker|cercospora|curl|deficien|disease|hispa|mildew|miner|mite|mosaic"
    r"|mou?ld|phoma|\brot\b|rust|scab|scar|scorch|smut|spot|tungro|virus|wilt"
)


def build_task(dataset: Dataset, healthy: Sequence[str] | None = None) -> Task:
    """Build the task of a network that learns this set. `healthy` is the value of `--healthy`."""
    if not dataset.multi_label and len(dataset.labels) < 2:
        raise DataError(f"all photos are {dataset.labels[0]!r}; training needs at least two labels")
    healthy = find_healthy_labels(dataset, healthy)
    if len(healthy) == len(dataset.labels):
        raise DataError("every label means healthy, so there is no disease to learn")
    thresholds = (0.5,) * len(dataset.labels) if dataset.multi_label else ()
    return Task(labels=dataset.labels, multi_label=dataset.multi_label, healthy=healthy, thresholds=thresholds)


def find_healthy_labels(dataset: Dataset, given: Sequence[str] | None = None) -> tuple[str, ...]:
    """Return the labels that mean healthy: those that the user has `given` (or `none`), or else by their names.

    A set needs no such label if its healthy photos have no label at all, or if every label names a disease.
    """
    labels = {label_key(label): label for label in dataset.labels}
    choices = f"--healthy LABEL (of {', '.join(dataset.labels)}), or --healthy none if all are diseases"
    if given:
        keys = [label_key(name) for name in given]
        if keys == ["none"] and "none" not in labels:
            return ()
        if unknown := [name for name in given if label_key(name) not in labels]:
            raise DataError(f"there is no label {unknown[0]!r}; give {choices}")
        return tuple(labels[key] for key in keys)
    healthy = tuple(label for key, label in labels.items() if means_healthy(key))
    has_photos_without_label = not dataset.targets.any(axis=1).all()
    if healthy or has_photos_without_label or all(map(means_disease, labels)):
        return healthy
    raise DataError(f"cannot tell which label means healthy; give {choices}")


def means_disease(label: str) -> bool:
    """Return whether a label holds a common word for a plant disease."""
    return bool(_DISEASE_WORDS.search(label_key(label)))


def means_healthy(label: str) -> bool:
    """Return whether a label holds a word for healthy with no negation before it."""
    key = label_key(label)
    match = _HEALTHY_WORDS.search(key)
    return match is not None and not _NEGATIONS.search(key[: match.start()])
