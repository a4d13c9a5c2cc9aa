"""history.db: the diagnoses, photos and alerts that the devices have sent.

A device's history is sorted by the `place` column, and then by id. A place is made of a generation and an epoch's
number (see `edge.hub.epochs`), so no clock has a say in the order.
"""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import TypeVar

import msgspec

from edge.hub.alerts import AlertMark, MarkedAlert
from edge.hub.epochs import EpochOrder
from edge.hub.storage import gaps
from edge.hub.storage.database import DatabaseSpec, HubDatabase
from edge.hub.storage.gaps import Stream, StreamKind
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health
from edge.mqtt.messages import Alert, DiagnosisMessage
from edge.mqtt.topics import MAX_PAYLOAD_BYTES, split_id

_Stored = TypeVar("_Stored")
_FIRST_ORDER = EpochOrder()

_ID_COLUMNS = "device TEXT, epoch TEXT, sequence INTEGER"
_MATCH_ID = "device = ? AND epoch = ? AND sequence = ?"
_NEWEST_FIRST = "ORDER BY place DESC, epoch DESC, sequence DESC"
_TABLE_BY_KIND = {"diagnosis": "diagnoses", "alert": "alerts"}
_CORRECTIONS_TABLE = "CREATE TABLE unsent_corrections (device TEXT, id TEXT, UNIQUE (device, id))"
_MODELS_TABLE = (
    "CREATE TABLE models (device TEXT, model TEXT, pictures INTEGER, declined INTEGER, last INTEGER, "
    "UNIQUE (device, model))"
)
_COUNT_BY_MODEL = """
    INSERT INTO models
    SELECT device, json_extract(text, '$.model') AS model, count(*),
           sum(json_extract(text, '$.status') NOT IN ('healthy', 'diseased')), max(place)
    FROM (SELECT device, place, iif(json_valid(CAST(message AS TEXT)), CAST(message AS TEXT), '{}') AS text
          FROM diagnoses)
    WHERE model NOT NULL AND json_extract(text, '$.reason') IS NOT 'dark' GROUP BY device, model
"""

HISTORY_DB = DatabaseSpec(
    "history",
    version=2,
    migrations=(
        f"ALTER TABLE alerts ADD COLUMN marked_at REAL; {_CORRECTIONS_TABLE}; {_MODELS_TABLE}; {_COUNT_BY_MODEL}; "
        f"{gaps.LOST_TABLE}",
    ),
    write_ahead_log=True,
    schema=f"""
    CREATE TABLE diagnoses ({_ID_COLUMNS}, place INTEGER, diseased INTEGER, message BLOB,
                            UNIQUE (device, epoch, sequence));
    CREATE INDEX diagnoses_in_order ON diagnoses (device, place, epoch, sequence);
    CREATE INDEX diseased_in_order ON diagnoses (device, place, epoch, sequence) WHERE diseased;
    CREATE TABLE alerts ({_ID_COLUMNS}, place INTEGER, mark TEXT, message BLOB, marked_at REAL,
                         UNIQUE (device, epoch, sequence));
    CREATE INDEX alerts_in_order ON alerts (device, place, epoch, sequence);
    CREATE TABLE photos ({_ID_COLUMNS}, size INTEGER, jpeg BLOB, UNIQUE (device, epoch, sequence));
    CREATE INDEX photo_sizes ON photos (size);
    CREATE TABLE hours (device TEXT, hour INTEGER, diseased INTEGER, healthy INTEGER, declined INTEGER,
                        UNIQUE (device, hour));
    CREATE TABLE devices (name TEXT PRIMARY KEY, record BLOB);
    {_CORRECTIONS_TABLE};
    {_MODELS_TABLE};
    {gaps.SCHEMA}
    """,
)


class DeviceSnapshot(msgspec.Struct, frozen=True):
    """Enough to keep a dead device's card on the page after the broker has lost its retained messages."""

    state: str | None
    health: Health | None
    clock_skew: float = msgspec.field(name="skew")
    removed: bool = False
    """Whether the farmer has taken the device off the page."""
    order: EpochOrder = EpochOrder()
    forgotten: tuple[str, ...] = ()


