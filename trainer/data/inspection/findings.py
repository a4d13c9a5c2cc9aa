"""Inspecting a set: what it holds, and what in it would mislead a network or its scores."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from edge.errors import ConfigError, DataError
from trainer.arguments import parse_labels
from trainer.data.dataset import Dataset, LabelQuestionError, Splits, concatenate_datasets
from trainer.data.duplicates import Fingerprint, find_duplicates, fingerprint_photos
from trainer.data.file_names import RowPair, pair_by_camera_day, pair_by_stem
from trainer.data.healthy import find_label_meanings
from trainer.data.inspection import MIN_VAL_PHOTOS, NO_LABEL
from trainer.data.inspection.summary import format_overview, format_summary
from trainer.data.readers.layout import read_data, read_unlabelled
from trainer.data.split import find_groups, group_rows, pair_by_group_name
from trainer.recipes.schema import Recipe

COLOUR_CHANNELS = ("red", "green", "blue")
_MAX_SIZES = 5

LeakKind = Literal["copy", "burst", "group"]
_RowGroups = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Leak:
    """Photos that belong together, but are in different parts of the set."""

    kind: LeakKind
    rows: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Findings:
    """What `inspect` found in a set. Photos are referred to by their row in `dataset`.

    `str()` gives the summary that the command prints, and `to_dict()` gives its JSON.
    """

    source: Path
    dataset: Dataset
    """The readable photos of all parts."""
    parts: tuple[str, ...]
    """The name of each photo's part."""
    fingerprints: tuple[Fingerprint, ...]
    unreadable: tuple[str, ...]
    """A message for each missing or unreadable photo, and each unreadable folder."""
    notes: tuple[str, ...]
    healthy: tuple[str, ...] | None
    """The labels that mean healthy, or None if the user has to be asked."""
    no_leaf: tuple[str, ...] | None
    """The labels that mean that a picture shows no leaf, or None if the user has to be asked."""
    question: str | None
    """What must be settled before training: how to sort the photos, how to read them, or what a label means."""
    copies: _RowGroups
    bursts: _RowGroups
    conflicts: tuple[RowPair, ...]
    """Pairs of copies whose labels differ."""
    leaks: tuple[Leak, ...]
    too_small: Mapping[str, int]
    """Labels with too few validation photos, and how many they have or would get."""
    report: Path | None = None
    """The path of `inspect.html`, if a report was written."""

    def __str__(self) -> str:
        return format_summary(self)

    def __repr__(self) -> str:
        # The default would print every photo's fingerprint.
        return f"<Findings of {self.source}: {format_overview(self)}>"

    @property
    def can_only_alarm(self) -> bool:
        """Whether a model of this set would call every leaf diseased, as `Task.can_only_alarm` says of the model."""
        return self.healthy == () and not self.dataset.multi_label

    @property
    def rows_by_class(self) -> dict[str, NDArray[np.intp]]:
        """The rows of each label, and under `NO_LABEL` those of any photos that have none."""
        return _find_rows_by_class(self.dataset)

    @property
    def rows_by_part(self) -> dict[str, NDArray[np.intp]]:
        return {part: np.flatnonzero(np.array(self.parts) == part) for part in dict.fromkeys(self.parts)}

    @property
    def imbalance(self) -> float | None:
        """The size of the largest class divided by that of the smallest that has photos. None for a single class."""
        sizes = [len(rows) for rows in self.rows_by_class.values() if len(rows)]
        return round(max(sizes) / min(sizes), 2) if len(sizes) > 1 else None

    @property
    def box_counts(self) -> dict[str, int]:
        """The number of boxes of each label, as their files spell it."""
        return dict(sorted(Counter(box.label for boxes in self.dataset.boxes for box in boxes or ()).items()))

    @property
    def co_occurrence(self) -> NDArray[np.int64]:
        """For each two labels, the number of photos that have both."""
        targets = self.dataset.targets.astype(np.float32)
        return (targets.T @ targets).astype(np.int64)

    @property
    def sizes(self) -> dict[str, int]:
        """The commonest sizes, such as `640x480`, and how many photos have each."""
        counts = Counter(fingerprint.size for fingerprint in self.fingerprints)
        return {f"{width}x{height}": count for (width, height), count in counts.most_common(_MAX_SIZES)}

    def compute_colour_statistics(self, rows: Iterable[int]) -> dict[str, dict[str, float]]:
        """Compute each colour's mean and standard deviation over these photos, with every photo weighing the same."""
        means, mean_squares = np.mean([self.fingerprints[row].colour_moments for row in rows], axis=0, dtype=float)
        deviations = np.sqrt((mean_squares - means**2).clip(0))
        return {
            name: {"mean": round(float(mean), 1), "deviation": round(float(deviation), 1)}
            for name, mean, deviation in zip(COLOUR_CHANNELS, means, deviations, strict=True)
        }

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as `leafedge inspect --json` prints them."""
        dataset = self.dataset
        classes = self.rows_by_class
        return {
            "photos": len(dataset),
            "labels": dataset.counts(),
            "no_label": len(classes.get(NO_LABEL, ())),
            "boxes": self.box_counts,
            "multi_label": dataset.multi_label,
            "healthy": None if self.healthy is None else list(self.healthy),
            "no_leaf": None if self.no_leaf is None else list(self.no_leaf),
            "can_only_alarm": self.can_only_alarm,
            "question": self.question,
            "parts": {
                part: {"photos": len(rows), "labels": dataset.take(rows).counts()}
                for part, rows in self.rows_by_part.items()
            },
            "imbalance": self.imbalance,
            "co_occurrence": {
                label: dict(zip(dataset.labels, counts, strict=True))
                for label, counts in zip(dataset.labels, self.co_occurrence.tolist(), strict=True)
            },
            "channels": self.compute_colour_statistics(range(len(dataset))),
            "channels_by_label": {
                name: self.compute_colour_statistics(rows) for name, rows in classes.items() if len(rows)
            },
            "sizes": self.sizes,
            "too_small": dict(self.too_small),
            "unreadable": list(self.unreadable),
            "copies": [self._describe_photos(rows) for rows in self.copies],
            "bursts": [self._describe_photos(rows) for rows in self.bursts],
            "conflicts": [self._describe_photos(pair) for pair in self.conflicts],
            "leaks": [{"kind": leak.kind, "photos": self._describe_photos(leak.rows)} for leak in self.leaks],
            "notes": list(self.notes),
        }

    def _describe_photos(self, rows: Sequence[int]) -> list[dict[str, Any]]:
        dataset = self.dataset
        return [
            {"photo": str(dataset.photos[row]), "part": self.parts[row], "labels": list(dataset.labels_of(row))}
            for row in rows
        ]


def inspect(
    data: str | os.PathLike[str],
    *,
    labels: Sequence[str] | None = None,
    images: str | os.PathLike[str] | None = None,
    group: str | None = None,
    healthy: Sequence[str] | None = None,
    no_leaf: Sequence[str] | None = None,
    report: str | os.PathLike[str] | None = None,
) -> Findings:
    """Check a set of photos before training on it, as `leafedge inspect` does.

    `data` is a folder of class folders, a folder of train, val and test folders or tables, one table, or boxes.
    `labels` chooses a CSV's label columns, or the classes to keep. `images` is the folder of a CSV's photos.
    `group` is a CSV column, such as the plant, whose photos belong together. `healthy` names the labels that mean
    no disease, and `no_leaf` those whose photos show no leaf; either may be `"none"`. `report` is a folder to write
    `inspect.html` and `inspect.json` into.

    Problems in the set are returned as findings. A `LeafedgeError` is raised only for a bad argument or a set that
    cannot be read.
    """
    path = _parse_path("data", data)
    if not path.exists():
        raise DataError(f"{path}: no such file or folder")
    images_folder = None if images is None else _parse_path("images", images)
    if images_folder and not images_folder.is_dir():
        raise DataError(f"{images_folder}: no such folder; give `images` the folder that holds the CSV's photos")
    report_folder = None if report is None else _parse_path("report", report)
    if report_folder and report_folder.is_file():
        raise ConfigError(f"{report_folder}: is a file; give `report` a folder")
    if not isinstance(group, str | None):
        raise ConfigError(f"`group` must be the name of a column, not {group!r}")

    findings = _examine_set(
        path,
        _parse_names("labels", labels),
        images_folder,
        group,
        _parse_names("healthy", healthy),
        _parse_names("no_leaf", no_leaf),
    )
    if report_folder is None:
        return findings

    from trainer.data.inspection.report import write_report  # Matplotlib is slow to load, so only on demand.

    try:
        return replace(findings, report=write_report(findings, report_folder))
    except OSError as error:
        raise ConfigError(
            f"{report_folder}: cannot write the report ({error.strerror}); choose another folder"
        ) from None


def _parse_path(argument: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or value == "":
        raise ConfigError(f"`{argument}` must be a path, not {value!r}")
    return Path(value)


def _parse_names(argument: str, value: object) -> list[str]:
    """Accept a sequence of names, or one string in which commas separate them, as on the command line."""
    if value is None:
        return []
    if isinstance(value, str):
        return parse_labels(value, argument) or []
    if not isinstance(value, Sequence) or not all(isinstance(name, str) for name in value):
        raise ConfigError(f"`{argument}` must be a list of names, such as ['healthy'], not {value!r}")
    return list(value)


def _examine_set(
    path: Path,
    labels: Sequence[str],
    images: Path | None,
    group: str | None,
    healthy: Sequence[str],
    no_leaf: Sequence[str],
) -> Findings:
    """Open every photo of a set once. If its labels are missing or in doubt, the photos are checked without them."""
    question = None
    try:
        splits = read_data(path, labels=labels, images=images, group=group)
    except LabelQuestionError as error:
        question = str(error)
        try:
            splits = Splits(read_unlabelled(path, images=images))
        except DataError:
            raise error from None

    all_photos = concatenate_datasets(list(splits.parts().values()))
    all_parts = [name for name, part in splits.parts().items() for _ in part.photos]
    readable, errors = fingerprint_photos(all_photos.photos)
    if not readable:
        raise DataError(f"none of the photos can be read; the first is {errors[0]}")
    dataset = all_photos.take(list(readable))
    parts = tuple(all_parts[row] for row in readable)
    fingerprints = tuple(readable.values())

    meanings = None
    if question is None:
        try:
            meanings = find_label_meanings(dataset, healthy, no_leaf)
        except LabelQuestionError as error:
            question = str(error)

    rows = range(len(dataset))
    duplicates = find_duplicates(dict(enumerate(fingerprints)))
    named_pairs = pair_by_group_name(rows, dataset.groups)
    copy_pairs = [*duplicates.copies, *pair_by_stem(dataset, rows)]
    day_pairs = [*duplicates.same_day, *pair_by_camera_day(dataset, rows)]
    copies = _drop_singletons(group_rows(rows, copy_pairs))
    look_alikes = _drop_singletons(group_rows(rows, [*copy_pairs, *day_pairs], duplicates.reshots))
    copy_sets = set(copies)
    bursts = tuple(members for members in look_alikes if members not in copy_sets)
    named_groups = _drop_singletons(group_rows(rows, named_pairs))
    split_groups = find_groups(dataset, dict(enumerate(fingerprints)), duplicates)
    return Findings(
        source=path,
        dataset=dataset,
        parts=parts,
        fingerprints=fingerprints,
        unreadable=(*splits.unreadable_folders, *map(str, errors)),
        notes=splits.notes,
        healthy=meanings.healthy if meanings else None,
        no_leaf=meanings.background if meanings else None,
        question=question,
        copies=copies,
        bursts=bursts,
        conflicts=tuple(pair for pair in duplicates.copies if dataset.labels_of(pair[0]) != dataset.labels_of(pair[1])),
        leaks=_find_leaks({"copy": copies, "burst": bursts, "group": named_groups}, parts),
        too_small=_find_small_classes(dataset, parts, split_groups),
    )


def _find_rows_by_class(dataset: Dataset) -> dict[str, NDArray[np.intp]]:
    classes = {label: np.flatnonzero(column) for label, column in zip(dataset.labels, dataset.targets.T, strict=True)}
    unlabelled = np.flatnonzero(~dataset.targets.any(axis=1))
    if len(unlabelled):
        classes[NO_LABEL] = unlabelled
    return classes


def _drop_singletons(groups: Sequence[Sequence[int]]) -> _RowGroups:
    return tuple(tuple(group) for group in groups if len(group) > 1)


def _find_leaks(groups_by_kind: Mapping[LeakKind, _RowGroups], parts: Sequence[str]) -> tuple[Leak, ...]:
    leaks = []
    for kind, groups in groups_by_kind.items():
        leaks += [Leak(kind, rows) for rows in groups if len({parts[row] for row in rows}) > 1]
    return tuple(leaks)


def _find_small_classes(dataset: Dataset, parts: Sequence[str], groups: Sequence[Sequence[int]]) -> dict[str, int]:
    """Find the classes with too few validation photos: the set's own, or else those that training would hold out."""
    if not dataset.labels:
        return {}
    group_by_row = {row: index for index, group in enumerate(groups) for row in group}

    def count_val_photos(rows: NDArray[np.intp]) -> int:
        if "val" in parts:
            return sum(parts[row] == "val" for row in rows)
        train_rows = [row for row in rows if parts[row] == "train"]
        if len({group_by_row[row] for row in train_rows}) < 2:  # A single group stays in training.
            return 0
        return max(1, round(Recipe().validation * len(train_rows)))

    counts = {name: count_val_photos(rows) for name, rows in _find_rows_by_class(dataset).items()}
    return {name: count for name, count in counts.items() if count < MIN_VAL_PHOTOS}
