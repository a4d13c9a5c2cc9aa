"""The driver for video files, which uses OpenCV's FFmpeg."""

import cv2

from edge.cameras.drivers.base import CameraDriver, CameraError, DriverSettings, RawFrame
from edge.cameras.drivers.opencv import open_ffmpeg, retrieve_rgb

_MIN_SEEK_FRAMES = 300
"""A shorter way is read frame by frame, because a seek itself decodes from the last key frame."""
_ASSUMED_FPS = 25.0


class VideoFileDriver(CameraDriver):
    """A video file, whose pictures are `every` seconds apart."""

    _frame_number: int
    """The number of the frame last grabbed."""

    def __init__(self, settings: DriverSettings) -> None:
        self._path = settings["path"]
        self._damaged_message = f"{self._path} is not a video, or is cut short; copy it again, or save it as MP4"
        self._rewind()
        fps = self._capture.get(cv2.CAP_PROP_FPS)
        self._fps = fps if 0 < fps < 1000 else _ASSUMED_FPS
        self._frames_per_picture = max(1.0, settings["every"] * self._fps)

    def read(self, index: int) -> RawFrame:
        wanted = round(index * self._frames_per_picture)
        if wanted < self._frame_number:
            self.close()
            self._rewind()
        frame_count = self._capture.get(cv2.CAP_PROP_FRAME_COUNT)  # A bare H.264 stream has none, and cannot seek.
        worth_seeking = self._frame_number + _MIN_SEEK_FRAMES < wanted < frame_count
        if worth_seeking and self._capture.set(cv2.CAP_PROP_POS_FRAMES, wanted):
            self._frame_number = wanted - 1
        while self._frame_number < wanted:
            if not self._capture.grab():
                return RawFrame(None)
            self._frame_number += 1
        return RawFrame(retrieve_rgb(self._capture, self._damaged_message), wanted / self._fps)

    def close(self) -> None:
        self._capture.release()

    def _rewind(self) -> None:
        self._capture = open_ffmpeg(self._path)
        self._frame_number = 0
        if not self._capture.grab():
            raise CameraError(self._damaged_message)
