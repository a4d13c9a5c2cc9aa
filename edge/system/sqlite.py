"""Opening a SQLite file, telling a damaged one from one that is only locked or full, and salvaging its rows."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from edge.system.versioned import NewerFormatError

SQLITE_ERRORS = (sqlite3.Error, UnicodeDecodeError)
"""What a statement may raise. The second is for stored text that is not UTF-8."""

_MAX_UNREADABLE_ROWS = 1000
"""After so many in a row, salvaging goes on from the other end of the table."""
_MAX_ROWID = (1 << 63) - 1
_SQLITE_ERROR = 1
_SQLITE_CONSTRAINT = 19


class SqliteConnection(sqlite3.Connection):
    """A connection that can check its file's format, and judge whether an error means that the file is damaged."""

    _passed_quick_check = False

    def read_format(self, *, newest: int) -> int:
        """Return the file's `user_version`, which is 0 for a new file. Raises `NewerFormatError` above `newest`."""
        version: int = self.execute("PRAGMA user_version").fetchone()[0]
        if version > newest:
            raise NewerFormatError(version, newest)
        return version

    def is_damaged(self, error: Exception) -> bool:
        """Whether a statement raised `error` because the file is damaged. Ask before closing the connection."""
        if _is_corruption(error):
            return True
        # A missing table or a broken constraint is either damage or a mistake in the query, and only a check can
        # tell which. Python 3.10 gives no error code, so there a full disk leads to the check too.
        if not isinstance(error, sqlite3.Error) or _error_code(error) not in (None, _SQLITE_ERROR, _SQLITE_CONSTRAINT):
            return False
        return self._fails_quick_check()

    def _fails_quick_check(self) -> bool:
        """The check reads the whole file, so it is not repeated once it has passed."""
        if not self._passed_quick_check:
            try:
                self._passed_quick_check = self.execute("PRAGMA quick_check(1)").fetchall()[0][0] == "ok"
            except SQLITE_ERRORS as error:
                return _is_corruption(error) or _error_code(error) == _SQLITE_ERROR
        return not self._passed_quick_check


def connect(
    path: Path | None, *, timeout_seconds: float, create: bool = True, any_thread: bool = False
) -> SqliteConnection:
    """Open the file at `path`, or a database in memory if it is None.

    Nothing is read yet, so damage shows in the first statement. `timeout_seconds` is how long a statement waits for
    another process's lock. With `any_thread`, the caller must keep two threads from using the connection at once.
    """
    address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}" if path else ":memory:"
    connection = sqlite3.connect(
        address, uri=True, timeout=timeout_seconds, check_same_thread=not any_thread, factory=SqliteConnection
    )
    # The default reports text that is not UTF-8 as an OperationalError, just like a full disk.
    connection.text_factory = bytes.decode
    return connection


def set_aside(path: Path, aside: Path) -> None:
    """Rename a damaged file and its journals, to make way for a new one. An open connection can still read it."""
    # The journals go first, so that a crash cannot leave an old one beside a new file.
    for suffix in ("-wal", "-shm", "-journal", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{aside}{suffix}")


def salvage_rows(connection: sqlite3.Connection, table: str, columns: str, condition: str = "true") -> Iterator[tuple]:
    """Yield the rows of a table that can still be read, and step over any damage."""
    low, high = -_MAX_ROWID, _MAX_ROWID
    select = f"SELECT rowid, {columns} FROM {table} WHERE rowid BETWEEN ? AND ? AND ({condition}) ORDER BY rowid"
    for order in ("ASC", "DESC"):
        failures = 0
        while failures < _MAX_UNREADABLE_ROWS and low <= high:
            try:
                row = connection.execute(f"{select} {order} LIMIT 1", (low, high)).fetchone()
            except SQLITE_ERRORS:
                failures += 1
                rowid = low if order == "ASC" else high
            else:
                if not row:
                    return
                failures = 0
                rowid = row[0]
                yield tuple(row)[1:]
            low, high = (rowid + 1, high) if order == "ASC" else (low, rowid - 1)


def _is_corruption(error: Exception) -> bool:
    # Every version of Python raises the bare base class for the codes SQLITE_CORRUPT and SQLITE_NOTADB.
    return type(error) is sqlite3.DatabaseError or isinstance(error, UnicodeDecodeError)


def _error_code(error: Exception) -> int | None:
    """Return SQLite's primary result code, which is the low byte of the extended one, or None on Python 3.10."""
    extended: int | None = getattr(error, "sqlite_errorcode", None)
    return None if extended is None else extended & 0xFF
