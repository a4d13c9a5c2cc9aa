"""labels.db: the photos that the farmer has labelled. The disk budget never deletes from this file."""

from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Row
from typing import Literal, NamedTuple

import msgspec

from edge.hub.errors import RequestError, StorageError
from edge.hub.storage.database import DatabaseSpec, HubDatabase
from edge.hub.storage.subjects import make_key
from edge.mqtt.messages import DiagnosisMessage


def _find_key(device: object, subject: object) -> str | None:
    """Damage can leave a value of any type in a salvaged row."""
    return make_key(device, subject) if isinstance(device, str) and isinstance(subject, str) else None


def _names_new_disease(stored: bytes) -> bool:
    label = _decode_label(stored)
    return bool(label and label.new_diseases)


_INDEXES = """
    CREATE INDEX labels_by_key ON labels (key);
    CREATE INDEX new_diseases ON labels (names_new_disease) WHERE names_new_disease
"""
LABELS_DB = DatabaseSpec(
    "labels",
    version=2,
    schema=f"""
    CREATE TABLE labels (device TEXT, subject TEXT, label BLOB, key TEXT, names_new_disease INTEGER,
                         PRIMARY KEY (device, subject));
    CREATE TABLE photos (device TEXT, subject TEXT, jpeg BLOB, PRIMARY KEY (device, subject));
    {_INDEXES}
    """,
    # Format 1 could hold several labels for one picture. They all stay, and the newest counts.
    migrations=(
        f"""
        ALTER TABLE labels ADD COLUMN key TEXT;
        ALTER TABLE labels ADD COLUMN names_new_disease INTEGER;
        UPDATE labels SET key = make_key(device, subject);
        {_INDEXES}
        """,
    ),
    functions=(make_key, _find_key, _names_new_disease),
    salvaged=(("labels", "device, subject, label"), ("photos", "device, subject, jpeg")),
    after_salvage="""
    UPDATE labels SET key = _find_key(device, subject), names_new_disease = _names_new_disease(label) WHERE key IS NULL;
    DELETE FROM labels WHERE key IS NULL
    """,
)
MAX_BUDGET_FRACTION = 0.8
"""Labelled photos may take this much of the disk budget. Past it, new labels are refused."""
_SELECT_LABELS = "SELECT device, subject, label FROM labels"
"""This reads format 1 too, which a guest does not migrate."""

FarmerAnswer = Literal["healthy", "diseased", "no_leaf", "other"]


class ModelAnswer(msgspec.Struct, frozen=True):
    """What a model said about a picture."""

    model: str | None
    status: str
    labels: tuple[str, ...] = ()

    @classmethod
    def from_diagnosis(cls, diagnosis: DiagnosisMessage) -> "ModelAnswer":
        return cls(diagnosis.model, diagnosis.status, diagnosis.labels)


class FarmerLabel(msgspec.Struct, frozen=True, kw_only=True):
    """What the farmer said about a photo, in the terms of the model that the device had then."""

    answer: FarmerAnswer
    labels: tuple[str, ...]
    """The diseases, or the model's label for a healthy leaf if it has one."""
    crop: str
    model_labels: tuple[str, ...] = msgspec.field(name="known")
    multi_label: bool
    time: int
    model_answer: ModelAnswer | None = None
    """What a model said before the picture had a label, and so before any model could have learnt from it."""
    taken: int | None = None
    """When the picture was taken, if it has a diagnosis. The history may forget that."""

    @property
    def new_diseases(self) -> list[str]:
        """The diseases that the farmer has named, and that the model did not know."""
        return [label for label in self.labels if label not in self.model_labels]

    def agrees_with(self, answer: DiagnosisMessage | ModelAnswer) -> bool | None:
        """Return whether the farmer and the model said the same, or None if the model gave no answer."""
        if answer.status not in ("healthy", "diseased"):
            return None
        if self.answer != answer.status:
            return False
        return self.answer == "healthy" or set(self.labels) == set(answer.labels)


class LabelledPhoto(NamedTuple):
    """A label with the name under which its photo is stored."""

    device: str
    subject: str
    label: FarmerLabel


class LabelChange(NamedTuple):
    """A picture's new label and its photo, or no label to remove both."""

    device: str
    subject: str
    label: FarmerLabel | None
    jpeg: bytes = b""


