"""A SQLite file that cannot stop the hub by being damaged, full or of a newer format."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from edge.hub.errors import StorageError
from edge.system.sqlite import SQLITE_ERRORS, SqliteConnection, connect, set_aside
from edge.system.versioned import NewerFormatError

log = logging.getLogger(__name__)

Fault = Literal["unwritable", "damaged", "newer"]


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    tables: str
    busy: bool = False
    """Written all the time, so it takes a write-ahead log. The others can still be opened on a full disk."""

    def path(self, state_dir: Path) -> Path:
        return state_dir / "hub" / f"{self.name}.db"


class _DamagedFileError(sqlite3.Error):
    """The file proved to be damaged as it was opened."""


class Database:
    """For one thread. While its file cannot be opened, it is held in memory.

    A `guest`, such as a command run with sudo beside the hub, never creates, moves or replaces the file. SQLite gives
    the journals that root makes to the file's owner, so a guest leaves nothing that the hub cannot open.
    """

    def __init__(self, state_dir: Path, kind: Format, *, guest: bool = False) -> None:
        self.path, self._kind, self._guest = kind.path(state_dir), kind, guest
        self.fault: Fault | None = None
        self.in_memory = False
        self._connection = self._visit() if guest else self._open()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. Raises `StorageError`."""
        changes = self._connection.total_changes
        try:
            with self._connection:
                yield self._connection
        except SQLITE_ERRORS as error:
            if self._guest:
                raise StorageError(f"{self.path}: {error}; check the disk, and run this with sudo") from None
            if self._connection.is_damaged(error):
                self._connection.close()
                self._connection = self._open(damage=error)
            else:
                self._report("unwritable", f"{error}; check the disk's free space")
            raise StorageError(f"{self.path}: {error}") from None
        if self.fault == "unwritable" and not self.in_memory and self._connection.total_changes > changes:
            self.fault = None

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self.transaction() as connection:
            return connection.execute(query, values).fetchall()

    def sizes(self) -> tuple[int, int]:
        """The bytes in use, and those of the whole file."""
        ((pages, free, size),) = self.rows("SELECT * FROM pragma_page_count, pragma_freelist_count, pragma_page_size")
        return (pages - free) * size, pages * size

    def try_the_file_again(self) -> None:
        with suppress(*SQLITE_ERRORS, OSError, NewerFormatError):
            if self.in_memory:
                memory, self._connection = self._connection, self._open_file()
                memory.close()
                self.in_memory, self.fault = False, None
            elif self.fault == "unwritable" and not self._kind.busy:  # Its next real write may be days away.
                self._connection.execute(f"PRAGMA user_version = {self._kind.version}")
                self.fault = None

    def _visit(self) -> SqliteConnection:
        try:
            self.path.stat()
            return self._connect(self.path)
        except FileNotFoundError:
            raise StorageError(f"{self.path}: not there yet; start `leafedge hub` with this config first") from None
        except PermissionError:
            raise StorageError(f"{self.path}: it belongs to the hub's user; run this with sudo") from None
        except NewerFormatError as error:
            raise StorageError(f"{self.path}: {_explain_newer_format(error)}") from None
        except SQLITE_ERRORS as error:
            raise StorageError(f"{self.path}: {error}") from None

    def _open(self, damage: Exception | None = None) -> SqliteConnection:
        try:
            if damage:
                self._set_aside(damage)
            return self._open_file()
        except NewerFormatError as error:
            self._report("newer", f"{_explain_newer_format(error)}; working from memory")
        except (*SQLITE_ERRORS, OSError) as error:
            if isinstance(error, _DamagedFileError) and not damage:
                return self._open(damage=error)
            self._report("unwritable", f"{error}; working from memory")
        self.in_memory = True
        return self._connect(None)

    def _open_file(self) -> SqliteConnection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._connect(self.path)

    def _connect(self, path: Path | None) -> SqliteConnection:
        connection = connect(path, timeout_seconds=3, create=not self._guest)
        connection.row_factory = sqlite3.Row
        try:
            if not connection.read_format(newest=self._kind.version):
                connection.executescript(
                    f"PRAGMA auto_vacuum = INCREMENTAL; BEGIN; {self._kind.tables};"
                    f"PRAGMA user_version = {self._kind.version}; COMMIT"
                )
            if self._kind.busy:
                # What a power cut takes from the log becomes a gap, and the devices are asked for it again.
                connection.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4200000"
                )
            connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
        except Exception as error:
            damaged = connection.is_damaged(error)
            connection.close()
            if damaged:
                raise _DamagedFileError(str(error)) from None
            raise
        return connection

    def _set_aside(self, damage: Exception) -> None:
        aside = f"{self.path}.damaged-{time.time_ns()}"
        set_aside(self.path, Path(aside))
        self._report("damaged", f"{damage}; kept as {aside}, and started afresh")

    def _report(self, fault: Fault, words: str) -> None:
        if fault != self.fault or fault == "damaged":
            log.warning("%s: %s", self.path, words)
        self.fault = fault


def _explain_newer_format(error: NewerFormatError) -> str:
    return f"it has format {error.found}, from a newer leafedge; upgrade, or move the file away"
