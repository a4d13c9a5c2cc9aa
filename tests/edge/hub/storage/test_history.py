import pytest

from tests.edge.hub.helpers import list_ids, make_diagnosis


def test_history_is_in_order_of_id_whatever_the_clock_did_and_drops_repeats(stores):
    times = {"a-1": 5000, "a-4": 100, "a-2": 9000, "a-3": 50, "1000000ff-1": 20, "a-5": 30_000}
    for _ in range(2):
        stores.history.add_diagnoses("bed", [make_diagnosis(identifier, at) for identifier, at in times.items()])
    assert list_ids(stores) == ["1000000ff-1", "a-5", "a-4", "a-3", "a-2", "a-1"]
    assert list_ids(stores, before="a-4") == ["a-3", "a-2", "a-1"]
    assert sum(healthy for _, _, healthy, _ in stores.history.list_hourly_counts("bed", 0)) == 6


def test_scores_are_not_stored_and_only_a_disease_keeps_its_heat_map(stores):
    diseased = make_diagnosis("a-1", 0, "diseased", "bean_rust", heatmap=[[0, 1]], scores={"bean_rust": 0.9})
    stores.history.add_diagnoses("bed", [diseased, make_diagnosis("a-2", heatmap=[[0, 1]])])
    stored = stores.history.list_diagnoses("bed", 2)
    assert [(diagnosis.heatmap, diagnosis.scores) for diagnosis in stored] == [(None, {}), (((0, 1),), {})]


@pytest.mark.parametrize("camera_type", [b'"usb"', b"null"])
def test_snapshot_from_an_earlier_release_is_read(stores, camera_type):
    stored = (
        b'{"state":"diseased","health":{"time":"2026-05-01T06:00:00Z","name":"Top bed","model":"beans",'
        b'"camera":{"type":%b,"error":null,"unreadable":0},"interval":null},"skew":120.0}' % camera_type
    )
    stores.history.database.query("INSERT INTO devices VALUES ('bed', ?)", stored)
    snapshot = stores.history.load_snapshots()["bed"]
    assert (snapshot.state, snapshot.health.name, snapshot.clock_skew) == ("diseased", "Top bed", 120)
