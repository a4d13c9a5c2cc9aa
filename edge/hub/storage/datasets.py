"""Lays the hub's photos out as `leafedge train` takes them: for each crop, a labelled set and an unlabelled folder."""

import csv
import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timezone
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple
from unicodedata import category

from edge.hub.errors import StorageError
from edge.hub.storage.history import HistoryStore
from edge.hub.storage.labels import FarmerLabel, LabelledPhoto, LabelStore, inherit_label
from edge.hub.storage.pool import PoolStore
from edge.hub.storage.subjects import TIME_FORMAT, find_diagnosis_id

UNSORTED_SUFFIX = ".something-else"
"""Photos that fit no one class go in a folder with this suffix, beside their crop's data set."""
UNLABELLED_SUFFIX = ".unlabelled"
NO_LEAF_LABEL = "no_leaf"
MAX_FILE_NAME_PART_BYTES = 100


class DatasetFile(NamedTuple):
    path: PurePosixPath
    content: bytes
    time: int
    """When it was last labelled, or else when it was taken, in seconds since 1970."""


class _SetMember(NamedTuple):
    file_name: str
    label: FarmerLabel
    read_photo: Callable[[], bytes | None]


def iter_dataset_files(
    labels: LabelStore, pool: PoolStore | None, history: HistoryStore | None
) -> Iterator[DatasetFile]:
    """Yield each exported file. A picture is in one of them at most. `history` dates the labels of format 1."""
    labelled = labels.read_all()
    members: dict[str, list[_SetMember]] = defaultdict(list)
    for photo in labelled.values():
        file_name = name_photo(photo.device, photo.subject, _find_time_taken(photo, history))
        members[name_crop_folder(photo.label.crop)].append(
            _SetMember(file_name, photo.label, partial(labels.read_photo, photo))
        )
    if pool:
        for picture in pool.list_pictures():
            if picture.key in labelled:
                continue
            file_name = name_photo(picture.device, picture.subject)
            if label := inherit_label(labelled.get(picture.frame_key)):
                member = _SetMember(file_name, label, partial(pool.read_photo, picture.key))
                members[name_crop_folder(label.crop)].append(member)
            elif jpeg := pool.read_photo(picture.key):
                folder = name_crop_folder(picture.crop) + UNLABELLED_SUFFIX
                yield DatasetFile(PurePosixPath(folder, file_name), jpeg, picture.time)
    for crop, crop_members in members.items():
        yield from _iter_set_files(crop, crop_members)


def name_crop_folder(crop: str) -> str:
    return _make_safe_name(crop).lower()


def name_photo(device: str, subject: str, taken: float | None = None) -> str:
    """Name a photo's file. Training splits a camera's frames by the date in it, which a collected one has already.

    The digest keeps two photos apart when their safe names are the same.
    """
    digest = hashlib.sha256(f"{device}/{subject}".encode()).hexdigest()[:8]
    if taken is not None and find_diagnosis_id(subject) == subject:
        subject = f"{datetime.fromtimestamp(taken, timezone.utc):{TIME_FORMAT}}-{subject}"
    return f"{_make_safe_name(device)}_{_make_safe_name(subject.removesuffix('.jpg'))}_{digest}.jpg"


def encode_csv(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _find_time_taken(photo: LabelledPhoto, history: HistoryStore | None) -> float | None:
    if photo.label.taken is None and history and find_diagnosis_id(photo.subject) == photo.subject:
        with suppress(StorageError):
            if diagnosis := history.get_diagnosis(photo.device, photo.subject):
                return diagnosis.time.timestamp()
    return photo.label.taken


def _iter_set_files(crop: str, members: list[_SetMember]) -> Iterator[DatasetFile]:
    """Yield one crop's data set: a folder for each class, or images and a table if any of its models is multi-label."""
    labels = [member.label for member in members]
    multi_label = any(label.multi_label for label in labels)
    # A healthy photo from a model that has no healthy label takes the one that another model of the crop has.
    healthy_labels = next((label.labels for label in labels if label.answer == "healthy" and label.labels), ())

    def list_classes(label: FarmerLabel) -> list[str]:
        if label.answer in ("no_leaf", "other"):
            return [NO_LEAF_LABEL] if label.answer == "no_leaf" else []
        return [_make_safe_name(name) for name in label.labels or healthy_labels]

    known = [_make_safe_name(name) for label in labels for name in label.model_labels]
    columns = list(dict.fromkeys(known + [name for label in labels for name in list_classes(label)]))
    table_rows = []
    for file_name, label, read_photo in members:
        jpeg = read_photo()
        if not jpeg:
            continue
        classes = list_classes(label)
        if label.answer == "other" or (len(classes) > 1 and not multi_label):
            yield DatasetFile(PurePosixPath(crop + UNSORTED_SUFFIX, file_name), jpeg, label.time)
        elif multi_label:
            table_rows.append([file_name, *(int(column in classes) for column in columns)])
            yield DatasetFile(PurePosixPath(crop, "images", file_name), jpeg, label.time)
        else:
            yield DatasetFile(PurePosixPath(crop, classes[0] if classes else "healthy", file_name), jpeg, label.time)
    if table_rows:
        table = encode_csv([["image", *columns], *table_rows])
        yield DatasetFile(PurePosixPath(crop, "labels.csv"), table, max(label.time for label in labels))


def _make_safe_name(text: str) -> str:
    """Make text safe as a file name and as a CSV heading. Training reads `_` as a space, so most labels survive."""
    # Many scripts write their vowels as combining marks, which `\w` does not match.
    name = re.sub(r"[^\w()'&-]+", lambda run: _keep_marks(run[0]), text).strip("_-'")
    return name.encode()[:MAX_FILE_NAME_PART_BYTES].decode(errors="ignore") or "unnamed"


def _keep_marks(run: str) -> str:
    marks = "".join(character for character in run if category(character).startswith("M"))
    return marks if marks == run else f"{marks}_"
