"""A camera that takes each photo in a folder once: the recent ones first, and then the older ones."""

import logging
import math
import os
import time
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from edge.cameras.camera import MAX_PHOTO_SIDE, CameraHealth, Frame, make_receipt
from edge.cameras.folder_listing import ArrivalDetector, FileVersion, FolderListing, list_folder, read_version
from edge.config.camera import FolderConfig
from edge.errors import PhotoError
from edge.vision.photo import read_photo
from edge.vision.photo_memory import MAX_CAMERA_DECODE_BYTES

log = logging.getLogger(__name__)

FILE_SETTLE_SECONDS = 1.0
"""A file is read only after it has stayed the same for this long."""
RECENT_SECONDS = 24 * 3600.0
"""A photo is recent if it was taken within this long of now."""
MAX_PHOTO_BYTES = 100_000_000
_LATEST_FILE_TIME = 2.0**32
"""The year 2106. A damaged file system can give times that no date can hold."""
_MAX_NAMED_UNREADABLE = 10
_MAX_SKIPPING_SECONDS = 0.4
"""How long one `capture` may spend on files that give no frame."""
_LISTING_PAUSE_FACTOR = 100
"""The pause after a listing, as a multiple of the CPU time that it took. So a huge folder costs 1% of a core."""
_JPEG_START = b"\xff\xd8"
_JPEG_START_OF_SCAN = b"\xff\xda"
_JPEG_END = b"\xff\xd9"


@dataclass(slots=True, eq=False)
class _WaitingPhoto:
    """A file that is not known to be done."""

    version: FileVersion
    found_at: float
    """When a listing first showed it, on the monotonic clock."""
    arrived_at: float | None
    """When it came, on the same clock, if that was while the folder was being watched."""
    is_link: bool
    content_receipt: int | None = None
    """It is known once the file has been read."""


