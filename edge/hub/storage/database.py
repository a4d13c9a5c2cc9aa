"""A SQLite file that cannot stop the hub by being damaged, full or of a newer format."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from edge.hub.errors import StorageError
from edge.system.sqlite import SQLITE_ERRORS, SqliteConnection, connect, salvage_rows, set_aside
from edge.system.versioned import NewerFormatError
from edge.system.watchdog import Watchdog

log = logging.getLogger(__name__)

LOCK_TIMEOUT_SECONDS = 3
SALVAGE_ROWS_PER_COMMIT = 200

StorageFault = Literal["unwritable", "damaged", "newer"]


@dataclass(frozen=True)
class DatabaseSpec:
    """The name, format number and tables of one of the hub's databases."""

    name: str
    version: int
    schema: str
    migrations: tuple[str, ...] = ()
    """The SQL that takes a file from format 1 to 2, from 2 to 3, and so on."""
    functions: tuple[Callable[..., str | bool | None], ...] = ()
    """The functions that this SQL and `after_salvage` may call by their names."""
    write_ahead_log: bool = False
    """This suits a file that is written all the time. Without it, a file can still be opened on a full disk."""
    salvaged: tuple[tuple[str, str], ...] = ()
    """The tables that are copied out of a damaged file, each with those of its columns that every format has."""
    after_salvage: str = ""
    """The SQL that fills in their other columns."""

    def path(self, state_dir: Path) -> Path:
        return state_dir / "hub" / f"{self.name}.db"


class _DamagedFileError(sqlite3.Error):
    """The file proved to be damaged as it was opened."""


