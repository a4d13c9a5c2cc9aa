import time
from contextlib import suppress

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.advice import Adviser, load_language
from edge.hub import fleet as limits
from edge.hub.fleet import SILENCE, Fleet
from edge.hub.ingest import Ingest
from edge.hub.web.views import Views
from tests.device import diagnosis_message, leaf_jpeg
from tests.edge.hub.hubs import alert_message, health_message

NOW = time.time()
GOOD = {
    "health": health_message(),
    "availability": b"online",
    "state": b"healthy",
    "diagnosis": diagnosis_message("a-9", NOW, heatmap=[[0, 1]]).encode(),
    "image": leaf_jpeg(comment=b"a-9"),
    "photo": leaf_jpeg(comment=b"a-9"),
    "alert": alert_message("a-1"),
    "advice": b'{"crops": {"bean": {"bean_rust": {"name": "red dust"}}}}',
}


class Farm:
    def __init__(self, stores):
        self.fleet, self.alerts = Fleet(), []
        self.intake = Ingest(self.fleet, stores.history, lambda _, alert: self.alerts.append(alert.id))
        self.fleet.set_connected(True)

    def send(self, kind, payload, *, device="bed", retained=False):
        self.intake.take(device, kind, payload.encode() if isinstance(payload, str) else payload, retained)

    def card(self, device="bed"):
        card = Views(self.fleet.devices[device], Adviser(load_language("en"))).card()
        return msgspec.json.decode(msgspec.json.encode(card))


@pytest.fixture
def farm(stores):
    farm = Farm(stores)
    for kind, payload in (GOOD | {"health": health_message()}).items():
        farm.send(kind, payload)
    return farm


@pytest.mark.parametrize(
    ("kind", "payload", "standing"),
    [
        ("state", "healthy", "healthy"),
        ("state", "diseased", "diseased"),
        ("state", "unknown", "unknown"),
        ("availability", "offline", "offline"),
        ("health", health_message(camera={"type": "usb", "error": "unplugged"}), "camera"),
        ("health", health_message(model=None, crop=None), "stopped"),
        ("health", health_message(outbox_full=True), "stopped"),
        ("health", health_message(blind=True), "blind"),
        ("health", health_message(suspected=["bean_rust"]), "possible"),
        ("diagnosis", diagnosis_message("a-10", NOW, "diseased", "bean_rust"), "possible"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_standing(farm, kind, payload, standing):
    farm.send(kind, payload)
    assert farm.card()["standing"] == standing


def test_device_that_falls_silent_or_loses_the_broker_is_not_healthy(farm):
    farm.fleet.devices["bed"].heard -= SILENCE + 1
    farm.fleet.review()
    assert farm.card()["standing"] == "silent"
    farm.send("health", health_message())
    assert farm.card()["standing"] == "healthy"
    farm.fleet.set_connected(False)
    assert farm.card()["standing"] == "no_connection"
    farm.fleet.set_connected(True)
    assert farm.card()["standing"] == "offline"


@pytest.mark.parametrize(("ahead", "link"), [(-10, "online"), (-SILENCE - 1, "silent"), (3600, "silent")])
def test_retained_health_proves_life_only_as_of_its_date(stores, ahead, link):
    farm = Farm(stores)
    for kind, payload in (GOOD | {"health": health_message(time.time() + ahead)}).items():
        farm.send(kind, payload, retained=True)
    assert farm.card()["link"] == link


def test_age_is_by_the_devices_own_clock(farm):
    last_year = time.time() - 365 * 86400
    farm.send("health", health_message(last_year))
    farm.send("diagnosis", diagnosis_message("a-10", last_year - 600))
    latest = farm.card()["latest"]
    assert 600 <= latest["age"] < 700 and latest["clock_wrong"]


def test_latest_goes_by_id_and_by_the_epoch_that_health_names(farm):
    def after(identifier, at=NOW):
        farm.send("diagnosis", diagnosis_message(identifier, at))
        return farm.card()["latest"]["id"]

    farm.send("health", health_message(newest={"diagnosis": "a-9"}))
    assert [after("a-8", NOW + 9), after("a-10", 1), after("b-1")] == ["a-9", "a-10", "a-10"]
    farm.send("health", health_message(newest={"diagnosis": "b-1"}))
    assert [farm.card()["latest"]["id"], after("a-11"), after("b-2")] == ["b-1", "b-1", "b-2"]
    farm.send("health", health_message(newest={"diagnosis": "a-11"}))
    assert farm.card()["latest"]["id"] == "a-11"


def test_health_of_a_hot_board_with_a_long_interval_is_accepted(farm):
    # A hot board takes pictures four times less often than its `interval` of 30000 says.
    farm.send("health", health_message(interval=120_000, temperature=82, faults={"heat": "shade it"}))
    health = farm.fleet.devices["bed"].health
    assert (health.interval, health.faults) == (120_000, {"heat": "shade it"})


def test_repeated_alert_is_announced_once(farm):
    farm.send("alert", GOOD["alert"])
    assert farm.alerts == ["a-1"]


def test_dead_device_outlives_a_restart_until_it_is_retired(farm, stores):
    farm.send("health", health_message(name="Top bed"))
    farm.intake.remember()
    restarted = Farm(stores)
    card = restarted.card()
    assert (card["title"], card["standing"], card["latest"]["id"]) == ("Top bed", "offline", "a-9")
    assert card["alert"]["id"] == "a-1"
    for kind in GOOD:
        restarted.send(kind, b"")
    assert restarted.fleet.devices == Farm(stores).fleet.devices == {}


def test_page_is_sent_only_what_changed(farm):
    bookmark = farm.fleet.bookmark
    farm.send("health", health_message(time.time() + 2, temperature=51, queue=3))
    farm.send("state", "healthy", device="other")
    assert [device.name for device in farm.fleet.since(bookmark)] == ["other"]
    farm.intake.forget("other")
    assert farm.fleet.since(bookmark) is farm.fleet.since("another-1") is None


@pytest.mark.parametrize(
    ("kind", "payload"),
    [
        ("state", "splendid"),
        ("availability", b"\xff"),
        ("health", health_message(name="x" * 70_000)),
        ("health", '{"deep": ' + "[" * 60_000),
        ("diagnosis", "[]"),
        ("diagnosis", diagnosis_message("../x-1", NOW)),
        ("diagnosis", diagnosis_message("a-10", NOW, confidence=7)),
        ("diagnosis", diagnosis_message("a-10", 2**37)),
        ("diagnosis", diagnosis_message("a-10", NOW, heatmap=[[0], [0, 1]])),
        ("alert", alert_message("a-2", "party")),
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
    monkeypatch.setattr(limits, "MAX_DEVICES", 2)
    monkeypatch.setattr(limits, "IMAGE_BUDGET", len(GOOD["image"]))
    farm.send("image", GOOD["image"], device="second")
    assert farm.fleet.devices["second"].image == ("", b"")
    with pytest.raises(ValueError, match="2 devices"):
        farm.send("state", "healthy", device="third")


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(GOOD)), st.integers(0, 250), st.binary(max_size=4), st.booleans())
def test_damage_to_one_device_leaves_the_others_alone(farm, kind, at, damage, retained):
    before = farm.fleet.devices["bed"].revision
    with suppress(ValueError):
        farm.send(kind, GOOD[kind][:at] + damage + GOOD[kind][at + 1 :], device="other", retained=retained)
    assert farm.fleet.devices["bed"].revision == before
    assert all(farm.card(name)["device"] == name for name in farm.fleet.devices)
