import shutil
from pathlib import Path

import numpy as np

from edge.config.camera import FolderConfig
from edge.config.models import BUNDLED_MODELS_DIR
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health
from edge.mqtt.topics import HEARTBEAT_SECONDS
from tests.broker import wait_until
from tests.device import leaf_jpeg
from tests.edge.daemon.offline import add_photos, show_camera


def step_until_state(device, state):
    """A folder camera lists its folder by the real clock, so this may take many steps."""

    def has_state():
        device.step()
        return device.retained["state"] == state

    wait_until(has_state)


def test_health_is_published_on_a_change_and_as_a_heartbeat(start):
    with start() as device:
        del device.retained["health"]
        device.step(HEARTBEAT_SECONDS - 1)
        assert "health" not in device.retained
        device.step(1)
        del device.retained["health"]
        device.send("capture", b"PRESS")
        device.step(0.25)
        assert "health" not in device.retained
        device.step(0.25)
        assert device.health["newest"]["diagnosis"].endswith("-2")


def test_reader_accepts_the_longest_interval_on_a_hot_board(start, thermal_zone):
    thermal_zone.write_text("80000")
    with start(interval=86400) as device:
        assert decode_message(device.retained["health"], Health).interval == 4 * 86400


def test_reader_accepts_a_fault_of_any_length(start):
    with start(model="/missing" + "/x" * 50_000) as device:
        assert decode_message(device.retained["health"], Health).faults["model"].startswith("The configured model")


def test_knocked_camera_is_a_fault_that_says_what_to_do(start, monkeypatch, rng):
    show_camera(monkeypatch, rng.integers(0, 256, (96, 96, 3), np.uint8))
    with start(interval=300) as device:
        for _ in range(23):
            device.step(300)
        health = decode_message(device.retained["health"], Health)
    assert (health.state, health.unknown_reason, health.declined) == ("unknown", "no_leaf", 1)
    assert health.fault_codes == {"view": "no_leaf"} and "check the camera" in health.faults["view"]
    assert {"aim", "capture"} <= set(health.commands)


def test_folder_that_vanishes_makes_the_state_unknown(start, tmp_path):
    add_photos(tmp_path, leaf_jpeg())
    with start(camera=FolderConfig(path=tmp_path / "photos"), interval=0) as device:
        step_until_state(device, b"healthy")
        (tmp_path / "photos").rename(tmp_path / "elsewhere")
        step_until_state(device, b"unknown")
        assert "cannot be read" in device.health["camera"]["error"]


def test_damaged_database_and_model_leave_a_working_device_that_says_so(start, tmp_path):
    model = Path(shutil.copy(BUNDLED_MODELS_DIR / "simulated.tflite", tmp_path))
    with start(model=str(model)) as device:
        (before,) = device.stored("diagnosis")
    for path in (model, tmp_path / "state/outbox.sqlite"):
        path.write_bytes(b"\xff" * 5000 + path.read_bytes()[5000:])
    with start(model=str(model)) as device:
        (after,) = device.stored("diagnosis")
        faults = device.health["faults"]
    assert before["labels"] == after["labels"] == ["bean_rust"] and before["id"] != after["id"]
    assert set(faults) == {"model", "outbox"} and "damaged" in faults["outbox"]
