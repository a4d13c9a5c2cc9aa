import io
import os
import select
import shutil
import socket
import threading
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from edge.cameras.simulated import SEASON, SimulatedCamera
from edge.config.camera import Picamera2Config, SimulatedConfig
from edge.daemon.alerts import DAY
from edge.mqtt.topics import split_id
from edge.system import board
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import BUNDLED
from tests.broker import PATIENCE, wait_until
from tests.device import SteppedClock, ask, comment_of, leaf_jpeg, running_daemon
from tests.fakes.hardware import Hardware


def add_photos(folder, *photos):
    (folder / "photos").mkdir(exist_ok=True)
    for content in photos:
        number = len(list((folder / "photos").iterdir()))
        (folder / f"photos/{number}.jpg").write_bytes(content)
        os.utime(folder / f"photos/{number}.jpg", (number, number))


def wait_for_state(subscriber, state):
    return subscriber.latest("state", lambda message: message.payload == state)


def test_photo_is_published_as_diagnose_sees_it_without_its_location(tmp_path, broker, subscriber):
    exif, tagged = Image.Exif(), io.BytesIO()
    exif[0x0112], exif[0x010F], exif[0x8825] = 6, "SecretPhone", {1: "N", 2: (1.0, 2.0, 3.0)}
    Image.open(io.BytesIO(leaf_jpeg("bean_rust", size=(1600, 1200)))).save(tagged, "JPEG", exif=exif)
    add_photos(tmp_path, b"not a photo", tagged.getvalue())
    with running_daemon(tmp_path, broker.port):
        (message,) = subscriber.diagnoses(1)
        health = subscriber.latest("health", lambda one: one.json()["camera"]["unreadable"]).json()
        (photo,), (image,) = subscriber.wait_for("photo"), subscriber.wait_for("image")

    expected = Diagnoser("simulated").diagnose(tmp_path / "photos/1.jpg")
    assert message.items() >= (expected.to_dict() | {"source": "1.jpg", "device": "bed-1"}).items()
    assert (message["labels"], message["simulated"]) == (["bean_rust"], False)
    coarse = Image.fromarray(expected.heatmap).resize((14, 14), Image.Resampling.BOX)
    assert np.corrcoef(np.ravel(message["heatmap"]), np.ravel(coarse))[0, 1] > 0.9
    assert comment_of(photo.payload) == comment_of(image.payload) == message["id"]
    clean = Image.open(io.BytesIO(photo.payload))
    assert (clean.size, dict(clean.getexif())) == ((960, 1280), {})
    assert health["camera"]["unreadable_photos"][0].startswith("0.jpg: not a photo")
    for sent in subscriber.messages:
        assert b"SecretPhone" not in sent.payload and bytes(tmp_path) not in sent.payload
    assert {sent.topic for sent in subscriber.messages} == {
        f"leafedge/bed-1/{kind}"
        for kind in ("availability", "state", "summary", "diagnosis", "photo", "image", "health", "advice")
    }


def test_standing_and_done_photos_outlive_a_restart(tmp_path, broker, subscriber):
    add_photos(tmp_path, *(leaf_jpeg("bean_rust", seed=seed) for seed in range(3)))
    with running_daemon(tmp_path, broker.port):
        wait_for_state(subscriber, b"diseased")
        subscriber.latest("summary", lambda message: message.payload.endswith(b"bean rust found."))
    subscriber.latest("availability", lambda message: message.payload == b"offline")
    assert b"healthy" not in [message.payload for message in subscriber.received("state")]

    (confirmed,) = subscriber.received("alert")
    assert confirmed.json()["message"].endswith(": bean rust confirmed.") and confirmed.json()["diagnosis"][-2:] == "-3"

    subscriber.messages.clear()
    with running_daemon(tmp_path, broker.port):
        assert subscriber.wait_for("state")[0].payload == b"diseased"
        add_photos(tmp_path, *(leaf_jpeg(seed=seed) for seed in range(5)))
        wait_for_state(subscriber, b"healthy")
    sent = {one["id"].split("-")[1]: one["source"] for one in subscriber.diagnoses(6)}
    assert sent == {str(number + 1): f"{number}.jpg" for number in range(2, 8)}
    (cleared,) = (message.json() for message in subscriber.wait_for("alert"))
    assert (cleared["event_type"], cleared["labels"], cleared["id"][-2:]) == ("cleared", ["bean_rust"], "-2")


def test_folder_that_vanishes_makes_the_state_unknown(tmp_path, broker, subscriber):
    add_photos(tmp_path, leaf_jpeg())
    with running_daemon(tmp_path, broker.port):
        wait_for_state(subscriber, b"healthy")
        (tmp_path / "photos").rename(tmp_path / "elsewhere")
        wait_for_state(subscriber, b"unknown")
        health = subscriber.latest("health", lambda message: message.json()["camera"]["error"])
        assert "cannot be read" in health.json()["camera"]["error"]


def test_simulated_camera_is_read_rightly_and_marked(tmp_path, broker, subscriber):
    with running_daemon(tmp_path, broker.port, camera=SimulatedConfig(), interval=0.01):
        season = sorted(subscriber.diagnoses(len(SEASON) + 1), key=lambda one: split_id(one["id"]))[: len(SEASON)]
    assert tuple(tuple(one["labels"]) for one in season) == SEASON
    assert all(one["simulated"] for one in season) and subscriber.latest("health").json()["simulated"]
    assert b"(simulated)" in subscriber.latest("summary").payload


