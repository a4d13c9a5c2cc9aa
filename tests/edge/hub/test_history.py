import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.hub.errors import Refusal, StorageError
from edge.hub.storage import budget, gaps
from edge.hub.storage.gaps import Stream
from edge.hub.storage.history import HISTORY
from edge.hub.storage.labels import make_label
from edge.hub.storage.stores import Stores
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health
from edge.mqtt.messages import Alert
from tests.edge.hub.hubs import alert_message, health_message, reading

STREAM = Stream("bed", "diagnosis", "a")
RUST = make_label(decode_message(health_message(), Health), "diseased", ["bean_rust"])


def ids(stores, **how):
    return [one.id for one in stores.history.readings("bed", 100, **how)]


def size_on_disk(stores):
    stores.history.database.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    return sum(file.stat().st_size for file in stores.history.database.path.parent.iterdir())


@given(st.lists(st.tuples(st.sampled_from(["arrived", "expect", "left_behind"]), st.integers(1, 25)), min_size=1))
def test_gaps_are_exactly_what_has_not_arrived(steps):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(gaps.TABLES)
        for step, number in steps:
            getattr(gaps, step)(connection, STREAM, *[number][: step != "left_behind"])
        top = max([number for step, number in steps if step != "left_behind"], default=0)
        gaps.expect(connection, STREAM, top)
        missing = [
            n for first, last in connection.execute("SELECT first, last FROM gaps") for n in range(first, last + 1)
        ]
    assert missing == [n for n in range(1, top + 1) if ("arrived", n) not in steps]


def test_gaps_and_epochs_are_bounded(stores, monkeypatch):
    monkeypatch.setattr(gaps, "MAX_GAPS", 5)
    stores.history.add_readings("bed", [reading(f"{epoch:x}-{2 * n}") for epoch in range(40) for n in range(1, 9)])
    assert len(stores.history.database.rows("SELECT * FROM gaps")) == gaps.MAX_EPOCHS * 5


def test_history_is_in_order_of_id_whatever_the_clock_did_and_drops_repeats(stores):
    times = {"a-1": 5000, "a-4": 100, "a-2": 9000, "a-3": 50, "b-1": 20_000, "a-5": 30_000}
    for _ in range(2):
        stores.history.add_readings("bed", [reading(identifier, at) for identifier, at in times.items()])
    assert ids(stores) == ["a-5", "b-1", "a-4", "a-3", "a-2", "a-1"]
    assert ids(stores, before="a-4") == ["a-3", "a-2", "a-1"]
    assert sum(healthy for _, _, healthy, _ in stores.history.hours("bed", 0)) == 6


def test_marking_an_alert_marks_the_earlier_ones_seen(stores):
    for number in (1, 2, 3):
        stores.history.add_alert("bed", decode_message(alert_message(f"a-{number}"), Alert))
    stores.history.mark_alert("bed", "a-2", "treated")
    assert [mark for _, mark in stores.history.alerts("bed", 9)] == [None, "treated", "seen"]


def test_budget_takes_old_photos_first_and_never_a_labelled_one(stores):
    photo = bytes(200_000)
    for number in range(1, 151):
        stores.history.add_readings("bed", [reading(f"a-{number}")])
        stores.history.add_photo("bed", f"a-{number}", photo)
        if number <= 20:
            stores.labels.add("bed", f"a-{number}", RUST, photo, budget=stores.budget)
        stores.tidy()
    assert size_on_disk(stores) <= stores.budget
    assert stores.history.reading("bed", "a-1") and not stores.history.photo("bed", "a-21")
    assert stores.history.photo("bed", "a-150") == stores.labels.photo("bed", "a-1") == photo


def test_budget_takes_old_diagnoses_before_the_last_photos(stores):
    stores.history.add_readings("bed", [reading(f"a-{number}", source="x" * 500) for number in range(1, 3001)])
    stores.history.add_photo("bed", "a-3000", bytes(100_000))
    budget.trim(stores.history.database, 10**6)
    assert size_on_disk(stores) < 1.1 * 10**6
    assert stores.history.photo("bed", "a-3000") and ids(stores)[0] == "a-3000"
    assert not stores.history.reading("bed", "a-1")


def test_history_stops_growing_on_a_crowded_disk(stores, monkeypatch):
    monkeypatch.setattr(budget, "free_bytes", lambda _: 0)
    assert budget.allowance(stores.history.database, 10**9) < 10**7


