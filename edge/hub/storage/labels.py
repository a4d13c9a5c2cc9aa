"""labels.db: the photos that the farmer has labelled. The disk budget never deletes from this file."""

import time
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from edge.hub.errors import RequestError, StorageError
from edge.hub.storage.database import DatabaseSpec, HubDatabase
from edge.mqtt.health import Health
from edge.mqtt.messages import DiagnosisMessage

LABELS_DB = DatabaseSpec(
    "labels",
    version=1,
    schema="""
    CREATE TABLE labels (device TEXT, subject TEXT, label BLOB, PRIMARY KEY (device, subject));
    CREATE TABLE photos (device TEXT, subject TEXT, jpeg BLOB, PRIMARY KEY (device, subject))
    """,
)
MAX_BUDGET_FRACTION = 0.8
"""Labelled photos may take this much of the disk budget. Past it, new labels are refused."""

# A photo's `subject` is its diagnosis's id, or one of these prefixes followed by its name.
COLLECTED_PREFIX = "collected/"
UPLOADED_PREFIX = "uploaded/"

FarmerAnswer = Literal["healthy", "diseased", "other"]


class FarmerLabel(msgspec.Struct, frozen=True, kw_only=True):
    """What the farmer said about a photo, in the terms of the model that the device had then."""

    answer: FarmerAnswer
    labels: tuple[str, ...]
    """The diseases, or the model's label for a healthy leaf if it has one."""
    crop: str
    model_labels: tuple[str, ...] = msgspec.field(name="known")
    multi_label: bool
    time: int

    def agrees_with(self, diagnosis: DiagnosisMessage) -> bool | None:
        """Return whether the farmer and the model said the same, or None if the model gave no answer."""
        if diagnosis.status not in ("healthy", "diseased"):
            return None
        if self.answer != diagnosis.status:
            return False
        return self.answer == "healthy" or set(self.labels) == set(diagnosis.labels)


class LabelledPhoto(NamedTuple):
    """A label with the key of its photo."""

    device: str
    subject: str
    label: FarmerLabel


def make_label(health: Health | None, answer: FarmerAnswer, diseases: Sequence[str]) -> FarmerLabel:
    """Turn the farmer's answer into a label. Raises `RequestError` unless the device's model could give that answer."""
    if not (health and health.crop and health.labels):
        raise RequestError("no_model", 409)
    labels: tuple[str, ...] = ()
    if answer == "healthy":
        labels = health.healthy_labels[:1]
    elif answer == "diseased":
        labels = tuple(dict.fromkeys(diseases))
        model_diseases = set(health.labels) - set(health.healthy_labels)
        if not labels or not model_diseases.issuperset(labels) or (len(labels) > 1 and not health.multi_label):
            raise RequestError("other_model", 409)
    return FarmerLabel(
        answer=answer,
        labels=labels,
        crop=health.crop,
        model_labels=health.labels,
        multi_label=health.multi_label,
        time=int(time.time()),
    )


class LabelStore:
    """The tables of labels.db. Any method may raise `StorageError`."""

    def __init__(self, database: HubDatabase) -> None:
        self.database = database

    def add(self, device: str, subject: str, label: FarmerLabel, jpeg: bytes, *, budget_bytes: int) -> None:
        """Store a photo with its label, or replace its label. Raises `RequestError` if a new photo has no room."""
        if self.database.in_memory:
            raise StorageError(f"{self.database.path} cannot be opened")
        is_new = self.get_label(device, subject) is None
        if is_new and self.database.used_bytes() + len(jpeg) > budget_bytes * MAX_BUDGET_FRACTION:
            raise RequestError("labels_full", 507)
        with self.database.transaction() as connection:
            connection.execute("REPLACE INTO labels VALUES (?, ?, ?)", (device, subject, msgspec.json.encode(label)))
            connection.execute("INSERT OR IGNORE INTO photos VALUES (?, ?, ?)", (device, subject, jpeg))

    def remove(self, device: str, subject: str) -> None:
        with self.database.transaction() as connection:
            for table in ("labels", "photos"):
                connection.execute(f"DELETE FROM {table} WHERE device = ? AND subject = ?", (device, subject))

    def get_label(self, device: str, subject: str) -> FarmerLabel | None:
        rows = self.database.query("SELECT label FROM labels WHERE device = ? AND subject = ?", device, subject)
        return _decode_label(rows[0][0]) if rows else None

    def get_photo(self, device: str, subject: str) -> bytes | None:
        rows = self.database.query("SELECT jpeg FROM photos WHERE device = ? AND subject = ?", device, subject)
        return bytes(rows[0][0]) if rows else None

    def count(self) -> int:
        return int(self.database.query("SELECT count(*) FROM labels")[0][0])

    def find_last_collected(self, device: str) -> str:
        """Return the name of the last of the device's collected frames that has a label, or "" if none has."""
        sql = "SELECT max(subject) FROM labels WHERE device = ? AND subject GLOB ?"
        subject = self.database.query(sql, device, f"{COLLECTED_PREFIX}*")[0][0]
        return str(subject or "").removeprefix(COLLECTED_PREFIX)

    def __iter__(self) -> Iterator[LabelledPhoto]:
        for device, subject, stored in self.database.query("SELECT * FROM labels ORDER BY device, subject"):
            if label := _decode_label(stored):
                yield LabelledPhoto(device, subject, label)


def _decode_label(stored: bytes) -> FarmerLabel | None:
    """Decode a stored label, or return None if it is damaged, so that it does not hide the others."""
    try:
        return msgspec.json.decode(stored, type=FarmerLabel)
    except (msgspec.DecodeError, ValueError, TypeError, RecursionError):
        return None