def health_when(subscriber, condition):
    return subscriber.latest("health", lambda message: condition(message.json())).json()


@pytest.mark.parametrize("jump", [3 * DAY, -3 * DAY])
def test_clock_jump_is_reported_and_disturbs_nothing(tmp_path, broker, subscriber, jump):
    clock = SteppedClock()
    clock.synchronized = False
    add_photos(tmp_path, leaf_jpeg(), leaf_jpeg(seed=1))
    with running_daemon(tmp_path, broker.port, clock=clock, interval=1000):
        wait_for_state(subscriber, b"healthy")
        clock.error, clock.synchronized = jump, True
        health = health_when(subscriber, lambda health: "clock" in health["faults"])
        assert f"{jump:+,.0f} s" in health["faults"]["clock"] and health["newest"]["diagnosis"].endswith("-1")
        clock.passed = 1000
        assert [one["clock"] for one in subscriber.diagnoses(2)] == ["unverified", "synchronized"]
    assert [message.payload for message in subscriber.received("state")][-2:] == [b"unknown", b"healthy"]
    assert len(subscriber.received("state")) == 2 and not subscriber.received("alert")


def test_night_takes_no_pictures_until_a_blind_day_puts_the_clock_in_doubt(tmp_path, broker, subscriber):
    clock, hour = SteppedClock(), datetime.now().hour
    daylight = f"{(hour + 3) % 24}:00-{(hour + 9) % 24}:00"
    with running_daemon(tmp_path, broker.port, clock=clock, camera=SimulatedConfig(), interval=300, daylight=daylight):
        assert health_when(subscriber, lambda health: health["paused"] == "night")["newest"]["diagnosis"] is None
        clock.passed = DAY + 60
        assert subscriber.wait_for("alert")[0].json()["event_type"] == "blind"
        health = health_when(subscriber, lambda health: health["newest"]["diagnosis"])
    assert (health["blind"], health["paused"], len(subscriber.received("alert"))) == (False, "night", 1)


def test_heat_slows_the_pace_until_the_board_has_cooled(tmp_path, broker, subscriber, monkeypatch):
    clock, sensor = SteppedClock(), tmp_path / "temp"
    monkeypatch.setattr(board, "_THERMAL_ZONE", sensor)
    sensor.write_text("80000")
    with running_daemon(tmp_path, broker.port, clock=clock, camera=SimulatedConfig(), interval=100):
        health = health_when(subscriber, lambda health: "heat" in health["faults"])
        assert (health["interval"], health["temperature"]) == (400, 80)
        sensor.write_text("72000")
        clock.passed = 200
        assert health_when(subscriber, lambda health: health["temperature"] == 72)["newest"]["diagnosis"][-2:] == "-1"
        sensor.write_text("69000")
        clock.passed = 220
        assert health_when(subscriber, lambda health: not health["faults"])["interval"] == 100
        subscriber.diagnoses(2)


def test_damaged_database_and_model_leave_a_working_device_that_says_so(tmp_path, broker, subscriber):
    model = Path(shutil.copy(BUNDLED / "simulated.tflite", tmp_path))
    settings = {"camera": SimulatedConfig(), "interval": 300, "model": str(model)}
    with running_daemon(tmp_path, broker.port, **settings):
        subscriber.diagnoses(1)
    for path in (model, tmp_path / "state/outbox.sqlite"):
        path.write_bytes(b"\xff" * 5000 + path.read_bytes()[5000:])
    with running_daemon(tmp_path, broker.port, **settings):
        before, after = subscriber.diagnoses(2)
        faults = health_when(subscriber, lambda health: health["faults"])["faults"]
    assert before["labels"] == after["labels"] == ["bean_rust"] and before["id"] != after["id"]
    assert set(faults) == {"model", "outbox"} and "damaged" in faults["outbox"]


def test_watchdog_is_fed_only_while_the_loop_moves(tmp_path, broker, subscriber, monkeypatch):
    stuck, address = threading.Event(), f"leafedge-test-{os.getpid()}"
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{address}")
    monkeypatch.setenv("WATCHDOG_USEC", "40000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{address}")
        manager.settimeout(PATIENCE)
        monkeypatch.setattr(SimulatedCamera, "capture", lambda _: stuck.wait(PATIENCE) and None)
        with running_daemon(tmp_path, broker.port, camera=SimulatedConfig()):
            assert manager.recv(99) == b"READY=1"
            subscriber.wait_for("availability")  # The other threads are alive.
            assert select.select([manager], [], [], 0.2)[0] == []
            stuck.set()
            assert manager.recv(99) == b"WATCHDOG=1"


def test_camera_that_hangs_leaves_the_daemon_answering_and_able_to_stop(tmp_path, broker, subscriber, monkeypatch):
    hardware = Hardware(tmp_path, monkeypatch)
    hardware.set(capture="hang", close="hang")
    with running_daemon(tmp_path, broker.port, camera=Picamera2Config(size=(320, 240))):
        wait_until(lambda: hardware.events("capture"))
        subscriber.wait_for("availability")
        assert ask(subscriber, "diagnose", photos=[leaf_jpeg("bean_rust")]).verdict.labels == ("bean_rust",)
    subscriber.latest("availability", lambda message: message.payload == b"offline")
    assert len(hardware.events("open")) == 1 and not hardware.running()
