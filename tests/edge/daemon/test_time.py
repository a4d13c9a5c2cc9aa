"""Daylight, twilight and being told the time."""

from datetime import datetime

import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.daemon.alerts import DAY_SECONDS
from edge.mqtt.fields import to_message_time
from tests.edge.daemon.offline import show_camera
from tests.edge.daemon.sequences import Sequence

LEAF = draw_leaf(np.random.default_rng(0), size=(160, 120)).pixels


def test_unverified_clock_that_is_half_a_day_out_goes_by_the_light(start, clock, monkeypatch):
    hour = datetime.fromtimestamp(clock.time()).hour
    clock.source = None
    show_camera(monkeypatch, LEAF)
    with start(interval=3600, daylight=f"{(hour + 6) % 24}:00-{(hour + 18) % 24}:00") as device:
        assert (device.health["paused"], device.health["state"]) == (None, "healthy")
        show_camera(monkeypatch, LEAF // 100)
        device.step(3600)
        assert (device.health["paused"], len(device.stored("diagnosis"))) == ("night", 1)
        assert device.ask("capture").ok
        show_camera(monkeypatch, LEAF)
        device.step(3600)
        assert (device.health["paused"], len(device.stored("diagnosis"))) == (None, 3)


@pytest.mark.parametrize(("minutes", "state"), [(40, "healthy"), (180, "unknown")])
def test_declines_are_forgotten_at_nightfall_only_if_they_were_as_short_as_twilight(minutes, state):
    run = Sequence("h" * 30 + "p" * minutes, fixed=True, interval=60)
    assert run.state == "unknown"
    assert run.show("dd").state == state


def test_end_of_daylight_hours_ends_twilight_too(start, clock, monkeypatch, rng):
    clock.offset = datetime(2027, 1, 2, 17, 30).timestamp()
    show_camera(monkeypatch, LEAF)
    with start(interval=60, daylight="06:00-18:00") as device:
        for minute in range(1, 30):
            if minute == 4:
                show_camera(monkeypatch, rng.integers(0, 256, (96, 96, 3), np.uint8))
            device.step(60)
        assert device.health["state"] == "unknown"
        device.step(60)
        assert (device.health["state"], device.health["paused"]) == ("healthy", "night")


def test_phone_gives_the_time_until_a_reboot_or_a_time_server(start, clock, monkeypatch):
    def read_clock(device):
        ahead = datetime.fromisoformat(device.health["time"]).timestamp() - clock.time()
        return round(ahead / DAY_SECONDS), device.health["clock"], device.health["clock_source"]

    clock.source = None
    show_camera(monkeypatch, LEAF)
    with start() as device:
        assert device.ask("settime", time=to_message_time(0)).code == "invalid_command"
        assert device.ask("settime", time=to_message_time(clock.time() + 3 * DAY_SECONDS)).moved == 3 * DAY_SECONDS
        assert read_clock(device) == (3, "synchronized", "phone")
        assert (device.health["state"], device.health["faults"], device.stored("alert")) == ("healthy", {}, [])
    with start() as device:
        assert read_clock(device) == (3, "synchronized", "phone")
    clock.offset, clock.elapsed = clock.time() + 100, 0.0  # A reboot.
    clock.detect_jump()
    with start() as device:
        assert read_clock(device) == (3, "unverified", None)
        clock.source = "ntp"
        assert device.ask("settime", time=to_message_time(clock.time())).code == "clock_is_set"
        assert read_clock(device) == (0, "synchronized", "ntp") and "settime" not in device.health["commands"]


def test_ping_brings_a_health_that_is_newer_by_its_uptime(start):
    with start() as device:
        device.step(20)
        before = device.health
        assert device.ask("ping").ok
        assert (device.health["epoch"], device.health["uptime"]) == (before["epoch"], 21) and before["uptime"] < 21
