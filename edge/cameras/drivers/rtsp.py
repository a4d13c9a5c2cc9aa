"""Network cameras, through OpenCV's FFmpeg."""

import math
import os
import time

import cv2

from edge.cameras.drivers import opencv
from edge.cameras.drivers.driver import CameraFault, Driver, Settings, Shot
from edge.system.stderr import muted_stderr

CATCH_UP = 2.0
"""Seconds to spend on a backlog. A stream that is further behind is opened again, which is always fresh."""
_TRANSIT = 0.2  # Seconds allowed for encoding and the network, which the time stamps cannot show.
_TIMEOUT_MS = 10_000
_KEY_FRAME_LIMIT = 10.0
_PREDICTED = (ord("P"), ord("B"))
_REASONS = {
    b"failed: 401": "refused the user name or password; check camera.url and camera.password_file",
    b"failed: 403": "does not let this user watch; give the user that right in the camera's settings",
    b"failed: 404": "has no stream at this path; look the path up in the camera's manual",
    b"failed: 461": "does not offer this transport; change camera.transport",
    b"Connection refused": "refused the connection; check the port, and that RTSP is switched on in the camera",
    b"Failed to resolve": "is not a known host name; check camera.url",
}
_UNKNOWN = "gives no stream; check its power, the network and camera.url"


class Rtsp(Driver):
    def __init__(self, settings: Settings) -> None:
        self._url, self._name = settings["url"], settings["name"]
        self._lost = f"{self._name} stopped sending frames; check its power and the network"
        self._capture = cv2.VideoCapture()
        self._start = self._made = math.inf
        # Some releases of OpenCV hang unless they are told the transport.
        os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = f"rtsp_transport;{settings['transport']}"

    def read(self, step: int) -> Shot:
        if not self._catch_up():
            self._connect()
        return Shot(opencv.retrieve_rgb(self._capture, self._lost))

    def keep_up(self) -> bool:
        """A stream that is not read piles up in the network's buffers, until the camera hangs up."""
        return self._grab()

    def close(self) -> None:
        self._capture.release()

    def _grab(self) -> bool:
        if not self._capture.grab():
            self._capture.release()
            return False
        # The frame that came soonest after its time stamp ties the stream's clock to ours.
        stamp = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        self._start = min(self._start, time.monotonic() - stamp)
        self._made = self._start + stamp
        return True

    def _catch_up(self) -> bool:
        asked = time.monotonic()
        while time.monotonic() < asked + CATCH_UP and self._grab():
            if self._made >= asked + _TRANSIT:
                return True
        return False

    def _connect(self) -> None:
        self._capture.release()
        self._start = math.inf
        # FFmpeg tells why it failed only on standard error, next to the password. So we look, and never quote.
        with os.fdopen(os.memfd_create("ffmpeg"), "w+b") as said, muted_stderr():
            os.dup2(said.fileno(), 2)
            self._capture = opencv.open_ffmpeg(self._url, OPEN_TIMEOUT_MSEC=_TIMEOUT_MS, READ_TIMEOUT_MSEC=_TIMEOUT_MS)
            words = os.pread(said.fileno(), 1 << 16, 0)
        if not self._capture.isOpened():
            reason = next((reason for sign, reason in _REASONS.items() if sign in words), _UNKNOWN)
            raise CameraFault(f"{self._name} {reason}")
        # H.265 is grey until its first key frame, and many cameras begin by replaying their last seconds.
        began, whole = time.monotonic(), False
        while time.monotonic() < began + (opencv.SETTLE if whole else _KEY_FRAME_LIMIT) or self._start == math.inf:
            if not self._grab():
                raise CameraFault(self._lost)
            whole = whole or not self._is_predicted()

    def _is_predicted(self) -> bool:
        return hasattr(cv2, "CAP_PROP_FRAME_TYPE") and self._capture.get(cv2.CAP_PROP_FRAME_TYPE) in _PREDICTED
