"""Where a device's messages wait for the broker. It goes on working when its disk or its database fails."""

import errno
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from edge.outbox.database import OutboxDatabase, OutboxError
from edge.outbox.entries import DeviceState, NewestDiagnosis, OutboxEntry, Queued, QueuedMessage, new_epoch
from edge.system.board import DISK_RESERVE, free_bytes
from edge.system.sqlite import SQLITE_ERRORS, set_aside

log = logging.getLogger(__name__)

FILE_NAME = "outbox.sqlite"
MEMORY_BUDGET = 8 * 10**6
RETRY = 30.0
"""Seconds between tries of a disk that has failed."""
_LEAST_ROOM = 2 * 10**6
_FAILING_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO)
_Result = TypeVar("_Result")


class Outbox:
    """One SQLite file, locked against other processes while it is open. Threads may share it.

    A damaged file is set aside, and what can be read of it is carried into a new one. While the disk takes no
    writes, messages wait in memory. Either starts a new epoch, so that no id is ever used twice.
    """

    def __init__(self, folder: Path, *, budget: int) -> None:
        self.path, self._budget = folder / FILE_NAME, budget
        self.droppable = False
        """Whether old unsent diagnoses may make way for new ones, as a scene that will not wait needs."""
        self.generation = 0
        """Rises when the places that `unsent` gave no longer hold."""
        self._turn = threading.RLock()
        self._disk: OutboxDatabase | None = None
        self._memory: OutboxDatabase | None = None
        self._damage = self._failure = ""
        self._retry_at, self._high_water = 0.0, _LEAST_ROOM
        try:
            self._open_disk()
        except (OSError, sqlite3.Error) as error:
            self._move_to_memory(error)

    def close(self) -> None:
        with self._turn:
            self.mend(at_once=True)
            for store in filter(None, (self._disk, self._memory)):
                store.close()

    @property
    def notes(self) -> DeviceState:
        return self._store.notes

    @property
    def newest(self) -> NewestDiagnosis | None:
        return self._store.newest

    @property
    def queued(self) -> int:
        return self._use(lambda store: store.queued)

    @property
    def full(self) -> bool:
        """Whether nothing more should be added until the broker has taken some."""
        return not self.droppable and self._use(lambda store: store.size > store.budget)

    @property
    def fault(self) -> str | None:
        if self._memory:
            return f"the disk takes no writes ({self._failure}), so results wait in memory; free some space"
        if self._store.budget < self._budget and free_bytes(self.path.parent) < DISK_RESERVE:
            return "the disk is nearly full, so the outbox cannot grow; free some space"
        return self._damage or None

    def write(self, build: Callable[[DeviceState], OutboxEntry]) -> OutboxEntry:
        """`build` is called again if the epoch changes on the way."""

        def attempt(store: OutboxDatabase) -> OutboxEntry:
            if store is self._disk:
                self._fit_to_disk(store)
            entry = build(store.notes)
            store.write(entry, droppable=self.droppable)
            return entry

        return self._use(attempt)

    def is_done(self, receipt: int) -> bool:
        return self._use(lambda store: store.is_done(receipt))

    def unsent(self, kind: Queued, *, after: int, limit: int) -> list[tuple[int, QueuedMessage]]:
        return self._use(lambda store: store.unsent(kind, after=after, limit=limit))

    def held(self, kind: Queued, epoch: str, first: int, last: int, limit: int) -> list[tuple[int, bytes]]:
        return self._use(lambda store: store.held(kind, epoch, first, last, limit))

    def mark_sent(self, messages: Iterable[tuple[Queued, str]]) -> None:
        listed = list(messages)
        self._use(lambda store: store.mark_sent(listed))

    def mend(self, *, at_once: bool = False) -> None:
        """Go back to the disk, if it had failed and now has room."""
        with self._turn:
            if not (memory := self._memory) or not (at_once or time.monotonic() >= self._retry_at):
                return
            self._retry_at = time.monotonic() + RETRY
            try:
                known, disk, notes = self._disk is not None, self._disk or self._open_disk(), memory.notes
                if not known and disk.notes.diagnoses:  # Memory began knowing nothing.
                    notes = replace(notes, standing=disk.notes.standing, ignored=disk.notes.ignored)
                self._fit_to_disk(disk)
                disk.absorb(memory, notes)
            except (OSError, OutboxError, *SQLITE_ERRORS):
                return
            self._memory = None
            self.generation += 1
            memory.close()
            log.info("the disk takes writes again")

    @property
    def _store(self) -> OutboxDatabase:
        with self._turn:
            store = self._memory or self._disk
        assert store
        return store

    def _use(self, job: Callable[[OutboxDatabase], _Result]) -> _Result:
        with self._turn:
            while (store := self._store) is not self._memory:
                try:
                    try:
                        return job(store)
                    except SQLITE_ERRORS as error:
                        if not store.is_damaged(error):
                            raise
                        self._set_aside(store, error)
                except (OSError, sqlite3.OperationalError) as error:
                    self._move_to_memory(error)
            return job(store)

    def _fit_to_disk(self, store: OutboxDatabase) -> None:
        """On a crowded disk the file stops growing, and new messages take the pages of old photos."""
        self._high_water = max(self._high_water, min(store.size, store.budget))
        store.budget = min(self._budget, self._high_water + max(free_bytes(self.path.parent) - DISK_RESERVE, 0))

    def _open_disk(self) -> OutboxDatabase:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o640)
            store = OutboxDatabase(self.path, self._budget)
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "errno", None) in _FAILING_DISK:
                raise
            reason = getattr(error, "strerror", error)
            raise OutboxError(f"state_dir: {self.path.parent}: {reason}; name a folder that you may write to") from None
        try:
            store.open()
        except OutboxError as error:
            store.close()
            raise OutboxError(f"{self.path}: {error}") from None
        except SQLITE_ERRORS as error:
            if store.is_damaged(error):
                return self._set_aside(store, error)
            store.close()
            if "locked" in str(error):
                raise OutboxError(
                    f"{self.path.parent}: another leafedge daemon is using this state_dir; "
                    "stop it, or give each its own"
                ) from None
            raise
        self._disk = store
        return store

    def _set_aside(self, damaged: OutboxDatabase, error: Exception) -> OutboxDatabase:
        aside = self.path.with_name(f"outbox.damaged-{new_epoch()}.sqlite")
        set_aside(self.path, aside)
        self._damage = f"its database was damaged ({error}) and is kept as {aside.name}; a new one holds what was left"
        self.generation += 1
        self._disk = None
        # The new one is closed first, since closing the old may remove the log that had its name.
        with closing(damaged), closing(self._open_disk()) as fresh:
            self._disk = None
            with suppress(sqlite3.OperationalError):  # With no room for a copy, the standing matters most.
                fresh.write(OutboxEntry(damaged.notes.in_new_epoch()))
                fresh.absorb(damaged, fresh.notes)
        return self._open_disk()

    def _move_to_memory(self, error: Exception) -> None:
        self._failure = str(getattr(error, "strerror", None) or error)
        self._retry_at = time.monotonic() + RETRY
        memory = OutboxDatabase(None, min(self._budget, MEMORY_BUDGET))
        memory.open()
        if self._disk:
            memory.absorb(self._disk, self._disk.notes.in_new_epoch(), urgent=True)
        self._memory = memory
        self.generation += 1
