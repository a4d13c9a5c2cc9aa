"""The farmer's "Wrong": first in the rules alone, and then through a device's commands."""

from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.cameras.drawing import draw_leaf
from edge.daemon import recorder
from edge.daemon.withdrawals import WITHDRAWAL_SECONDS, Objection
from edge.mqtt.crop_state import Sighting
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health
from tests.edge.daemon.offline import show_camera
from tests.edge.daemon.sequences import RUST, Sequence

PLACES = [(0.3, 0.3), (0.8, 0.8), (0.3, 0.35), (0.6, 0.1)]


def object_to(run, number=1, place=PLACES[0], **options):
    identifier = f"a-{number}"
    objection = Objection(RUST, "diagnosis", identifier, Sighting(diagnosis=identifier, place=place), **options)
    run.apply(run.rules.withdraw(run.crop, [objection], run.now))
    return run


def test_withdrawn_place_is_quiet_for_a_week_and_then_counts_again():
    run = object_to(Sequence("h111", fixed=True, interval=3600))
    assert run.show("1" * (7 * 24 - 1)).events == ["confirmed", "ended withdrawn"]
    assert run.state == "healthy"
    assert run.show("1111").events[2:] == ["confirmed"] and not run.crop.withdrawn


@pytest.mark.parametrize("pictures", ["333", "eee", "aaa"], ids=["grown", "elsewhere", "another disease"])
def test_withdrawal_hides_nothing_else(pictures):
    run = object_to(Sequence("h111", fixed=True, interval=3600))
    assert run.show(pictures).events == ["confirmed", "ended withdrawn", "confirmed"]


def test_disease_stays_while_the_other_evidence_would_confirm_it():
    assert object_to(Sequence("reee")).events == ["confirmed"]
    run = object_to(Sequence("ree"))
    assert (run.events, run.crop.suspected) == (["confirmed", "ended withdrawn"], (RUST,))


def test_place_that_the_farmer_calls_another_disease_is_not_healthy():
    run = object_to(Sequence("hrrr"), healthy=False).show("rr")
    assert (run.state, run.reason) == ("unknown", "no_healthy_picture")


@given(
    st.text("hre", max_size=12), st.booleans(), st.lists(st.sampled_from(PLACES), min_size=1, max_size=4), st.randoms()
)
def test_withdrawals_are_safe_to_repeat_and_undone_in_any_order(pictures, fixed, places, random):
    run = Sequence(pictures, fixed=fixed, interval=3600)
    before = run.crop
    for number, place in enumerate(places, 100):
        once = object_to(run, number, place).crop
        assert object_to(run, number, place).crop == once
    while run.crop.withdrawn:
        run.apply(run.rules.restore(run.crop, [random.choice(run.crop.withdrawn)]))
    assert (run.crop.confirmed, run.crop.suspected) == (before.confirmed, before.suspected)
    for label, evidence in before.diseases.items():
        assert set(run.crop.diseases[label].sightings) == set(evidence.sightings)


def list_alerts(device):
    return [(alert["event_type"], alert["reason"]) for alert in device.stored("alert")]


@pytest.fixture
def blemished(start, monkeypatch):
    """A device whose fixed camera has had a blemish confirmed as rust."""
    show_camera(monkeypatch, draw_leaf(np.random.default_rng(0), [RUST], size=(240, 180), at=(0.3, 0.4)).pixels)
    with start(interval=3600) as device:
        device.step(3600)
        (suspicion,) = device.health["evidence"]
        assert (suspicion["confirmed"], suspicion["progress"]) == (False, 0.67)
        assert suspicion["pictures"] == [device.stored("diagnosis")[-1]["id"]]
        device.step(3600)
        yield device


@pytest.mark.parametrize("source", ["diagnoses", "alert"])
def test_wrong_ends_the_alert_outlives_a_restart_and_can_be_undone(blemished, start, clock, source):
    wrong = {
        source: [blemished.stored("diagnosis")[0]["id"]]
        if source == "diagnoses"
        else blemished.stored("alert")[0]["id"]
    }
    for _ in range(2):
        assert blemished.ask("withdraw", **wrong).labels == (RUST,)
    assert "was withdrawn" in blemished.stored("alert")[-1]["message"]
    blemished.close()
    with start(interval=3600) as device:
        for _ in range(4):
            device.step(3600)
        assert list_alerts(device) == [("confirmed", None), ("ended", "withdrawn")]
        (report,) = decode_message(device.retained["health"], Health).withdrawn
        assert (report.label, device.retained["state"], len(report.places)) == (RUST, b"healthy", 1)
        assert 0 < clock.time() + WITHDRAWAL_SECONDS - report.until.timestamp() < 5 * 3600

        assert [device.ask("restore", **wrong).labels for _ in range(2)] == [(RUST,), ()]
        assert list_alerts(device)[2:] == [("confirmed", "restored")]
        assert (device.retained["state"], device.health["withdrawn"]) == (b"diseased", [])


def test_withdrawal_keeps_its_week_when_the_clock_is_set(blemished, clock):
    blemished.ask("withdraw", alert=blemished.stored("alert")[0]["id"])
    clock.offset += 10 * WITHDRAWAL_SECONDS
    blemished.step()
    until = datetime.fromisoformat(blemished.health["withdrawn"][0]["until"].replace("Z", "+00:00"))
    assert until.timestamp() == pytest.approx(clock.time() + WITHDRAWAL_SECONDS, abs=5)
    assert blemished.ask("restore", labels=[RUST]).labels == (RUST,)


def test_what_cannot_be_withdrawn_is_named_and_changes_nothing(blemished, monkeypatch):
    first = blemished.stored("diagnosis")[0]["id"]
    assert blemished.ask("withdraw").code == blemished.ask("restore").code == "invalid_command"
    assert blemished.ask("withdraw", diagnoses=["0-1"], alert="0-2").skipped == ("0-1", "0-2")
    assert blemished.ask("withdraw", diagnoses=[first], labels=["another"]).skipped == (first,)
    monkeypatch.setattr(recorder, "MAX_WITHDRAWALS", 0)
    assert blemished.ask("withdraw", diagnoses=[first]).code == "too_many_withdrawals"
    blemished.step(WITHDRAWAL_SECONDS)
    assert blemished.ask("withdraw", diagnoses=[first]).skipped == (first,)
    assert list_alerts(blemished) == [("confirmed", None)]
