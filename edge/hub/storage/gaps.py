"""Which places in each device's sequences the hub has not received. Each call is part of its caller's transaction."""

from sqlite3 import Connection
from typing import Literal, NamedTuple

MAX_EPOCHS = 16
MAX_GAPS = 1000
"""For each device, and for each sequence. The oldest are given up."""

Kind = Literal["diagnosis", "alert"]

TABLES = """
CREATE TABLE streams (device TEXT, kind TEXT, epoch TEXT, highest INTEGER, UNIQUE (device, kind, epoch));
CREATE TABLE gaps (device TEXT, kind TEXT, epoch TEXT, first INTEGER, last INTEGER,
                   PRIMARY KEY (device, kind, epoch, first)) WITHOUT ROWID
"""
_END = 10**18
_STREAM = "device = ? AND kind = ? AND epoch = ?"


class Stream(NamedTuple):
    device: str
    kind: Kind
    epoch: str


def expect(connection: Connection, stream: Stream, through: int) -> None:
    """Note that the device is adding to this sequence, and has got at least this far."""
    highest = _advance(connection, stream, through)
    close(connection, stream, highest + 1, _END)
    if through > highest:
        _open(connection, stream, highest + 1, through)


def left_behind(connection: Connection, stream: Stream) -> None:
    """The device has begun another epoch, and nothing says how far this one got. So all the rest is a gap."""
    highest = _advance(connection, stream, 0)
    close(connection, stream, highest + 1, _END)
    _open(connection, stream, highest + 1, _END)


def arrived(connection: Connection, stream: Stream, sequence: int) -> None:
    highest = _advance(connection, stream, sequence)
    close(connection, stream, min(sequence, highest + 1), sequence)
    if sequence > highest + 1:
        _open(connection, stream, highest + 1, sequence - 1)


def close(connection: Connection, stream: Stream, first: int, last: int) -> None:
    """Stop waiting for a stretch, because it has come or never will."""
    overlapping = f"FROM gaps WHERE {_STREAM} AND first <= ? AND last >= ?"
    found = connection.execute(f"SELECT first, last {overlapping}", (*stream, last, first)).fetchall()
    if found:
        connection.execute(f"DELETE {overlapping}", (*stream, last, first))
    for start, end in found:
        if start < first:
            _open(connection, stream, start, first - 1)
        if end > last:
            _open(connection, stream, last + 1, end)


def oldest(connection: Connection, stream: Stream) -> tuple[int, int] | None:
    row = connection.execute(f"SELECT first, last FROM gaps WHERE {_STREAM} ORDER BY first LIMIT 1", stream).fetchone()
    return (row[0], row[1]) if row else None


def incomplete(connection: Connection) -> list[Stream]:
    return [Stream(*row) for row in connection.execute("SELECT DISTINCT device, kind, epoch FROM gaps")]


def _advance(connection: Connection, stream: Stream, sequence: int) -> int:
    """Raise the stream's highest place to `sequence`, and return what it was."""
    row = connection.execute(f"SELECT highest FROM streams WHERE {_STREAM}", stream).fetchone()
    if row is None:
        connection.execute("INSERT INTO streams VALUES (?, ?, ?, ?)", (*stream, sequence))
        surplus = "SELECT device, kind, epoch FROM streams WHERE device = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        for old in connection.execute(surplus, (stream.device, MAX_EPOCHS)).fetchall():
            connection.execute(f"DELETE FROM streams WHERE {_STREAM}", tuple(old))
            connection.execute(f"DELETE FROM gaps WHERE {_STREAM}", tuple(old))
        return 0
    if sequence > row[0]:
        connection.execute(f"UPDATE streams SET highest = ? WHERE {_STREAM}", (sequence, *stream))
    return int(row[0])


def _open(connection: Connection, stream: Stream, first: int, last: int) -> None:
    connection.execute("INSERT INTO gaps VALUES (?, ?, ?, ?, ?)", (*stream, first, last))
    connection.execute(
        f"DELETE FROM gaps WHERE {_STREAM} AND first <= "
        f"(SELECT first FROM gaps WHERE {_STREAM} ORDER BY first DESC LIMIT 1 OFFSET {MAX_GAPS})",
        (*stream, *stream),
    )
