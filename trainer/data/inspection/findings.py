"""The facts about a set: what it holds, and what would mislead a network or its scores."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.errors import DataError
from edge.vision.photo import find_photos
from trainer.data.dataset import Dataset, Splits, concatenate_datasets
from trainer.data.duplicates import Fingerprint, Pair, matches, survey
from trainer.data.healthy import healthy_labels
from trainer.data.readers.folders import UnlabelledError
from trainer.data.readers.layout import read_data
from trainer.data.split import linked, named_together
from trainer.recipes.schema import Recipe

FEWEST_TO_VALIDATE = 5
"""With fewer validation photos, one mistake moves a label's recall by more than 20 points."""
NO_LABEL = "(no label)"
CHANNELS = ("red", "green", "blue")


@dataclass(frozen=True)
class Leak:
    """Photos that belong together, but are in different parts of the set."""

    kind: str
    """`copy`, `burst` or `group`."""
    rows: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Findings:
    """Rows count through `photos`, which holds the readable photos of all parts."""

    source: Path
    photos: Dataset
    parts: tuple[str, ...]
    """Each photo's part."""
    prints: tuple[Fingerprint, ...]
    unreadable: tuple[str, ...]
    notes: tuple[str, ...]
    healthy: tuple[str, ...] | None
    """None if the user has to be asked."""
    question: str | None
    """What must be settled before training: how to sort the photos, or which label is healthy."""
    copies: tuple[tuple[int, ...], ...]
    bursts: tuple[tuple[int, ...], ...]
    conflicts: tuple[Pair, ...]
    leaks: tuple[Leak, ...]
    too_small: Mapping[str, int]
    """Labels with too few validation photos, and how many they have or would get."""

    def classes(self) -> dict[str, NDArray[np.intp]]:
        """The rows of each label, and of the photos with none."""
        return _classes(self.photos)

    def part_rows(self) -> dict[str, NDArray[np.intp]]:
        return {part: np.flatnonzero(np.array(self.parts) == part) for part in dict.fromkeys(self.parts)}

    def imbalance(self) -> float | None:
        """How many times as large the largest class is as the smallest that has photos."""
        sizes = [len(rows) for rows in self.classes().values() if len(rows)]
        return round(max(sizes) / min(sizes), 2) if len(sizes) > 1 else None

    def co_occurrence(self) -> NDArray[np.int64]:
        targets = self.photos.targets.astype(np.float32)
        return (targets.T @ targets).astype(np.int64)

    def channels(self, rows: Sequence[int] | NDArray[np.intp]) -> dict[str, dict[str, float]]:
        """The mean and deviation of each colour over these photos' pixels, every photo counting the same."""
        means, squares = np.mean([self.prints[row].colour for row in rows], axis=0, dtype=float)
        deviations = np.sqrt((squares - means**2).clip(0))
        return {
            name: {"mean": round(float(mean), 1), "deviation": round(float(deviation), 1)}
            for name, mean, deviation in zip(CHANNELS, means, deviations, strict=True)
        }

    def sizes(self) -> dict[str, int]:
        """The commonest sizes in pixels."""
        return dict(Counter("{}x{}".format(*one.size) for one in self.prints).most_common(5))

    def to_dict(self) -> dict[str, Any]:
        photos, labels = self.photos, self.photos.labels

        def described(rows: Sequence[int]) -> list[dict[str, Any]]:
            return [
                {"photo": str(photos.photos[row]), "part": self.parts[row], "labels": photos.labels_of(row)}
                for row in rows
            ]

        return {
            "photos": len(photos),
            "labels": photos.counts(),
            "no_label": len(self.classes().get(NO_LABEL, ())),
            "multi_label": photos.multi_label,
            "healthy": self.healthy,
            "question": self.question,
            "parts": {
                part: {"photos": len(rows), "labels": photos.take(rows).counts()}
                for part, rows in self.part_rows().items()
            },
            "imbalance": self.imbalance(),
            "co_occurrence": {
                label: dict(zip(labels, row, strict=True))
                for label, row in zip(labels, self.co_occurrence().tolist(), strict=True)
            },
            "channels": self.channels(range(len(photos))),
            "channels_by_label": {name: self.channels(rows) for name, rows in self.classes().items() if len(rows)},
            "sizes": self.sizes(),
            "too_small": dict(self.too_small),
            "unreadable": self.unreadable,
            "copies": [described(rows) for rows in self.copies],
            "bursts": [described(rows) for rows in self.bursts],
            "conflicts": [described(pair) for pair in self.conflicts],
            "leaks": [{"kind": leak.kind, "photos": described(leak.rows)} for leak in self.leaks],
            "notes": self.notes,
        }


