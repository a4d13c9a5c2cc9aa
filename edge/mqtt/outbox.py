"""Messages that the broker has yet to accept, and all else that outlives a restart."""

import logging
import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from edge.errors import LeafedgeError
from edge.mqtt.payloads import Payloads
from edge.standing import Standing

log = logging.getLogger(__name__)

FORMAT = 1
FILE_NAME = "outbox.sqlite"
Queued = Literal["diagnosis", "photo"]

_TABLES = (
    """CREATE TABLE device (
        epoch TEXT NOT NULL, dropped INTEGER NOT NULL DEFAULT 0, standing BLOB NOT NULL DEFAULT '{}')""",
    "CREATE TABLE newest (sequence INTEGER NOT NULL, diagnosis BLOB NOT NULL, image BLOB NOT NULL)",
    """CREATE TABLE unsent (
        kind TEXT NOT NULL, sequence INTEGER NOT NULL, payload BLOB NOT NULL,
        PRIMARY KEY (kind, sequence))""",
    "CREATE TABLE done (receipt INTEGER PRIMARY KEY)",
)


class OutboxError(LeafedgeError):
    """The state folder is in use, full or damaged."""


@dataclass(frozen=True)
class Newest:
    sequence: int
    diagnosis: bytes
    image: bytes = field(repr=False)


class Outbox:
    """One SQLite file, locked against other processes while it is open. Threads may share it.

    Unsent messages take at most about `budget` bytes. Past that the oldest photos are dropped and counted;
    a diagnosis never is, and once diagnoses alone fill the budget, `full` tells the caller to stop adding.
    """

    def __init__(self, folder: Path, *, budget: int) -> None:
        self.path, self._budget = folder / FILE_NAME, budget
        self._turn = threading.Lock()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self.path, timeout=0, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            reason = getattr(error, "strerror", error)
            raise OutboxError(f"state_dir: {folder}: {reason}; name a folder that you may write to") from None
        try:
            self._load()
        except OutboxError:
            self._db.close()
            raise

    def close(self) -> None:
        with self._turn:
            self._db.close()

    @property
    def next_id(self) -> str:
        return f"{self.epoch}-{self._next_sequence}"

    @property
    def full(self) -> bool:
        return self._bytes > self._budget

    def add(self, payloads: Payloads, standing: Standing, receipt: int | None = None) -> None:
        """Store the picture whose id is `next_id`, with the standing after it: all of it or none."""
        sequence = self._next_sequence
        with self._transaction(durable=True) as db:
            self._enqueue("diagnosis", sequence, payloads.diagnosis)
            self._enqueue("photo", sequence, payloads.photo)
            db.execute("DELETE FROM newest")
            db.execute("INSERT INTO newest VALUES (?, ?, ?)", (sequence, payloads.diagnosis, payloads.image))
            if receipt is not None:
                db.execute("INSERT OR IGNORE INTO done VALUES (?)", (receipt,))
            self._drop_photos()
            db.execute("UPDATE device SET standing = ?", (msgspec.json.encode(standing),))
        self.standing = standing
        self.newest: Newest | None = Newest(sequence, payloads.diagnosis, payloads.image)

    def is_done(self, receipt: int) -> bool:
        with self._reading() as db:
            return db.execute("SELECT 1 FROM done WHERE receipt = ?", (receipt,)).fetchone() is not None

    def unsent(self, kind: Queued, *, after: int, through: int, limit: int) -> list[tuple[int, bytes]]:
        """Sequence numbers and payloads, oldest first."""
        with self._reading() as db:
            return db.execute(
                "SELECT sequence, payload FROM unsent WHERE kind = ? AND sequence > ? AND sequence <= ? "
                "ORDER BY sequence LIMIT ?",
                (kind, after, through, limit),
            ).fetchall()

    def mark_sent(self, messages: Iterable[tuple[Queued, int]]) -> None:
        with self._transaction():
            for kind, sequence in messages:
                self._remove(kind, sequence)

    def resend_newest(self) -> None:
        if newest := self.newest:
            with self._transaction():
                self._enqueue("diagnosis", newest.sequence, newest.diagnosis)

    @property
    def _next_sequence(self) -> int:
        return self.newest.sequence + 1 if self.newest else 1

    def _load(self) -> None:
        with self._reading() as db:
            # SQLite then keeps its file lock until the process ends, which is what refuses a second daemon.
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.execute("PRAGMA journal_mode = WAL")
        with self._transaction(durable=True) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise OutboxError(
                    f"{self.path}: has format {version}, and this leafedge reads up to {FORMAT}; upgrade leafedge"
                )
            if version == 0:
                for table in _TABLES:
                    db.execute(table)
                db.execute("INSERT INTO device (epoch) VALUES (?)", (secrets.token_hex(4),))
                db.execute(f"PRAGMA user_version = {FORMAT}")
            self.epoch, self.dropped, standing = db.execute("SELECT * FROM device").fetchone()
            self.standing = msgspec.json.decode(standing, type=Standing)
            newest = db.execute("SELECT * FROM newest").fetchone()
            self.newest = Newest(*newest) if newest else None
            self.queued, self._bytes = db.execute("SELECT count(*), total(length(payload)) FROM unsent").fetchone()
            self._drop_photos()  # The budget may be smaller than it was.

    def _enqueue(self, kind: Queued, sequence: int, payload: bytes) -> None:
        if self._db.execute("INSERT OR IGNORE INTO unsent VALUES (?, ?, ?)", (kind, sequence, payload)).rowcount:
            self.queued += 1
            self._bytes += len(payload)

    def _remove(self, kind: Queued, sequence: int) -> None:
        where = "FROM unsent WHERE kind = ? AND sequence = ?"
        if size := self._db.execute(f"SELECT length(payload) {where}", (kind, sequence)).fetchone():
            self._db.execute(f"DELETE {where}", (kind, sequence))
            self.queued -= 1
            self._bytes -= size[0]

    def _drop_photos(self) -> None:
        while self.full:
            (oldest,) = self._db.execute("SELECT min(sequence) FROM unsent WHERE kind = 'photo'").fetchone()
            if oldest is None:
                return
            self._remove("photo", oldest)
            self._db.execute("UPDATE device SET dropped = dropped + 1")
            self.dropped += 1
            if self.dropped % 1000 == 1:
                log.warning("the outbox has reached outbox_mb: dropping its oldest photos, but no diagnosis")

    @contextmanager
    def _transaction(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """Only a `durable` one waits for the card: losing an acknowledgement merely repeats a message."""
        with self._reading() as db, db:
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            db.execute("BEGIN EXCLUSIVE")
            yield db

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._turn:
                yield self._db
        except sqlite3.OperationalError as error:
            if "locked" in str(error):
                raise OutboxError(
                    f"{self.path.parent}: another leafedge daemon is using this state_dir; "
                    "stop it, or give each its own"
                ) from None
            raise OutboxError(f"{self.path}: {error}; check the disk's free space and permissions") from None
        except sqlite3.DatabaseError as error:
            raise OutboxError(f"{self.path}: damaged ({error}); move it aside to start afresh") from None
