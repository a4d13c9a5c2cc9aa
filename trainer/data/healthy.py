"""Which labels mean that a leaf has no disease. Worked out from the names or asked for, never assumed."""

import re
from collections.abc import Sequence

from edge.errors import DataError
from edge.vision.card import Task
from trainer.data.dataset import Dataset, label_key

_HEALTHY = re.compile(
    r"\b(healthy|normal|fresh ?leaf|no disease|disease free"
    r"|sanas?|sanos?|saines?|sains?|saud[aá]vel|gesund|afya)\b"
)
_NEGATED = re.compile(r"\b(not|non|no|un|sin|pas|n[aã]o|nicht|bila) ")
_DISEASE = re.compile(
    r"anthracnose|bacteri|blast|blight|canker|cercospora|curl|deficien|disease|hispa|mildew|miner|mite|mosaic"
    r"|mou?ld|phoma|\brot\b|rust|scab|scar|scorch|smut|spot|tungro|virus|wilt"
)


def task_for(photos: Dataset, healthy: Sequence[str] | None = None) -> Task:
    """What a network that learns this set must tell apart."""
    if not photos.multi_label and len(photos.labels) < 2:
        raise DataError(f"all photos are {photos.labels[0]!r}; training needs at least two labels")
    healthy = healthy_labels(photos, healthy)
    if len(healthy) == len(photos.labels):
        raise DataError("every label means healthy, so there is no disease to learn")
    thresholds = (0.5,) * len(photos.labels) if photos.multi_label else ()
    return Task(labels=photos.labels, multi_label=photos.multi_label, healthy=healthy, thresholds=thresholds)


def healthy_labels(dataset: Dataset, named: Sequence[str] | None = None) -> tuple[str, ...]:
    """`named` is the user's word on it: the labels themselves, or just `none`."""
    keys = {label_key(label): label for label in dataset.labels}
    choices = f"--healthy LABEL (of {', '.join(dataset.labels)}), or --healthy none if all are diseases"
    if named:
        wanted = [label_key(name) for name in named]
        if wanted == ["none"] and "none" not in keys:
            return ()
        if unknown := [name for name in named if label_key(name) not in keys]:
            raise DataError(f"there is no label {unknown[0]!r}; give {choices}")
        return tuple(keys[key] for key in wanted)
    found = tuple(label for key, label in keys.items() if means_healthy(key))
    if found or not dataset.targets.any(axis=1).all() or all(map(names_disease, keys)):
        return found
    raise DataError(f"cannot tell which label means healthy; give {choices}")


def names_disease(label: str) -> bool:
    return bool(_DISEASE.search(label_key(label)))


def means_healthy(label: str) -> bool:
    key = label_key(label)
    match = _HEALTHY.search(key)
    return bool(match and not _NEGATED.search(key[: match.start()]))
