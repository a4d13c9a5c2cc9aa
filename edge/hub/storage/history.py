"""What the devices have sent: diagnoses, photos and alerts.

A row's `place` orders a device's history. It is the message's time, held between the places of its neighbours in
the sequence: so one epoch is in the order of its ids whatever the clock did, and epochs interleave by time.
"""

import time
from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import Literal

import msgspec

from edge.hub.incoming import salvage
from edge.hub.storage import gaps
from edge.hub.storage.database import Database, Format
from edge.hub.storage.gaps import Stream
from edge.mqtt.health import Health
from edge.mqtt.messages import Alert, DiagnosisMessage
from edge.mqtt.topics import split_id

Mark = Literal["seen", "treated"]

_KEY = "device TEXT, epoch TEXT, sequence INTEGER"
_ID = "device = ? AND epoch = ? AND sequence = ?"
_NEWEST_FIRST = "ORDER BY place DESC, epoch DESC, sequence DESC"
_TABLE = {"diagnosis": "diagnoses", "alert": "alerts"}
HISTORY = Format(
    "history",
    version=1,
    busy=True,
    tables=f"""
    CREATE TABLE diagnoses ({_KEY}, place INTEGER, diseased INTEGER, message BLOB, UNIQUE (device, epoch, sequence));
    CREATE INDEX diagnoses_in_order ON diagnoses (device, place, epoch, sequence);
    CREATE INDEX diseased_in_order ON diagnoses (device, place, epoch, sequence) WHERE diseased;
    CREATE TABLE alerts ({_KEY}, place INTEGER, mark TEXT, message BLOB, UNIQUE (device, epoch, sequence));
    CREATE INDEX alerts_in_order ON alerts (device, place, epoch, sequence);
    CREATE TABLE photos ({_KEY}, size INTEGER, jpeg BLOB, UNIQUE (device, epoch, sequence));
    CREATE INDEX photo_sizes ON photos (size);
    CREATE TABLE hours (device TEXT, hour INTEGER, diseased INTEGER, healthy INTEGER, declined INTEGER,
                        UNIQUE (device, hour));
    CREATE TABLE devices (name TEXT PRIMARY KEY, record BLOB);
    {gaps.TABLES}
    """,
)


class Record(msgspec.Struct, frozen=True):
    """Enough to keep a dead device's card on the page after the broker has lost its retained messages."""

    state: str | None
    health: Health | None
    skew: float


