import errno
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.mqtt.commands import Spot
from edge.mqtt.crop_state import CropState, Evidence
from edge.mqtt.health import NewestIds
from edge.mqtt.topics import read_epoch_number, split_id
from edge.outbox import outbox as outbox_module
from edge.outbox.outbox import FILE_NAME, Outbox, OutboxError
from tests.device import store

DISEASED = CropState(diseases={"bean_rust": Evidence(confirmed=True)})


def open_outbox(folder, budget=10**6):
    return closing(Outbox(folder, budget=budget))


def unsent_ids(outbox, kind="diagnosis"):
    return [message.id for _, message in outbox.read_unsent(kind, after=0, limit=10**6)]


def unsent_sequences(outbox, kind):
    return [split_id(identifier)[1] for identifier in unsent_ids(outbox, kind)]


def stored_sequences(outbox, kind):
    return [sequence for sequence, _ in outbox.read_range(kind, outbox.state.epoch, 1, 10**6, 10**6)]


def limit_pages(outbox, pages):
    """Limit the size of the file, so that SQLite fails as it does on a full disk."""
    outbox._disk._db.execute(f"PRAGMA max_page_count = {pages}")


def test_ids_receipts_and_messages_outlive_a_restart(tmp_path):
    with open_outbox(tmp_path) as outbox:
        ids = [store(outbox, receipt=7), store(outbox, crop=DISEASED)]
        outbox.mark_sent([("diagnosis", ids[1]), ("photo", ids[0]), ("photo", ids[1])])
    with open_outbox(tmp_path) as outbox, open_outbox(tmp_path / "other") as other:
        stored = outbox.read_range("diagnosis", split_id(ids[0])[0], 1, 9, 9)
        assert (unsent_ids(outbox), len(stored), outbox.queued) == (ids[:1], 2, 1)
        assert (outbox.state.newest.diagnosis, store(outbox)) == (ids[1], f"{outbox.state.epoch}-1")
        assert read_epoch_number(outbox.state.epoch) == read_epoch_number(split_id(ids[0])[0]) + 1
        assert outbox.is_done(7) and not outbox.is_done(8)
        assert (outbox.state.crop, outbox.fault) == (DISEASED, None)
        assert other.state.epoch != outbox.state.epoch


def test_format_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.executescript(Path(__file__).with_name("outbox-format-1.sql").read_text())
        (epoch,) = db.execute("SELECT epoch FROM device").fetchone()
    for _ in range(2):
        with open_outbox(tmp_path) as outbox:
            state = outbox.state
            assert (state.newest.diagnosis, state.dropped_photos, outbox.fault) == (f"{epoch}-3", 4, None)
            assert (state.crop.confirmed, state.crop.suspected) == (("bean_rust",), ("angular_leaf_spot",))
            assert (unsent_sequences(outbox, "diagnosis"), unsent_sequences(outbox, "photo")) == ([2, 3], [3])
            assert json.loads(outbox.newest.diagnosis)["id"] == outbox.newest.id == f"{epoch}-3"
            assert all(map(outbox.is_done, (7, 8, 9)))


def test_format_2_opens_whole(tmp_path):
    times = {"last_healthy": 1.0, "last_usable": 2.0, "waiting_since": 3.0, "blind": True, "affected": 0.2}
    counts = {"suspected": {"spot": 1.75}, "confirmed": {"rust": 40}, "healthy_run": 5, "wider": 2}
    ids = {"epoch": "ab", "diagnoses": 7, "alerts": 2}
    rest = {"requests": ["a"], "dropped_photos": 3, "dropped_diagnoses": 4}
    rest["ignored"] = [{"x": 0.5, "y": 0.5, "radius": 0.1}]
    Outbox(tmp_path, budget=10**6).close()
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db, db:
        db.execute("UPDATE notes SET json = ?", (json.dumps(ids | rest | {"standing": times | counts}),))
        db.execute("PRAGMA user_version = 2")
    for _ in range(2):
        with open_outbox(tmp_path) as outbox:
            state = json.loads(msgspec.json.encode(outbox.state))
            assert state.items() >= rest.items() and state["crop"].items() >= (times | {"spread": 2}).items()
            assert outbox.state.newest == NewestIds("ab-7", "ab-2")
            assert outbox.state.crop.diseases == {
                "spot": Evidence(weight=1.75, count=1.75, pictures=1),
                "rust": Evidence(confirmed=True, weight=40, pictures=40, clearing=0.25),
            }


