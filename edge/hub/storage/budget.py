"""Keeping the history within its share of the disk. Labelled photos are never given up, so they come off its share."""

from edge.hub.storage.database import Database
from edge.system.board import free_bytes

RESERVE = 100 * 10**6
"""With less than this free on the disk, the history stops growing and leaves the rest to the system and the device."""
_LEAST = 8 * 10**6
_SLACK = 0.95
"""Room is made ahead of need, because on a full disk only freed pages can be written."""
_ROWS = {"diagnoses": 500, "hours": 100, "alerts": 100}
_MAX_ROUNDS = 20


def allowance(history: Database, budget: int) -> int:
    if history.in_memory:
        return _LEAST
    if free_bytes(history.path.parent) < RESERVE:
        return max(min(budget, history.sizes()[1]), _LEAST)
    return max(budget, _LEAST // 2)


def trim(history: Database, allowed: int) -> None:
    """Give up the oldest photos while they take over half of `allowed`, and then the oldest diagnoses.

    One call does a bounded amount of work, so that a budget cut by gigabytes does not stall the page.
    """
    for _ in range(_MAX_ROUNDS):
        if history.sizes()[0] <= allowed * _SLACK:
            break
        ((photo_bytes,),) = history.rows("SELECT total(size) FROM photos")
        if photo_bytes > allowed / 2:
            _drop_oldest(history, "photos", min(25, max(1, allowed // 10**7)))
        else:
            _drop_old_rows(history)
    if history.sizes()[1] > allowed:
        with history.transaction() as connection:
            connection.executescript("PRAGMA incremental_vacuum(2000)")


def _drop_old_rows(history: Database) -> None:
    """Hourly counts and alerts are small, and go only when they outnumber the diagnoses that are left."""
    spans = {table: _span(history, table) for table in _ROWS}
    longest = max(spans, key=lambda table: spans[table])
    _drop_oldest(history, longest, _ROWS[longest])


def _span(history: Database, table: str) -> int:
    """Nearly its number of rows, without counting them."""
    ((span,),) = history.rows(f"SELECT (SELECT max(rowid) FROM {table}) - (SELECT min(rowid) FROM {table}) + 1")
    return int(span or 0)


def _drop_oldest(history: Database, table: str, count: int) -> None:
    history.rows(f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} ORDER BY rowid LIMIT ?)", count)
