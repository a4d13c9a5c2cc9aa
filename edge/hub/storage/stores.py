"""Opens the hub's databases together, and keeps the history and the pool within the disk budget."""

from pathlib import Path

from edge.hub.errors import StorageError
from edge.hub.pairing import PHONES_DB, PairingStore
from edge.hub.storage.database import HubDatabase, StorageFault
from edge.hub.storage.history import HISTORY_DB, HistoryStore
from edge.hub.storage.labels import LABELS_DB, LabelStore, inherit_label
from edge.hub.storage.pool import POOL_DB, Picture, PoolStore
from edge.system.board import free_bytes

DISK_RESERVE_BYTES = 100 * 10**6
"""With less than this free on the disk, the history stops growing and leaves the rest to the system and the device."""
EMERGENCY_HISTORY_BYTES = 8 * 10**6
"""The history may always take this much while it is held in memory or the disk is nearly full."""
MIN_HISTORY_BYTES = 4 * 10**6
POOL_FRACTION = 0.4
"""The pool may take this much of what the labelled photos leave of the budget."""
TRIM_TO_FRACTION = 0.95
"""Room is made ahead of need, because on a full disk only the file's freed pages can be written."""
MAX_TRIM_ROUNDS = 20
MAX_PHOTOS_PER_ROUND = 25
ROWS_PER_ROUND = {"diagnoses": 500, "hours": 100, "alerts": 100}


class Stores:
    """The history, the labels, the pool and the pairings. Each has its own file, so damage to one costs no other."""

    def __init__(self, state_dir: Path, *, disk_mb: int) -> None:
        self.budget_bytes = disk_mb * 10**6
        self.history = HistoryStore(HubDatabase(state_dir, HISTORY_DB))
        self.labels = LabelStore(HubDatabase(state_dir, LABELS_DB))
        self.pool = PoolStore(HubDatabase(state_dir, POOL_DB))
        self.pairing = PairingStore(HubDatabase(state_dir, PHONES_DB))
        self._databases = (self.history.database, self.labels.database, self.pool.database, self.pairing.database)

    @property
    def faults(self) -> list[StorageFault]:
        return sorted({database.fault for database in self._databases if database.fault})

    @property
    def pool_has_disk(self) -> bool:
        database = self.pool.database
        return not database.in_memory and free_bytes(database.path.parent) >= DISK_RESERVE_BYTES

    def add_to_pool(self, picture: Picture, jpeg: bytes) -> bool:
        """Offer a picture to the pool, and return whether it stays there. Raises `StorageError`."""
        if not self.pool_has_disk:
            raise StorageError(f"{self.pool.database.path}: the disk is full or cannot be written")
        is_new = not self.pool.find(picture.key)
        self.pool.add(picture, jpeg)
        if not self._trim_pool(picture.crop) and is_new:
            self.pool.remove(picture.key)
        return self.pool.find(picture.key) is not None

    def run_maintenance(self) -> None:
        """Retry any file that has a fault, and trim the pool and the history. Raises `StorageError`."""
        for database in self._databases:
            database.retry_disk()
        self._trim_pool("")
        history = self.history.database
        history_budget = self.budget_bytes - self.labels.database.file_bytes() - self.pool.database.file_bytes()
        trim_history(history, compute_history_limit(history, history_budget))

    def close(self) -> None:
        for database in self._databases:
            database.close()

    def _trim_pool(self, crop: str) -> bool:
        """A frame that is labelled healthy stays, because its tiles have that label too and are stored only here."""
        limit_bytes = int((self.budget_bytes - self.labels.database.file_bytes()) * POOL_FRACTION)
        return self.pool.make_room(crop, limit_bytes, lambda frame: bool(inherit_label(self.labels.find(frame))))


def compute_history_limit(history: HubDatabase, budget_bytes: int) -> int:
    """Return how many bytes the history may take: its budget, or less while the disk is unusable or nearly full."""
    if history.in_memory:
        return EMERGENCY_HISTORY_BYTES
    if free_bytes(history.path.parent) < DISK_RESERVE_BYTES:
        return max(min(budget_bytes, history.file_bytes()), EMERGENCY_HISTORY_BYTES)
    return max(budget_bytes, MIN_HISTORY_BYTES)


def trim_history(history: HubDatabase, limit_bytes: int) -> None:
    """Delete the oldest photos while they take over half of the limit, and after that the oldest diagnoses.

    One call does a bounded amount of work, so that a budget that is cut by gigabytes does not stall the page.
    """
    photos_per_round = min(MAX_PHOTOS_PER_ROUND, max(1, limit_bytes // 10**7))
    for _ in range(MAX_TRIM_ROUNDS):
        if history.used_bytes() <= limit_bytes * TRIM_TO_FRACTION:
            break
        photo_bytes = history.query("SELECT total(size) FROM photos")[0][0]
        if photo_bytes > limit_bytes / 2:
            _delete_oldest(history, "photos", photos_per_round)
        else:
            # Hourly counts and alerts are small, so they go only when they outnumber the diagnoses that are left.
            longest_table = max(ROWS_PER_ROUND, key=lambda table: _estimate_rows(history, table))
            _delete_oldest(history, longest_table, ROWS_PER_ROUND[longest_table])
    if history.file_bytes() > limit_bytes:
        with history.transaction() as connection:
            connection.executescript("PRAGMA incremental_vacuum(2000)")


def _estimate_rows(history: HubDatabase, table: str) -> int:
    """Estimate a table's length from its range of row ids, which is much quicker than counting."""
    span = history.query(f"SELECT (SELECT max(rowid) FROM {table}) - (SELECT min(rowid) FROM {table}) + 1")[0][0]
    return int(span or 0)


def _delete_oldest(history: HubDatabase, table: str, count: int) -> None:
    history.query(f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} ORDER BY rowid LIMIT ?)", count)
