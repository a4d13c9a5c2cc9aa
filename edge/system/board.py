"""The clock, temperature and free disk space of the computer that the daemon runs on."""

import ctypes
import math
import shutil
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

DISK_RESERVE_BYTES = 32 * 10**6
"""The free bytes that leafedge leaves to the system."""
MIN_JUMP_SECONDS = 30.0
"""A smaller change of the clock counts as drift."""
EARLIEST_TRUE_TIME = 1_767_225_600
"""The start of 2026, in seconds since 1970. A clock that shows an earlier time has not been set."""
_SOURCE_CHECK_SECONDS = 10.0
_UNSYNCHRONIZED_ERROR_MICROSECONDS = 16_000_000
_TIMEX_MAX_ERROR = 3
"""The index of `maxerror` in `struct timex`, whose first fields each take the room of a long."""
_RTC_FOLDER = Path("/sys/class/rtc")
_TIME_SYNCED = Path("/run/systemd/timesync/synchronized")
_THERMAL_ZONE = Path("/sys/class/thermal/thermal_zone0/temp")

ClockState = Literal["synchronized", "unverified"]
ClockSource = Literal["ntp", "rtc", "phone"]
"""What has set the time. `ntp` stands for timesyncd, chrony and ntpd, whether they follow a server or a GPS."""


class Clock:
    """The wall clock and the monotonic clock. A board without a battery has its wall clock set some time after boot."""

    def __init__(self) -> None:
        self._offset = self.time() - self.monotonic()
        self._source: ClockSource | None = None
        self._source_checked_at = -math.inf

    def time(self) -> float:
        """Return the seconds since 1970. Use them to date things, and never to schedule them."""
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    @property
    def source(self) -> ClockSource | None:
        """What has set the wall clock, or None if nothing has. A time server that goes away does not unset it."""
        if self._source != "ntp" and self.monotonic() - self._source_checked_at >= _SOURCE_CHECK_SECONDS:
            self._source_checked_at = self.monotonic()
            if _TIME_SYNCED.exists() or _is_kernel_synchronized():
                self._source = "ntp"
            else:
                self._source = "rtc" if _agrees_with_rtc(self.time()) else None
        return self._source

    @property
    def synchronized(self) -> bool:
        """Whether a time server has set the wall clock. Only then is it right to the second."""
        return self.source == "ntp"

    @property
    def state(self) -> ClockState:
        return "synchronized" if self.source else "unverified"

    def detect_jump(self) -> float:
        """Return by how many seconds the wall clock was moved since the last call, or 0 if it has only drifted."""
        offset = self.time() - self.monotonic()
        jump = offset - self._offset
        self._offset = offset
        return jump if abs(jump) >= MIN_JUMP_SECONDS else 0.0


@dataclass(frozen=True)
class BoardReadings:
    temperature: float | None
    """Degrees Celsius, if the system has a sensor."""
    disk_free_mb: int
    clock: ClockState


def _is_kernel_synchronized() -> bool:
    """Ask the kernel whether a time service has bounded the clock's error, as `timedatectl` does."""
    if sys.platform != "linux":
        return False
    timex = (ctypes.c_long * 64)()  # With `modes` left at 0, the call only reads.
    succeeded: bool = ctypes.CDLL(None).adjtimex(timex) >= 0
    return succeeded and timex[_TIMEX_MAX_ERROR] < _UNSYNCHRONIZED_ERROR_MICROSECONDS


def _agrees_with_rtc(now: float) -> bool:
    """Return whether a real-time clock shows this time. One with no battery starts from 1970 or 2000, and does not."""
    for file in _RTC_FOLDER.glob("rtc*/since_epoch"):
        with suppress(OSError, ValueError):  # A clock that has lost its power may refuse to be read.
            if now >= EARLIEST_TRUE_TIME and abs(int(file.read_text()) - now) < 2 * MIN_JUMP_SECONDS:
                return True
    return False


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
