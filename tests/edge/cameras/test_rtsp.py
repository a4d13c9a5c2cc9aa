"""The RTSP driver's timing, on a simulated stream and clock."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edge.cameras.drivers import rtsp

FRAME_SECONDS = 0.04


@pytest.fixture
def stream(clock, monkeypatch):
    """The camera's behaviour, its number of connections, and when the frame that was last grabbed was made."""
    stream = SimpleNamespace(replay_seconds=0, decode_seconds=0.005, connections=0, made_at=None)

    class VideoCapture:
        def __init__(self, url=None, *options):
            self.opened = url is not None
            self.started_at = clock.seconds - stream.replay_seconds
            self.frames = 0
            if self.opened:
                stream.connections += 1

        def isOpened(self):
            return self.opened

        def grab(self):
            if self.opened:
                stream.made_at = self.started_at + self.frames * FRAME_SECONDS
                self.frames += 1
                clock.seconds = max(clock.seconds, stream.made_at + FRAME_SECONDS) + stream.decode_seconds
            return self.opened

        def get(self, name):
            return 1000 * (stream.made_at - self.started_at) if name == cv2.CAP_PROP_POS_MSEC else 0

        def retrieve(self):
            return True, np.zeros((2, 2, 3), np.uint8)

        def release(self):
            self.opened = False

    monkeypatch.setattr(cv2, "VideoCapture", VideoCapture)
    monkeypatch.setattr(rtsp, "time", clock)
    return stream


@pytest.fixture
def driver(stream, monkeypatch):
    monkeypatch.setenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", "")  # The driver sets it, and this has it restored.
    return rtsp.RtspDriver({"url": "rtsp://127.0.0.1:9/fake", "name": "fake", "transport": "tcp"})


def test_replay_at_the_start_of_a_stream_is_skipped(driver, stream, clock):
    stream.replay_seconds = 2
    trigger = clock.seconds
    driver.read(0)
    assert stream.made_at >= trigger


@pytest.mark.parametrize(("decode_seconds", "connections"), [(0.005, 1), (0.05, 2)], ids=["fast", "too slow"])
def test_backlog_is_read_through_or_else_dropped_by_reconnecting(driver, stream, clock, decode_seconds, connections):
    driver.read(0)
    stream.decode_seconds = decode_seconds
    clock.seconds += 5
    trigger = clock.seconds
    driver.read(0)
    assert stream.made_at >= trigger
    assert stream.connections == connections
