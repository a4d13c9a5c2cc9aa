"""A camera that works through a video file once, and goes on where it was after a restart."""

import math
import os
import time
from collections.abc import Callable

from edge.cameras.camera import CameraHealth, Frame, make_receipt
from edge.cameras.folder import FILE_SETTLE_SECONDS
from edge.cameras.worker import CameraWorker, WorkerTimings, make_driver_settings
from edge.config.camera import VideoConfig

# A video's frames do not grow stale. The time-outs are long, as one that cannot seek is decoded from its start.
_TIMINGS = WorkerTimings(open_timeout=600, read_timeout=600, max_frame_age=math.inf)
_FIX = "copy the file again, or save it as MP4"


class VideoCamera:
    """Takes a picture from every `config.every` seconds of a video. They are numbered from 0 by an index.

    `is_done` says whether a frame's receipt has been stored. Until it has, each new pass offers the frame again.
    """

    live = False
    backlog = 0
    has_work = False

    def __init__(
        self, config: VideoConfig, is_done: Callable[[int], bool], *, settle_seconds: float = FILE_SETTLE_SECONDS
    ) -> None:
        self._config = config
        self._is_done = is_done
        self._settle_seconds = settle_seconds
        self._name = os.fsencode(config.path.name)
        self._worker: CameraWorker | None = None
        self._file_version = b""
        self._file_error: str | None = None
        self._rejected: set[int] = set()
        self._index = 0
        self._count = math.inf  # The number of pictures is known only once a read has passed the end.
        self._settled_at = -math.inf

    @property
    def exhausted(self) -> bool:
        return self._error is not None or self._index >= self._count

    def capture(self) -> Frame | None:
        self._restart_if_changed()
        if self._worker is None or time.monotonic() < self._settled_at:
            return None
        self._skip_done()
        raw = self._worker.fetch(self._index) if self._index < self._count else None
        if raw is None:
            return None
        if raw.pixels is None:  # This is the end. Go round again for any picture that was not stored.
            self._count = self._index
            self._index = 0
            self._skip_done()
            return None
        source = f"{raw.position_seconds:.2f} s of {self._name.decode(errors='replace')}"
        frame = Frame(raw.pixels, source, receipt=self._make_receipt())
        self._index += 1
        return frame

    def reject(self, reason: str) -> None:
        self._rejected.add(self._index - 1)

    def health(self) -> CameraHealth:
        if self._worker:
            self._worker.supervise()
        return CameraHealth("video", self._error)

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None

    @property
    def _error(self) -> str | None:
        return self._worker.error if self._worker else self._file_error

    def _restart_if_changed(self) -> None:
        """Start again if the file has changed, which it does all the time while it is being copied."""
        try:
            status = self._config.path.stat()
        except OSError as error:
            self.close()
            self._file_error = f"the video cannot be read ({error.strerror}); check camera.path"
            return
        version = b"%d %d %r %b" % (status.st_mtime_ns, status.st_size, self._config.every, self._name)
        if self._worker is None or version != self._file_version:
            self.close()
            self._worker = CameraWorker(make_driver_settings(self._config), _FIX, _TIMINGS)
            self._file_version = version
            self._file_error = None
            self._rejected = set()
            self._index = 0
            self._count = math.inf
            self._settled_at = time.monotonic() + self._settle_seconds

    def _skip_done(self) -> None:
        while self._index < self._count and (self._index in self._rejected or self._is_done(self._make_receipt())):
            self._index += 1

    def _make_receipt(self) -> int:
        return make_receipt(b"%d %b" % (self._index, self._file_version))
