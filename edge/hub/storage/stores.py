"""The hub's three databases. They are separate so that damage to the busy one costs no label and no pairing."""

from pathlib import Path

from edge.hub.pairing import PHONES, Pairing
from edge.hub.storage import budget
from edge.hub.storage.database import Database, Fault
from edge.hub.storage.history import HISTORY, History
from edge.hub.storage.labels import LABELS, Labels


class Stores:
    def __init__(self, state_dir: Path, *, disk_mb: int) -> None:
        self.budget = disk_mb * 10**6
        self._databases = [Database(state_dir, kind) for kind in (HISTORY, LABELS, PHONES)]
        self.history = History(self._databases[0])
        self.labels = Labels(self._databases[1])
        self.pairing = Pairing(self._databases[2])

    @property
    def faults(self) -> list[Fault]:
        return sorted({database.fault for database in self._databases if database.fault})

    def tidy(self) -> None:
        """Leave memory for the disk if that works again, and keep to the budget. Raises `StorageError`."""
        for database in self._databases:
            database.try_the_file_again()
        history, labelled = self.history.database, self.labels.database.sizes()[1]
        budget.trim(history, budget.allowance(history, self.budget - labelled))

    def close(self) -> None:
        for database in self._databases:
            database.close()
