import sqlite3
from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from edge.hub.storage import gaps
from edge.hub.storage.gaps import Stream
from tests.edge.hub.helpers import make_diagnosis

STREAM = Stream("bed", "diagnosis", "a")


@given(st.lists(st.tuples(st.sampled_from(["arrival", "newest", "end_of_epoch"]), st.integers(1, 25)), min_size=1))
def test_gaps_are_exactly_what_has_not_arrived(events):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(gaps.SCHEMA)
        for event, number in events:
            if event == "arrival":
                gaps.record_arrival(connection, STREAM, number)
            elif event == "newest":
                gaps.record_newest(connection, STREAM, number)
            else:
                gaps.record_end_of_epoch(connection, STREAM)
        highest = max([number for event, number in events if event != "end_of_epoch"], default=0)
        gaps.record_newest(connection, STREAM, highest)
        ranges = connection.execute("SELECT first, last FROM gaps").fetchall()
    missing = [number for first, last in ranges for number in range(first, last + 1)]
    assert missing == [number for number in range(1, highest + 1) if ("arrival", number) not in events]


def test_gaps_and_epochs_are_bounded(stores, monkeypatch):
    monkeypatch.setattr(gaps, "MAX_GAPS_PER_STREAM", 5)
    monkeypatch.setattr(gaps, "MAX_STREAMS_PER_DEVICE", 20)
    stores.history.add_diagnoses(
        "bed", [make_diagnosis(f"{epoch:x}-{2 * n}") for epoch in range(40) for n in range(1, 9)]
    )
    assert len(stores.history.database.query("SELECT * FROM gaps")) == gaps.MAX_STREAMS_PER_DEVICE * 5
