"""The tables of the outbox's database, and the migration from the earlier format."""

import sqlite3

import msgspec

from edge.mqtt.crop_state import CropState
from edge.outbox.entries import DeviceState

FORMAT = 2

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


class _Format1CropState(msgspec.Struct):
    sightings: dict[str, int] = {}
    healthy_run: int = 0
    last_healthy: float | None = None
    last_usable: float | None = None


def migrate(db: sqlite3.Connection, version: int) -> None:
    """Bring a database up to FORMAT. Version 0 is an empty one. Call it inside a transaction."""
    if version == 1:
        db.execute("ALTER TABLE newest RENAME TO newest_1")
        db.execute("ALTER TABLE unsent RENAME TO unsent_1")
    for table in _TABLES:
        db.execute(table)
    state = _import_format_1(db) if version == 1 else DeviceState()
    db.execute("INSERT INTO notes VALUES (?)", (msgspec.json.encode(state),))
    db.execute(f"PRAGMA user_version = {FORMAT}")


def _import_format_1(db: sqlite3.Connection) -> DeviceState:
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
    crop = CropState(
        suspected={label: count for label, count in old.sightings.items() if count < _FORMAT_1_CONFIRM},
        confirmed={label: count for label, count in old.sightings.items() if count >= _FORMAT_1_CONFIRM},
        healthy_run=old.healthy_run,
        last_healthy=old.last_healthy,
        last_usable=old.last_usable,
    )
    return DeviceState(epoch=epoch, diagnoses=diagnoses, crop=crop, dropped_photos=dropped)