class History:
    """Any call may raise `StorageError`."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def add_readings(self, device: str, readings: Iterable[DiagnosisMessage]) -> None:
        with self.database.transaction() as connection:
            for reading in readings:
                diseased, healthy = reading.status == "diseased", reading.status == "healthy"
                # Only a disease is ever drawn, and the grid is most of a message.
                kept = reading if diseased else msgspec.structs.replace(reading, heatmap=None, heatmap_extent=None)
                kept = msgspec.structs.replace(kept, scores={}, tiles=None, device=None)
                if _insert(connection, device, "diagnosis", kept, diseased):
                    connection.execute(
                        "INSERT INTO hours VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (device, hour) DO UPDATE "
                        "SET diseased = diseased + ?3, healthy = healthy + ?4, declined = declined + ?5",
                        (device, int(reading.time.timestamp()) // 3600, diseased, healthy, not (diseased or healthy)),
                    )

    def add_alert(self, device: str, alert: Alert) -> bool:
        """Whether it is new."""
        with self.database.transaction() as connection:
            return _insert(connection, device, "alert", alert, None)

    def add_photo(self, device: str, identifier: str, jpeg: bytes) -> None:
        row = (device, *split_id(identifier), len(jpeg), jpeg)
        self.database.rows("INSERT OR IGNORE INTO photos VALUES (?, ?, ?, ?, ?)", *row)

    def reading(self, device: str, identifier: str) -> DiagnosisMessage | None:
        rows = self.database.rows(f"SELECT message FROM diagnoses WHERE {_ID}", device, *split_id(identifier))
        return salvage(rows[0][0], DiagnosisMessage) if rows else None

    def photo(self, device: str, identifier: str) -> bytes | None:
        rows = self.database.rows(f"SELECT jpeg FROM photos WHERE {_ID}", device, *split_id(identifier))
        return bytes(rows[0][0]) if rows else None

    def readings(
        self, device: str, count: int, *, before: str | None = None, diseased: bool = False
    ) -> list[DiagnosisMessage]:
        """Newest first. A `before` that has left the history has nothing before it."""
        where = "device = ? AND diseased" if diseased else "device = ?"
        if before:
            where += f" AND (place, epoch, sequence) < (SELECT place, epoch, sequence FROM diagnoses WHERE {_ID})"
        cursor = (device, *split_id(before)) if before else ()
        query = f"SELECT message FROM diagnoses WHERE {where} {_NEWEST_FIRST} LIMIT ?"
        rows = self.database.rows(query, device, *cursor, count)
        return [reading for (message,) in rows if (reading := salvage(message, DiagnosisMessage))]

    def everything(self, device: str | None = None) -> Iterator[list[tuple[str, DiagnosisMessage]]]:
        """Each device's diagnoses in turn, oldest first, in batches. No transaction stays open between batches."""
        after: tuple[object, ...] = (device or "", -1, "", 0)
        while rows := self.database.rows(
            "SELECT device, place, epoch, sequence, message FROM diagnoses WHERE (device, place, epoch, sequence) "
            "> (?, ?, ?, ?) AND device <= coalesce(?, x'') ORDER BY device, place, epoch, sequence LIMIT 500",
            *after,
            device,  # SQLite sorts any text before a blob.
        ):
            after = tuple(rows[-1])[:4]
            yield [(row["device"], reading) for row in rows if (reading := salvage(row["message"], DiagnosisMessage))]

    def hours(self, device: str, since: float) -> list[tuple[int, ...]]:
        """For each hour since 1970 that had pictures: that hour, and how many were diseased, healthy and declined."""
        query = "SELECT hour, diseased, healthy, declined FROM hours WHERE device = ? AND hour >= ? LIMIT 1000"
        return [tuple(row) for row in self.database.rows(query, device, int(since) // 3600)]

    def alerts(self, device: str, count: int) -> list[tuple[Alert, Mark | None]]:
        query = f"SELECT message, mark FROM alerts WHERE device = ? {_NEWEST_FIRST} LIMIT ?"
        rows = self.database.rows(query, device, count)
        return [(alert, mark) for message, mark in rows if (alert := salvage(message, Alert))]

    def mark_alert(self, device: str, identifier: str, mark: Mark) -> None:
        """Earlier alerts that have no mark count as seen with it."""
        key = (device, *split_id(identifier))
        with self.database.transaction() as connection:
            connection.execute(f"UPDATE alerts SET mark = ? WHERE {_ID}", (mark, *key))
            connection.execute(
                "UPDATE alerts SET mark = 'seen' WHERE device = ? AND mark IS NULL AND "
                f"(place, epoch, sequence) < (SELECT place, epoch, sequence FROM alerts WHERE {_ID})",
                (device, *key),
            )

    def records(self) -> dict[str, Record]:
        rows = self.database.rows("SELECT name, CAST(record AS BLOB) FROM devices WHERE record NOT NULL")
        # Earlier releases stored an unknown camera type as null.
        mended = [(name, packed.replace(b'"camera":{"type":null', b'"camera":{"type":""')) for name, packed in rows]
        return {name: record for name, packed in mended if (record := salvage(packed, Record))}

    def remember(self, device: str, record: Record) -> None:
        self.database.rows("INSERT OR REPLACE INTO devices VALUES (?, ?)", device, msgspec.json.encode(record))

    def forget(self, device: str) -> None:
        """Its history stays, for export and in case it comes back."""
        self.database.rows("DELETE FROM devices WHERE name = ?", device)


def _insert(
    connection: Connection, device: str, kind: gaps.Kind, message: DiagnosisMessage | Alert, flag: object
) -> bool:
    (epoch, sequence), table = split_id(message.id), _TABLE[kind]
    neighbour = f"SELECT place FROM {table} WHERE device = ?1 AND epoch = ?2 AND sequence"
    earlier, later = connection.execute(
        f"SELECT ({neighbour} < ?3 ORDER BY sequence DESC LIMIT 1), ({neighbour} > ?3 ORDER BY sequence LIMIT 1)",
        (device, epoch, sequence),
    ).fetchone()
    place = int(min(message.time.timestamp(), time.time()))
    place = max(place if later is None else min(place, later), earlier or 0)
    row = (device, epoch, sequence, place, flag, msgspec.json.encode(message))
    gaps.arrived(connection, Stream(device, kind, epoch), sequence)
    return connection.execute(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?, ?, ?, ?)", row).rowcount > 0
