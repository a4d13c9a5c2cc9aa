import io
import json
from datetime import datetime, timezone

import numpy as np
import pytest
from PIL import Image

from edge.cameras.camera import Frame
from edge.cameras.drawing import draw_leaf
from edge.cameras.simulated import SimulatedCamera
from edge.config.camera import SimulatedConfig
from edge.config.scan import ScanConfig
from edge.daemon import commands
from edge.daemon.checks import combined
from edge.mqtt.messages import Leaf
from edge.mqtt.topics import split_id
from edge.vision.photo import find_photos, read_photo
from tests.device import SteppedClock, ask, comment_of, leaf_jpeg, running_daemon

CAPTURE = "leafedge/bed-1/command/capture"


@pytest.fixture
def start(tmp_path, broker, subscriber):
    return lambda **settings: running_daemon(
        tmp_path, broker.port, **{"camera": SimulatedConfig(), "interval": 86400, "clock": SteppedClock()} | settings
    )


def show(monkeypatch, pixels):
    monkeypatch.setattr(SimulatedCamera, "capture", lambda _: Frame(pixels))


def sequence(reply):
    return split_id(reply.id)[1]


def test_retained_or_repeated_command_runs_once_even_across_a_restart(start, subscriber):
    with start():
        subscriber.diagnoses(1)
        for _ in range(2):
            subscriber.publish(CAPTURE, b'{"request": "once"}', retain=True)
        subscriber.wait_for("once")
        subscriber.publish(CAPTURE, b"PRESS", retain=True)
        subscriber.diagnoses(3)
        assert sequence(ask(subscriber, "capture")) == 4
    with start():
        subscriber.diagnoses(5)
        subscriber.publish(CAPTURE, b'{"request": "once"}')
        subscriber.publish(CAPTURE, b"", retain=True)
        assert ask(subscriber, "aim").ok
        assert sequence(ask(subscriber, "capture")) == 6
    assert len(subscriber.received("once")) == 1


def test_bad_commands_are_refused_and_harm_nothing(start, subscriber, monkeypatch):
    monkeypatch.setattr(commands, "MOST_WRITES", 2)
    huge = io.BytesIO()
    Image.new("1", (5000, 5000)).save(huge, "PNG")
    with start():
        subscriber.diagnoses(1)
        for payload in (b"\xff\x00", b"[" * 100_000, b'{"request": "a/#"}', b'{"request": "\xff"}', b"7"):
            subscriber.publish(CAPTURE, payload)
        assert "expired" in ask(subscriber, "capture", expires=datetime(2020, 1, 1, tzinfo=timezone.utc)).error
        assert "no such command" in ask(subscriber, "reboot").error
        assert "photos" in ask(subscriber, "diagnose", photos=[b"a"] * 7).error
        assert "photo 2: not a photo" in ask(subscriber, "diagnose", photos=[leaf_jpeg(), b"text"]).error
        assert "over 16 megapixels" in ask(subscriber, "diagnose", photos=[huge.getvalue()]).error
        assert [sequence(ask(subscriber, "capture")) for _ in range(2)] == [2, 3]
        assert "a minute" in ask(subscriber, "capture").error


def test_uploads_and_aiming_touch_neither_state_nor_alerts(start, subscriber, monkeypatch, rng):
    show(monkeypatch, draw_leaf(rng).pixels)
    with start():
        subscriber.latest("state", lambda message: message.payload == b"healthy")
        show(monkeypatch, draw_leaf(rng, ["bean_rust"]).pixels)
        for _ in range(3):
            plant = ask(subscriber, "diagnose", photos=[leaf_jpeg(), leaf_jpeg("bean_rust"), leaf_jpeg("bean_rust")])
            view = ask(subscriber, "aim")
    assert [leaf.status for leaf in plant.leaves] == ["healthy", "diseased", "diseased"]
    assert plant.verdict.labels == view.verdict.labels == ("bean_rust",)
    assert view.sharpness > 1 and view.leaf_size == 1 and read_photo(view.verdict.image).shape == (480, 640, 3)
    assert subscriber.latest("state").payload == b"healthy"
    assert (len(subscriber.diagnoses(1)), subscriber.received("alert")) == (1, [])


