import csv
from contextlib import suppress

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.advice import Adviser, load_language
from edge.hub import fleet, ingest
from edge.hub.fleet import CHECKING_SECONDS, Fleet
from edge.hub.ingest import Ingest
from edge.hub.storage.export import iter_history_csv
from edge.hub.web import views
from edge.hub.web.views import DeviceView
from tests.device import diagnosis_message, leaf_jpeg
from tests.edge.hub.helpers import FakeClock, alert_message, health_message, list_ids

NOW = 1_700_000_000
VALID_PAYLOADS = {
    "health": health_message(NOW),
    "availability": b"online",
    "state": b"healthy",
    "diagnosis": diagnosis_message("a-9", NOW, heatmap=[[0, 1]]).encode(),
    "image": leaf_jpeg(comment=b"a-9"),
    "photo": leaf_jpeg(comment=b"a-9"),
    "alert": alert_message("a-1"),
    "advice": b'{"crops": {"bean": {"bean_rust": {"name": "red dust"}}}}',
}


class Farm:
    """A fleet and its ingest, fed directly and not through a broker."""

    def __init__(self, stores):
        self.fleet = Fleet()
        self.alerts = []
        self.ingest = Ingest(self.fleet, stores.history, lambda _, alert: self.alerts.append(alert.id))
        self.fleet.set_connected(True)

    def send(self, kind, payload, *, device="bed", retained=False):
        self.ingest.handle_message(device, kind, payload.encode() if isinstance(payload, str) else payload, retained)

    def card(self, device="bed"):
        card = DeviceView(self.fleet.devices[device], Adviser(load_language("en"))).describe_card()
        return msgspec.json.decode(msgspec.json.encode(card))


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = FakeClock(NOW)
    for module in (fleet, ingest, views):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.fixture
def farm(stores):
    farm = Farm(stores)
    for kind, payload in VALID_PAYLOADS.items():
        farm.send(kind, payload)
    return farm


