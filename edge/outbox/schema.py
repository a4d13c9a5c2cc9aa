"""The tables of the outbox's database, and the migrations from earlier formats."""

import sqlite3
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from edge.mqtt.commands import Spot
from edge.mqtt.crop_state import CropState, Evidence
from edge.mqtt.topics import make_epoch
from edge.outbox.entries import DeviceState

FORMAT = 3

_TABLES = (
    # One row, which holds the DeviceState.
    "CREATE TABLE notes (json BLOB NOT NULL)",
    "CREATE TABLE newest (id TEXT NOT NULL, diagnosis BLOB NOT NULL, image BLOB NOT NULL)",
    # `place` is the order in which the messages were stored, across epochs.
    """CREATE TABLE messages (
        place INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, epoch TEXT NOT NULL, sequence INTEGER NOT NULL,
        payload BLOB NOT NULL, UNIQUE (kind, epoch, sequence))""",
    "CREATE INDEX by_age ON messages (kind, place)",
    # A table of its own, so that an acknowledgement rewrites no payload.
    "CREATE TABLE unsent (kind TEXT, place INTEGER, PRIMARY KEY (kind, place)) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS done (receipt INTEGER PRIMARY KEY)",
)
_FORMAT_1_CONFIRM = 2
"""The pictures after which format 1 counted a disease as confirmed."""
_FORMAT_2_MIN_CLEARING = 5
_FORMAT_2_MAX_CLEARING = 72
"""With the default settings, format 2 cleared an outbreak after half its pictures, within these limits."""

_Stored = TypeVar("_Stored")


class _Format1CropState(msgspec.Struct):
    sightings: dict[str, int] = {}
    healthy_run: int = 0
    last_healthy: float | None = None
    last_usable: float | None = None


class _Format2CropState(msgspec.Struct):
    suspected: dict[str, float] = {}
    confirmed: dict[str, int] = {}
    healthy_run: int = 0
    affected: float = 0.0
    wider: int = 0
    last_healthy: float | None = None
    last_usable: float | None = None
    waiting_since: float | None = None
    blind: bool = False


class _Format2DeviceState(msgspec.Struct):
    epoch: str
    diagnoses: int = 0
    alerts: int = 0
    standing: _Format2CropState = msgspec.field(default_factory=_Format2CropState)
    ignored: tuple[Spot, ...] = ()
    requests: tuple[str, ...] = ()
    dropped_photos: int = 0
    dropped_diagnoses: int = 0


class _NamedDiagnosis(msgspec.Struct):
    device: str | None = None


def migrate(db: sqlite3.Connection, version: int) -> None:
    """Bring a database up to FORMAT. Version 0 is an empty one. Call it inside a transaction."""
    if version == 2:
        state = _convert_format_2(read_state(db, _Format2DeviceState))
        db.execute("DELETE FROM notes")
    else:
        if version == 1:
            db.execute("ALTER TABLE newest RENAME TO newest_1")
            db.execute("ALTER TABLE unsent RENAME TO unsent_1")
        for table in _TABLES:
            db.execute(table)
        state = _convert_format_2(_import_format_1(db)) if version == 1 else DeviceState(epoch=make_epoch(0))
    db.execute("INSERT INTO notes VALUES (?)", (msgspec.json.encode(replace(state, device=_find_name(db))),))
    db.execute(f"PRAGMA user_version = {FORMAT}")


def read_state(db: sqlite3.Connection, kind: type[_Stored]) -> _Stored:
    """Read the device's state as `kind`. If it is unreadable, the error is of a class that counts as damage."""
    row = db.execute("SELECT CAST(json AS BLOB) FROM notes").fetchone()
    try:
        return msgspec.json.decode(row[0] if row else b"", type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise sqlite3.DatabaseError(str(error)) from None


def _find_name(db: sqlite3.Connection) -> str | None:
    """Formats 1 and 2 kept the device's name only in its messages."""
    row = db.execute("SELECT CAST(diagnosis AS BLOB) FROM newest").fetchone()
    try:
        return msgspec.json.decode(row[0], type=_NamedDiagnosis).device if row else None
    except (msgspec.DecodeError, UnicodeError):
        return None


def _convert_format_2(state: _Format2DeviceState) -> DeviceState:
    """Format 2 kept no places and no repeats, so each picture that it counted is taken as a different one."""
    old = state.standing
    diseases = {
        label: Evidence(weight=count, count=count, pictures=int(count)) for label, count in old.suspected.items()
    }
    for label, pictures in old.confirmed.items():
        needed = max(min(pictures // 2, _FORMAT_2_MAX_CLEARING), _FORMAT_2_MIN_CLEARING, old.healthy_run + 1)
        diseases[label] = Evidence(
            confirmed=True, weight=pictures, pictures=pictures, clearing=old.healthy_run / needed
        )
    crop = CropState(
        diseases=diseases,
        affected=old.affected,
        spread=old.wider,
        last_healthy=old.last_healthy,
        last_usable=old.last_usable,
        waiting_since=old.waiting_since,
        blind=old.blind,
    )
    fields = msgspec.structs.asdict(state)
    del fields["standing"]
    return DeviceState(crop=crop, **fields)


def _import_format_1(db: sqlite3.Connection) -> _Format2DeviceState:
    """Move the rows of format 1 into the new tables, and return the device's state."""
    epoch, dropped, crop_json = db.execute("SELECT * FROM device").fetchone()
    (diagnoses,) = db.execute("SELECT coalesce(max(sequence), 0) FROM newest_1").fetchone()
    db.execute("INSERT INTO newest SELECT ? || '-' || sequence, diagnosis, image FROM newest_1", (epoch,))
    db.execute(
        "INSERT INTO messages SELECT NULL, kind, ?, sequence, payload FROM unsent_1 ORDER BY kind, sequence", (epoch,)
    )
    db.execute("INSERT INTO unsent SELECT kind, place FROM messages")
    for table in ("device", "newest_1", "unsent_1"):
        db.execute(f"DROP TABLE {table}")
    old = msgspec.json.decode(crop_json, type=_Format1CropState)
    crop = _Format2CropState(
        suspected={label: count for label, count in old.sightings.items() if count < _FORMAT_1_CONFIRM},
        confirmed={label: count for label, count in old.sightings.items() if count >= _FORMAT_1_CONFIRM},
        healthy_run=old.healthy_run,
        last_healthy=old.last_healthy,
        last_usable=old.last_usable,
    )
    return _Format2DeviceState(epoch=epoch, diagnoses=diagnoses, standing=crop, dropped_photos=dropped)
