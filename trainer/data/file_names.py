"""What a photo's file name tells: of which photo it is an augmented copy, or which camera took it on which day."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import pairwise
from pathlib import Path

from trainer.data.dataset import Dataset

RowPair = tuple[int, int]

_ROBOFLOW_SUFFIX = re.compile(r"(_(jpe?g|png|bmp|webp))*\.rf\.[0-9a-z]+.*", re.IGNORECASE)
_PLANTVILLAGE_SUFFIX = re.compile(
    r"(_((90|180|270)deg|flip(LR|TB)|new\d+degFlip(LR|TB)|newPixel\d+|new[RGB]{3}|final_masked))+$"
)
_DATE = re.compile(r"(?<![0-9A-Za-z])(20\d\d)[-_]?(0[1-9]|1[0-2])[-_]?(0[1-9]|[12]\d|3[01])(\d{6})?(?![0-9a-z])")
_COLLECTED_FRAME = re.compile(r"(.*?)(20\d{6})-\d{6}-([0-9a-f]{8,32})-\d+")
"""A device names a frame by its time and its id, and the hub's export puts the device's name before that."""


def parse_day(photo: Path) -> str | None:
    """Return the date in a photo's name as `20240501`, or None if it has none."""
    match = _DATE.search(photo.stem)
    return "".join(match.group(1, 2, 3)) if match else None


def pair_by_stem(dataset: Dataset, rows: Iterable[int]) -> list[RowPair]:
    """Return pairs that connect the augmented copies of each photo, as Roboflow and PlantVillage name them.

    Copies must also share a label, because each class folder may have had its own `1.jpg`.
    """
    members = defaultdict(list)
    augmented = set()
    for row in rows:
        name = dataset.photos[row].stem
        stem = _PLANTVILLAGE_SUFFIX.sub("", _ROBOFLOW_SUFFIX.sub("", name))
        for label in dataset.labels_of(row) or [""]:
            members[stem, label].append(row)
            if stem != name:
                augmented.add((stem, label))
    return [pair for key, group in members.items() if key in augmented for pair in pairwise(group)]


def pair_by_camera_day(dataset: Dataset, rows: Iterable[int]) -> list[RowPair]:
    """Return pairs that connect the frames that one device took on one day, if it has frames of several days."""
    rows_by_camera: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if match := _COLLECTED_FRAME.match(dataset.photos[row].stem):
            device, day, epoch = match.groups()
            rows_by_camera[device.removesuffix("collected_") or epoch][day].append(row)
    return [
        pair for days in rows_by_camera.values() if len(days) > 1 for day in days.values() for pair in pairwise(day)
    ]


def pair_by_key(keyed_rows: Iterable[tuple[Hashable, int]]) -> list[RowPair]:
    """Return pairs that connect the rows with the same key."""
    members = defaultdict(list)
    for key, row in keyed_rows:
        members[key].append(row)
    return [pair for group in members.values() for pair in pairwise(group)]
