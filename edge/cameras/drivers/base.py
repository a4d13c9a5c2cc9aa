"""The interface of a camera driver, which is the code that talks to the hardware."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

DriverSettings = dict[str, Any]
"""A config's `camera` section, as JSON values."""


class CameraError(Exception):
    """A camera has failed. The message names the cause and the fix, and holds no password."""


class RawFrame(NamedTuple):
    """A picture as a driver reads it."""

    pixels: NDArray[np.uint8] | None
    """RGB, or None after the end of a video."""
    position_seconds: float = 0.0
    """How far into a video it is."""


class CameraDriver(ABC):
    """One open camera or video. Its constructor takes `DriverSettings`."""

    @abstractmethod
    def read(self, index: int) -> RawFrame:
        """Return a frame that was made after this call, or a video's picture number `index`."""

    def drain(self) -> bool:
        """Discard a frame that arrived between two reads, and return whether to be called again."""
        return False

    @abstractmethod
    def close(self) -> None:
        """Release the device."""
