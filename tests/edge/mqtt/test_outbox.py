import sqlite3
from contextlib import closing

import pytest

from edge.mqtt.outbox import FILE_NAME, Outbox, OutboxError
from tests.device import store


def opened(folder, budget=10**6):
    return closing(Outbox(folder, budget=budget))


def waiting(outbox, kind):
    return [sequence for sequence, _ in outbox.unsent(kind, after=0, through=10**6, limit=10**6)]


def test_ids_receipts_and_unsent_messages_outlive_a_restart(tmp_path):
    with opened(tmp_path) as outbox:
        ids = [store(outbox, receipt=7), store(outbox)]
        outbox.mark_sent([("diagnosis", 2), ("photo", 1), ("photo", 2)])
    with opened(tmp_path) as outbox, opened(tmp_path / "other") as other:
        assert [*ids, outbox.next_id] == [f"{outbox.epoch}-{number}" for number in (1, 2, 3)]
        assert (waiting(outbox, "diagnosis"), outbox.queued) == ([1], 1)
        assert outbox.is_done(7) and not outbox.is_done(8)
        assert other.epoch != outbox.epoch


def test_photo_is_not_done_if_its_diagnosis_was_not_stored(tmp_path):
    with opened(tmp_path) as outbox:
        outbox._db.execute("PRAGMA max_page_count = 20")  # A disk that fills up.
        with pytest.raises(OutboxError, match="free space"):
            store(outbox, photo=bytes(200_000), receipt=7)
    with opened(tmp_path) as outbox:
        assert (outbox.is_done(7), outbox.queued, outbox.newest) == (False, 0, None)


def test_over_budget_drops_oldest_photos_and_never_a_diagnosis(tmp_path):
    with opened(tmp_path, budget=35_000) as outbox:
        for _ in range(5):
            store(outbox, photo=bytes(10_000))
        assert (waiting(outbox, "photo"), outbox.dropped, outbox.full) == ([3, 4, 5], 2, False)
        store(outbox, padding="x" * 40_000)
    with opened(tmp_path, budget=35_000) as outbox:
        assert (waiting(outbox, "diagnosis"), outbox.dropped, outbox.full) == ([1, 2, 3, 4, 5, 6], 6, True)
        outbox.mark_sent([("diagnosis", 6)])
        assert not outbox.full


def test_sent_messages_leave_no_trace_on_disk(tmp_path):
    with opened(tmp_path) as outbox:
        for sequence in range(1, 51):
            store(outbox, photo=bytes(100_000))
            outbox.mark_sent([("diagnosis", sequence), ("photo", sequence)])
    assert (tmp_path / FILE_NAME).stat().st_size < 200_000


def test_second_user_is_refused_until_the_first_leaves(tmp_path):
    for _ in range(2):
        with opened(tmp_path), pytest.raises(OutboxError, match="another leafedge daemon"):
            Outbox(tmp_path, budget=1)


def test_newer_or_damaged_file_is_refused_and_kept(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(OutboxError, match="upgrade leafedge"):
        Outbox(tmp_path, budget=1)
    (tmp_path / FILE_NAME).write_bytes(b"rubbish" * 1000)
    with pytest.raises(OutboxError, match="damaged"):
        Outbox(tmp_path, budget=1)
    assert (tmp_path / FILE_NAME).read_bytes() == b"rubbish" * 1000