@pytest.mark.parametrize("on_disk", [CropState(last_healthy=1), CropState(diseases={"spot": Evidence(confirmed=True)})])
def test_disk_that_fails_at_the_start_loses_neither_its_diseases_nor_the_new_ones(tmp_path, monkeypatch, on_disk):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    with open_outbox(tmp_path) as outbox:
        store(outbox, crop=on_disk, ignored=(Spot(0.1, 0.1),), dropped_photos=2)
    monkeypatch.setattr(Outbox, "_connect_to_file", fail)
    with open_outbox(tmp_path) as outbox:
        store(outbox, crop=DISEASED, ignored=(Spot(0.9, 0.9),))
        monkeypatch.undo()
        with monkeypatch.context() as patch:  # The file opens, but takes no writes yet.
            patch.setattr(Outbox, "_fit_budget_to_disk", fail)
            outbox.retry_disk(at_once=True)
        assert outbox.fault.code == "disk_unwritable"
    with open_outbox(tmp_path) as outbox:
        assert outbox.state.crop.confirmed == ("bean_rust", *on_disk.confirmed)
        assert (len(outbox.state.ignored), outbox.state.dropped_photos, len(unsent_ids(outbox))) == (2, 2, 2)


def test_over_budget_gives_up_the_oldest_photos_first(tmp_path):
    with open_outbox(tmp_path, budget=35_000) as outbox:
        outbox.mark_sent([("photo", store(outbox, photo=bytes(10_000)))])
        for _ in range(4):
            store(outbox, photo=bytes(10_000))
        assert (unsent_sequences(outbox, "photo"), outbox.state.dropped_photos, outbox.full) == ([3, 4, 5], 1, False)
        large = store(outbox, padding="x" * 40_000)
    with open_outbox(tmp_path, budget=35_000) as outbox:
        assert (unsent_sequences(outbox, "diagnosis"), outbox.state.dropped_photos, outbox.full) == (
            [1, 2, 3, 4, 5, 6],
            5,
            True,
        )
        outbox.mark_sent([("diagnosis", large)])
        assert not outbox.full


def test_live_camera_goes_on_and_counts_the_diagnoses_that_it_gave_up(tmp_path):
    with open_outbox(tmp_path, budget=35_000) as outbox:
        outbox.may_drop_unsent = True
        for _ in range(5):
            store(outbox, padding="x" * 10_000)
        assert (unsent_sequences(outbox, "diagnosis"), outbox.state.dropped_diagnoses, outbox.full) == (
            [3, 4, 5],
            2,
            False,
        )


@pytest.mark.parametrize(("budget", "free"), [(2 * 10**6, 10**10), (10**9, 10**6)], ids=["budget", "crowded disk"])
def test_file_stops_growing(tmp_path, monkeypatch, budget, free):
    monkeypatch.setattr(outbox_module, "free_bytes", lambda _: free)
    with open_outbox(tmp_path, budget) as outbox:
        for _ in range(80):
            identifier = store(outbox, photo=bytes(100_000), padding="x" * 30_000)
            outbox.mark_sent([("diagnosis", identifier), ("photo", identifier)])
        assert stored_sequences(outbox, "photo")[-5:] == [76, 77, 78, 79, 80] and outbox.state.dropped_photos == 0
        assert (outbox.fault and outbox.fault.code) == ("disk_nearly_full" if free < budget else None)
    assert (tmp_path / FILE_NAME).stat().st_size < 2_500_000


