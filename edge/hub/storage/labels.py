"""Photos that the farmer has labelled. They have a file of their own, which the disk budget never takes from."""

import time
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from edge.hub.errors import Refusal, StorageError
from edge.hub.storage.database import Database, Format
from edge.mqtt.health import Health

LABELS = Format(
    "labels",
    version=1,
    tables="""
    CREATE TABLE labels (device TEXT, subject TEXT, label BLOB, PRIMARY KEY (device, subject));
    CREATE TABLE photos (device TEXT, subject TEXT, jpeg BLOB, PRIMARY KEY (device, subject))
    """,
)
SHARE = 0.8
"""Labelled photos may take this much of the disk budget. Past it, new labels are refused."""
COLLECTED, UPLOADED = "collected/", "uploaded/"
"""A photo's `subject` is its diagnosis's id, or one of these and its name."""

Answer = Literal["healthy", "diseased", "other"]


class Label(msgspec.Struct, frozen=True, kw_only=True):
    answer: Answer
    labels: tuple[str, ...]
    """The diseases; or the model's label for a healthy leaf, if it has one."""
    crop: str
    known: tuple[str, ...]
    multi_label: bool
    time: int


def make_label(health: Health | None, answer: Answer, diseases: Sequence[str]) -> Label:
    """The farmer's answer in the terms of the device's model."""
    if not (health and health.crop and health.labels):
        raise Refusal("no_model", 409)
    if answer == "diseased":
        labels = tuple(dict.fromkeys(diseases))
        possible = set(health.labels) - set(health.healthy_labels)
        if not labels or not possible.issuperset(labels) or (len(labels) > 1 and not health.multi_label):
            raise Refusal("other_model", 409)
    else:
        labels = health.healthy_labels[:1] if answer == "healthy" else ()
    return Label(
        answer=answer,
        labels=labels,
        crop=health.crop,
        known=health.labels,
        multi_label=health.multi_label,
        time=int(time.time()),
    )


def _decode_label(row: bytes) -> Label | None:
    try:
        return msgspec.json.decode(row, type=Label)
    except (msgspec.DecodeError, ValueError, TypeError, RecursionError):
        return None


class Labels:
    """Any call may raise `StorageError`."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, device: str, subject: str, label: Label, jpeg: bytes, *, budget: int) -> None:
        """A second label for a photo replaces the first."""
        if self.database.in_memory:
            raise StorageError(f"{self.database.path} cannot be opened")
        if not self.label(device, subject) and self.database.sizes()[0] + len(jpeg) > budget * SHARE:
            raise Refusal("labels_full", 507)
        with self.database.transaction() as connection:
            connection.execute("REPLACE INTO labels VALUES (?, ?, ?)", (device, subject, msgspec.json.encode(label)))
            connection.execute("INSERT OR IGNORE INTO photos VALUES (?, ?, ?)", (device, subject, jpeg))

    def remove(self, device: str, subject: str) -> None:
        with self.database.transaction() as connection:
            for table in ("labels", "photos"):
                connection.execute(f"DELETE FROM {table} WHERE device = ? AND subject = ?", (device, subject))

    def label(self, device: str, subject: str) -> Label | None:
        rows = self.database.rows("SELECT label FROM labels WHERE device = ? AND subject = ?", device, subject)
        return _decode_label(rows[0][0]) if rows else None

    def photo(self, device: str, subject: str) -> bytes | None:
        rows = self.database.rows("SELECT jpeg FROM photos WHERE device = ? AND subject = ?", device, subject)
        return bytes(rows[0][0]) if rows else None

    def count(self) -> int:
        return int(self.database.rows("SELECT count(*) FROM labels")[0][0])

    def last_collected(self, device: str) -> str:
        """The name of the collected frame that labelling had reached."""
        query = "SELECT max(subject) FROM labels WHERE device = ? AND subject GLOB ?"
        return str(self.database.rows(query, device, f"{COLLECTED}*")[0][0] or "").removeprefix(COLLECTED)

    def __iter__(self) -> Iterator[tuple[str, str, Label]]:
        for device, subject, packed in self.database.rows("SELECT * FROM labels ORDER BY device, subject"):
            if label := _decode_label(packed):
                yield device, subject, label
