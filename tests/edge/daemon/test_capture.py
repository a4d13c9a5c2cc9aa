from datetime import datetime

import numpy as np
import pytest

from edge.config.camera import FolderConfig
from edge.config.scan import ScanConfig
from edge.daemon.alerts import DAY_SECONDS
from edge.vision.diagnoser import Diagnoser
from tests.broker import wait_until
from tests.device import leaf_jpeg
from tests.edge.daemon.offline import add_photos, show_camera


def test_pictures_are_taken_at_the_interval(start):
    with start(interval=100) as device:
        device.step(99)
        assert len(device.stored("diagnosis")) == 1
        device.step(1)
        assert len(device.stored("diagnosis")) == 2


def test_night_takes_no_pictures_until_a_blind_day_puts_the_clock_in_doubt(start, clock):
    hour = datetime.fromtimestamp(clock.time()).hour
    with start(interval=300, daylight=f"{(hour + 3) % 24}:00-{(hour + 9) % 24}:00") as device:
        assert (device.health["paused"], device.stored("diagnosis")) == ("night", [])
        device.step(DAY_SECONDS + 60)
        assert device.health["blind"]
        device.step()
        assert (device.health["blind"], device.health["paused"]) == (False, None)
        device.step()
        assert device.health["paused"] == "night"
        assert [alert["event_type"] for alert in device.stored("alert")] == ["blind"]
        assert len(device.stored("diagnosis")) == 1


def test_tiny_picture_is_collected_like_any_other(start, monkeypatch):
    show_camera(monkeypatch, np.full((9, 9, 3), 120, np.uint8))
    with start(collect=True, scan=ScanConfig(leaf_size=0.05)) as device:
        assert (len(device.stored("diagnosis")), device.health["faults"]) == (1, {})
        assert device.ask("collected").name


def test_picture_that_raises_an_error_is_named_and_passed_over(start, tmp_path, monkeypatch):
    bad = leaf_jpeg(seed=1)
    diagnose = Diagnoser.diagnose

    def fail_on_one(diagnoser, photo, **options):
        if isinstance(photo, bytes) and photo == bad:
            raise ZeroDivisionError("division by zero")
        return diagnose(diagnoser, photo, **options)

    monkeypatch.setattr(Diagnoser, "diagnose", fail_on_one)
    add_photos(tmp_path, bad, leaf_jpeg())
    with start(camera=FolderConfig(path=tmp_path / "photos"), interval=0) as device:
        take_all(device)
        assert [diagnosis["source"] for diagnosis in device.stored("diagnosis")] == ["1.jpg"]
        assert device.health["faults"]["picture"].startswith("0.jpg could not be processed (ZeroDivisionError")
        assert device.ask("diagnose", photos=[bad]).code == "picture_failed"


def test_heat_slows_the_pace_until_the_board_has_cooled(start, thermal_zone):
    thermal_zone.write_text("80000")
    with start(interval=100) as device:
        assert (device.health["interval"], device.health["temperature"]) == (400, 80)
        assert "heat" in device.health["faults"]
        thermal_zone.write_text("72000")
        device.step(200)
        assert (device.health["temperature"], len(device.stored("diagnosis"))) == (72, 1)
        thermal_zone.write_text("69000")
        device.step(20)
        assert (device.health["faults"], device.health["interval"], len(device.stored("diagnosis"))) == ({}, 100, 2)


def take_all(device):
    def is_finished():
        device.step()
        return "capture" not in device.health["commands"]

    wait_until(is_finished)


def test_backlog_is_not_paced_and_only_recent_photos_speak_for_the_crop(start, tmp_path):
    add_photos(tmp_path, *(leaf_jpeg("bean_rust", seed=seed) for seed in range(3)), age=365 * DAY_SECONDS)
    add_photos(tmp_path, leaf_jpeg())
    with start(camera=FolderConfig(path=tmp_path), collect=True, daylight="03:00-03:01") as device:
        assert device.health["backlog"] == 4
        take_all(device)
        today, *old = device.stored("diagnosis")
        assert (today["source"], today["recent"], device.outbox.newest.id) == ("photos/3.jpg", True, today["id"])
        assert [(one["recent"], one["taken"] < today["taken"]) for one in old] == [(False, True)] * 3
        assert (device.health["state"], device.health["backlog"], device.stored("alert")) == ("healthy", 0, [])
        assert len(list(tmp_path.glob("state/collected/frames/*"))) == 4


def test_repeats_from_a_folder_weigh_the_time_between_them(start, tmp_path):
    add_photos(tmp_path, *(leaf_jpeg("bean_rust", comment=b"%d" % number) for number in range(4)))
    with start(camera=FolderConfig(path=tmp_path / "photos")) as device:
        take_all(device)
        assert device.outbox.state.crop.diseases["bean_rust"].weight == pytest.approx(1, abs=0.05)