class LabelStore:
    """The tables of labels.db. A picture has one label, under any of its names. Any method may raise `StorageError`."""

    def __init__(self, database: HubDatabase) -> None:
        self.database = database

    def save(self, changes: Sequence[LabelChange], *, budget_bytes: int) -> None:
        """Make all the changes, or none. Raises `RequestError` if the new photos have no room."""
        if self.database.in_memory:
            raise StorageError(f"{self.database.path} cannot be opened")
        new_bytes = sum(len(each.jpeg) for each in changes if not self.get_label(each.device, each.subject))
        if new_bytes and self.database.used_bytes() + new_bytes > budget_bytes * MAX_BUDGET_FRACTION:
            raise RequestError("labels_full", 507)
        with self.database.transaction() as connection:
            for device, subject, label, jpeg in changes:
                key = make_key(device, subject)
                for name in connection.execute("SELECT device, subject FROM labels WHERE key = ?", (key,)).fetchall():
                    if not label or tuple(name) != (device, subject):
                        connection.execute("DELETE FROM photos WHERE device = ? AND subject = ?", tuple(name))
                connection.execute("DELETE FROM labels WHERE key = ?", (key,))
                if label:
                    row = (device, subject, msgspec.json.encode(label), key, bool(label.new_diseases))
                    connection.execute("INSERT INTO labels VALUES (?, ?, ?, ?, ?)", row)
                    connection.execute("INSERT OR IGNORE INTO photos VALUES (?, ?, ?)", (device, subject, jpeg))

    def find(self, key: str) -> LabelledPhoto | None:
        return _keep_newest(self.database.query(f"{_SELECT_LABELS} WHERE key = ?", key)).get(key)

    def get_label(self, device: str, subject: str) -> FarmerLabel | None:
        photo = self.find(make_key(device, subject))
        return photo.label if photo else None

    def read_photo(self, photo: LabelledPhoto) -> bytes | None:
        sql = "SELECT jpeg FROM photos WHERE device = ? AND subject = ?"
        rows = self.database.query(sql, photo.device, photo.subject)
        return bytes(rows[0][0]) if rows else None

    def count(self) -> int:
        return int(self.database.query("SELECT count(DISTINCT key) FROM labels")[0][0])

    def list_new_diseases(self, crop: str) -> list[str]:
        """Return the diseases of a crop that the farmer has named. A name lasts while any picture has it."""
        photos = _keep_newest(self.database.query(f"{_SELECT_LABELS} WHERE names_new_disease")).values()
        return sorted({name for *_, label in photos if label.crop == crop for name in label.new_diseases})

    def read_all(self) -> dict[str, LabelledPhoto]:
        """Return each labelled picture by its key."""
        return _keep_newest(self.database.query(_SELECT_LABELS))

    def iter_overruled(self) -> Iterator[LabelledPhoto]:
        """Yield the labels of format 1 that do not count, because their picture has a newer one that differs."""
        rows = self.database.query(_SELECT_LABELS)
        newest = _keep_newest(rows)
        for photo in _decode_rows(rows):
            label = newest[make_key(photo.device, photo.subject)].label
            if (label.answer, set(label.labels)) != (photo.label.answer, set(photo.label.labels)):
                yield photo


def inherit_label(frame: LabelledPhoto | None) -> FarmerLabel | None:
    """Return the label that a frame gives to those of its tiles that have none. Only health is true of every part."""
    return frame.label if frame and frame.label.answer == "healthy" else None


def _keep_newest(rows: Iterable[Row]) -> dict[str, LabelledPhoto]:
    photos = sorted(_decode_rows(rows), key=lambda photo: (photo.label.time, photo.device, photo.subject))
    return {make_key(photo.device, photo.subject): photo for photo in photos}


def _decode_rows(rows: Iterable[Row]) -> Iterator[LabelledPhoto]:
    """A damaged label is passed over, so that it does not hide the others."""
    for device, subject, stored in rows:
        if label := _decode_label(stored):
            yield LabelledPhoto(device, subject, label)


def _decode_label(stored: bytes) -> FarmerLabel | None:
    try:
        return msgspec.json.decode(stored, type=FarmerLabel)
    except (msgspec.DecodeError, ValueError, TypeError, RecursionError):
        return None
