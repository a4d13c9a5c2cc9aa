import io
import os
import select
import socket
import threading

import numpy as np
import pytest
from PIL import Image

from edge.cameras.simulated import DISEASE_CYCLE, SimulatedCamera
from edge.config.camera import Picamera2Config, SimulatedConfig
from edge.config.device import DeviceConfig
from edge.config.mqtt import MqttConfig
from edge.daemon import loop
from edge.daemon.alerts import DAY_SECONDS
from edge.mqtt.topics import split_id
from edge.vision.diagnoser import Diagnoser
from tests.broker import TIMEOUT_SECONDS, free_port, wait_until
from tests.device import ask, leaf_jpeg, read_jpeg_comment, running_daemon
from tests.edge.daemon.offline import add_photos, show_camera
from tests.fakes.hardware import FakeHardware

pytestmark = pytest.mark.usefixtures("patient_publisher")


def wait_for_state(subscriber, state):
    return subscriber.latest("state", lambda message: message.payload == state)


def wait_for_offline(subscriber):
    """Wait for the last message of a daemon that has stopped, after which no other is on its way."""
    subscriber.latest("availability", lambda message: message.payload == b"offline")


def test_photo_is_published_as_diagnose_sees_it_without_its_location(tmp_path, broker, subscriber):
    exif, tagged = Image.Exif(), io.BytesIO()
    exif[0x0112], exif[0x010F], exif[0x8825] = 6, "SecretPhone", {1: "N", 2: (1.0, 2.0, 3.0)}
    Image.open(io.BytesIO(leaf_jpeg("bean_rust", size=(1600, 1200)))).save(tagged, "JPEG", exif=exif)
    add_photos(tmp_path, b"not a photo", tagged.getvalue())
    with running_daemon(tmp_path, broker.port):
        (message,) = subscriber.diagnoses(1)
        health = subscriber.latest("health", lambda one: one.json()["camera"]["unreadable"]).json()
        (photo,) = subscriber.wait_for("photo")
        (image,) = subscriber.wait_for("image")
    wait_for_offline(subscriber)

    expected = Diagnoser("simulated").diagnose(tmp_path / "photos/1.jpg")
    assert message.items() >= (expected.to_dict() | {"source": "1.jpg", "device": "bed-1"}).items()
    assert (message["labels"], message["simulated"]) == (["bean_rust"], False)
    assert np.shape(message["heatmap"]) == (14, 10)  # The photo is upright, by its EXIF.
    coarse = Image.fromarray(expected.heatmap).resize((10, 14), Image.Resampling.BOX)
    assert np.corrcoef(np.ravel(message["heatmap"]), np.ravel(coarse))[0, 1] > 0.9
    assert read_jpeg_comment(photo.payload) == read_jpeg_comment(image.payload) == message["id"]
    clean = Image.open(io.BytesIO(photo.payload))
    assert (clean.size, dict(clean.getexif())) == ((960, 1280), {})
    assert health["camera"]["unreadable_photos"][0].startswith("0.jpg: not a photo")
    for sent in subscriber.messages:
        assert b"SecretPhone" not in sent.payload and bytes(tmp_path) not in sent.payload
    assert {sent.topic for sent in subscriber.messages} == {
        f"leafedge/bed-1/{kind}"
        for kind in ("availability", "state", "summary", "diagnosis", "photo", "image", "health", "advice")
    }


def test_crop_state_and_done_photos_outlive_a_restart(tmp_path, broker, subscriber):
    add_photos(tmp_path, *(leaf_jpeg("bean_rust", seed=seed) for seed in range(3)))
    with running_daemon(tmp_path, broker.port):
        wait_for_state(subscriber, b"diseased")
        subscriber.latest("summary", lambda message: message.payload.endswith(b"bean rust found."))
    wait_for_offline(subscriber)
    assert b"healthy" not in [message.payload for message in subscriber.received("state")]

    (confirmed,) = subscriber.received("alert")
    assert confirmed.json()["message"].endswith(": bean rust confirmed.") and confirmed.json()["diagnosis"][-2:] == "-3"

    subscriber.messages.clear()
    with running_daemon(tmp_path, broker.port):
        assert subscriber.wait_for("state")[0].payload == b"diseased"
        add_photos(tmp_path, *(leaf_jpeg(seed=seed) for seed in range(5)))
        wait_for_state(subscriber, b"healthy")
    wait_for_offline(subscriber)
    assert [one["source"] for one in subscriber.diagnoses(6)] == [f"{number}.jpg" for number in range(2, 8)]
    (cleared,) = (message.json() for message in subscriber.wait_for("alert"))
    assert (cleared["event_type"], cleared["labels"], cleared["previous"]) == (
        "cleared",
        ["bean_rust"],
        confirmed.json()["id"],
    )


