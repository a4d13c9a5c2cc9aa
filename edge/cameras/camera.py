"""The interface that every camera offers to the daemon."""

import hashlib
from dataclasses import dataclass, field
from typing import Protocol

from edge.vision.photo import MAX_SIDE_PIXELS, Pixels, read_photo
from edge.vision.photo_memory import MAX_CAMERA_DECODE_BYTES

MAX_PHOTO_SIDE = 1280
"""The longest side, in pixels, of the photo that a device publishes."""


@dataclass(frozen=True)
class Frame:
    """One picture from a camera."""

    pixels: Pixels = field(repr=False)
    """Upright RGB at the camera's full size. If there is a `file`, it may be decoded smaller."""
    source: str | None = None
    file: bytes | None = field(default=None, repr=False)
    """The photo file that the pixels came from. It is diagnosed in their place, to match `leafedge diagnose`."""
    receipt: int | None = None
    """Identifies a picture that must be diagnosed only once. The outbox stores it together with the diagnosis."""
    taken: float | None = None
    """When a folder's photo was taken, in seconds since 1970. It is None for other cameras."""
    recent: bool = True
    """Whether it shows the crop as it is now. An old photo is diagnosed, but must not change the crop's state."""

    def read_full_size(self) -> Pixels:
        """Return the pixels at the photo's own size, or as near to it as the memory allows."""
        if self.file is None:
            return self.pixels
        return read_photo(self.file, at_least=MAX_SIDE_PIXELS, max_bytes=MAX_CAMERA_DECODE_BYTES)


@dataclass(frozen=True)
class CameraHealth:
    """The `camera` part of a device's `health` message."""

    type: str
    error: str | None = None
    """Why the camera gives no pictures, if it has failed."""
    unreadable: int = 0
    """How many of a folder's photos and subfolders cannot be read."""
    unreadable_photos: tuple[str, ...] = ()
    """The last few of them, each as its name and what is wrong."""


class Camera(Protocol):
    """A source of frames. Call all of its methods from one thread."""

    @property
    def live(self) -> bool:
        """Whether it shows the scene as it is now. A folder or a video is not live: its pictures wait to be taken."""

    @property
    def exhausted(self) -> bool:
        """Whether every picture that there is for now has been taken."""

    @property
    def backlog(self) -> int:
        """How many of a folder's photos wait to be diagnosed, as of the last call of `capture` or `health`."""

    @property
    def has_work(self) -> bool:
        """Whether work is waiting for `capture`, which should then be called without regard to the interval."""

    def capture(self) -> Frame | None:
        """Return the next picture, or None if there is none yet. It never waits long. A failure shows in `health`."""

    def reject(self, reason: str) -> None:
        """Say that the last frame could not be diagnosed, so that it is not offered over and over."""

    def health(self) -> CameraHealth:
        """Report the camera's state. Call it often, because it also retries, closes or lists the camera when due."""

    def close(self) -> None:
        """Release the camera."""


def make_receipt(identity: bytes) -> int:
    """Hash what identifies a picture to a `Frame.receipt`, which fits SQLite's signed 64-bit integer."""
    return int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest(), "big", signed=True)