@pytest.mark.parametrize(
    ("kind", "payload", "status"),
    [
        ("state", "healthy", "healthy"),
        ("state", "diseased", "diseased"),
        ("state", "unknown", "unknown"),
        ("availability", "offline", "offline"),
        ("health", health_message(NOW, camera={"type": "usb", "error": "unplugged"}), "camera"),
        ("health", health_message(NOW, model=None, crop=None), "stopped"),
        ("health", health_message(NOW, outbox_full=True), "stopped"),
        ("health", health_message(NOW, faults={"labels": "no label means healthy"}), "only_alarms"),
        ("health", health_message(NOW, labels=["bean_rust"], healthy_labels=[]), "only_alarms"),
        ("health", health_message(NOW, labels=["bean_rust"], healthy_labels=[], multi_label=True), "healthy"),
        ("health", health_message(NOW, blind=True), "blind"),
        ("health", health_message(NOW, suspected=["bean_rust"]), "possible"),
        ("diagnosis", diagnosis_message("a-10", NOW, "diseased", "bean_rust"), "possible"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_card_status(farm, kind, payload, status):
    farm.send(kind, payload)
    assert farm.card()["standing"] == status


@pytest.mark.parametrize(
    ("status", "reason", "name", "remedy"),
    [
        ("unsure", "unfamiliar", "unfamiliar leaf", "remedy_unfamiliar"),
        ("poor_image", "strange_light", "unusual light", "remedy_strange_light"),
        ("unsure", None, None, "remedy_unsure"),
        ("unsure", "from_a_newer_device", None, "remedy_unsure"),
    ],
)
def test_reason_is_stored_exported_and_described(farm, stores, status, reason, name, remedy):
    farm.send("diagnosis", diagnosis_message("a-10", NOW, status, reason=reason))
    latest = farm.card()["latest"]
    assert (latest["status"], latest["reason"], latest["remedy"]) == (status, name, remedy)
    assert stores.history.get_diagnosis("bed", "a-10").reason == reason
    *_, row = csv.DictReader(b"".join(iter_history_csv(stores.history, stores.labels)).decode().splitlines())
    assert (row["status"], row["reason"]) == (status, reason or "")


@pytest.mark.parametrize(("model", "status"), [("model", "unsure"), ("an-earlier-model", "diseased")])
def test_only_the_findings_of_the_model_that_can_only_alarm_are_doubted(farm, model, status):
    farm.send("health", health_message(NOW, labels=["bean_rust"], healthy_labels=[]))
    farm.send("diagnosis", diagnosis_message("a-10", NOW, "diseased", "bean_rust", model=model))
    card = farm.card()
    assert (card["standing"], card["diseases"], card["latest"]["status"]) == ("only_alarms", [], status)


def test_device_that_falls_silent_or_loses_the_broker_is_not_healthy(farm, clock):
    clock.advance(181)
    farm.fleet.update_connections()
    assert farm.card()["standing"] == "silent"
    farm.send("health", health_message(NOW))
    assert farm.card()["standing"] == "healthy"
    farm.fleet.set_connected(False)
    assert farm.card()["standing"] == "no_connection"
    farm.fleet.set_connected(True)
    assert farm.card()["standing"] == "offline"


@pytest.mark.parametrize(("ahead", "heard"), [(-10, 10), (-900, 900), (3600, -3600)])
def test_retained_messages_date_the_last_contact_but_are_no_sign_of_life(stores, clock, ahead, heard):
    farm = Farm(stores)
    for kind, payload in (VALID_PAYLOADS | {"health": health_message(NOW + ahead)}).items():
        farm.send(kind, payload, retained=True)
    farm.send("diagnosis", diagnosis_message("a-10", NOW))
    assert (farm.card()["standing"], farm.card()["heard"]) == ("checking", heard)
    clock.advance(CHECKING_SECONDS + 1)
    farm.fleet.update_connections()
    assert farm.card()["standing"] == "silent"


def test_age_is_by_the_devices_own_clock(farm):
    last_year = NOW - 365 * 86400
    farm.send("health", health_message(last_year))
    farm.send("diagnosis", diagnosis_message("a-10", last_year - 600))
    latest = farm.card()["latest"]
    assert latest["age"] == 600 and latest["clock_wrong"]


def test_latest_goes_by_id_and_by_the_epoch_that_health_names(farm):
    def latest_after(identifier, at=NOW):
        farm.send("diagnosis", diagnosis_message(identifier, at))
        return farm.card()["latest"]["id"]

    farm.send("health", health_message(NOW, newest={"diagnosis": "a-9"}))
    assert [latest_after("a-8", NOW + 9), latest_after("a-10", 1), latest_after("b-1")] == ["a-9", "a-10", "a-10"]
    farm.send("health", health_message(NOW, newest={"diagnosis": "b-1"}))
    assert [farm.card()["latest"]["id"], latest_after("a-11"), latest_after("b-2")] == ["b-1", "b-1", "b-2"]
    farm.send("health", health_message(NOW, newest={"diagnosis": "a-11"}))
    assert farm.card()["latest"]["id"] == "a-11"


def epoch(number, card="a"):
    return f"{number:x}{card * 8}"


def report(farm, present, *, retained=False, state="healthy", **more):
    """Send the health of a device of this release."""
    farm.send("health", health_message(NOW, epoch=present, state=state, commands=[], **more), retained=retained)
    return farm.card()["standing"]


def test_reflashed_board_with_a_slow_clock_sorts_last_also_after_a_restart(farm, stores):
    for present, at in ((epoch(9), NOW), (epoch(1, "b"), 5), (epoch(2, "b"), 1)):
        report(farm, present)
        farm.send("diagnosis", diagnosis_message(f"{present}-1", at))
        farm.send("alert", alert_message(f"{present}-1", "blind", at))
        farm.ingest.save_snapshots()
        farm = Farm(stores)
    farm.send("diagnosis", diagnosis_message(f"{epoch(9)}-2", NOW))
    ids = [f"{epoch(2, 'b')}-1", f"{epoch(1, 'b')}-1", f"{epoch(9)}-2", f"{epoch(9)}-1", "a-9"]
    assert (list_ids(stores), farm.card()["latest"]["id"]) == (ids, ids[0])
    assert [marked.alert.id for marked in farm.fleet.devices["bed"].alerts][:2] == ids[:2]


def test_first_message_of_an_epoch_reveals_a_missed_one_and_many_epochs_cost_nothing(stores):
    farm = Farm(stores)
    for number in (*range(1, 41), 43):
        report(farm, epoch(number), newest={"alert": f"{epoch(1)}-1"})
        previous = f"{epoch(number - 1)}-{3 if number == 43 else 1}" if number > 1 else None
        farm.send("alert", alert_message(f"{epoch(1)}-1"))
        farm.send("diagnosis", diagnosis_message(f"{epoch(number)}-1", NOW, previous=previous))
    query = stores.history.database.query
    assert [tuple(row) for row in query("SELECT epoch, first, last FROM gaps")] == [(epoch(42), 1, 3)]
    assert len(query("SELECT * FROM streams")) < 20


def test_name_clash_shows_until_a_day_has_passed(farm, stores, clock, monkeypatch):
    assert [report(farm, present) for present in (epoch(7), epoch(5, "b"), epoch(6, "b"))] == ["healthy"] * 3
    assert report(farm, epoch(1, "c"), faults={"outbox": "cannot be opened"}) == "healthy"
    assert [report(farm, present) for present in (epoch(8), epoch(8, "d"))] == ["healthy", "clash"]
    farm.send("availability", "offline")
    assert farm.card()["standing"] == "clash"
    monkeypatch.setattr(clock, "time", lambda: 2 * NOW)
    farm = Farm(stores)
    assert farm.card()["standing"] == "clash"
    farm.send("availability", "online")
    clock.advance(86401)
    assert report(farm, epoch(8, "d")) == "healthy"


def test_sleeping_namesakes_clash_once_the_first_is_back(farm):
    standings = []
    for number, card, previous in ((8, "a", 7), (7, "b", 6), (9, "a", 8)):
        report(farm, epoch(number, card), paused="asleep")
        farm.send(
            "diagnosis", diagnosis_message(f"{epoch(number, card)}-1", NOW, previous=f"{epoch(previous, card)}-1")
        )
        standings.append(farm.card()["standing"])
    assert standings == ["healthy", "healthy", "clash"]


def test_disease_that_a_restored_card_forgot_stays_suspected_for_five_pictures(farm):
    report(farm, epoch(7), state="diseased", diseases=["bean_rust"])
    assert report(farm, epoch(4, "b")) == "possible"
    standings = []
    for sequence in range(1, 6):
        farm.send("diagnosis", diagnosis_message(f"{epoch(4, 'b')}-{sequence}", NOW))
        standings.append(farm.card()["standing"])
    assert standings == ["possible"] * 4 + ["healthy"]


@pytest.mark.parametrize(("present", "uptime"), [(epoch(7), 10), (epoch(6), 900)])
def test_stale_retained_health_and_state_are_ignored(farm, present, uptime):
    report(farm, epoch(7), uptime=500, state="diseased", diseases=["bean_rust"])
    report(farm, present, uptime=uptime, retained=True)
    farm.send("state", "healthy", retained=True)
    assert farm.card()["standing"] == "diseased"


@pytest.mark.parametrize(("paused", "link"), [(None, "online"), ("asleep", "asleep")])
def test_device_is_silent_after_three_of_its_own_heartbeats(farm, clock, paused, link):
    report(farm, epoch(1), heartbeat=600, paused=paused)
    for seconds, expected in ((1799, (link, "healthy")), (2, ("silent", "silent"))):
        clock.advance(seconds)
        farm.fleet.update_connections()
        assert (farm.card()["link"], farm.card()["standing"]) == expected


def test_health_of_a_hot_board_with_a_long_interval_is_accepted(farm):
    # A hot board takes pictures four times less often than its `interval` of 30000 says.
    farm.send("health", health_message(NOW, interval=120_000, temperature=82, faults={"heat": "shade it"}))
    health = farm.fleet.devices["bed"].health
    assert (health.interval, health.faults) == (120_000, {"heat": "shade it"})


def test_repeated_alert_is_announced_once(farm):
    farm.send("alert", VALID_PAYLOADS["alert"])
    assert farm.alerts == ["a-1"]


def test_dead_device_outlives_a_restart_until_it_is_retired(farm, stores):
    farm.send("health", health_message(NOW, name="Top bed"))
    farm.ingest.save_snapshots()
    restarted = Farm(stores)
    card = restarted.card()
    assert (card["title"], card["standing"], card["latest"]["id"]) == ("Top bed", "offline", "a-9")
    assert card["alerts"][0]["id"] == "a-1"
    for kind in VALID_PAYLOADS:
        restarted.send(kind, b"")
    assert restarted.fleet.devices == Farm(stores).fleet.devices == {}


@pytest.mark.parametrize(("ahead", "retained"), [(0, False), (2, True)], ids=["live", "while the hub was away"])
def test_removed_device_stays_away_until_it_reports(farm, stores, ahead, retained):
    farm.ingest.remove_device("bed")
    restarted = Farm(stores)
    restarted.send("health", health_message(NOW - 60), retained=True)
    restarted.send("availability", "offline")
    for kind, payload in VALID_PAYLOADS.items():
        restarted.send(kind, payload, retained=True)
    assert restarted.fleet.devices == {}
    restarted.send("health", health_message(NOW + ahead), retained=retained)
    assert restarted.card()["standing"] == ("checking" if retained else "healthy")
    restarted.ingest.save_snapshots()
    assert list(Farm(stores).fleet.devices) == ["bed"]


def test_mark_concerns_one_alert_and_seen_does_not_replace_treated(farm, stores):
    def marks_after(alert_id, mark):
        farm.ingest.mark_alert(farm.fleet.devices["bed"], alert_id, mark)
        shown, stored = (
            [(alert["id"], alert["mark"]) for alert in hub.card()["alerts"]] for hub in (farm, Farm(stores))
        )
        assert shown == stored
        return shown

    farm.ingest.save_snapshots()
    farm.send("alert", alert_message("a-2", labels=["angular_leaf_spot"]))
    assert marks_after("a-2", "treated") == marks_after("a-2", "seen") == [("a-2", "treated"), ("a-1", None)]
    assert marks_after("a-1", "seen") == [("a-2", "treated")]
    assert marks_after("a-2", None) == [("a-2", None)]


def test_pictures_that_a_device_still_owes_are_counted(farm, stores):
    farm.send("health", health_message(NOW, newest={"diagnosis": "a-12"}))
    farm.send("health", health_message(NOW, newest={"diagnosis": "b-1"}))
    assert stores.history.count_missing_diagnoses("bed") == 8 + 3 + 1


def test_page_is_sent_only_what_changed(farm):
    bookmark = farm.fleet.bookmark
    farm.send("health", health_message(NOW + 2, temperature=51, queue=3))
    farm.send("state", "healthy", device="other")
    assert [device.name for device in farm.fleet.changed_since(bookmark)] == ["other"]
    farm.ingest.remove_device("other")
    assert farm.fleet.changed_since(bookmark) is farm.fleet.changed_since("another-1") is None


@pytest.mark.parametrize(
    ("kind", "payload"),
    [
        ("state", "splendid"),
        ("availability", b"\xff"),
        ("health", health_message(NOW, name="x" * 70_000)),
        ("health", '{"deep": ' + "[" * 60_000),
        ("diagnosis", "[]"),
        ("diagnosis", diagnosis_message("../x-1", NOW)),
        ("diagnosis", diagnosis_message("a-10", NOW, confidence=7)),
        ("diagnosis", diagnosis_message("a-10", 2**37)),
        ("diagnosis", diagnosis_message("a-10", NOW, heatmap=[[0], [0, 1]])),
        ("alert", alert_message("a-2", 7)),
        ("advice", '{"crops": 1}'),
        ("image", "<svg/>"),
        ("photo", leaf_jpeg()),
        ("photo", leaf_jpeg(comment=b"a-1", size=(4100, 64))),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_malformed_message_changes_nothing(farm, kind, payload):
    bookmark = farm.fleet.bookmark
    for device in ("bed", "new"):
        with pytest.raises(ValueError):
            farm.send(kind, payload, device=device)
    assert (farm.fleet.bookmark, list(farm.fleet.devices)) == (bookmark, ["bed"])


def test_devices_and_images_are_bounded(farm, monkeypatch):
    monkeypatch.setattr(fleet, "MAX_DEVICES", 2)
    monkeypatch.setattr(fleet, "MAX_TOTAL_IMAGE_BYTES", len(VALID_PAYLOADS["image"]))
    farm.send("image", VALID_PAYLOADS["image"], device="second")
    assert farm.fleet.devices["second"].image == b""
    with pytest.raises(ValueError, match="2 devices"):
        farm.send("state", "healthy", device="third")


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(VALID_PAYLOADS)), st.integers(0, 250), st.binary(max_size=4), st.booleans())
def test_damage_to_one_device_leaves_the_others_alone(farm, kind, position, damage, retained):
    before = farm.fleet.devices["bed"].revision
    with suppress(ValueError):
        farm.send(
            kind,
            VALID_PAYLOADS[kind][:position] + damage + VALID_PAYLOADS[kind][position + 1 :],
            device="other",
            retained=retained,
        )
    assert farm.fleet.devices["bed"].revision == before
    assert all(farm.card(name)["device"] == name for name in farm.fleet.devices)


def test_old_photo_from_a_folder_is_stored_but_is_not_the_latest(stores):
    fleet = Fleet()
    ingest = Ingest(fleet, stores.history, lambda *_: None)
    old = diagnosis_message("a-2", 9, "diseased", "bean_rust", taken="2020-01-01T00:00:00Z", recent=False)
    for message in (diagnosis_message("a-1", 8), old):
        ingest.handle_message("bed", "diagnosis", message.encode(), False)
    ingest.handle_message("bed", "health", health_message(newest={"diagnosis": "a-2"}), False)
    assert (fleet.devices["bed"].latest.id, fleet.devices["bed"].suspected) == ("a-1", ())
    assert list_ids(stores) == ["a-2", "a-1"]
    assert stores.history.list_hourly_counts("bed", 0) == [(0, 0, 1, 0), (438288, 1, 0, 0)]
    assert stores.history.find_latest("bed").id == "a-1"
