"""The outbox, where a device's messages wait for the broker. It goes on working when its disk or its database fails."""

import errno
import logging
import secrets
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from edge.errors import LeafedgeError
from edge.mqtt.health import DeviceFault
from edge.outbox.database import OutboxDatabase
from edge.outbox.entries import DeviceState, NewestDiagnosis, OutboxEntry, QueuedKind, QueuedMessage
from edge.system.board import DISK_RESERVE_BYTES, free_bytes
from edge.system.retry import Backoff
from edge.system.sqlite import SQLITE_ERRORS, set_aside
from edge.system.versioned import NewerFormatError

log = logging.getLogger(__name__)

FILE_NAME = "outbox.sqlite"
MEMORY_BUDGET_BYTES = 8 * 10**6
DISK_RETRY_SECONDS = 30.0
_MIN_BUDGET_BYTES = 2 * 10**6
"""What the file may hold even on a disk that is nearly full."""
_DISK_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO)

_Result = TypeVar("_Result")


class OutboxError(LeafedgeError):
    """The state folder is in use, forbidden or from a newer leafedge."""


class Outbox:
    """One SQLite file of up to `budget` bytes, locked against other processes while it is open. Threads may share it.

    Each opening starts a new epoch, because the file may be a backup or a copy whose next ids have been used elsewhere.
    A damaged file is set aside, and what can be read of it is copied into a new one. While the disk takes no writes,
    messages wait in memory. Either starts a new epoch too, so that no id is ever used twice.

    `device` is the name under which the device runs now. None keeps the stored one.
    """

    def __init__(self, folder: Path, *, budget: int, device: str | None = None) -> None:
        self.path = folder / FILE_NAME
        self.may_drop_unsent = False
        """Whether old unsent diagnoses may make way for new ones. A live camera needs that, since it cannot wait."""
        self.generation = 0
        """Rises when the database is replaced, after which the places that `read_unsent` gave no longer hold."""
        self._budget = budget
        self._device = device
        self._lock = threading.RLock()
        self._disk: OutboxDatabase | None = None
        self._memory: OutboxDatabase | None = None
        """Takes the place of `_disk` while the disk takes no writes."""
        self._disk_retry = Backoff(DISK_RETRY_SECONDS, DISK_RETRY_SECONDS)
        self._disk_error = ""
        self._damage_fault: DeviceFault | None = None
        self._peak_bytes = _MIN_BUDGET_BYTES
        try:
            self._open_disk()
        except (OSError, sqlite3.Error) as error:
            self._move_to_memory(error)
        self._run(self._start_epoch)

    def close(self) -> None:
        with self._lock:
            self.retry_disk(at_once=True)
            for database in (self._disk, self._memory):
                if database:
                    database.close()

    @property
    def state(self) -> DeviceState:
        return self._database.state

    @property
    def newest(self) -> NewestDiagnosis | None:
        return self._database.newest

    @property
    def queued(self) -> int:
        """The number of unsent messages."""
        return self._run(lambda database: database.queued)

    @property
    def full(self) -> bool:
        """Whether nothing more should be added until the broker has taken some."""
        return not self.may_drop_unsent and self._run(lambda database: database.size > database.budget)

    @property
    def is_on_disk(self) -> bool:
        """Whether what is written now will outlive a restart."""
        return self._memory is None

    @property
    def is_history_missing(self) -> bool:
        """Whether the file cannot be opened, so that `state` lacks whatever it holds."""
        with self._lock:
            return self._disk is None

    @property
    def fault(self) -> DeviceFault | None:
        if self._memory:
            text = f"the disk takes no writes ({self._disk_error}), so results wait in memory; free some space"
            return DeviceFault("disk_unwritable", text)
        if self._database.budget < self._budget and free_bytes(self.path.parent) < DISK_RESERVE_BYTES:
            return DeviceFault(
                "disk_nearly_full", "the disk is nearly full, so the outbox cannot grow; free some space"
            )
        return self._damage_fault

    def write(self, build: Callable[[DeviceState], OutboxEntry]) -> OutboxEntry:
        """Store and return the entry that `build` makes from the device's state.

        If the write fails, a new epoch starts and `build` is called again, so that its ids are from that epoch.
        """

        def attempt(database: OutboxDatabase) -> OutboxEntry:
            if database is self._disk:
                self._fit_budget_to_disk(database)
            entry = build(database.state)
            database.write(entry, may_drop_unsent=self.may_drop_unsent)
            return entry

        return self._run(attempt)

    def is_done(self, receipt: int) -> bool:
        """Whether the picture with this receipt has been diagnosed and stored."""
        return self._run(lambda database: database.is_done(receipt))

    def mark_done(self, receipts: Collection[int]) -> None:
        """Store receipts that come with no diagnosis."""
        self._run(lambda database: database.mark_done(receipts))

    def forget_done(self) -> None:
        """Delete every receipt, so that a folder or a video is diagnosed afresh."""
        self._run(lambda database: database.forget_done())

    def read_unsent(self, kind: QueuedKind, *, after: int, limit: int) -> list[tuple[int, QueuedMessage]]:
        """Return unsent messages, oldest first, each with its place. Pass the last place as `after` to read on."""
        return self._run(lambda database: database.read_unsent(kind, after=after, limit=limit))

    def read_range(self, kind: QueuedKind, epoch: str, first: int, last: int, limit: int) -> list[tuple[int, bytes]]:
        """Return the sequence number and payload of each message, sent or not, from `first` to `last` inclusive."""
        return self._run(lambda database: database.read_range(kind, epoch, first, last, limit))

    def mark_sent(self, messages: Iterable[tuple[QueuedKind, str]]) -> None:
        """Record that the broker has accepted these messages, each given by its kind and id."""
        listed = list(messages)  # The job may run twice.
        self._run(lambda database: database.mark_sent(listed))

    def mark_all_sent(self, kind: QueuedKind) -> int:
        """Stop sending the waiting messages of a kind, and return their number. A reader can still ask for them."""
        return self._run(lambda database: database.mark_all_sent(kind))

    def retry_disk(self, *, at_once: bool = False) -> None:
        """Move back from memory to the disk if it takes writes again. It is tried once in DISK_RETRY_SECONDS."""
        with self._lock:
            memory = self._memory
            if not memory or not (at_once or self._disk_retry.due):
                return
            self._disk_retry.fail()
            try:
                self._copy_to_disk(memory)
            except (OSError, OutboxError, *SQLITE_ERRORS):
                return
            self._memory = None
            self.generation += 1
            memory.close()
            log.info("the disk takes writes again")

    @property
    def _database(self) -> OutboxDatabase:
        """The database in use."""
        with self._lock:
            database = self._memory or self._disk
        assert database
        return database

    def _run(self, job: Callable[[OutboxDatabase], _Result]) -> _Result:
        """Run `job` on the database in use. If that is damaged or its disk fails, run it again on its replacement."""
        with self._lock:
            while not self._memory:
                disk = self._database
                try:
                    try:
                        return job(disk)
                    except SQLITE_ERRORS as error:
                        if not disk.is_damaged(error):
                            raise
                        self._replace_damaged(disk, error)
                except (OSError, sqlite3.OperationalError) as error:
                    self._move_to_memory(error)
            return job(self._memory)

    def _start_epoch(self, database: OutboxDatabase) -> None:
        if database is self._disk:
            self._fit_budget_to_disk(database)
        database.set_state(self._apply_name(database, database.state.in_new_epoch()))

    def _apply_name(self, database: OutboxDatabase, state: DeviceState) -> DeviceState:
        """Return `state` as it is under the device's present name, and log a change of name."""
        if self._device is None or (state.device == self._device and not state.former_names):
            return state
        if state.device not in (None, self._device):
            log.warning(
                "%s was last used by %s, whose diseases and ignored spots are set aside. Any unsent results go out "
                "under that name",
                self.path.parent,
                state.device,
            )
        return state.under_name(self._device, database.list_unsent_epochs())

    def _fit_budget_to_disk(self, disk: OutboxDatabase) -> None:
        """Lower the budget on a crowded disk, so that the file stops growing and new messages reuse its pages."""
        self._peak_bytes = max(self._peak_bytes, min(disk.size, disk.budget))
        spare_bytes = max(free_bytes(self.path.parent) - DISK_RESERVE_BYTES, 0)
        disk.budget = min(self._budget, self._peak_bytes + spare_bytes)

    def _open_disk(self) -> OutboxDatabase:
        """Open the file as `_disk`. Raises `OutboxError` for a user's mistake, and other errors if the disk fails."""
        disk = self._connect_to_file()
        try:
            disk.open()
        except NewerFormatError as error:
            disk.close()
            raise OutboxError(f"{self.path}: {error}") from None
        except SQLITE_ERRORS as error:
            if disk.is_damaged(error):
                return self._replace_damaged(disk, error)
            disk.close()
            if "locked" in str(error):  # Python 3.10 gives no error code.
                raise OutboxError(
                    f"{self.path.parent}: another leafedge daemon is using this state_dir; "
                    "stop it, or give each its own"
                ) from None
            raise
        self._disk = disk
        return disk

    def _connect_to_file(self) -> OutboxDatabase:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o640)
            return OutboxDatabase(self.path, self._budget)
        except (OSError, sqlite3.Error) as error:
            if isinstance(error, OSError) and error.errno in _DISK_FAILURES:
                raise
            reason = _describe_error(error)
            raise OutboxError(f"state_dir: {self.path.parent}: {reason}; name a folder that you may write to") from None

    def _replace_damaged(self, damaged: OutboxDatabase, error: Exception) -> OutboxDatabase:
        """Set the damaged file aside, and open a new one that holds what could be read of it."""
        aside = self.path.with_name(f"outbox.damaged-{secrets.token_hex(4)}.sqlite")
        set_aside(self.path, aside)
        self._damage_fault = DeviceFault(
            "outbox_damaged",
            f"its database was damaged ({error}) and is kept as {aside.name}; a new one holds what was left",
        )
        self.generation += 1
        self._disk = None
        # The new one is closed first, since closing the old may remove the write-ahead log that had its name.
        with closing(damaged), closing(self._open_disk()) as fresh:
            self._disk = None
            # The state has a write of its own, so that it is saved even if there is no room for the messages.
            with suppress(sqlite3.OperationalError):
                fresh.write(OutboxEntry(damaged.state.in_new_epoch()))
                fresh.copy_from(damaged, fresh.state)
        return self._open_disk()

    def _move_to_memory(self, error: Exception) -> None:
        self._disk_error = _describe_error(error)
        self._disk_retry.fail()
        memory = OutboxDatabase(None, min(self._budget, MEMORY_BUDGET_BYTES))
        memory.open()
        if self._disk:
            memory.copy_from(self._disk, self._disk.state.in_new_epoch(), unsent_text_only=True)
        self._memory = memory
        self.generation += 1

    def _copy_to_disk(self, memory: OutboxDatabase) -> None:
        disk = self._disk
        if disk is None:  # The file could not be read before, so memory started without its history.
            disk = self._open_disk()
            earlier = self._apply_name(disk, disk.state.in_new_epoch())
            memory.write(OutboxEntry(memory.state.with_history(earlier)))
        self._fit_budget_to_disk(disk)
        if disk.state.device != memory.state.device:
            disk.set_state(memory.state)
        disk.copy_from(memory, memory.state)


def _describe_error(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
