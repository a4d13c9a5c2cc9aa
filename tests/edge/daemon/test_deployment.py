"""What a device does with its model's strictness and labels, and with its advice."""

import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.daemon.alerts import DAY_SECONDS
from edge.mqtt.crop_state import CropState, Evidence
from edge.vision.card import ONLY_ALARMS
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import load_model
from edge.vision.photo import encode_jpeg
from tests.broker import wait_until
from tests.device import store
from tests.edge.daemon.offline import show_camera, write_model
from tests.edge.updates.harness import ReceiverHarness

HEALTHY = draw_leaf(np.random.default_rng(0)).pixels
RUSTY = draw_leaf(np.random.default_rng(0), ["bean_rust"]).pixels
BACKGROUND = "Background_without_leaves"
RUST_IS_BACKGROUND = {"labels": ("angular_leaf_spot", BACKGROUND, "healthy"), "background": (BACKGROUND,)}


def find_borderline_photo():
    """Fade a leaf into noise until the strict model declines it, while the lenient one still answers."""
    lenient, strict = (Diagnoser("simulated", strictness=strictness) for strictness in ("lenient", "strict"))
    noise = np.random.default_rng(0).integers(0, 256, RUSTY.shape)
    photos = (encode_jpeg((RUSTY + share * (noise - RUSTY)).astype(np.uint8)) for share in np.linspace(0, 1, 100))
    return next(photo for photo in photos if lenient.diagnose(photo).labels and not strict.diagnose(photo).labels)


def test_strictness_is_the_models_own_unless_the_config_sets_it(start, tmp_path):
    model = write_model(tmp_path, checks={"strictness": "strict"})
    with start(model=model) as device:
        assert device.health["strictness"] == "strict"
    with start(model=model, strictness="lenient") as device:
        assert device.health["strictness"] == "lenient"


def test_shipped_strictness_changes_the_answers_without_a_restart(start, tmp_path):
    photo = find_borderline_photo()
    operator = ReceiverHarness(tmp_path)
    operator.ship(b"strictness: strict", "settings")
    with start(strictness="lenient", update_key=tmp_path / "key.pub") as device:
        assert device.ask("diagnose", photos=[photo]).verdict.status == "diseased"

        def deliver_update():
            for topic, payload in operator.retained.items():
                device.receive(topic, payload)
            device.step()
            return device.health["update"]["shipped"] == ["strictness"]

        wait_until(deliver_update)
        assert device.health["strictness"] == "strict"
        assert device.ask("diagnose", photos=[photo]).verdict.status in ("unsure", "no_leaf")


def test_model_that_can_only_alarm_is_a_fault_and_raises_no_disease_alert(start, tmp_path, monkeypatch):
    show_camera(monkeypatch, RUSTY)
    with start(model=write_model(tmp_path, task={"healthy": ()}), interval=DAY_SECONDS / 2) as device:
        for _ in range(4):
            device.step(DAY_SECONDS / 2)
        assert [diagnosis["labels"] for diagnosis in device.stored("diagnosis")] == [["bean_rust"]] * 5
        assert (device.retained["state"], device.stored("alert")) == (b"unknown", [])
        assert b"does not know healthy leaves" in device.retained["summary"]
        assert device.health["faults"] == {"labels": ONLY_ALARMS}
        assert device.health["diseases"] == device.health["suspected"] == []

        show_camera(monkeypatch, np.zeros_like(RUSTY))
        device.step(DAY_SECONDS + 1)
        assert [alert["event_type"] for alert in device.stored("alert")] == ["blind"]


def test_background_label_raises_no_alert_and_is_not_offered_as_a_disease(start, tmp_path, monkeypatch):
    show_camera(monkeypatch, RUSTY)
    with start(model=write_model(tmp_path, task=RUST_IS_BACKGROUND)) as device:
        for _ in range(3):
            device.ask("capture")
        assert [diagnosis["status"] for diagnosis in device.stored("diagnosis")] == ["no_leaf"] * 4
        assert (device.retained["state"], device.stored("alert"), device.health["faults"]) == (b"unknown", [], {})
        assert device.health["labels"] == ["angular_leaf_spot", "healthy"]


@pytest.mark.parametrize(("task", "kept"), [({"healthy": ()}, []), (RUST_IS_BACKGROUND, ["angular_leaf_spot"])])
def test_counts_that_have_lost_their_meaning_are_dropped_and_named(start, tmp_path, monkeypatch, caplog, task, kept):
    show_camera(monkeypatch, None)
    with start() as device:
        diseases = {BACKGROUND: Evidence(confirmed=True), "angular_leaf_spot": Evidence(weight=1, count=1)}
        crop = CropState(diseases=diseases, last_healthy=device.clock.time())
        store(device.outbox, crop=crop)
    with start(model=write_model(tmp_path, task=task)) as device:
        assert (device.retained["state"], [alert["labels"] for alert in device.stored("alert")]) == (
            b"unknown",
            [[BACKGROUND]],
        )
        assert (device.health["diseases"], device.health["suspected"]) == ([], kept)
    assert f"no longer reporting {BACKGROUND}" in caplog.text


