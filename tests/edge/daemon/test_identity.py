"""Restored, cloned and reset state folders."""

import errno
import shutil

from edge.cameras.drawing import draw_leaf
from edge.config.mqtt import MqttConfig
from edge.mqtt.topics import read_epoch_number
from edge.outbox.outbox import Outbox
from edge.outbox.publisher import Publisher
from tests.broker import wait_until
from tests.edge.daemon.offline import show_camera


def confirm_rust(start):
    with start() as device:
        device.ask("capture")
        device.ask("capture")
        device.ask("ignore", spots=[{"x": 0.1, "y": 0.1}])
        assert device.health["diseases"] == ["bean_rust"]
        return device.health["newest"]


def test_restored_folder_uses_no_id_again_and_links_to_its_past(start, tmp_path):
    last = confirm_rust(start)
    shutil.copytree(tmp_path / "state", tmp_path / "backup")
    with start() as device:
        lost = device.stored("diagnosis")[-1]
    with start() as device:
        lost_number = read_epoch_number(device.health["epoch"])
    shutil.rmtree(tmp_path / "state")
    shutil.copytree(tmp_path / "backup", tmp_path / "state")
    with start() as device:
        device.ask("capture")
        *_, first, second = device.stored("diagnosis")
        health = device.health
    assert first["id"] != lost["id"] and first["previous"] == lost["previous"] == last["diagnosis"]
    assert "previous" not in second and health["newest"] == {"diagnosis": second["id"], "alert": last["alert"]}
    assert read_epoch_number(health["epoch"]) < lost_number


def test_renamed_clone_announces_nothing_of_the_other_and_loses_nothing(start, monkeypatch, broker, subscriber):
    confirm_rust(start)
    show_camera(monkeypatch, None)
    start(device="bed-2").close()
    with start(device="bed-2") as device, Publisher("bed-2", MqttConfig(port=broker.port), device.outbox, print):
        health = device.health
        assert (health["state"], health["diseases"], health["ignored"]) == ("unknown", [], [])
        assert health["newest"] == {"diagnosis": None, "alert": None}
        subscriber.wait_for("photo", 3)
        wait_until(lambda: device.outbox.queued == 0)
    topics = {message.topic for message in subscriber.messages}
    assert topics == {
        "leafedge/bed-2/availability",
        *(f"leafedge/bed-1/{kind}" for kind in ("alert", "diagnosis", "photo")),
    }
    with start() as device:
        assert (device.health["diseases"], len(device.health["ignored"])) == (["bean_rust"], 1)


def test_outbox_that_cannot_be_opened_keeps_the_state_from_being_healthy(start, monkeypatch, rng):
    def fail(_):
        raise OSError(errno.EIO, "Input/output error")

    confirm_rust(start)
    show_camera(monkeypatch, draw_leaf(rng).pixels)
    connect = Outbox._connect_to_file
    monkeypatch.setattr(Outbox, "_connect_to_file", fail)
    with start() as device:
        assert (device.health["state"], device.health["unknown_reason"]) == ("unknown", "outbox_failed")
        assert "cannot read its records" in device.health["summary"]
        monkeypatch.setattr(Outbox, "_connect_to_file", connect)
        device.outbox.retry_disk(at_once=True)
        device.step()
        assert (device.health["state"], device.health["faults"]) == ("diseased", {})
