"""The clock, temperature and free disk space of the computer that the daemon runs on."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

DISK_RESERVE_BYTES = 32 * 10**6
"""The free bytes that leafedge leaves to the system."""
_MIN_JUMP_SECONDS = 30.0
"""A smaller change of the clock counts as drift."""
_TIME_SYNCED = Path("/run/systemd/timesync/synchronized")
_THERMAL_ZONE = Path("/sys/class/thermal/thermal_zone0/temp")

ClockState = Literal["synchronized", "unverified"]


class Clock:
    """The wall clock and the monotonic clock. A board without a battery has its wall clock set some time after boot."""

    def __init__(self) -> None:
        self._offset = self.time() - self.monotonic()

    def time(self) -> float:
        """Return the seconds since 1970. Use them to date things, and never to schedule them."""
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    @property
    def synchronized(self) -> bool:
        """Whether systemd-timesyncd has set the wall clock."""
        return _TIME_SYNCED.exists()

    @property
    def state(self) -> ClockState:
        return "synchronized" if self.synchronized else "unverified"

    def detect_jump(self) -> float:
        """Return by how many seconds the wall clock was moved since the last call, or 0 if it has only drifted."""
        offset = self.time() - self.monotonic()
        jump = offset - self._offset
        self._offset = offset
        return jump if abs(jump) >= _MIN_JUMP_SECONDS else 0.0


@dataclass(frozen=True)
class BoardReadings:
    temperature: float | None
    """Degrees Celsius, if the system has a sensor."""
    disk_free_mb: int
    clock: ClockState


def read_board(state_dir: Path) -> BoardReadings:
    return BoardReadings(read_temperature(), free_bytes(state_dir) // 10**6, Clock().state)


def read_temperature() -> float | None:
    """Return the board's temperature in degrees Celsius, or None if it has no sensor."""
    try:
        return round(int(_THERMAL_ZONE.read_text()) / 1000, 1)
    except (OSError, ValueError):
        return None


def free_bytes(folder: Path) -> int:
    try:
        return shutil.disk_usage(folder).free
    except OSError:  # The disk was too full to make the folder, or has gone.
        return 0
