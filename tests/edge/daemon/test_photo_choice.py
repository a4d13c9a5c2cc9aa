import numpy as np

from edge.cameras.drawing import draw_leaf
from edge.config.device import load_device_config
from edge.daemon.alerts import DAY_SECONDS
from edge.mqtt.topics import THRIFTY_HEARTBEAT_SECONDS, split_id
from tests.device import read_jpeg_comment
from tests.edge.daemon.offline import show_camera

HEALTHY = draw_leaf(np.random.default_rng(0), size=(160, 120)).pixels


def unsent_photos(device):
    return [split_id(message.id)[1] for _, message in device.outbox.read_unsent("photo", after=0, limit=99)]


def test_important_photos_are_the_daily_one_an_alerts_and_those_asked_for(start, monkeypatch):
    with start(photos="important", interval=300) as device:
        for _ in range(3):  # The third picture confirms rust.
            device.step(300)
        assert (unsent_photos(device), device.outbox.newest.image) == ([1, 3], b"")
        device.send("capture", b"PRESS")
        device.step()
        show_camera(monkeypatch, HEALTHY)
        device.step(300)
        device.step(DAY_SECONDS)
        assert unsent_photos(device) == [1, 3, 5, 7] and device.outbox.newest.image
        diagnoses = device.stored("diagnosis")
        assert read_jpeg_comment(device.ask("photo", id=diagnoses[1]["id"]).photo) == diagnoses[1]["id"]
        assert diagnoses[0]["heatmap"] and diagnoses[-1]["heatmap"] is None


def test_turning_photos_off_keeps_back_those_that_wait(start):
    start().close()
    with start(photos=False) as device:
        device.ask("capture")
        assert (unsent_photos(device), device.health["photos"]) == ([], "none")
        assert device.ask("photo", id=device.stored("diagnosis")[0]["id"]).ok


def test_thrifty_health_waits_for_its_heartbeat_unless_there_is_news(start, monkeypatch):
    show_camera(monkeypatch, HEALTHY)
    with start(photos="none", interval=300) as device:
        del device.retained["health"]
        device.step(300)
        assert "health" not in device.retained
        device.step(300)
        assert device.health["heartbeat"] == THRIFTY_HEARTBEAT_SECONDS
        monkeypatch.undo()
        device.step(300)
        assert device.health["suspected"] == ["bean_rust"]


def test_setting_may_be_written_as_a_boolean(tmp_path):
    for written, setting in [("false", "none"), ("off", "none"), ("None", "none"), ("yes", "all"), ("important",) * 2]:
        (tmp_path / "device.yaml").write_text(f"device: d\ncamera: {{type: simulated}}\nphotos: {written}\n")
        assert load_device_config(tmp_path / "device.yaml").photo_setting == setting
