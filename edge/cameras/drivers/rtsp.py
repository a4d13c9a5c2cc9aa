"""The driver for network cameras, which uses OpenCV's FFmpeg."""

import math
import os
import time

import cv2

from edge.cameras.drivers import opencv
from edge.cameras.drivers.base import CameraDriver, CameraError, DriverSettings, RawFrame
from edge.system.stderr import mute_stderr

MAX_CATCH_UP_SECONDS = 2.0
"""How long to spend reading a backlog. A stream that is further behind is opened again, which makes it fresh."""
_LATENCY_SECONDS = 0.2
"""The allowance for encoding and the network, whose delay the time stamps cannot show."""
_TIMEOUT_MS = 10_000
_MAX_LOG_BYTES = 64 * 1024
_KEY_FRAME_TIMEOUT_SECONDS = 10.0
_PREDICTED_FRAME_TYPES = (ord("P"), ord("B"))
_REASON_BY_LOG_TEXT = {
    b"failed: 401": "refused the user name or password; check camera.url and camera.password_file",
    b"failed: 403": "does not let this user watch; give the user that right in the camera's settings",
    b"failed: 404": "has no stream at this path; look the path up in the camera's manual",
    b"failed: 461": "does not offer this transport; change camera.transport",
    b"Connection refused": "refused the connection; check the port, and that RTSP is switched on in the camera",
    b"Failed to resolve": "is not a known host name; check camera.url",
}
_UNKNOWN_REASON = "gives no stream; check its power, the network and camera.url"


class RtspDriver(CameraDriver):
    """An RTSP stream. Its time stamps tell which frames were made after a picture was asked for."""

    def __init__(self, settings: DriverSettings) -> None:
        self._url = settings["url"]
        self._name = settings["name"]
        self._lost_message = f"{self._name} stopped sending frames; check its power and the network"
        self._capture = cv2.VideoCapture()
        # Both are estimates, on our monotonic clock.
        self._stream_started_at = math.inf
        self._frame_made_at = math.inf
        # Some releases of OpenCV hang unless they are told the transport.
        os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = f"rtsp_transport;{settings['transport']}"

    def read(self, index: int) -> RawFrame:
        if not self._catch_up():
            self._connect()
        return RawFrame(opencv.retrieve_rgb(self._capture, self._lost_message))

    def drain(self) -> bool:
        """Discard a frame. A stream that is not read piles up in the network's buffers, until the camera hangs up."""
        return self._grab()

    def close(self) -> None:
        self._capture.release()

    def _grab(self) -> bool:
        if not self._capture.grab():
            self._capture.release()
            return False
        # The frame that came soonest after its time stamp ties the stream's clock to ours.
        stamp = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        self._stream_started_at = min(self._stream_started_at, time.monotonic() - stamp)
        self._frame_made_at = self._stream_started_at + stamp
        return True

    def _catch_up(self) -> bool:
        """Read on to a frame that was made after this call, and return whether one came in time."""
        asked_at = time.monotonic()
        while time.monotonic() < asked_at + MAX_CATCH_UP_SECONDS and self._grab():
            if self._frame_made_at >= asked_at + _LATENCY_SECONDS:
                return True
        return False

    def _connect(self) -> None:
        self._capture.release()
        self._stream_started_at = math.inf
        # FFmpeg tells why it failed only on standard error, next to the password. So that is searched, never quoted.
        with os.fdopen(os.memfd_create("ffmpeg"), "w+b") as log_file, mute_stderr():
            os.dup2(log_file.fileno(), 2)
            self._capture = opencv.open_ffmpeg(self._url, OPEN_TIMEOUT_MSEC=_TIMEOUT_MS, READ_TIMEOUT_MSEC=_TIMEOUT_MS)
            ffmpeg_log = os.pread(log_file.fileno(), _MAX_LOG_BYTES, 0)
        if not self._capture.isOpened():
            reasons = (reason for text, reason in _REASON_BY_LOG_TEXT.items() if text in ffmpeg_log)
            raise CameraError(f"{self._name} {next(reasons, _UNKNOWN_REASON)}")
        self._skip_first_frames()

    def _skip_first_frames(self) -> None:
        """Read until the warm-up is over and a key frame has come, or until the time for a key frame is up.

        H.265 is grey until its first key frame, and many cameras begin by replaying their last seconds.
        """
        connected_at = time.monotonic()
        seen_key_frame = False
        while True:
            if not self._grab():
                raise CameraError(self._lost_message)
            seen_key_frame = seen_key_frame or not self._is_predicted_frame()
            wait_seconds = opencv.WARM_UP_SECONDS if seen_key_frame else _KEY_FRAME_TIMEOUT_SECONDS
            if time.monotonic() >= connected_at + wait_seconds:
                return

    def _is_predicted_frame(self) -> bool:
        if not hasattr(cv2, "CAP_PROP_FRAME_TYPE"):  # Older releases of OpenCV cannot tell.
            return False
        return self._capture.get(cv2.CAP_PROP_FRAME_TYPE) in _PREDICTED_FRAME_TYPES