def test_labels_past_their_share_are_refused_but_can_be_changed(stores):
    stores.labels.add("bed", "a-1", RUST, bytes(700_000), budget=10**6)
    with pytest.raises(Refusal, match="labels_full"):
        stores.labels.add("bed", "a-2", RUST, bytes(200_000), budget=10**6)
    stores.labels.add("bed", "a-1", RUST, bytes(700_000), budget=10**6)
    assert stores.labels.count() == 1


def test_write_that_found_no_room_stays_a_gap(stores):
    database = stores.history.database
    stores.history.add_readings("bed", [reading("a-1")])
    database.rows("PRAGMA max_page_count = 1")
    with pytest.raises(StorageError):
        stores.history.add_readings("bed", [reading("a-2", source="x" * 4096)])
    assert (stores.faults, ids(stores)) == (["unwritable"], ["a-1"])
    database.rows("PRAGMA max_page_count = 100000")
    stores.history.add_readings("bed", [reading("a-3")])
    with database.transaction() as connection:
        assert (stores.faults, gaps.oldest(connection, STREAM)) == ([], (2, 2))


def test_fault_of_a_seldom_written_database_clears_by_itself(stores):
    stores.labels.database.rows("PRAGMA query_only = ON")
    with pytest.raises(StorageError):
        stores.labels.add("bed", "a-1", RUST, b"jpeg", budget=10**6)
    stores.tidy()
    assert stores.faults == ["unwritable"]
    stores.labels.database.rows("PRAGMA query_only = OFF")
    stores.tidy()
    assert stores.faults == []


@pytest.mark.parametrize("start", [0, 4096 * 2], ids=["at the head", "inside"])
def test_damaged_history_is_set_aside_and_costs_no_label_or_phone(tmp_path, stores, start):
    stores.history.add_readings("bed", [reading("a-1")])
    stores.labels.add("bed", "a-1", RUST, b"jpeg", budget=10**6)
    token = stores.pairing.redeem(stores.pairing.invite(), "phone")
    stores.close()
    path = HISTORY.path(tmp_path / "state")
    path.write_bytes(damaged := path.read_bytes()[:start].ljust(path.stat().st_size, b"\xaa"))
    with closing(Stores(tmp_path / "state", disk_mb=20)) as reopened:
        if start:
            with pytest.raises(StorageError):
                ids(reopened)
        reopened.history.add_readings("bed", [reading("a-2")])
        assert (ids(reopened), reopened.faults) == (["a-2"], ["damaged"])
        assert reopened.labels.count() == 1 and reopened.pairing.phone(token)
    assert [aside.read_bytes() for aside in path.parent.glob("history.db.damaged-*[0-9]")] == [damaged]


def test_query_with_a_wrong_column_does_not_set_healthy_labels_aside(stores):
    stores.labels.add("bed", "a-1", RUST, b"jpeg", budget=10**6)
    with pytest.raises(StorageError, match="no such column"):
        stores.labels.database.rows("SELECT misspelt FROM labels")
    assert stores.labels.photo("bed", "a-1") == b"jpeg"
    assert "damaged" not in stores.faults
    assert not list(stores.labels.database.path.parent.glob("*.damaged-*"))


def test_newer_format_is_left_alone(tmp_path, stores):
    stores.history.database.rows("PRAGMA user_version = 99")
    stores.close()
    before = HISTORY.path(tmp_path / "state").read_bytes()
    with closing(Stores(tmp_path / "state", disk_mb=20)) as older:
        older.history.add_readings("bed", [reading("a-1")])
        older.tidy()
        assert (ids(older), older.faults) == (["a-1"], ["newer"])
    assert HISTORY.path(tmp_path / "state").read_bytes() == before


def test_hub_works_from_memory_until_its_folder_can_be_made(tmp_path):
    (tmp_path / "state").write_text("in the way")
    with closing(Stores(tmp_path / "state", disk_mb=20)) as stores:
        stores.history.add_readings("bed", [reading("a-1")])
        assert (ids(stores), stores.faults) == (["a-1"], ["unwritable"])
        with pytest.raises(StorageError):
            stores.labels.add("bed", "a-1", RUST, b"jpeg", budget=10**6)
        (tmp_path / "state").unlink()
        stores.tidy()
        assert stores.faults == [] and HISTORY.path(tmp_path / "state").exists()