def test_simulated_camera_is_read_rightly_and_marked(tmp_path, broker, subscriber):
    with running_daemon(tmp_path, broker.port, camera=SimulatedConfig(), interval=0.01):
        season = sorted(subscriber.diagnoses(len(DISEASE_CYCLE) + 1), key=lambda one: split_id(one["id"]))[
            : len(DISEASE_CYCLE)
        ]
    assert tuple(tuple(one["labels"]) for one in season) == DISEASE_CYCLE
    assert all(one["simulated"] for one in season) and subscriber.latest("health").json()["simulated"]
    assert b"(simulated)" in subscriber.latest("summary").payload


def test_retained_or_repeated_command_runs_once_even_across_a_restart(tmp_path, broker, subscriber, clock):
    capture = "leafedge/bed-1/command/capture"
    settings = {"camera": SimulatedConfig(), "interval": 86400, "clock": clock}
    with running_daemon(tmp_path, broker.port, **settings):
        subscriber.diagnoses(1)
        for _ in range(2):
            subscriber.publish(capture, b'{"request": "once"}', retain=True)
        subscriber.wait_for("once")
        subscriber.publish(capture, b"PRESS", retain=True)
        subscriber.diagnoses(3)
        assert ask(subscriber, "capture").id.endswith("-4")
    with running_daemon(tmp_path, broker.port, **settings):
        subscriber.diagnoses(5)
        subscriber.publish(capture, b'{"request": "once"}')
        subscriber.publish(capture, b"", retain=True)
        assert ask(subscriber, "aim").ok
        assert ask(subscriber, "capture").id.endswith("-2")
    assert len(subscriber.received("once")) == 1


def test_watchdog_is_fed_only_while_the_loop_moves(tmp_path, broker, subscriber, monkeypatch):
    released = threading.Event()
    address = f"leafedge-test-{os.getpid()}"

    def hang_until_released(_camera):
        released.wait(TIMEOUT_SECONDS)

    monkeypatch.setattr(SimulatedCamera, "capture", hang_until_released)
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{address}")
    monkeypatch.setenv("WATCHDOG_USEC", "40000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{address}")
        manager.settimeout(TIMEOUT_SECONDS)
        with running_daemon(tmp_path, broker.port, camera=SimulatedConfig()):
            assert manager.recv(99) == b"READY=1"
            subscriber.wait_for("availability")  # The other threads are alive.
            assert select.select([manager], [], [], 0.2)[0] == []
            released.set()
            assert manager.recv(99) == b"WATCHDOG=1"


def test_camera_that_hangs_leaves_the_daemon_answering_and_able_to_stop(tmp_path, broker, subscriber, monkeypatch):
    hardware = FakeHardware(tmp_path, monkeypatch)
    hardware.set(capture="hang", close="hang")
    with running_daemon(tmp_path, broker.port, camera=Picamera2Config(size=(320, 240))):
        wait_until(lambda: hardware.events("capture"))
        subscriber.wait_for("availability")
        assert ask(subscriber, "diagnose", photos=[leaf_jpeg("bean_rust")]).verdict.labels == ("bean_rust",)
    wait_for_offline(subscriber)
    assert len(hardware.events("open")) == 1 and not hardware.running()


def test_single_runs_keep_what_they_cannot_send_and_end_asleep(tmp_path, broker, subscriber, clock, monkeypatch):
    def run_once(port, timeout_seconds):
        config = DeviceConfig(
            device="bed-1",
            camera=SimulatedConfig(),
            model="simulated",
            interval=900,
            state_dir=tmp_path,
            mqtt=MqttConfig(port=port),
        )
        return loop.Daemon(config, clock=clock).run_once(timeout_seconds=timeout_seconds)

    monkeypatch.setattr(loop, "LINGER_SECONDS", 0.1)
    missed = run_once(free_port(), 0.1)
    assert missed[:2] == (1, 2) and "waits for the next run" in missed.problem
    clock.elapsed += 2 * DAY_SECONDS
    show_camera(monkeypatch, np.zeros((96, 96, 3), np.uint8))
    assert run_once(broker.port, TIMEOUT_SECONDS) == (1, 0, None)
    health = subscriber.latest("health", lambda one: one.json()["paused"] == "asleep").json()
    assert (health["heartbeat"], health["commands"], health["queue"]) == (900, [], 0)
    assert [message.payload for message in subscriber.received("availability")] == [b"online"]
    assert (len(subscriber.diagnoses(2)), len(subscriber.wait_for("photo", 2))) == (2, 2)
    assert [alert.json()["event_type"] for alert in subscriber.received("alert")] == ["blind"]


def test_device_that_sends_no_photos_removes_its_last_image(tmp_path, broker, subscriber):
    with running_daemon(tmp_path, broker.port, camera=SimulatedConfig(), interval=300, photos="none"):
        subscriber.diagnoses(1)
    wait_for_offline(subscriber)
    assert [message.payload for message in subscriber.received("image") + subscriber.received("photo")] == [b""]
