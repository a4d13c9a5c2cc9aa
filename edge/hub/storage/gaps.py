"""Tracks the ranges of each device's sequence numbers that the hub has not received.

These functions take a connection, so that each is part of its caller's transaction.
"""

from sqlite3 import Connection
from typing import Literal, NamedTuple

MAX_COMPLETE_STREAMS = 16
"""For each device. Older streams with no gap are forgotten, and `resume_stream` takes one up again."""
# Past any of these limits, the oldest are given up.
MAX_STREAMS_PER_DEVICE = 1000
MAX_GAPS_PER_STREAM = 1000
MAX_LOST_PER_DEVICE = 100

LOST_TABLE = """
CREATE TABLE lost (device TEXT, kind TEXT, epoch TEXT, first INTEGER, last INTEGER, UNIQUE (device, kind, epoch, first))
"""
"""The ranges that a device was asked for and did not hold. Another card with its name may still hold them."""
SCHEMA = f"""
{LOST_TABLE};
CREATE TABLE streams (device TEXT, kind TEXT, epoch TEXT, highest INTEGER, UNIQUE (device, kind, epoch));
CREATE TABLE gaps (device TEXT, kind TEXT, epoch TEXT, first INTEGER, last INTEGER,
                   PRIMARY KEY (device, kind, epoch, first)) WITHOUT ROWID
"""
_MAX_SEQUENCE = 10**18
_MATCH_STREAM = "device = ? AND kind = ? AND epoch = ?"

StreamKind = Literal["diagnosis", "alert"]


class Stream(NamedTuple):
    """One numbered sequence of messages. A device starts a new epoch, from 1, whenever its daemon starts."""

    device: str
    kind: StreamKind
    epoch: str


def resume_stream(connection: Connection, stream: Stream, highest_stored: int) -> None:
    """Make sure that a stream is tracked. One that was forgotten had no gap up to its highest stored message."""
    if connection.execute("INSERT OR IGNORE INTO streams VALUES (?, ?, ?, ?)", (*stream, highest_stored)).rowcount:
        _drop_oldest_streams(connection, stream.device)


def record_arrival(connection: Connection, stream: Stream, sequence: int) -> None:
    """Record that a message has arrived. Any numbers that it skipped become a gap."""
    highest = _raise_highest(connection, stream, sequence)
    close_gap(connection, stream, min(sequence, highest + 1), sequence)
    if sequence > highest + 1:
        _open_gap(connection, stream, highest + 1, sequence - 1)


def record_newest(connection: Connection, stream: Stream, newest: int) -> None:
    """Record that a device is adding to a stream and has reached `newest`. What has not arrived becomes a gap."""
    highest = _raise_highest(connection, stream, newest)
    close_gap(connection, stream, highest + 1, _MAX_SEQUENCE)
    if newest > highest:
        _open_gap(connection, stream, highest + 1, newest)


def record_end_of_epoch(connection: Connection, stream: Stream) -> None:
    """Record that a device has left a stream. Nothing says how far it got, so all the rest of it becomes a gap."""
    highest = _raise_highest(connection, stream, 0)
    close_gap(connection, stream, highest + 1, _MAX_SEQUENCE)
    _open_gap(connection, stream, highest + 1, _MAX_SEQUENCE)


def close_gap(connection: Connection, stream: Stream, first: int, last: int) -> None:
    """Stop waiting for the numbers from `first` to `last`, because they have arrived or never will."""
    overlapping = f"FROM gaps WHERE {_MATCH_STREAM} AND first <= ? AND last >= ?"
    rows = connection.execute(f"SELECT first, last {overlapping}", (*stream, last, first)).fetchall()
    if rows:
        connection.execute(f"DELETE {overlapping}", (*stream, last, first))
    for gap_first, gap_last in rows:
        if gap_first < first:
            _open_gap(connection, stream, gap_first, first - 1)
        if gap_last > last:
            _open_gap(connection, stream, last + 1, gap_last)