class HistoryStore:
    """The tables of history.db. Any method may raise `StorageError`."""

    def __init__(self, database: HubDatabase) -> None:
        self.database = database

    def add_diagnoses(
        self, device: str, diagnoses: Iterable[DiagnosisMessage], order: EpochOrder = _FIRST_ORDER
    ) -> None:
        """Store the diagnoses that are new, and add them to the counts by hour and by model."""
        with self.database.transaction() as connection:
            for diagnosis in diagnoses:
                if not _insert_message(connection, device, _strip_for_storage(diagnosis), order):
                    continue
                # A folder's old photo must not show in the chart as today's crop.
                moment = diagnosis.time if diagnosis.recent else diagnosis.taken or diagnosis.time
                hour = int(moment.timestamp()) // 3600
                diseased = diagnosis.status == "diseased"
                healthy = diagnosis.status == "healthy"
                declined = not (diseased or healthy)
                connection.execute(
                    "INSERT INTO hours VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (device, hour) DO UPDATE "
                    "SET diseased = diseased + ?3, healthy = healthy + ?4, declined = declined + ?5",
                    (device, hour, diseased, healthy, declined),
                )
                if diagnosis.model and diagnosis.reason != "dark":
                    connection.execute(
                        "INSERT INTO models VALUES (?1, ?2, 1, ?3, ?4) ON CONFLICT (device, model) DO UPDATE "
                        "SET pictures = pictures + 1, declined = declined + ?3, last = max(last, ?4)",
                        (device, diagnosis.model, declined, int(diagnosis.time.timestamp())),
                    )

    def add_alert(self, device: str, alert: Alert, order: EpochOrder = _FIRST_ORDER) -> bool:
        """Store an alert, and return whether it is new."""
        with self.database.transaction() as connection:
            return _insert_message(connection, device, alert, order)

    def record_streams(self, newest: dict[Stream, int], ended: Iterable[Stream]) -> None:
        """Record how far some streams have got, and that others have ended at an unknown number."""
        with self.database.transaction() as connection:
            for stream in ended:
                gaps.record_end_of_epoch(connection, _resume_stream(connection, stream))
            for stream, sequence in newest.items():
                gaps.record_newest(connection, _resume_stream(connection, stream), sequence)

    def reopen_lost(self, device: str, epoch: str | None = None) -> None:
        with self.database.transaction() as connection:
            gaps.reopen_lost(connection, device, epoch)

    def put_present_first(self, device: str, order: EpochOrder) -> EpochOrder:
        """Return an order in which the present epoch's next messages sort after those of every other epoch."""
        if not (present := order.present):
            return order
        for table in _TABLE_BY_KIND.values():
            newest = self.database.query(
                f"SELECT place, epoch FROM {table} WHERE device = ? {_NEWEST_FIRST} LIMIT 1", device
            )
            for place, epoch in newest:
                if place > order.place(present) or (place == order.place(present) and epoch != present):
                    order = order.after(place)
        return order

    def move_epoch(self, device: str, epoch: str, place: int) -> None:
        for table in _TABLE_BY_KIND.values():
            self.database.query(f"UPDATE {table} SET place = ? WHERE device = ? AND epoch = ?", place, device, epoch)

    def get_place(self, device: str, kind: StreamKind, message_id: str) -> int | None:
        sql = f"SELECT place FROM {_TABLE_BY_KIND[kind]} WHERE {_MATCH_ID}"
        rows = self.database.query(sql, device, *split_id(message_id))
        return int(rows[0][0]) if rows else None

    def find_latest(self, device: str) -> DiagnosisMessage | None:
        """Return the newest diagnosis that is not of a folder's old photo."""
        is_recent = """instr(CAST(message AS TEXT), '"recent":false') = 0"""  # A quote inside a text is escaped.
        sql = f"SELECT message FROM diagnoses WHERE device = ? AND {is_recent} {_NEWEST_FIRST} LIMIT 1"
        rows = self.database.query(sql, device)
        return _decode_stored(rows[0][0], DiagnosisMessage) if rows else None

    def add_photo(self, device: str, diagnosis_id: str, jpeg: bytes) -> None:
        row = (device, *split_id(diagnosis_id), len(jpeg), jpeg)
        self.database.query("INSERT OR IGNORE INTO photos VALUES (?, ?, ?, ?, ?)", *row)

    def get_diagnosis(self, device: str, diagnosis_id: str) -> DiagnosisMessage | None:
        rows = self.database.query(f"SELECT message FROM diagnoses WHERE {_MATCH_ID}", device, *split_id(diagnosis_id))
        return _decode_stored(rows[0][0], DiagnosisMessage) if rows else None

    def get_photo(self, device: str, diagnosis_id: str) -> bytes | None:
        rows = self.database.query(f"SELECT jpeg FROM photos WHERE {_MATCH_ID}", device, *split_id(diagnosis_id))
        return bytes(rows[0][0]) if rows else None

    def list_diagnoses(
        self, device: str, count: int, *, before: str | None = None, diseased_only: bool = False
    ) -> list[DiagnosisMessage]:
        """Return up to `count` diagnoses, newest first, from those that come before the id `before`.

        If `before` is no longer in the history, the list is empty.
        """
        condition = "device = ?"
        values: list[object] = [device]
        if diseased_only:
            condition += " AND diseased"
        if before:
            order = "place, epoch, sequence"
            condition += f" AND ({order}) < (SELECT {order} FROM diagnoses WHERE {_MATCH_ID})"
            values += [device, *split_id(before)]
        sql = f"SELECT message FROM diagnoses WHERE {condition} {_NEWEST_FIRST} LIMIT ?"
        rows = self.database.query(sql, *values, count)
        return [diagnosis for (message,) in rows if (diagnosis := _decode_stored(message, DiagnosisMessage))]

    def iter_diagnosis_batches(self, device: str | None = None) -> Iterator[list[tuple[str, DiagnosisMessage]]]:
        """Yield the diagnoses of one device or of all, with the device's name: by device, and oldest first.

        No transaction stays open between batches.
        """
        # With no device, the upper bound is an empty blob, which SQLite sorts after any text.
        sql = (
            "SELECT device, place, epoch, sequence, message FROM diagnoses WHERE (device, place, epoch, sequence) "
            "> (?, ?, ?, ?) AND device <= coalesce(?, x'') ORDER BY device, place, epoch, sequence LIMIT 500"
        )
        cursor: tuple[object, ...] = (device or "", -1, "", 0)
        while rows := self.database.query(sql, *cursor, device):
            cursor = tuple(rows[-1])[:4]
            decoded = [(row["device"], _decode_stored(row["message"], DiagnosisMessage)) for row in rows]
            yield [(name, diagnosis) for name, diagnosis in decoded if diagnosis]

    def list_hourly_counts(self, device: str, since: float) -> list[tuple[int, ...]]:
        """Return a row for each hour that had pictures: the hours since 1970, then diseased, healthy and declined."""
        sql = "SELECT hour, diseased, healthy, declined FROM hours WHERE device = ? AND hour >= ? LIMIT 1000"
        return [tuple(row) for row in self.database.query(sql, device, int(since) // 3600)]

    def list_model_counts(self) -> list[tuple[str, str, int, int]]:
        """Return a device, a model, its pictures that were not dark, and how many it declined. The latest is first."""
        sql = "SELECT device, model, pictures, declined FROM models ORDER BY last DESC"
        return [tuple(row) for row in self.database.query(sql)]

    def count_missing_diagnoses(self, device: str) -> int:
        with self.database.transaction() as connection:
            return gaps.count_missing(connection, device, "diagnosis")

    def list_alerts(self, device: str, count: int) -> list[MarkedAlert]:
        """Return up to `count` alerts with their marks, newest first."""
        sql = f"SELECT message, mark, marked_at FROM alerts WHERE device = ? {_NEWEST_FIRST} LIMIT ?"
        rows = self.database.query(sql, device, count)
        return [MarkedAlert(alert, *mark) for message, *mark in rows if (alert := _decode_stored(message, Alert))]

    def mark_alert(self, device: str, alert_id: str, mark: AlertMark | None, marked_at: float) -> None:
        sql = f"UPDATE alerts SET mark = ?, marked_at = ? WHERE {_MATCH_ID}"
        self.database.query(sql, mark, marked_at, device, *split_id(alert_id))

    def list_unsent_corrections(self) -> list[tuple[str, str]]:
        """Return the device and the id of each diagnosis whose label its device has yet to hear of, oldest first."""
        return [tuple(row) for row in self.database.query("SELECT device, id FROM unsent_corrections ORDER BY rowid")]

    def set_correction_unsent(self, device: str, diagnosis_id: str, *, unsent: bool) -> None:
        if unsent:
            self.database.query("INSERT OR IGNORE INTO unsent_corrections VALUES (?, ?)", device, diagnosis_id)
        else:
            self.database.query("DELETE FROM unsent_corrections WHERE device = ? AND id = ?", device, diagnosis_id)

    def load_snapshots(self) -> dict[str, DeviceSnapshot]:
        snapshots = {}
        for name, stored in self.database.query("SELECT name, CAST(record AS BLOB) FROM devices WHERE record NOT NULL"):
            # Earlier releases stored an unknown camera type as null.
            upgraded = stored.replace(b'"camera":{"type":null', b'"camera":{"type":""')
            if snapshot := _decode_stored(upgraded, DeviceSnapshot):
                snapshots[name] = snapshot
        return snapshots

    def save_snapshot(self, device: str, snapshot: DeviceSnapshot) -> None:
        self.database.query("INSERT OR REPLACE INTO devices VALUES (?, ?)", device, msgspec.json.encode(snapshot))

    def delete_snapshot(self, device: str) -> None:
        """Delete a device's snapshot. Its history stays, for export and in case the device comes back."""
        self.database.query("DELETE FROM devices WHERE name = ?", device)


def _decode_stored(stored: bytes, kind: type[_Stored]) -> _Stored | None:
    """Decode a stored value, or return None. SQLite misses damage inside one, and it must not hide the rest."""
    try:
        return decode_message(stored, kind, max_bytes=MAX_PAYLOAD_BYTES)
    except (ValueError, TypeError):
        return None


def _strip_for_storage(diagnosis: DiagnosisMessage) -> DiagnosisMessage:
    """Drop the fields that the hub never shows. The heat map is most of a message, and only a disease's is drawn."""
    stripped = msgspec.structs.replace(diagnosis, scores={}, tiles=None, device=None)
    if diagnosis.status == "diseased":
        return stripped
    return msgspec.structs.replace(stripped, heatmap=None, heatmap_extent=None)


def _insert_message(connection: Connection, device: str, message: DiagnosisMessage | Alert, order: EpochOrder) -> bool:
    """Insert a diagnosis or an alert and update the gaps. Return whether it is new."""
    epoch, sequence = split_id(message.id)
    stream = Stream(device, "alert" if isinstance(message, Alert) else "diagnosis", epoch)
    place = _compute_place(connection, stream, sequence, order)
    row: dict[str, object] = {"device": device, "epoch": epoch, "sequence": sequence, "place": place}
    row["message"] = msgspec.json.encode(message)
    if isinstance(message, DiagnosisMessage):
        row["diseased"] = message.status == "diseased"
    gaps.record_arrival(connection, _resume_stream(connection, stream), sequence)
    sql = f"INSERT OR IGNORE INTO {_TABLE_BY_KIND[stream.kind]} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    is_new = connection.execute(sql, tuple(row.values())).rowcount > 0
    if is_new and message.previous:  # This finds a whole epoch that the hub never saw.
        earlier_epoch, last = split_id(message.previous)
        gaps.record_newest(connection, _resume_stream(connection, stream._replace(epoch=earlier_epoch)), last)
        gaps.reopen_lost(connection, device, earlier_epoch)
    return is_new


def _resume_stream(connection: Connection, stream: Stream) -> Stream:
    sql = f"SELECT max(sequence) FROM {_TABLE_BY_KIND[stream.kind]} WHERE device = ? AND epoch = ?"
    gaps.resume_stream(connection, stream, connection.execute(sql, (stream.device, stream.epoch)).fetchone()[0] or 0)
    return stream


def _compute_place(connection: Connection, stream: Stream, sequence: int, order: EpochOrder) -> int:
    """Give a message the place of its neighbours. Only the end of the present epoch moves on to a new generation."""
    select_place = f"SELECT place FROM {_TABLE_BY_KIND[stream.kind]} WHERE device = ?1 AND epoch = ?2"
    previous_place, next_place = connection.execute(
        f"SELECT ({select_place} AND sequence < ?3 ORDER BY sequence DESC LIMIT 1), "
        f"({select_place} AND sequence > ?3 ORDER BY sequence LIMIT 1)",
        (stream.device, stream.epoch, sequence),
    ).fetchone()
    if stream.epoch == order.present and next_place is None:
        return int(max(order.place(stream.epoch), previous_place or 0))
    return int(next(place for place in (previous_place, next_place, order.place(stream.epoch)) if place is not None))
