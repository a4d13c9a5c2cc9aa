import math
import time
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from edge.cameras.live import LiveCamera
from edge.cameras.worker import WorkerTimings
from tests.fakes.hardware import FakeHardware

TIMINGS = WorkerTimings(fetch_wait=0.05, max_frame_age=math.inf, first_retry=0)


class StoppedClock:
    """A monotonic clock that moves only when a test moves it, so that no time-out expires on a busy machine."""

    def __init__(self):
        self.seconds = time.monotonic()

    def monotonic(self):
        return self.seconds


@pytest.fixture
def clock():
    return StoppedClock()


@pytest.fixture
def hardware(tmp_path, monkeypatch):
    return FakeHardware(tmp_path, monkeypatch)


@pytest.fixture
def open_live(hardware, clock):
    """Opens a camera on the fake hardware and the stopped clock, with any timings changed."""
    with ExitStack() as cameras:

        def open_camera(config, **timings):
            camera = LiveCamera(config, replace(TIMINGS, **timings), now=clock.monotonic)
            return cameras.enter_context(closing(camera))

        yield open_camera