@pytest.mark.parametrize(
    ("leaves", "status"),
    [
        ("healthy healthy diseased", "diseased"),
        ("healthy no_leaf", "healthy"),
        ("healthy healthy unsure", "unsure"),
        ("healthy poor_image poor_image", "poor_image"),
        ("no_leaf", "no_leaf"),
    ],
)
def test_leaves_add_up_to_a_plant(leaves, status):
    found = [Leaf(status=one, labels=("rust",) * (one == "diseased"), confidence=0.9) for one in leaves.split()]
    assert combined(found).status == status


def test_sent_messages_can_be_asked_for_again(start, subscriber):
    with start():
        subscriber.diagnoses(1)
        epoch, _ = split_id([ask(subscriber, "capture").id for _ in range(2)][-1])
        (alert,) = subscriber.wait_for("alert")
        again = ask(subscriber, "resend", epoch=epoch, first=2, last=99)
        assert ([json.loads(bytes(one)) for one in again.messages], again.through) == (subscriber.diagnoses(3)[1:], 3)
        assert list(map(bytes, ask(subscriber, "resend", kind="alert", epoch=epoch, first=1, last=1).messages)) == [
            alert.payload
        ]
        lost = ask(subscriber, "resend", epoch="0", first=1, last=9)
        assert (lost.messages, lost.through) == ((), 9)
        assert comment_of(ask(subscriber, "photo", id=f"{epoch}-2").photo) == f"{epoch}-2"
        assert not ask(subscriber, "photo", id=f"{epoch}-9").ok


def test_ignored_spot_outlives_a_restart_and_hides_nothing_else(start, subscriber, monkeypatch):
    def leaf(seed, x, y):
        return draw_leaf(np.random.default_rng(seed), ["bean_rust"], at=(x, y)).pixels

    show(monkeypatch, leaf(0, 0.3, 0.4))
    with start():
        ((x, y),) = [one["hotspot"] for one in subscriber.diagnoses(1) if one["labels"]]
        assert ask(subscriber, "ignore", spots=[{"x": x, "y": y, "radius": 0.15}, {"x": 1, "y": 1}]).ok
    with start():
        assert subscriber.diagnoses(2)[1]["status"] == "healthy"
        show(monkeypatch, leaf(1, 0.7, 0.6))
        ask(subscriber, "capture")
        assert subscriber.diagnoses(3)[2]["labels"] == ["bean_rust"]
        assert len(subscriber.latest("health").json()["ignored"]) == 2


def test_folder_camera_says_what_it_cannot_do(tmp_path, broker, subscriber):
    (tmp_path / "photos").mkdir()
    with running_daemon(tmp_path, broker.port):
        subscriber.wait_for("availability")
        assert "no live view" in ask(subscriber, "aim").error
        assert "no new picture" in ask(subscriber, "capture").error


def test_collecting_keeps_clean_frames_and_tiles_up_to_its_budget(start, subscriber, monkeypatch, rng, tmp_path):
    frame = np.hstack([draw_leaf(rng, ["bean_rust"], size=(480, 480)).pixels for _ in range(3)])
    show(monkeypatch, frame)
    with start(collect=True, collect_mb=1, scan=ScanConfig(leaf_size=1)):
        subscriber.diagnoses(1)
        show(monkeypatch, rng.integers(0, 6, (2000, 2000, 3), np.uint8) * np.uint8(50))
        ask(subscriber, "capture"), ask(subscriber, "capture")
        subscriber.latest("health", lambda message: "collect_mb" in message.json()["faults"].get("collect", ""))
        walked = [ask(subscriber, "collected")]
        while walked[-1].name:
            walked.append(ask(subscriber, "collected", after=walked[-1].name))
    first, declined, *tiles = find_photos(tmp_path / "state/collected")
    assert first.name.endswith("-1-diseased.jpg") and declined.name.endswith("-2-no_leaf.jpg")
    assert np.abs(read_photo(first).astype(int) - frame).mean() < 2
    assert [read_photo(tile).shape for tile in tiles] == [(480, 480, 3)] * 3
    assert [one.remaining for one in walked] == [4, 3, 2, 1, 0, 0]