def give_up_gap(connection: Connection, stream: Stream, first: int, last: int) -> None:
    """Stop waiting for the numbers from `first` to `last`, and remember as lost those that were known to exist."""
    connection.execute(
        f"INSERT OR REPLACE INTO lost SELECT device, kind, epoch, max(first, ?4), min(last, ?5) FROM gaps "
        f"WHERE device = ?1 AND kind = ?2 AND epoch = ?3 AND first <= ?5 AND last >= ?4 AND last < {_MAX_SEQUENCE}",
        (*stream, first, last),
    )
    connection.execute(
        "DELETE FROM lost WHERE rowid IN "
        "(SELECT rowid FROM lost WHERE device = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
        (stream.device, MAX_LOST_PER_DEVICE),
    )
    close_gap(connection, stream, first, last)


def reopen_lost(connection: Connection, device: str, epoch: str | None = None) -> None:
    """Wait again for what was lost of one epoch or of all, because a card has come that may hold it."""
    lost = "FROM lost WHERE device = ?1 AND epoch = coalesce(?2, epoch)"
    for kind, lost_epoch, first, last in connection.execute(
        f"SELECT kind, epoch, first, last {lost}", (device, epoch)
    ).fetchall():
        stream = Stream(device, kind, lost_epoch)
        close_gap(connection, stream, first, last)
        _open_gap(connection, stream, first, last)
    connection.execute(f"DELETE {lost}", (device, epoch))


def find_oldest_gap(connection: Connection, stream: Stream) -> tuple[int, int] | None:
    """Return the first and last numbers of the stream's oldest gap, if it has any."""
    sql = f"SELECT first, last FROM gaps WHERE {_MATCH_STREAM} ORDER BY first LIMIT 1"
    row = connection.execute(sql, stream).fetchone()
    return (row[0], row[1]) if row else None


def count_missing(connection: Connection, device: str, kind: StreamKind) -> int:
    """Count the messages that a device is known to have made, and that have not arrived."""
    sql = "SELECT total(last - first + 1) FROM gaps WHERE device = ? AND kind = ? AND last < ?"
    return int(connection.execute(sql, (device, kind, _MAX_SEQUENCE)).fetchone()[0])


def list_incomplete_streams(connection: Connection) -> list[Stream]:
    return [Stream(*row) for row in connection.execute("SELECT DISTINCT device, kind, epoch FROM gaps")]


def _raise_highest(connection: Connection, stream: Stream, sequence: int) -> int:
    """Raise the stream's highest known number to at least `sequence`, and return what it was before."""
    resume_stream(connection, stream, 0)
    (highest,) = connection.execute(f"SELECT highest FROM streams WHERE {_MATCH_STREAM}", stream).fetchone()
    if sequence > highest:
        connection.execute(f"UPDATE streams SET highest = ? WHERE {_MATCH_STREAM}", (sequence, *stream))
    return int(highest)


def _drop_oldest_streams(connection: Connection, device: str) -> None:
    has_gap = "EXISTS (SELECT 1 FROM gaps WHERE (device, kind, epoch) = (streams.device, streams.kind, streams.epoch))"
    for condition, limit in ((f"NOT {has_gap}", MAX_COMPLETE_STREAMS), ("true", MAX_STREAMS_PER_DEVICE)):
        sql = f"SELECT device, kind, epoch FROM streams WHERE device = ? AND {condition} ORDER BY rowid DESC"
        for row in connection.execute(f"{sql} LIMIT -1 OFFSET ?", (device, limit)).fetchall():
            connection.execute(f"DELETE FROM streams WHERE {_MATCH_STREAM}", tuple(row))
            connection.execute(f"DELETE FROM gaps WHERE {_MATCH_STREAM}", tuple(row))


def _open_gap(connection: Connection, stream: Stream, first: int, last: int) -> None:
    """Add a gap, and drop the stream's oldest if it now has too many."""
    connection.execute("INSERT INTO gaps VALUES (?, ?, ?, ?, ?)", (*stream, first, last))
    connection.execute(
        f"DELETE FROM gaps WHERE {_MATCH_STREAM} AND first <= "
        f"(SELECT first FROM gaps WHERE {_MATCH_STREAM} ORDER BY first DESC LIMIT 1 OFFSET {MAX_GAPS_PER_STREAM})",
        (*stream, *stream),
    )
