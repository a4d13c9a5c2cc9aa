"""The disk budget."""

from edge.hub.storage.stores import compute_history_limit, trim_history
from tests.edge.hub.helpers import list_ids, make_diagnosis, read_labelled_photo, save_label


def size_on_disk(stores):
    stores.history.database.query("PRAGMA wal_checkpoint(TRUNCATE)")
    return sum(file.stat().st_size for file in stores.history.database.path.parent.iterdir())


def test_budget_takes_old_photos_first_and_never_a_labelled_one(stores):
    photo = bytes(200_000)
    for number in range(1, 151):
        stores.history.add_diagnoses("bed", [make_diagnosis(f"a-{number}")])
        stores.history.add_photo("bed", f"a-{number}", photo)
        if number <= 20:
            save_label(stores, f"a-{number}", jpeg=photo)
        stores.run_maintenance()
    assert size_on_disk(stores) <= stores.budget_bytes
    assert stores.history.get_diagnosis("bed", "a-1") and not stores.history.get_photo("bed", "a-21")
    assert stores.history.get_photo("bed", "a-150") == read_labelled_photo(stores, "bed/a-1") == photo


def test_budget_takes_old_diagnoses_before_the_last_photos(stores):
    stores.history.add_diagnoses("bed", [make_diagnosis(f"a-{number}", source="x" * 500) for number in range(1, 3001)])
    stores.history.add_photo("bed", "a-3000", bytes(100_000))
    trim_history(stores.history.database, 10**6)
    assert size_on_disk(stores) < 1.15 * 10**6
    assert stores.history.get_photo("bed", "a-3000") and list_ids(stores)[0] == "a-3000"
    assert not stores.history.get_diagnosis("bed", "a-1")


def test_history_stops_growing_on_a_crowded_disk(stores, monkeypatch):
    monkeypatch.setattr("edge.hub.storage.stores.free_bytes", lambda _: 0)
    assert compute_history_limit(stores.history.database, 10**9) < 10**7
