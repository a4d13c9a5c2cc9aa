"""One SQLite database of a device's messages, sent and unsent, held to a budget."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edge.daemon.alerts import CropState
from edge.errors import LeafedgeError
from edge.mqtt.topics import split_id
from edge.outbox.entries import DeviceState, NewestDiagnosis, OutboxEntry, Queued, QueuedMessage
from edge.system.sqlite import SQLITE_ERRORS, connect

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


_ROW_BYTES = 100
"""About what a row's keys and indexes add to its payload."""
_BY_ID = "kind = ? AND epoch = ? AND sequence = ?"
_IS_UNSENT = "EXISTS (SELECT 1 FROM unsent WHERE unsent.kind = messages.kind AND unsent.place = messages.place)"


class OutboxError(LeafedgeError):
    """The state folder is in use, forbidden or from a newer leafedge."""


class OutboxDatabase:
    """Every method may raise `sqlite3.Error`. With no `path`, it lives in memory.

    Past `budget` bytes the oldest photos go first, then diagnoses that have been sent. Unsent ones go last, and
    only in a write that calls them `droppable`. Alerts always stay.
    """

    def __init__(self, path: Path | None, budget: int) -> None:
        self.budget = budget
        self._db = connect(path, timeout_seconds=0, any_thread=True)
        self._db.isolation_level = None
        self._rows, self._unsent, self._bytes = Counter[str](), Counter[str](), Counter[str]()
        self.notes = DeviceState()
        self.newest: NewestDiagnosis | None = None

    def open(self) -> None:
        # SQLite then keeps its file lock until it is closed, which is what refuses a second daemon.
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA journal_size_limit = 8000000")
        with self._db:
            self._db.execute("BEGIN EXCLUSIVE")
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise OutboxError(f"has format {version}, and this leafedge reads up to {FORMAT}; upgrade leafedge")
            if version < FORMAT:
                upgrade(self._db, version)
        self._load()

    def close(self) -> None:
        self._db.close()

    def is_damaged(self, error: Exception) -> bool:
        return self._db.is_damaged(error)

    @property
    def size(self) -> int:
        return self._bytes.total()

    @property
    def queued(self) -> int:
        return self._unsent.total()

    def write(self, entry: OutboxEntry, *, droppable: bool = False) -> None:
        with self._transaction(durable=True, droppable=droppable):
            self.notes = entry.notes
            for message in entry.messages:
                self._put(message, sent=False)
            if entry.newest:
                self._set_newest(entry.newest)
            if entry.receipt is not None:
                self._db.execute("INSERT OR IGNORE INTO done VALUES (?)", (entry.receipt,))

    def mark_sent(self, messages: Iterable[tuple[Queued, str]]) -> None:
        with self._transaction(durable=False):
            for kind, identifier in messages:
                self._mark_sent(kind, identifier)

    def absorb(self, other: "OutboxDatabase", notes: DeviceState, *, urgent: bool = False) -> None:
        """Take in whatever can still be read of another; if `urgent`, only what text waits, to half the budget."""
        with self._transaction(durable=True):
            self.notes = notes
            if other.newest:
                self._set_newest(other.newest)
            self._db.executemany("INSERT OR IGNORE INTO done VALUES (?)", other._readable("SELECT * FROM done"))
            which = f"WHERE kind != 'photo' AND {_IS_UNSENT}" if urgent else ""
            query = f"SELECT place, kind, epoch || '-' || sequence, payload, {_IS_UNSENT} FROM messages {which}"
            for _, kind, identifier, payload, unsent in other._readable(query):
                if urgent and self.size > self.budget / 2:
                    break
                self._put(QueuedMessage(kind, identifier, payload), sent=not unsent)

    def is_done(self, receipt: int) -> bool:
        return self._db.execute("SELECT 1 FROM done WHERE receipt = ?", (receipt,)).fetchone() is not None

    def unsent(self, kind: Queued, *, after: int, limit: int) -> list[tuple[int, QueuedMessage]]:
        """Oldest first, each with its place, for `after`."""
        rows = self._db.execute(
            "SELECT place, epoch || '-' || sequence, payload FROM unsent JOIN messages USING (kind, place) "
            "WHERE kind = ? AND place > ? ORDER BY place LIMIT ?",
            (kind, after, limit),
        )
        return [(place, QueuedMessage(kind, identifier, payload)) for place, identifier, payload in rows]

    def held(self, kind: Queued, epoch: str, first: int, last: int, limit: int) -> list[tuple[int, bytes]]:
        """Sequence numbers and payloads, sent or not."""
        return self._db.execute(
            "SELECT sequence, payload FROM messages WHERE kind = ? AND epoch = ? AND sequence BETWEEN ? AND ? "
            "ORDER BY sequence LIMIT ?",
            (kind, epoch, first, last, limit),
        ).fetchall()

    def _load(self) -> None:
        try:
            (text,) = self._db.execute("SELECT CAST(json AS BLOB) FROM notes").fetchone() or (b"",)
            self.notes = msgspec.json.decode(text, type=DeviceState)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise sqlite3.DatabaseError(str(error)) from None
        self.newest = next((NewestDiagnosis(*row) for row in self._db.execute("SELECT * FROM newest")), None)
        sizes = self._db.execute("SELECT kind, count(*), sum(length(payload)) FROM messages GROUP BY kind").fetchall()
        self._rows = Counter({kind: rows for kind, rows, _ in sizes})
        self._bytes = Counter({kind: size + rows * _ROW_BYTES for kind, rows, size in sizes})
        self._unsent = Counter(dict(self._db.execute("SELECT kind, count(*) FROM unsent GROUP BY kind")))

    def _readable(self, query: str) -> Iterator[tuple]:
        """The rows before any damage, and then those after it, backwards from the end. The first column is a key."""
        for order in ("", " DESC"):
            with suppress(*SQLITE_ERRORS):
                yield from self._db.execute(f"{query} ORDER BY 1{order}")
                return

    def _put(self, message: QueuedMessage, *, sent: bool) -> None:
        kind, identifier, payload = message
        added = self._db.execute(
            "INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?)", (kind, *split_id(identifier), payload)
        )
        if added.rowcount:
            self._db.execute("INSERT INTO unsent VALUES (?, ?)", (kind, added.lastrowid))
            self._rows[kind] += 1
            self._unsent[kind] += 1
            self._bytes[kind] += len(payload) + _ROW_BYTES
        if sent:
            self._mark_sent(kind, identifier)

    def _mark_sent(self, kind: Queued, identifier: str) -> None:
        self._unsent[kind] -= self._db.execute(
            f"DELETE FROM unsent WHERE kind = ? AND place = (SELECT place FROM messages WHERE {_BY_ID})",
            (kind, kind, *split_id(identifier)),
        ).rowcount

    def _set_newest(self, newest: NewestDiagnosis) -> None:
        self._db.execute("DELETE FROM newest")
        self._db.execute("INSERT INTO newest VALUES (?, ?, ?)", (newest.id, newest.diagnosis, newest.image))
        self.newest = newest

    def _trim(self, droppable: bool) -> None:
        while self.size > self.budget:
            has_sent = self._rows["diagnosis"] > self._unsent["diagnosis"]
            # Years of sent diagnoses must not leave new photos without room.
            if has_sent and (self._bytes["diagnosis"] > self.budget / 2 or not self._rows["photo"]):
                self._drop_oldest("diagnosis", f"AND NOT {_IS_UNSENT}")
            elif self._rows["photo"]:
                self.notes = replace(self.notes, dropped_photos=self.notes.dropped_photos + self._drop_oldest("photo"))
            elif droppable and self._rows["diagnosis"] > 1:
                dropped = self.notes.dropped_diagnoses + self._drop_oldest("diagnosis")
                self.notes = replace(self.notes, dropped_diagnoses=dropped)
            else:
                return

    def _drop_oldest(self, kind: Queued, condition: str = "") -> int:
        """1 if it had not been sent."""
        query = f"SELECT place, length(payload) FROM messages WHERE kind = ? {condition} ORDER BY place LIMIT 1"
        if not (row := self._db.execute(query, (kind,)).fetchone()):
            raise sqlite3.DatabaseError("its tables disagree")
        self._db.execute("DELETE FROM messages WHERE place = ?", row[:1])
        lost = self._db.execute("DELETE FROM unsent WHERE kind = ? AND place = ?", (kind, row[0])).rowcount
        self._rows[kind] -= 1
        self._unsent[kind] -= lost
        self._bytes[kind] -= row[1] + _ROW_BYTES
        return lost

    @contextmanager
    def _transaction(self, *, durable: bool, droppable: bool = False) -> Iterator[None]:
        """Only a `durable` one waits for the card: losing an acknowledgement merely repeats a message."""
        before = self.notes, self.newest, self._rows.copy(), self._unsent.copy(), self._bytes.copy()
        try:
            with self._db:
                self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._db.execute("BEGIN EXCLUSIVE")
                yield
                self._trim(droppable)
                if self.notes is not before[0]:
                    self._db.execute("UPDATE notes SET json = ?", (msgspec.json.encode(self.notes),))
        except SQLITE_ERRORS:
            self.notes, self.newest, self._rows, self._unsent, self._bytes = before
            raise