def inspect(
    path: Path,
    *,
    labels: Sequence[str] | None = None,
    images: Path | None = None,
    group: str | None = None,
    healthy: Sequence[str] | None = None,
) -> Findings:
    """Open every photo of a set once. A folder without labels is checked too, and told how to get them."""
    question = None
    try:
        splits = read_data(path, labels=labels, images=images, group=group)
    except UnlabelledError as error:
        loose = tuple(find_photos(path))
        splits, question = Splits(Dataset(loose, (), np.zeros((len(loose), 0), bool))), str(error)
    listed = concatenate_datasets(list(splits.parts().values()))
    readable, faults = survey(listed.photos)
    if not readable:
        raise DataError(f"none of the photos can be read; the first is {faults[0]}")
    placed = [name for name, part in splits.parts().items() for _ in part.photos]
    photos, parts = listed.take(list(readable)), tuple(placed[row] for row in readable)
    try:
        well = None if question else healthy_labels(photos, healthy)
    except DataError as error:
        if healthy:
            raise
        well, question = None, str(error)

    rows, found = range(len(photos)), matches(dict(enumerate(readable.values())))
    named = named_together(rows, photos.groups)
    copies = _several(linked(rows, found.copies))
    identical = set(copies)
    bursts = tuple(one for one in _several(linked(rows, found.copies, found.reshots)) if one not in identical)
    together = {"copy": copies, "burst": bursts, "group": _several(linked(rows, named))}
    return Findings(
        source=path,
        photos=photos,
        parts=parts,
        prints=tuple(readable.values()),
        unreadable=tuple(map(str, faults)),
        notes=splits.notes,
        healthy=well,
        question=question,
        copies=copies,
        bursts=bursts,
        conflicts=tuple(pair for pair in found.copies if photos.labels_of(pair[0]) != photos.labels_of(pair[1])),
        leaks=tuple(
            Leak(kind, members)
            for kind, groups in together.items()
            for members in groups
            if len({parts[row] for row in members}) > 1
        ),
        too_small=_too_small(photos, parts, linked(rows, [*found.copies, *named], found.reshots)),
    )


def _classes(photos: Dataset) -> dict[str, NDArray[np.intp]]:
    classes = {label: np.flatnonzero(rows) for label, rows in zip(photos.labels, photos.targets.T, strict=True)}
    bare = np.flatnonzero(~photos.targets.any(axis=1))
    return classes | ({NO_LABEL: bare} if len(bare) else {})


def _several(groups: Sequence[Sequence[int]]) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(group) for group in groups if len(group) > 1)


def _too_small(photos: Dataset, parts: Sequence[str], groups: Sequence[Sequence[int]]) -> dict[str, int]:
    """Counts the set's own validation photos, or else those that training would hold out."""
    group_of = {row: at for at, group in enumerate(groups) for row in group}

    def validated(rows: NDArray[np.intp]) -> int:
        if "val" in parts:
            return sum(parts[row] == "val" for row in rows)
        own = [row for row in rows if parts[row] == "train"]
        return max(1, round(Recipe().validation * len(own))) if len({group_of[row] for row in own}) > 1 else 0

    counts = {name: validated(rows) for name, rows in _classes(photos).items() if photos.labels}
    return {name: count for name, count in counts.items() if count < FEWEST_TO_VALIDATE}
