import io
import json
from datetime import datetime, timezone

import numpy as np
from PIL import Image

from edge.cameras.drawing import draw_leaf
from edge.config.camera import FolderConfig
from edge.daemon.commands import FRAME_TIMEOUT_SECONDS, MAX_PENDING_COMMANDS
from edge.daemon.deployment import NO_MODEL
from edge.mqtt.commands import MAX_RESEND
from edge.vision.photo import read_photo
from tests.device import leaf_jpeg, read_jpeg_comment, store
from tests.edge.daemon.offline import add_photos, show_camera


def test_bad_commands_are_refused_and_harm_nothing(start):
    huge = io.BytesIO()
    Image.new("1", (5000, 5000)).save(huge, "PNG")
    with start() as device:
        device.send("capture", b"\xff\x00")
        assert not device.replies
        assert "expired" in device.ask("capture", expires=datetime(2020, 1, 1, tzinfo=timezone.utc)).error
        assert "no such command" in device.ask("reboot").error
        assert "photos" in device.ask("diagnose", photos=[b"a"] * 7).error
        reply = device.ask("diagnose", photos=[leaf_jpeg(), b"text"])
        assert "photo 2: not a photo" in reply.error and (reply.code, reply.photo) == ("bad_photo", 2)
        assert "over 16 megapixels" in device.ask("diagnose", photos=[huge.getvalue()]).error
        assert device.ask("capture").id.endswith("-2")


def test_uploads_and_aiming_touch_neither_state_nor_alerts(start, monkeypatch, rng):
    show_camera(monkeypatch, draw_leaf(rng).pixels)
    with start() as device:
        show_camera(monkeypatch, draw_leaf(rng, ["bean_rust"]).pixels)
        for _ in range(3):
            plant = device.ask("diagnose", photos=[leaf_jpeg(), leaf_jpeg("bean_rust"), leaf_jpeg("bean_rust")])
            view = device.ask("aim")
        assert (device.retained["state"], len(device.stored("diagnosis")), device.stored("alert")) == (
            b"healthy",
            1,
            [],
        )
    assert [leaf.status for leaf in plant.leaves] == ["healthy", "diseased", "diseased"]
    assert plant.verdict.labels == view.verdict.labels == ("bean_rust",)
    assert view.sharpness > 1 and view.leaf_size == 1 and read_photo(view.verdict.image).shape == (480, 640, 3)


def test_sent_messages_can_be_asked_for_again(start):
    with start() as device:
        device.ask("capture")
        device.ask("capture")
        epoch = device.outbox.state.epoch
        diagnoses = device.stored("diagnosis")
        ((_, alert),) = device.outbox.read_unsent("alert", after=0, limit=9)
        device.outbox.mark_sent([("alert", alert.id), ("diagnosis", f"{epoch}-2"), ("photo", f"{epoch}-2")])

        again = device.ask("resend", epoch=epoch, first=2, last=99)
        assert ([json.loads(bytes(message)) for message in again.messages], again.through) == (diagnoses[1:], 3)
        (alert_again,) = device.ask("resend", kind="alert", epoch=epoch, first=1, last=1).messages
        assert bytes(alert_again) == alert.payload
        lost = device.ask("resend", epoch="0", first=1, last=9)
        assert (lost.messages, lost.through) == ((), 9)
        assert read_jpeg_comment(device.ask("photo", id=f"{epoch}-2").photo) == f"{epoch}-2"
        assert not device.ask("photo", id=f"{epoch}-9").ok


def test_resend_stops_at_its_limits_and_says_how_far_it_got(start):
    with start() as device:
        for padding in [""] * MAX_RESEND + ["x" * 500_000] * 3:
            store(device.outbox, padding=padding)
        epoch = device.outbox.state.epoch
        assert device.ask("resend", epoch=epoch, first=1, last=999).through == MAX_RESEND
        assert device.ask("resend", epoch=epoch, first=MAX_RESEND + 1, last=999).through == MAX_RESEND + 3


def test_ignored_spot_outlives_a_restart_and_hides_nothing_else(start, monkeypatch):
    def draw_rust(seed, x, y):
        return draw_leaf(np.random.default_rng(seed), ["bean_rust"], at=(x, y)).pixels

    show_camera(monkeypatch, draw_rust(0, 0.3, 0.4))
    with start() as device:
        (first,) = device.stored("diagnosis")
        assert first["labels"] == ["bean_rust"]
        x, y = first["hotspot"]
        assert device.ask("ignore", spots=[{"x": x, "y": y, "radius": 0.15}, {"x": 1, "y": 1}]).ok
    with start() as device:
        assert device.stored("diagnosis")[1]["status"] == device.ask("aim").verdict.status == "healthy"
        show_camera(monkeypatch, draw_rust(1, 0.7, 0.6))
        device.ask("capture")
        assert device.stored("diagnosis")[2]["labels"] == ["bean_rust"]
        assert len(device.health["ignored"]) == 2


def test_folder_camera_says_what_it_cannot_do(start, tmp_path):
    add_photos(tmp_path)
    with start(camera=FolderConfig(path=tmp_path / "photos")) as device:
        assert "no live view" in device.ask("aim").error
        assert device.ask("capture").code == "no_new_picture"
        assert {"aim", "capture", "diagnose"} & set(device.health["commands"]) == {"diagnose"}


def test_commands_wait_for_a_slow_camera_until_they_time_out(start, monkeypatch):
    show_camera(monkeypatch, None)
    with start() as device:
        for number in range(MAX_PENDING_COMMANDS + 1):
            device.send("aim", b'{"request": "%d"}' % number)
        device.send("capture", b'{"request": "capture"}')
        assert b"too many commands" in device.replies.pop(str(MAX_PENDING_COMMANDS))
        device.step(FRAME_TIMEOUT_SECONDS)
        assert not device.replies
        device.step()
    assert len(device.replies) == MAX_PENDING_COMMANDS + 1
    assert set(device.replies.values()) == {
        b'{"ok":false,"error":"the camera gave no picture in time","code":"camera_timeout"}'
    }


def test_device_without_a_model_says_so(start, tmp_path):
    with start(model=str(tmp_path / "missing.tflite")) as device:
        assert device.ask("capture") == device.ask("diagnose", photos=[leaf_jpeg()]) == NO_MODEL
        assert (device.retained["state"], device.health["model"]) == (b"unknown", None)
        assert device.health["fault_codes"] == {"model": "model_failed"} and "diagnose" not in device.health["commands"]
