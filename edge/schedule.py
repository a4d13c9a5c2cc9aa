"""When the next picture is due."""

import math
from datetime import datetime

from edge.config import DeviceConfig

_SLOWER, _LEAST_REST = 4, 30.0
_COOLER = 5.0
"""Degrees under `hot` at which the usual pace returns."""


class CaptureSchedule:
    """`now` is always on the monotonic clock."""

    def __init__(self) -> None:
        self.hot = False
        self._last = -math.inf

    def feel(self, temperature: float | None, config: DeviceConfig) -> None:
        self.hot = temperature is not None and temperature >= config.hot - _COOLER * self.hot

    def interval(self, config: DeviceConfig) -> float:
        return max(_SLOWER * config.interval, _LEAST_REST) if self.hot else config.interval

    def due_in(self, now: float, config: DeviceConfig) -> float:
        return self._last + self.interval(config) - now

    def taken(self, now: float, config: DeviceConfig) -> None:
        """A slow camera does not stretch the interval, and missed pictures are not made up for."""
        late = -self.due_in(now, config)
        self._last = now - late if 0 <= late < self.interval(config) / 2 else now


def is_daylight(daylight: str | None, time: float) -> bool:
    """The hours are local, and may run over midnight."""
    if daylight is None:
        return True
    start, end = (60 * int(hour) + int(minute) for hour, minute in (part.split(":") for part in daylight.split("-")))
    local = datetime.fromtimestamp(time)
    return (60 * local.hour + local.minute - start) % 1440 < ((end - start) % 1440 or 1440)
