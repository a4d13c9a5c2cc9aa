"""A camera that takes each photo in a folder once, oldest first, new arrivals included."""

import heapq
import logging
import math
import os
import stat
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from edge.cameras.camera import MAX_PHOTO_SIDE, CameraHealth, Frame, make_receipt
from edge.errors import PhotoError
from edge.vision.photo import find_photos, read_photo

log = logging.getLogger(__name__)

FILE_SETTLE_SECONDS = 1.0
"""A file is read only after it has stayed the same for this long."""
MAX_PHOTO_BYTES = 100_000_000
MAX_QUEUED_PHOTOS = 2000
"""The most photos that one listing of the folder queues."""
_MAX_NAMED_UNREADABLE = 10
_MAX_SKIPPING_SECONDS = 0.4
"""How long one `capture` may spend on files that turn out to be unreadable."""
_LISTING_PAUSE_FACTOR = 100
"""The pause after a listing, as a multiple of the CPU time that it took. So a huge folder costs 1% of a core."""
_JPEG_START = b"\xff\xd8"
_JPEG_START_OF_SCAN = b"\xff\xda"
_JPEG_END = b"\xff\xd9"


class _FileVersion(NamedTuple):
    """One state of one file. Versions sort oldest first."""

    modified_ns: int
    name: str
    """The path inside the folder."""
    size: int
    changed_ns: int
    """The ctime. It moves with permissions too, so an unreadable photo is tried again once they are mended."""

    @property
    def receipt(self) -> int:
        return make_receipt(b"%d %d %b" % (self.modified_ns, self.size, os.fsencode(self.name)))

    @property
    def source(self) -> str:
        return os.fsencode(self.name).decode(errors="replace").replace(os.sep, "/")


class FolderCamera:
    """Takes the photos in a folder and below it.

    `is_done` says whether a frame's receipt has been stored. Until it has, the photo is offered again.
    """

    live = False

    def __init__(
        self,
        folder: Path,
        is_done: Callable[[int], bool],
        *,
        settle_seconds: float = FILE_SETTLE_SECONDS,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        self._folder = folder
        self._is_done = is_done
        self._settle_seconds = settle_seconds
        self._now = now
        # Cutting this much off a path is far quicker than `relative_to`, which counts in a large folder.
        self._prefix_length = len(str(folder / "x")) - 1
        self._queue: deque[_FileVersion] = deque()
        self._unreadable: dict[_FileVersion, str] = {}
        self._error: str | None = None
        self._settled_at = -math.inf
        self._next_listing_at = -math.inf
        self.exhausted = False

    def capture(self) -> Frame | None:
        if not self._queue and self._now() >= self._next_listing_at:
            self._fill_queue()
        deadline = self._now() + _MAX_SKIPPING_SECONDS
        while self._queue and self._settled_at <= self._now() < deadline:
            version = self._queue.popleft()
            try:
                if frame := self._read(version):
                    return frame
            except OSError as error:
                self._mark_unreadable(version, error.strerror)
            except PhotoError as error:
                self._mark_unreadable(version, str(error).split(": ", 1)[-1])
        return None

    def health(self) -> CameraHealth:
        reasons = list(self._unreadable.values())
        return CameraHealth("folder", self._error, len(reasons), tuple(reasons[-_MAX_NAMED_UNREADABLE:]))

    def close(self) -> None:
        self._queue.clear()

    def _fill_queue(self) -> None:
        """List the folder, and queue its oldest new photos."""
        cpu_at_start = time.thread_time()
        self._check_folder()
        self._queue = deque(heapq.nsmallest(MAX_QUEUED_PHOTOS, self._list_new_versions()))
        self.exhausted = not self._queue
        more_are_waiting = len(self._queue) == MAX_QUEUED_PHOTOS
        pause = 0 if more_are_waiting else _LISTING_PAUSE_FACTOR * (time.thread_time() - cpu_at_start)
        self._settled_at = self._now() + self._settle_seconds
        self._next_listing_at = self._now() + pause

    def _list_new_versions(self) -> Iterator[_FileVersion]:
        """Yield the photos that are neither done nor unreadable, and forget unreadable ones that have changed."""
        was_unreadable = self._unreadable
        self._unreadable = {}
        for path in find_photos(self._folder):
            version = self._read_version(path)
            if version in was_unreadable:
                self._unreadable[version] = was_unreadable[version]
            elif version and not self._is_done(version.receipt):
                yield version

    def _check_folder(self) -> None:
        # A missing folder is a failed camera, not a bad config: its drive may be mounted later.
        try:
            os.scandir(self._folder).close()
            self._error = None
        except OSError as error:
            if self._error is None:
                log.warning("camera.path: %s: %s; waiting for it", self._folder, error.strerror)
            self._error = f"the photo folder cannot be read: {error.strerror}"

    def _mark_unreadable(self, version: _FileVersion, reason: str | None) -> None:
        self._unreadable[version] = f"{version.source}: {reason}"
        log.warning("skipped %s", self._unreadable[version])

    def _read_version(self, path: Path) -> _FileVersion | None:
        """Return a file's present version, or None if it is not a regular file."""
        try:
            status = path.stat()
        except OSError:  # It has gone since it was listed, or is a link to nothing.
            return None
        if not stat.S_ISREG(status.st_mode):
            return None
        return _FileVersion(status.st_mtime_ns, str(path)[self._prefix_length :], status.st_size, status.st_ctime_ns)

    def _read(self, version: _FileVersion) -> Frame | None:
        """Read a queued photo. Return None if it has changed since it was listed: the next listing finds it again."""
        path = self._folder / version.name
        if self._read_version(path) != version:
            return None
        if version.size > MAX_PHOTO_BYTES:
            raise PhotoError(f"over {MAX_PHOTO_BYTES // 10**6} MB; save a smaller copy")
        content = path.read_bytes()
        if self._read_version(path) != version:
            return None
        if _is_unfinished_jpeg(content):
            raise PhotoError("cut short (its end is not written yet)")
        # Three quarters, because this is the shorter side of a 4:3 photo.
        pixels = read_photo(content, at_least=MAX_PHOTO_SIDE * 3 // 4)
        return Frame(pixels, version.source, content, version.receipt)


def _is_unfinished_jpeg(content: bytes) -> bool:
    """Tell whether this is a JPEG that ends in zeros and has no end marker.

    Network shares set a file's size before they fill it, and a JPEG decoder takes the zeros for a picture.
    """
    if not (content.startswith(_JPEG_START) and content.endswith(bytes(64))):
        return False
    return content.find(_JPEG_END, content.rfind(_JPEG_START_OF_SCAN)) < 0
