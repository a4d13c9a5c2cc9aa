"""Databases that are full, read-only, damaged or of a newer format."""

from contextlib import closing, suppress

import pytest

from edge.hub.errors import StorageError
from edge.hub.storage import gaps
from edge.hub.storage.gaps import Stream
from edge.hub.storage.history import HISTORY_DB
from edge.hub.storage.labels import LABELS_DB
from edge.hub.storage.stores import Stores
from tests.edge.hub.helpers import list_ids, make_diagnosis, read_labelled_photo, save_label

STREAM = Stream("bed", "diagnosis", "a")


def test_write_that_found_no_room_stays_a_gap(stores):
    database = stores.history.database
    stores.history.add_diagnoses("bed", [make_diagnosis("a-1")])
    database.query("PRAGMA max_page_count = 1")
    with pytest.raises(StorageError):
        stores.history.add_diagnoses("bed", [make_diagnosis("a-2", source="x" * 4096)])
    assert (stores.faults, list_ids(stores)) == (["unwritable"], ["a-1"])
    database.query("PRAGMA max_page_count = 100000")
    stores.history.add_diagnoses("bed", [make_diagnosis("a-3")])
    with database.transaction() as connection:
        assert (stores.faults, gaps.find_oldest_gap(connection, STREAM)) == ([], (2, 2))


def test_fault_of_a_seldom_written_database_clears_by_itself(stores):
    stores.labels.database.query("PRAGMA query_only = ON")
    with pytest.raises(StorageError):
        save_label(stores, "a-1")
    stores.run_maintenance()
    assert stores.faults == ["unwritable"]
    stores.labels.database.query("PRAGMA query_only = OFF")
    stores.run_maintenance()
    assert stores.faults == []


@pytest.mark.parametrize("start", [0, 4096 * 2], ids=["at the head", "inside"])
def test_damaged_history_is_set_aside_and_costs_no_label_or_phone(tmp_path, stores, start):
    stores.history.add_diagnoses("bed", [make_diagnosis("a-1")])
    save_label(stores, "a-1")
    token = stores.pairing.redeem_code(stores.pairing.create_code(), "phone")
    stores.close()
    path = HISTORY_DB.path(tmp_path / "state")
    path.write_bytes(damaged := path.read_bytes()[:start].ljust(path.stat().st_size, b"\xaa"))
    with closing(Stores(tmp_path / "state", disk_mb=20)) as reopened:
        if start:
            with pytest.raises(StorageError):
                list_ids(reopened)
        reopened.history.add_diagnoses("bed", [make_diagnosis("a-2")])
        assert (list_ids(reopened), reopened.faults) == (["a-2"], ["damaged"])
        assert reopened.labels.count() == 1 and reopened.pairing.authenticate(token)
    assert [aside.read_bytes() for aside in path.parent.glob("history.db.damaged-*[0-9]")] == [damaged]


@pytest.mark.parametrize(("damage", "least"), [("two pages", 38), ("cut short", 28), ("head", 0)])
def test_damaged_labels_are_salvaged(tmp_path, stores, damage, least):
    photos = {f"a-{number}": b"<%d>" % number * 3000 for number in range(1, 41)}
    for subject, jpeg in photos.items():
        save_label(stores, subject, "diseased", "new_blight", jpeg=jpeg)
    stores.close()
    path = LABELS_DB.path(tmp_path / "state")
    content = bytearray(path.read_bytes())
    if damage == "cut short":
        del content[len(content) * 4 // 5 :]
    else:
        middles = [content.index(b"<%d>" % number * 1020) for number in (12, 30)]
        for start in [0] if damage == "head" else [middle // 4096 * 4096 for middle in middles]:
            content[start : start + 4096] = b"\xaa" * 4096
    path.write_bytes(content)
    with closing(Stores(tmp_path / "state", disk_mb=20)) as reopened:
        with suppress(StorageError):
            reopened.labels.database.query("SELECT jpeg FROM photos")
        found = [
            reopened.labels.read_photo(photo) == photos[photo.subject] for photo in reopened.labels.read_all().values()
        ]
        assert reopened.faults == ["damaged"] and sum(found) >= least
        assert reopened.labels.list_new_diseases("bean") == (["new_blight"] if least else [])
        save_label(reopened, "a-1", "healthy")
        assert reopened.labels.get_label("bed", "a-1").answer == "healthy"


def test_query_with_a_wrong_column_does_not_set_healthy_labels_aside(stores):
    save_label(stores, "a-1")
    with pytest.raises(StorageError, match="no such column"):
        stores.labels.database.query("SELECT misspelt FROM labels")
    assert read_labelled_photo(stores, "bed/a-1") == b"jpeg"
    assert "damaged" not in stores.faults
    assert not list(stores.labels.database.path.parent.glob("*.damaged-*"))


def test_newer_format_is_left_alone(tmp_path, stores):
    stores.history.database.query("PRAGMA user_version = 99")
    stores.close()
    before = HISTORY_DB.path(tmp_path / "state").read_bytes()
    with closing(Stores(tmp_path / "state", disk_mb=20)) as older:
        older.history.add_diagnoses("bed", [make_diagnosis("a-1")])
        older.run_maintenance()
        assert (list_ids(older), older.faults) == (["a-1"], ["newer"])
    assert HISTORY_DB.path(tmp_path / "state").read_bytes() == before


def test_hub_works_from_memory_until_its_folder_can_be_made(tmp_path):
    (tmp_path / "state").write_text("in the way")
    with closing(Stores(tmp_path / "state", disk_mb=20)) as stores:
        stores.history.add_diagnoses("bed", [make_diagnosis("a-1")])
        assert (list_ids(stores), stores.faults) == (["a-1"], ["unwritable"])
        with pytest.raises(StorageError):
            save_label(stores, "a-1")
        (tmp_path / "state").unlink()
        stores.run_maintenance()
        assert stores.faults == [] and HISTORY_DB.path(tmp_path / "state").exists()
