"""The outbox's tables, and the way to them from each earlier format."""

import sqlite3

import msgspec

from edge.mqtt.entries import DeviceState
from edge.standing import CropState

FORMAT = 2

_TABLES = (
    "CREATE TABLE notes (json BLOB NOT NULL)",
    "CREATE TABLE newest (id TEXT NOT NULL, diagnosis BLOB NOT NULL, image BLOB NOT NULL)",
    """CREATE TABLE messages (
        place INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, epoch TEXT NOT NULL, sequence INTEGER NOT NULL,
        payload BLOB NOT NULL, UNIQUE (kind, epoch, sequence))""",
    "CREATE INDEX by_age ON messages (kind, place)",
    # A table of its own, so that an acknowledgement rewrites no payload.
    "CREATE TABLE unsent (kind TEXT, place INTEGER, PRIMARY KEY (kind, place)) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS done (receipt INTEGER PRIMARY KEY)",
)


class _Standing1(msgspec.Struct):
    sightings: dict[str, int] = {}
    healthy_run: int = 0
    last_healthy: float | None = None
    last_usable: float | None = None


def upgrade(db: sqlite3.Connection, version: int) -> None:
    """Bring a database, of which version 0 is an empty one, up to FORMAT. Call it inside a transaction."""
    if version == 1:
        db.execute("ALTER TABLE newest RENAME TO newest_1")
        db.execute("ALTER TABLE unsent RENAME TO unsent_1")
    for table in _TABLES:
        db.execute(table)
    db.execute("INSERT INTO notes VALUES (?)", (msgspec.json.encode(_from_1(db) if version == 1 else DeviceState()),))
    db.execute(f"PRAGMA user_version = {FORMAT}")


def _from_1(db: sqlite3.Connection) -> DeviceState:
    epoch, dropped, text = db.execute("SELECT * FROM device").fetchone()
    (diagnoses,) = db.execute("SELECT coalesce(max(sequence), 0) FROM newest_1").fetchone()
    db.execute("INSERT INTO newest SELECT ? || '-' || sequence, diagnosis, image FROM newest_1", (epoch,))
    db.execute(
        "INSERT INTO messages SELECT NULL, kind, ?, sequence, payload FROM unsent_1 ORDER BY kind, sequence", (epoch,)
    )
    db.execute("INSERT INTO unsent SELECT kind, place FROM messages")
    for table in ("device", "newest_1", "unsent_1"):
        db.execute(f"DROP TABLE {table}")
    old = msgspec.json.decode(text, type=_Standing1)
    standing = CropState(
        suspected={label: pictures for label, pictures in old.sightings.items() if pictures < 2},
        confirmed={label: pictures for label, pictures in old.sightings.items() if pictures >= 2},
        healthy_run=old.healthy_run,
        last_healthy=old.last_healthy,
        last_usable=old.last_usable,
    )
    return DeviceState(epoch=epoch, diagnoses=diagnoses, standing=standing, dropped_photos=dropped)
