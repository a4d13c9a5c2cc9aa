import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.hub import fleet as limits
from edge.hub.fleet import KINDS, SILENCE, Fleet
from edge.mqtt.payloads import timestamp
from tests.device import diagnosis_message, leaf_jpeg

NOW = 1_800_000_000
GOOD = {
    "availability": b"online",
    "state": b"healthy",
    "summary": b"All is well.",
    "health": json.dumps({"time": timestamp(NOW)}).encode(),
    "image": leaf_jpeg(comment=b"a-9"),
    "diagnosis": diagnosis_message("a-9", NOW).encode(),
}


def send(fleet, kind, payload, *, device="bed", retained=False, now=NOW):
    content = payload.encode() if isinstance(payload, str) else payload
    fleet.receive(f"leafedge/{device}/{kind}", content, retained=retained, now=now)


def known_fleet(**how):
    fleet = Fleet()
    for kind, payload in GOOD.items():
        send(fleet, kind, payload, **how)
    return fleet


def card(fleet, now=NOW):
    return fleet.overview(now)["devices"][0]


def test_picture_is_shown_only_with_its_own_diagnosis():
    fleet = known_fleet()
    send(fleet, "image", leaf_jpeg(comment=b"a-10"))
    assert card(fleet)["picture"] == "pictures/bed/a-9.jpg"
    send(fleet, "diagnosis", diagnosis_message("a-10", NOW))
    assert card(fleet)["picture"] == "pictures/bed/a-10.jpg"
    send(fleet, "diagnosis", diagnosis_message("a-11", NOW))
    assert card(fleet)["picture"] is None


def test_diagnoses_are_ordered_by_id_and_not_by_clock():
    fleet = known_fleet()
    for identifier, time, shown in [("a-8", NOW + 9, "a-9"), ("a-10", 0, "a-10"), ("b-1", 0, "b-1")]:
        send(fleet, "diagnosis", diagnosis_message(identifier, time))
        assert card(fleet)["diagnosis"].id == shown


def test_device_is_online_only_while_it_is_heard():
    assert card(known_fleet(retained=True))["link"] == "online"
    later = NOW + SILENCE + 1
    assert card(known_fleet(retained=True, now=later), later)["link"] == "silent"
    fleet = known_fleet()
    assert card(fleet, later)["link"] == "silent"
    fleet.set_connected(True)
    assert card(fleet)["link"] == "offline"


def test_deleting_its_retained_messages_removes_a_device():
    fleet = known_fleet()
    for kind in KINDS:
        send(fleet, kind, b"")
    assert fleet.overview(NOW)["devices"] == []


@pytest.mark.parametrize(
    ("kind", "payload"),
    [
        ("state", "splendid"),
        ("summary", b"\xff"),
        ("summary", "x" * 70_000),
        ("health", '{"deep": ' + "[" * 60_000),
        ("diagnosis", "[]"),
        ("diagnosis", diagnosis_message("../x-1", NOW)),
        ("diagnosis", diagnosis_message("a-10", NOW, confidence=7)),
        ("image", "<svg/>"),
        ("image", leaf_jpeg()),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_malformed_message_changes_nothing(kind, payload):
    fleet = known_fleet()
    for device in ("bed", "new"):
        with pytest.raises(ValueError):
            send(fleet, kind, payload, device=device)
    assert fleet.overview(NOW) == known_fleet().overview(NOW)


def test_devices_and_pictures_are_bounded(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DEVICES", 2)
    monkeypatch.setattr(limits, "PICTURE_BUDGET", len(GOOD["image"]))
    fleet = known_fleet()
    send(fleet, "state", "healthy", device="second")
    with pytest.raises(ValueError, match="2 devices"):
        send(fleet, "state", "healthy", device="third")
    with pytest.raises(ValueError, match="of pictures"):
        send(fleet, "image", GOOD["image"], device="second")


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.sampled_from(KINDS), st.integers(0, 250), st.binary(max_size=4), st.booleans())
def test_damage_to_one_device_leaves_the_others_alone(kind, at, damage, retained):
    fleet = known_fleet()
    with suppress(ValueError):
        send(fleet, kind, GOOD[kind][:at] + damage + GOOD[kind][at + 1 :], device="other", retained=retained)
    assert card(fleet) == card(known_fleet())
    assert json.loads(msgspec.json.encode(fleet.overview(NOW)))["devices"][0]["name"] == "bed"
