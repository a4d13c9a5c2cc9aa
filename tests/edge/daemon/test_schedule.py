from datetime import datetime

import pytest

from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.daemon.schedule import CaptureSchedule, is_night_by_clock


@pytest.mark.parametrize(
    ("daylight", "hours"),
    [("6:30-18:00", range(7, 18)), ("22:00 - 02:00", [0, 1, 22, 23]), ("00:00-24:00", range(24))],
)
def test_daylight_hours(daylight, hours, clock):
    for hour in range(24):
        clock.offset = datetime(2027, 1, 2, hour).timestamp()
        assert is_night_by_clock(daylight, clock) == (hour not in hours)


def test_lateness_neither_adds_up_nor_causes_a_burst():
    schedule = CaptureSchedule()
    config = DeviceConfig(device="a", camera=SimulatedConfig(), interval=10)
    for now, wait in ((100, 10), (112, 8), (120, 10), (500, 10)):
        schedule.mark_taken(now, config)
        assert schedule.seconds_until_due(now, config) == wait
