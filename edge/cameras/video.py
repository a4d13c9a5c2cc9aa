"""A camera that works through a video file once, and goes on where it was after a restart."""

import math
import os
import time
from collections.abc import Callable

from edge.cameras.camera import CameraHealth, Frame, make_receipt
from edge.cameras.folder import SETTLE
from edge.cameras.live import driver_settings
from edge.cameras.worker import Limits, Worker
from edge.config.camera import VideoConfig

# A video's frames do not grow stale, and one that cannot seek is decoded from its start.
_LIMITS = Limits(opening=600, reading=600, keep=math.inf)


class VideoCamera:
    """`is_done` says whether a frame's receipt has been stored; until it is, each new pass offers the frame again."""

    simulated = live = False

    def __init__(self, config: VideoConfig, is_done: Callable[[int], bool], *, settle: float = SETTLE) -> None:
        self._config, self._is_done, self._settle = config, is_done, settle
        self._name = os.fsencode(config.path.name)
        self._worker: Worker | None = None
        self._version = b""
        self._missing: str | None = None
        self._step, self._steps, self._settled_at = 0, math.inf, 0.0

    @property
    def exhausted(self) -> bool:
        return bool(self._missing or (self._worker and self._worker.error)) or self._step >= self._steps

    def capture(self) -> Frame | None:
        self._look()
        if self._worker is None or time.monotonic() < self._settled_at:
            return None
        self._skip_done()
        shot = self._worker.fetch(self._step) if self._step < self._steps else None
        if shot is None:
            return None
        if shot.pixels is None:
            self._steps, self._step = self._step, 0
            self._skip_done()
            return None
        source = f"{shot.position:.2f} s of {self._name.decode(errors='replace')}"
        frame = Frame(shot.pixels, source, receipt=self._receipt())
        self._step += 1
        return frame

    def health(self) -> CameraHealth:
        if self._worker is None:
            return CameraHealth("video", self._missing)
        self._worker.tend()
        return CameraHealth("video", self._worker.error)

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None

    def _look(self) -> None:
        """Start again if the file has changed, which it does all the time while it is being copied."""
        try:
            status = self._config.path.stat()
        except OSError as error:
            self.close()
            self._missing = f"the video cannot be read ({error.strerror}); check camera.path"
            return
        version = b"%d %d %r %b" % (status.st_mtime_ns, status.st_size, self._config.every, self._name)
        if self._worker is None or version != self._version:
            self.close()
            self._worker = Worker(driver_settings(self._config), "copy the file again, or save it as MP4", _LIMITS)
            self._version, self._missing = version, None
            self._step, self._steps, self._settled_at = 0, math.inf, time.monotonic() + self._settle

    def _skip_done(self) -> None:
        while self._step < self._steps and self._is_done(self._receipt()):
            self._step += 1

    def _receipt(self) -> int:
        return make_receipt(b"%d %b" % (self._step, self._version))