def test_disease_that_a_new_model_does_not_know_ends_with_that_reason(start, monkeypatch):
    with start() as device:
        device.ask("capture")
        device.ask("capture")
    show_camera(monkeypatch, None)
    with start(model="beans") as device:
        assert device.health["diseases"] == ["bean_rust"]
    with start(model="coffee") as device:
        _, ended = device.stored("alert")
        assert (ended["event_type"], ended["reason"], device.retained["state"]) == (
            "ended",
            "model_changed",
            b"unknown",
        )
        assert "bean rust no longer watched for, because the model has changed" in ended["message"]


def test_edited_advice_is_used_at_once_and_a_broken_edit_keeps_the_last(start, tmp_path):
    path = tmp_path / "advice.yaml"
    path.write_text("bean: {bean_rust: {name: first}}")
    with start(advice=path) as device:
        for text, codes in [
            ("bean: {bean_rust: {name: second}}", {}),
            ("bean: {bean_rust: {name: second}, bean_rsut: {name: x}}", {"advice": "advice_misspelt"}),
            ("bean: [", {"advice": "advice_unreadable"}),
        ]:
            path.write_text(text)
            device.step()
            assert b"second" in device.retained["advice"] and b"possible second" in device.retained["summary"]
            assert device.health["fault_codes"] == codes


def test_night_mode_is_no_fault_but_a_whole_day_of_it_is_blindness(start, tmp_path, monkeypatch):
    show_camera(monkeypatch, HEALTHY)
    with start(model=write_model(tmp_path, checks={"min_colourfulness": 2.0}), interval=3600, collect=True) as device:
        show_camera(monkeypatch, HEALTHY[..., [1, 1, 1]])
        device.step(DAY_SECONDS / 2)
        assert device.stored("diagnosis")[-1]["reason"] == "strange_light"
        assert (device.retained["state"], device.stored("alert"), device.health["faults"]) == (b"healthy", [], {})
        device.step(DAY_SECONDS / 2 + 1)
        assert [alert["event_type"] for alert in device.stored("alert")] == ["blind"]
        assert (device.retained["state"], device.health["faults"]) == (b"unknown", {})
    assert len(list(tmp_path.glob("state/collected/frames/*-poor_image-strange_light.jpg"))) == 2


def deliver(device, harness, update):
    """Give the device an update from the harness's broker, and step until it has an outcome."""

    def has_ended():
        for topic, payload in harness.retained.items():
            device.receive(topic, payload)
        device.step()
        outcomes = device.health["update"]["outcomes"]
        return any(one["id"] == update.id and one["status"] not in ("downloading", "trying") for one in outcomes)

    wait_until(has_ended)


def test_shipped_reset_ends_the_diseases_and_keeps_the_rest(start, tmp_path):
    harness = ReceiverHarness(tmp_path)
    with start(update_key=tmp_path / "key.pub") as device:
        device.ask("capture")
        device.ask("capture")
        device.ask("ignore", spots=[{"x": 0.1, "y": 0.1}])
        deliver(device, harness, harness.ship(b"", "reset", format=2))
        _, ended = device.stored("alert")
        assert (ended["event_type"], ended["reason"], ended["labels"]) == ("ended", "reset", ["bean_rust"])
        assert (device.health["state"], len(device.health["ignored"]), len(device.stored("diagnosis"))) == (
            "unknown",
            1,
            3,
        )


def test_model_on_trial_is_compared_across_a_restart_and_raises_no_alert(start, tmp_path, monkeypatch):
    harness = ReceiverHarness(tmp_path)
    model = load_model(write_model(tmp_path, checks={"min_brightness": 255.0})).with_card(name="bean-2")
    with start(update_key=tmp_path / "key.pub") as device:
        deliver(device, harness, harness.ship(model, "trial"))
        device.ask("capture")
    show_camera(monkeypatch, HEALTHY)
    with start(update_key=tmp_path / "key.pub") as device:
        last = device.ask("capture").id
        trial = device.health["trial"]
        assert (trial["model"], trial["against"]) == ("bean-2", device.health["model"])
        assert (trial["pictures"], trial["disagreed"], trial["declined"]) == (3, 3, 3)
        assert trial["disagreements"][0] == {
            "current": "healthy",
            "trial": "declined",
            "pictures": 2,
            "diagnosis": last,
        }
        assert (trial["disagreements"][1]["current"], device.stored("alert")) == ("bean_rust", [])