class FolderCamera:
    """Takes the photos in a folder and below it, but for those in the folders of `exclude`.

    A frame's receipt is a hash of its file's content, and the photo is offered again until `is_done` says that the
    receipt has been stored. The camera then gives `mark_done` a second receipt, for the file's name, size and time,
    which spares reading the file at every start.
    """

    live = False

    def __init__(
        self,
        config: FolderConfig,
        is_done: Callable[[int], bool],
        mark_done: Callable[[Collection[int]], None] | None = None,
        *,
        exclude: Collection[Path] = (),
        settle_seconds: float = FILE_SETTLE_SECONDS,
        now: Callable[[], float] = time.monotonic,
        wall_time: Callable[[], float] = time.time,
    ) -> None:
        self._folder = config.path
        self._replay = config.replay
        self._is_stored = is_done
        self._mark_done = mark_done
        self._exclude = exclude
        self._settle_seconds = settle_seconds
        self._now = now
        self._wall_time = wall_time
        self._unstored_receipts: set[int] = set()
        self._waiting: dict[FileVersion, _WaitingPhoto] = {}
        self._queue: deque[_WaitingPhoto] = deque()
        self._last_offered: _WaitingPhoto | None = None
        self._unhashed: dict[int, list[FileVersion]] = {}
        """The files that have only a format 1 receipt, by size. They are done, but their content is not yet known."""
        self._unreadable: dict[FileVersion, str] = {}
        self._listing_errors: dict[str, str] = {}
        self._arrivals = ArrivalDetector(FolderListing())
        self._next_listing_at = -math.inf

    @property
    def exhausted(self) -> bool:
        return not self._queue and self._next_listing_at > -math.inf

    @property
    def backlog(self) -> int:
        return len(self._queue)

    @property
    def has_work(self) -> bool:
        return bool(self._queue or self._unhashed) and not self._replay

    def capture(self) -> Frame | None:
        self._list_if_due()
        deadline = self._now() + _MAX_SKIPPING_SECONDS
        frame = None
        while frame is None and self._now() < deadline:
            settled_before = self._now() - self._settle_seconds
            photo = next((photo for photo in self._queue if photo.found_at <= settled_before), None)
            if photo and photo.version.size in self._unhashed:  # It may be a copy of one of those.
                self._hash_done_file(photo.version.size)
            elif photo:
                self._queue.remove(photo)
                frame = self._take(photo)
            elif self._unhashed:
                self._hash_done_file(next(reversed(self._unhashed)))
            else:
                break
        return frame

    def reject(self, reason: str) -> None:
        if self._last_offered:
            if self._last_offered in self._queue:
                self._queue.remove(self._last_offered)
            self._mark_unreadable(self._last_offered.version, reason)

    def health(self) -> CameraHealth:
        self._list_if_due()
        cause = self._listing_errors.get("")
        reasons = list(self._unreadable.values())
        reasons += (_describe(name, reason) for name, reason in self._listing_errors.items() if name)
        return CameraHealth(
            "folder",
            error=cause and f"the photo folder cannot be read: {cause}",
            unreadable=len(reasons),
            unreadable_photos=tuple(reasons[-_MAX_NAMED_UNREADABLE:]),
        )

    def close(self) -> None:
        self._store_receipts()

    def _is_done(self, receipt: int) -> bool:
        return receipt in self._unstored_receipts or self._is_stored(receipt)

    def _store_receipts(self) -> None:
        """Store the receipts that the camera has made since the last time, and those of the files now diagnosed."""
        for version, photo in self._waiting.items():
            if photo.content_receipt is not None and self._is_done(photo.content_receipt):
                self._unstored_receipts.add(version.receipt)
        if self._mark_done and self._unstored_receipts:
            self._mark_done(self._unstored_receipts)
            self._unstored_receipts = set()

    def _list_if_due(self) -> None:
        """List the folder, and queue its photos anew, so that one that has just arrived goes before the old ones."""
        if self._now() < self._next_listing_at:
            return
        self._store_receipts()
        cpu_at_start = time.thread_time()
        listing = list_folder(self._folder, self._exclude)
        self._note_listing_errors(listing.errors)
        self._sort_out(listing.versions)
        self._arrivals = ArrivalDetector(listing)
        self._next_listing_at = self._now() + _LISTING_PAUSE_FACTOR * (time.thread_time() - cpu_at_start)

    def _note_listing_errors(self, errors: dict[str, str]) -> None:
        if any(Path(os.path.realpath(self._folder)).is_relative_to(os.path.realpath(own)) for own in self._exclude):
            errors = {"": "it holds leafedge's own pictures; copy them to a folder outside state_dir"}
        for name, reason in errors.items():
            if name in self._listing_errors:
                continue
            if name:
                log.warning("skipped %s", _describe(name, reason))
            else:  # A missing folder is a failed camera, not a bad config: its drive may be mounted later.
                log.warning("camera.path: %s: %s; waiting for it", self._folder, reason)
        self._listing_errors = errors

    def _sort_out(self, versions: list[FileVersion]) -> None:
        """Queue the files that are neither done nor unreadable, and forget those that have changed or gone."""
        was_waiting, was_unreadable = self._waiting, self._unreadable
        self._waiting, self._unreadable, self._unhashed = {}, {}, {}
        now, wall_time = self._now(), self._wall_time()
        arrived_earlier = {version.stamp: photo.arrived_at for version, photo in was_waiting.items()}
        for version in versions:
            if version in was_unreadable:
                self._unreadable[version] = was_unreadable[version]
            elif self._is_done(version.receipt):
                continue
            elif version in was_waiting:
                self._waiting[version] = was_waiting[version]
            elif self._is_done(version.format_1_receipt):
                self._unhashed.setdefault(version.size, []).append(version)
            else:
                is_link = os.path.islink(self._folder / version.name)  # noqa: PTH114 (pathlib's can raise)
                arrived_at = now if self._arrivals.has_arrived(version) else arrived_earlier.get(version.stamp)
                self._waiting[version] = _WaitingPhoto(version, now, arrived_at, is_link)

        def rank(photo: _WaitingPhoto) -> tuple[bool, float, int, bool, str]:
            taken, recent = self._date(photo, now, wall_time)
            return not recent, taken, photo.version.modified_ns, photo.is_link, photo.version.name

        self._queue = deque(sorted(self._waiting.values(), key=rank))

    def _date(self, photo: _WaitingPhoto, now: float, wall_time: float) -> tuple[float, bool]:
        """Return when a photo was taken, and whether it counts as recent.

        That is its file's time, unless the photo arrived with a time far from now, as from a camera with no clock.
        """
        taken = min(max(photo.version.modified_ns / 10**9, 0), _LATEST_FILE_TIME)
        if photo.arrived_at is not None:
            arrival = wall_time - (now - photo.arrived_at)
            if abs(arrival - taken) > RECENT_SECONDS:
                taken = arrival
        return taken, self._replay or abs(wall_time - taken) <= RECENT_SECONDS

    def _take(self, photo: _WaitingPhoto) -> Frame | None:
        """Return a photo's frame, or None if its file has changed, is unreadable, or repeats one that is done."""
        version = photo.version
        content = self._read(version)
        if content is None:
            return None
        photo.content_receipt = make_receipt(content)
        if self._is_done(photo.content_receipt):
            log.info("skipped %s", _describe(version.name, "this picture has been diagnosed already"))
            return None
        try:
            if _is_unfinished_jpeg(content):
                raise PhotoError("cut short (its end is not written yet)")
            # Three quarters, because this is the shorter side of a 4:3 photo.
            pixels = read_photo(content, at_least=MAX_PHOTO_SIDE * 3 // 4, max_bytes=MAX_CAMERA_DECODE_BYTES)
        except PhotoError as error:
            self._mark_unreadable(version, str(error).removeprefix("the photo: "))
            return None
        self._last_offered = photo
        taken, recent = self._date(photo, self._now(), self._wall_time())
        return Frame(pixels, _to_source(version.name), content, photo.content_receipt, taken, recent)

    def _hash_done_file(self, size: int) -> None:
        """Record the content of one file of this size that an earlier release diagnosed."""
        version = self._unhashed[size].pop()
        if not self._unhashed[size]:
            del self._unhashed[size]
        content = self._read(version)
        if content is not None:
            self._unstored_receipts |= {make_receipt(content), version.receipt}

    def _read(self, version: FileVersion) -> bytes | None:
        """Return a file's content, or None if it is unreadable or has changed. The next listing finds a changed one."""
        path = self._folder / version.name
        try:
            if read_version(path, version.name) != version:
                return None
            if version.size > MAX_PHOTO_BYTES:
                self._mark_unreadable(version, f"over {MAX_PHOTO_BYTES // 10**6} MB; save a smaller copy")
                return None
            content = path.read_bytes()
            return content if read_version(path, version.name) == version else None
        except OSError as error:
            self._mark_unreadable(version, str(error.strerror))
            return None

    def _mark_unreadable(self, version: FileVersion, reason: str) -> None:
        self._unreadable[version] = _describe(version.name, reason)
        log.warning("skipped %s", self._unreadable[version])


def _to_source(name: str) -> str:
    """Return a path as text that JSON can hold."""
    return os.fsencode(name).decode(errors="replace").replace(os.sep, "/")


def _describe(name: str, reason: str) -> str:
    return f"{_to_source(name)}: {reason}"


def _is_unfinished_jpeg(content: bytes) -> bool:
    """Tell whether this is a JPEG that ends in zeros and has no end marker.

    Network shares set a file's size before they fill it, and a JPEG decoder takes the zeros for a picture.
    """
    if not (content.startswith(_JPEG_START) and content.endswith(bytes(64))):
        return False
    return content.find(_JPEG_END, content.rfind(_JPEG_START_OF_SCAN)) < 0
