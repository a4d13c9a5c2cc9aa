"""One SQLite database of a device's messages, sent and unsent, held to a budget."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edge.mqtt.topics import split_id
from edge.outbox.entries import DeviceState, NewestDiagnosis, OutboxEntry, QueuedKind, QueuedMessage
from edge.outbox.schema import FORMAT, migrate, read_state
from edge.system.sqlite import SQLITE_ERRORS, connect, salvage_rows

_ROW_BYTES = 100
"""About what a row's keys and indexes add to its payload."""
_HAS_ID = "kind = ? AND epoch = ? AND sequence = ?"
_IS_UNSENT = "EXISTS (SELECT 1 FROM unsent WHERE unsent.kind = messages.kind AND unsent.place = messages.place)"


class OutboxDatabase:
    """The outbox's tables, in the file at `path` or else in memory. Any method may raise one of SQLITE_ERRORS.

    Past `budget` bytes the oldest photos are dropped first, then diagnoses that have been sent. Unsent diagnoses go
    last, and only in a write that has `may_drop_unsent`. Alerts are never dropped.
    """

    def __init__(self, path: Path | None, budget: int) -> None:
        self.budget = budget
        self.state = DeviceState()
        self.newest: NewestDiagnosis | None = None
        self._db = connect(path, timeout_seconds=0, any_thread=True)
        self._db.isolation_level = None  # Transactions are begun by hand.
        # Totals for each kind of message, kept here because counting them in SQL reads the whole table.
        self._rows = Counter[str]()
        self._unsent = Counter[str]()
        self._bytes = Counter[str]()

    def open(self) -> None:
        """Lock the file, create or migrate its tables, and read its state. May raise `NewerFormatError` too."""
        # SQLite then keeps its file lock until it is closed, which is what refuses a second daemon.
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA journal_size_limit = 8000000")
        with self._db:
            self._db.execute("BEGIN EXCLUSIVE")
            version = self._db.read_format(newest=FORMAT)
            if version < FORMAT:
                migrate(self._db, version)
        self._load()

    def close(self) -> None:
        self._db.close()

    def is_damaged(self, error: Exception) -> bool:
        return self._db.is_damaged(error)

    @property
    def size(self) -> int:
        """The bytes that count against the budget."""
        return self._bytes.total()

    @property
    def queued(self) -> int:
        """The number of unsent messages."""
        return self._unsent.total()

    def write(self, entry: OutboxEntry, *, may_drop_unsent: bool = False) -> None:
        with self._transaction(durable=True, may_drop_unsent=may_drop_unsent):
            self.state = entry.state
            for message in entry.messages:
                self._insert(message, sent=False)
            for message in entry.held:
                self._insert(message, sent=True)
            if entry.newest:
                self._set_newest(entry.newest)
            if entry.receipt is not None:
                self._db.execute("INSERT OR IGNORE INTO done VALUES (?)", (entry.receipt,))

    def set_state(self, state: DeviceState) -> None:
        """Store the state that a run starts with. If its name is new, the newest diagnosis is no longer its own."""
        with self._transaction(durable=True):
            if self.state.device not in (None, state.device):
                self._db.execute("DELETE FROM newest")
                self.newest = None
            self.state = state

    def mark_all_sent(self, kind: QueuedKind) -> int:
        with self._transaction(durable=True):
            self._db.execute("DELETE FROM unsent WHERE kind = ?", (kind,))
            return self._unsent.pop(kind, 0)

    def mark_done(self, receipts: Iterable[int]) -> None:
        with self._transaction(durable=False):  # Losing these merely has the files read again.
            self._db.executemany("INSERT OR IGNORE INTO done VALUES (?)", ((receipt,) for receipt in receipts))

    def forget_done(self) -> None:
        with self._transaction(durable=True):
            self._db.execute("DELETE FROM done")

    def mark_sent(self, messages: Iterable[tuple[QueuedKind, str]]) -> None:
        with self._transaction(durable=False):  # Losing an acknowledgement merely repeats a message.
            for kind, identifier in messages:
                self._mark_sent(kind, identifier)

    def copy_from(self, other: "OutboxDatabase", state: DeviceState, *, unsent_text_only: bool = False) -> None:
        """Copy in whatever can still be read of `other`, and take `state` as the device's state.

        With `unsent_text_only`, the only messages copied are unsent diagnoses and alerts, up to half the budget.
        """
        with self._transaction(durable=True):
            self.state = state
            if other.newest:
                self._set_newest(other.newest)
            self._db.executemany("INSERT OR IGNORE INTO done VALUES (?)", salvage_rows(other._db, "done", "receipt"))
            columns = f"kind, epoch || '-' || sequence, payload, {_IS_UNSENT}"
            condition = f"kind != 'photo' AND {_IS_UNSENT}" if unsent_text_only else "true"
            for kind, identifier, payload, unsent in salvage_rows(other._db, "messages", columns, condition):
                if unsent_text_only and self.size > self.budget / 2:
                    break
                self._insert(QueuedMessage(kind, identifier, payload), sent=not unsent)

    def is_done(self, receipt: int) -> bool:
        return self._db.execute("SELECT 1 FROM done WHERE receipt = ?", (receipt,)).fetchone() is not None

    def list_unsent_epochs(self) -> list[str]:
        return [
            epoch
            for (epoch,) in self._db.execute("SELECT DISTINCT epoch FROM unsent JOIN messages USING (kind, place)")
        ]

    def read_unsent(self, kind: QueuedKind, *, after: int, limit: int) -> list[tuple[int, QueuedMessage]]:
        rows = self._db.execute(
            "SELECT place, epoch || '-' || sequence, payload FROM unsent JOIN messages USING (kind, place) "
            "WHERE kind = ? AND place > ? ORDER BY place LIMIT ?",
            (kind, after, limit),
        )
        return [(place, QueuedMessage(kind, identifier, payload)) for place, identifier, payload in rows]

    def read_range(self, kind: QueuedKind, epoch: str, first: int, last: int, limit: int) -> list[tuple[int, bytes]]:
        return self._db.execute(
            "SELECT sequence, payload FROM messages WHERE kind = ? AND epoch = ? AND sequence BETWEEN ? AND ? "
            "ORDER BY sequence LIMIT ?",
            (kind, epoch, first, last, limit),
        ).fetchall()

    def _load(self) -> None:
        self.state = read_state(self._db, DeviceState)
        if row := self._db.execute("SELECT * FROM newest").fetchone():
            self.newest = NewestDiagnosis(*row)
        sizes = self._db.execute("SELECT kind, count(*), sum(length(payload)) FROM messages GROUP BY kind").fetchall()
        self._rows = Counter({kind: rows for kind, rows, _ in sizes})
        self._bytes = Counter({kind: size + rows * _ROW_BYTES for kind, rows, size in sizes})
        self._unsent = Counter(dict(self._db.execute("SELECT kind, count(*) FROM unsent GROUP BY kind")))

    def _insert(self, message: QueuedMessage, *, sent: bool) -> None:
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

    def _mark_sent(self, kind: QueuedKind, identifier: str) -> None:
        deleted = self._db.execute(
            f"DELETE FROM unsent WHERE kind = ? AND place = (SELECT place FROM messages WHERE {_HAS_ID})",
            (kind, kind, *split_id(identifier)),
        )
        self._unsent[kind] -= deleted.rowcount

    def _set_newest(self, newest: NewestDiagnosis) -> None:
        self._db.execute("DELETE FROM newest")
        self._db.execute("INSERT INTO newest VALUES (?, ?, ?)", (newest.id, newest.diagnosis, newest.image))
        self.newest = newest

    def _trim_to_budget(self, may_drop_unsent: bool) -> None:
        while self.size > self.budget:
            has_sent_diagnoses = self._rows["diagnosis"] > self._unsent["diagnosis"]
            # Years of sent diagnoses must not leave new photos without room.
            if has_sent_diagnoses and (self._bytes["diagnosis"] > self.budget / 2 or not self._rows["photo"]):
                self._drop_oldest("diagnosis", f"AND NOT {_IS_UNSENT}")
            elif self._rows["photo"]:
                lost = self._drop_oldest("photo")
                self.state = replace(self.state, dropped_photos=self.state.dropped_photos + lost)
            elif may_drop_unsent and self._rows["diagnosis"] > 1:
                lost = self._drop_oldest("diagnosis")
                self.state = replace(self.state, dropped_diagnoses=self.state.dropped_diagnoses + lost)
            else:
                return

    def _drop_oldest(self, kind: QueuedKind, condition: str = "") -> int:
        """Delete the oldest message of a kind, and return how many unsent messages were lost by that: 1 or 0."""
        query = f"SELECT place, length(payload) FROM messages WHERE kind = ? {condition} ORDER BY place LIMIT 1"
        row = self._db.execute(query, (kind,)).fetchone()
        if not row:
            raise sqlite3.DatabaseError("its tables disagree")
        place, size = row
        self._db.execute("DELETE FROM messages WHERE place = ?", (place,))
        lost = self._db.execute("DELETE FROM unsent WHERE kind = ? AND place = ?", (kind, place)).rowcount
        self._rows[kind] -= 1
        self._unsent[kind] -= lost
        self._bytes[kind] -= size + _ROW_BYTES
        return lost

    @contextmanager
    def _transaction(self, *, durable: bool, may_drop_unsent: bool = False) -> Iterator[None]:
        """Commit the block's changes and `state`, within the budget. Only a `durable` commit waits for the disk."""
        state, newest = self.state, self.newest
        totals = [self._rows.copy(), self._unsent.copy(), self._bytes.copy()]
        try:
            with self._db:
                self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._db.execute("BEGIN EXCLUSIVE")
                yield
                self._trim_to_budget(may_drop_unsent)
                if self.state is not state:
                    self._db.execute("UPDATE notes SET json = ?", (msgspec.json.encode(self.state),))
        except SQLITE_ERRORS:
            # SQLite has rolled back, so what is kept in memory must go back too.
            self.state, self.newest = state, newest
            self._rows, self._unsent, self._bytes = totals
            raise
