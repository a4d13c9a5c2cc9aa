"""The drivers for USB and Jetson cameras, and the helpers that all OpenCV drivers share."""

import os
import re
import time
from pathlib import Path
from typing import Any

import cv2

from edge.cameras.drivers.base import CameraDriver, CameraError, DriverSettings, RawFrame

WARM_UP_SECONDS = 1.0
"""Frames are thrown away for this long after opening, while exposure and white balance settle."""
_QUEUE_FRAMES = 4
"""The length of OpenCV's V4L2 queue, which stays full of old frames while nobody reads."""


def retrieve_rgb(capture: cv2.VideoCapture, error_message: str) -> Any:
    """Decode the frame that was last grabbed, as RGB."""
    found, pixels = capture.retrieve()
    if not found:
        raise CameraError(error_message)
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels)


def open_ffmpeg(address: str, **properties: int) -> cv2.VideoCapture:
    """Open a file or a stream with FFmpeg. `properties` are named as in OpenCV, without `CAP_PROP_`."""
    properties["N_THREADS"] = 1  # Each decoding thread would hold frames of its own.
    parameters = []
    for name, value in properties.items():
        if hasattr(cv2, f"CAP_PROP_{name}"):  # Older releases of OpenCV lack some.
            parameters += [getattr(cv2, f"CAP_PROP_{name}"), value]
    return cv2.VideoCapture(address, cv2.CAP_FFMPEG, parameters)


class _LocalCameraDriver(CameraDriver):
    """A camera whose queue is short, so that a fixed number of frames empties it."""

    def __init__(self, capture: cv2.VideoCapture, lost_message: str) -> None:
        self._capture = capture
        self._lost_message = lost_message
        self._grab()
        warm_at = time.monotonic() + WARM_UP_SECONDS
        while time.monotonic() < warm_at:
            self._grab()

    def read(self, index: int) -> RawFrame:
        for _ in range(_QUEUE_FRAMES + 2):  # The queued frames, the one being exposed, and then a new one.
            self._grab()
        return RawFrame(retrieve_rgb(self._capture, self._lost_message))

    def close(self) -> None:
        self._capture.release()

    def _grab(self) -> None:
        if not self._capture.grab():
            raise CameraError(self._lost_message)


class UsbDriver(_LocalCameraDriver):
    """A USB camera, read through V4L2."""

    def __init__(self, settings: DriverSettings) -> None:
        # The numbers in /dev/videoN change with every plugging, and a Pi's own codecs take some of them.
        device = settings["device"] or min(Path("/dev/v4l/by-id").glob("*-video-index0"), default="/dev/video0")
        if not Path(device).exists():
            raise CameraError(f"there is no USB camera at {device}; plug it in, or set camera.device")
        if not os.access(device, os.R_OK | os.W_OK):
            raise CameraError(f"this user may not open {device}; add it to the video group")
        capture = cv2.VideoCapture(str(Path(device).resolve()), cv2.CAP_V4L2)
        if not capture.isOpened():
            raise CameraError(f"{device} is in use or is no camera; stop the other program, or set camera.device")
        # Uncompressed 1080p fits through USB 2 only about five times a second.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings["size"][0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings["size"][1])
        super().__init__(capture, f"{device} sends no frames; check its cable and power, or try a smaller camera.size")


class JetsonDriver(_LocalCameraDriver):
    """A CSI camera on a Jetson, read through a GStreamer pipeline."""

    def __init__(self, settings: DriverSettings) -> None:
        if not re.search(r"GStreamer: +YES", cv2.getBuildInformation()):
            raise CameraError(
                "this OpenCV has no GStreamer; `pip uninstall opencv-python-headless` in leafedge's environment, "
                "so that JetPack's is used"
            )
        width, height = settings["size"]
        pipeline = (
            f"nvarguscamerasrc sensor-id={settings['number']}",
            f"video/x-raw(memory:NVMM),width={width},height={height},framerate={settings['fps']}/1,format=NV12",
            "nvvidconv",
            "video/x-raw,format=BGRx",
            "videoconvert",
            "video/x-raw,format=BGR",
            "appsink drop=true max-buffers=1",
        )
        super().__init__(
            cv2.VideoCapture(" ! ".join(pipeline), cv2.CAP_GSTREAMER),
            f"CSI camera {settings['number']} sends no frames; check its ribbon cable, that jetson-io.py has "
            "enabled it, that it offers camera.size at camera.fps, and `systemctl restart nvargus-daemon`",
        )
