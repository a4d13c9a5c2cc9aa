"""Readings of the computer that the daemon runs on."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

_TIME_SYNCED = Path("/run/systemd/timesync/synchronized")
_JUMP = 30.0


class Clock:
    def __init__(self) -> None:
        self._offset = self.time() - self.monotonic()

    def time(self) -> float:
        """Seconds since 1970: for dating things, never for scheduling them."""
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    @property
    def synchronized(self) -> bool:
        return _TIME_SYNCED.exists()

    def jump(self) -> float:
        """By how many seconds the time has been set since this was last asked; 0 if it has only drifted."""
        before, self._offset = self._offset, self.time() - self.monotonic()
        return self._offset - before if abs(self._offset - before) >= _JUMP else 0.0


_THERMAL_ZONE = Path("/sys/class/thermal/thermal_zone0/temp")
DISK_RESERVE = 32 * 10**6
"""The free bytes that leafedge leaves to the system."""

ClockState = Literal["synchronized", "unverified"]


@dataclass(frozen=True)
class BoardReadings:
    temperature: float | None
    """Degrees Celsius, if the system has a sensor."""
    disk_free_mb: int
    clock: ClockState


def read_board(state_dir: Path) -> BoardReadings:
    try:
        temperature = round(int(_THERMAL_ZONE.read_text()) / 1000, 1)
    except (OSError, ValueError):
        temperature = None
    return BoardReadings(temperature, free_bytes(state_dir) // 10**6, clock_state(Clock()))


def clock_state(clock: Clock) -> ClockState:
    return "synchronized" if clock.synchronized else "unverified"


def free_bytes(folder: Path) -> int:
    try:
        return shutil.disk_usage(folder).free
    except OSError:  # The disk was too full to make the folder, or has gone.
        return 0