class HubDatabase:
    """One database, for use from one thread.

    A damaged file is set aside and replaced, and what can be read of the spec's `salvaged` tables is copied over. While
    the file cannot be opened, the database is held in memory.

    A `guest` is another process, such as a command run with sudo beside the hub. It never creates, moves or replaces
    the file, and raises `StorageError` instead. It leaves an older format as it is, since an older hub may be running.
    SQLite gives any journal that root makes to the file's owner, so a guest leaves nothing that the hub cannot open.
    """

    def __init__(self, state_dir: Path, spec: DatabaseSpec, *, guest: bool = False) -> None:
        self.path = spec.path(state_dir)
        self.fault: StorageFault | None = None
        self.in_memory = False
        self._spec = spec
        self._guest = guest
        self._connection = self._open_as_guest() if guest else self._open_file_or_memory()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Commit the block's statements together, or roll them all back. Raises `StorageError`."""
        changes_before = self._connection.total_changes
        try:
            with self._connection:
                yield self._connection
        except SQLITE_ERRORS as error:
            if self._guest:
                raise StorageError(f"{self.path}: {error}; check the disk, and run this with sudo") from None
            if self._connection.is_damaged(error):
                self._connection.close()
                self._connection = self._open_file_or_memory(damage=error)
            else:
                self._report_fault("unwritable", f"{error}; check the disk's free space")
            raise StorageError(f"{self.path}: {error}") from None
        if self.fault == "unwritable" and not self.in_memory and self._connection.total_changes > changes_before:
            self.fault = None

    def query(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """Run one statement in a transaction of its own, and return its rows."""
        with self.transaction() as connection:
            return connection.execute(sql, values).fetchall()

    @property
    def is_outdated(self) -> bool:
        """Whether the file has an older format, which only a guest leaves as it is."""
        return int(self.query("PRAGMA user_version")[0][0]) < self._spec.version

    def file_bytes(self) -> int:
        return int(self.query("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0])

    def used_bytes(self) -> int:
        """Return the size of the file without its free pages."""
        free = self.query("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size")[0][0]
        return self.file_bytes() - int(free)

    def retry_disk(self) -> None:
        """Clear the fault if the file works again. Whatever was held in memory meanwhile is dropped."""
        with suppress(*SQLITE_ERRORS, OSError, NewerFormatError):
            if self.in_memory:
                connection = self._open_file()
                self._connection.close()
                self._connection = connection
                self.in_memory = False
                self.fault = None
            elif self.fault == "unwritable" and not self._spec.write_ahead_log:
                # This file's next real write may be days away, so a harmless one tests the disk.
                self._connection.execute(f"PRAGMA user_version = {self._spec.version}")
                self.fault = None

    def _open_as_guest(self) -> SqliteConnection:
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

    def _open_file_or_memory(self, damage: Exception | None = None) -> SqliteConnection:
        """Open the file, or else a database in memory. With `damage`, first set the old file aside."""
        try:
            if damage:
                aside = Path(f"{self.path}.damaged-{time.time_ns()}")
                set_aside(self.path, aside)
                self._report_fault("damaged", f"{damage}; kept as {aside}, and started afresh")
                return self._salvage(aside, self._open_file())
            return self._open_file()
        except NewerFormatError as error:
            self._report_fault("newer", f"{_explain_newer_format(error)}; working from memory")
        except (*SQLITE_ERRORS, OSError) as error:
            if isinstance(error, _DamagedFileError) and not damage:
                return self._open_file_or_memory(damage=error)
            self._report_fault("unwritable", f"{error}; working from memory")
        self.in_memory = True
        return self._connect(None)

    def _salvage(self, aside: Path, fresh: SqliteConnection) -> SqliteConnection:
        """Copy what can be read of the damaged file into the new one, and return that."""
        if not self._spec.salvaged:
            return fresh
        watchdog = Watchdog()
        try:
            with closing(connect(aside, timeout_seconds=LOCK_TIMEOUT_SECONDS, create=False)) as damaged:
                damaged.execute("PRAGMA writable_schema = ON")  # SQLite otherwise refuses a file that is cut short.
                for table, columns in self._spec.salvaged:
                    count = 0
                    for count, row in enumerate(salvage_rows(damaged, table, columns), 1):
                        fresh.execute(
                            f"INSERT OR IGNORE INTO {table} ({columns}) VALUES (?{', ?' * (len(row) - 1)})", row
                        )
                        if count % SALVAGE_ROWS_PER_COMMIT == 0:
                            fresh.commit()
                            watchdog.feed()
                    fresh.executescript(self._spec.after_salvage)  # This commits too.
                    log.warning("%s: %d rows of its table %s could be saved", self.path, count, table)
        except SQLITE_ERRORS as error:
            fresh.rollback()
            log.warning("%s: the rest of %s could not be saved (%s)", self.path, aside.name, error)
        return fresh

    def _open_file(self) -> SqliteConnection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._connect(self.path)

    def _connect(self, path: Path | None) -> SqliteConnection:
        connection = connect(path, timeout_seconds=LOCK_TIMEOUT_SECONDS, create=not self._guest)
        connection.row_factory = sqlite3.Row
        try:
            self._set_up(connection)
        except Exception as error:
            damaged = connection.is_damaged(error)
            connection.close()
            if damaged:
                raise _DamagedFileError(str(error)) from None
            raise
        return connection

    def _set_up(self, connection: SqliteConnection) -> None:
        """Check the format, and create the tables if the database is new or migrate them if it is older."""
        spec = self._spec
        for function in spec.functions:
            connection.create_function(function.__name__, -1, function)
        version = connection.read_format(newest=spec.version)
        if version == 0:
            connection.executescript(
                f"PRAGMA auto_vacuum = INCREMENTAL; BEGIN; {spec.schema}; PRAGMA user_version = {spec.version}; COMMIT"
            )
        elif version < spec.version and not self._guest:
            changes = "; ".join(spec.migrations[version - 1 :])
            connection.executescript(f"BEGIN; {changes}; PRAGMA user_version = {spec.version}; COMMIT")
        if spec.write_ahead_log:
            # A power cut may lose the end of the log. That becomes a gap, and the devices are asked for it again.
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4200000"
            )
        connection.execute("SELECT count(*) FROM sqlite_master").fetchone()  # This fails if the schema is damaged.

    def _report_fault(self, fault: StorageFault, message: str) -> None:
        if fault != self.fault or fault == "damaged":
            log.warning("%s: %s", self.path, message)
        self.fault = fault


def _explain_newer_format(error: NewerFormatError) -> str:
    return f"it has format {error.found}, from a newer leafedge; upgrade, or move the file away"