def test_full_disk_keeps_results_in_memory_until_it_has_room(tmp_path):
    with open_outbox(tmp_path) as outbox:
        ids = [store(outbox, receipt=1, crop=DISEASED)]
        limit_pages(outbox, 20)
        ids.append(store(outbox, photo=bytes(200_000), receipt=2))
        assert "free some space" in outbox.fault.text and split_id(ids[0])[0] != split_id(ids[1])[0]
        outbox.retry_disk(at_once=True)
        assert (unsent_ids(outbox), outbox.state.crop, outbox.is_done(1)) == (ids, DISEASED, True)
        outbox.mark_sent([("diagnosis", ids[0])])
        limit_pages(outbox, 10**6)
        outbox.retry_disk(at_once=True)
        assert outbox.fault is None
    with open_outbox(tmp_path) as outbox:
        assert (unsent_ids(outbox), unsent_ids(outbox, "photo"), outbox.is_done(2)) == (ids[1:], ids, True)
        assert store(outbox) not in ids


def test_photo_is_not_done_if_its_diagnosis_never_reached_the_disk(tmp_path):
    with open_outbox(tmp_path) as outbox:
        limit_pages(outbox, 20)
        lost = store(outbox, photo=bytes(200_000), receipt=7)
    with open_outbox(tmp_path) as outbox:
        assert (outbox.is_done(7), outbox.queued, outbox.newest) == (False, 0, None)
        assert store(outbox) != lost


def test_second_user_is_refused_until_the_first_leaves(tmp_path):
    for _ in range(2):
        with open_outbox(tmp_path), pytest.raises(OutboxError, match="another leafedge daemon"):
            Outbox(tmp_path, budget=1)


def test_newer_file_is_refused_and_kept(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(OutboxError, match="upgrade leafedge"):
        Outbox(tmp_path, budget=1)
    assert [path.name for path in tmp_path.iterdir()] == [FILE_NAME]


def test_file_of_rubbish_is_set_aside(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"rubbish" * 1000)
    with open_outbox(tmp_path) as outbox:
        (aside,) = tmp_path.glob("*damaged*.sqlite")
        assert aside.name in outbox.fault.text and aside.read_bytes() == b"rubbish" * 1000
        identifier = store(outbox)
    with open_outbox(tmp_path) as outbox:
        assert (unsent_ids(outbox), outbox.fault) == ([identifier], None)


def test_mistaken_query_does_not_set_a_healthy_file_aside(tmp_path):
    with open_outbox(tmp_path) as outbox:
        identifier = store(outbox)
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            outbox._run(lambda database: database._db.execute("SELECT colour FROM messages"))
    with open_outbox(tmp_path) as outbox:
        assert (unsent_ids(outbox), list(tmp_path.glob("*damaged*"))) == ([identifier], [])


@pytest.fixture(scope="module")
def intact(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outbox")
    with open_outbox(folder) as outbox:
        ids = [store(outbox, photo=bytes(3000), padding="x" * 1000, crop=DISEASED) for _ in range(40)]
    return (folder / FILE_NAME).read_bytes(), ids


def open_with_a_bad_page(folder, content, page, filler):
    start = page % (len(content) // 4096) * 4096
    (folder / FILE_NAME).write_bytes(content[:start] + bytes([filler]) * 4096 + content[start + 4096 :])
    return open_outbox(folder)


def test_most_of_a_damaged_file_is_carried_over(tmp_path, intact):
    content, ids = intact
    with open_with_a_bad_page(tmp_path, content, 30, 255) as outbox:
        left = unsent_ids(outbox)
        assert set(left) <= set(ids) and len(left) >= 37
        assert outbox.state.crop == DISEASED and "damaged" in outbox.fault.text


@given(st.integers(0, 60), st.sampled_from([0, 13, 255]))
def test_damage_to_any_page_leaves_a_working_outbox(intact, page, filler):
    content, ids = intact
    with (
        tempfile.TemporaryDirectory() as folder,
        open_with_a_bad_page(Path(folder), content, page, filler) as outbox,
    ):
        new = store(outbox, photo=bytes(900_000), receipt=1)
        assert new not in ids and new in unsent_ids(outbox) and outbox.is_done(1)
        outbox.mark_sent([("diagnosis", new)])
        assert new not in unsent_ids(outbox)
