import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.config.mqtt import MqttConfig
from edge.daemon.alerts import DAY_SECONDS
from edge.daemon.recorder import BLIND_GRACE_SECONDS, JUMP_FAULT_SECONDS
from edge.mqtt.topics import split_id
from edge.outbox.publisher import Publisher
from tests.edge.daemon.offline import show_camera
from tests.season import open_recorder, simulate_light


@pytest.mark.parametrize("jump", [3 * DAY_SECONDS, -3 * DAY_SECONDS])
def test_clock_jump_is_reported_and_disturbs_nothing(start, clock, monkeypatch, rng, jump):
    show_camera(monkeypatch, draw_leaf(rng).pixels)
    clock.source = None
    with start(interval=1000) as device:
        clock.offset += jump
        clock.source = "ntp"
        device.step()
        assert f"{jump:+,.0f} s" in device.health["faults"]["clock"]
        assert (device.retained["state"], len(device.stored("diagnosis"))) == (b"healthy", 1)
        device.step(JUMP_FAULT_SECONDS)
        assert [diagnosis["clock"] for diagnosis in device.stored("diagnosis")] == ["unverified", "synchronized"]
        assert (device.retained["state"], device.stored("alert"), device.health["faults"]) == (b"healthy", [], {})


def test_camera_gets_time_to_start_after_a_long_power_cut(start, clock, monkeypatch):
    show_camera(monkeypatch, None)
    start(interval=300).close()
    clock.elapsed += 3 * DAY_SECONDS
    with start(interval=300) as device:
        device.step(BLIND_GRACE_SECONDS)
        assert device.stored("alert") == []
        device.step()
        assert [alert["event_type"] for alert in device.stored("alert")] == ["blind"]


def test_week_offline_gives_one_alert_for_one_disease_and_loses_no_diagnosis(tmp_path, broker, subscriber, rng):
    healthy = draw_leaf(np.random.default_rng(0), [], size=(240, 180)).pixels
    diseased = draw_leaf(np.random.default_rng(0), ["bean_rust"], size=(240, 180)).pixels
    config = DeviceConfig(
        device="bed-1", camera=SimulatedConfig(), model="simulated", interval=3600, state_dir=tmp_path, outbox_mb=1
    )
    times = np.arange(0, 14 * DAY_SECONDS, config.interval)
    with open_recorder(config) as (outbox, record):
        statuses = set()
        for now in times:
            scene = healthy if now < 7 * DAY_SECONDS else diseased
            statuses.add(record(simulate_light(scene, now, rng)).status)
        assert {"healthy", "diseased", "poor_image"} <= statuses and outbox.state.dropped_photos
        with Publisher("bed-1", MqttConfig(port=broker.port), outbox, print):
            assert len(subscriber.diagnoses(len(times))) == len(times)
    (alert,) = (message.json() for message in subscriber.received("alert"))
    assert (alert["event_type"], alert["labels"]) == ("confirmed", ["bean_rust"])
    assert len(times) / 2 < split_id(alert["diagnosis"])[1] < len(times) / 2 + 12
