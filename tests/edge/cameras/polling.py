"""Polls a camera as the daemon does."""

import numpy as np

from tests.broker import wait_until


def wait_for_frame(camera):
    return wait_until(camera.capture, "a frame")


def wait_for_error(camera):
    def poll_error():
        assert camera.capture() is None
        return camera.health().error

    return wait_until(poll_error, "a fault")


def read_exposure_time(frame):
    """Return when a fake camera exposed this frame, on the monotonic clock."""
    return frame.pixels[-8:, 1, 1].copy().view(np.float64)[0]
