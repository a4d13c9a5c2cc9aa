"""When pictures are due: at the config's interval, less often on a hot board, and only in daylight."""

import math
from datetime import datetime

from edge.config.device import DeviceConfig
from edge.system.board import Clock

HOT_SLOWDOWN = 4
MIN_HOT_INTERVAL_SECONDS = 30.0
COOLING_DEGREES = 5.0
"""How far below `hot` the board must cool before the usual interval returns."""
_DAY_MINUTES = 24 * 60


class CaptureSchedule:
    """Keeps the time of the last scheduled picture, and whether the board is hot. `now` is on the monotonic clock."""

    def __init__(self) -> None:
        self.hot = False
        self.is_night = False
        """Whether pictures are paused until daylight."""
        self._last_picture = -math.inf

    def update_temperature(self, temperature: float | None, config: DeviceConfig) -> None:
        threshold = config.hot - COOLING_DEGREES if self.hot else config.hot
        self.hot = temperature is not None and temperature >= threshold

    def interval(self, config: DeviceConfig) -> float:
        """Return the seconds between pictures at the board's present temperature."""
        if self.hot:
            return max(HOT_SLOWDOWN * config.interval, MIN_HOT_INTERVAL_SECONDS)
        return config.interval

    def seconds_until_due(self, now: float, config: DeviceConfig) -> float:
        return self._last_picture + self.interval(config) - now

    def mark_taken(self, now: float, config: DeviceConfig) -> None:
        """Record that the picture that was due has been taken.

        One that is a little late counts as on time, so that a slow camera does not stretch the interval. One that is
        very late restarts the schedule, so that missed pictures are not made up for in a burst.
        """
        late = -self.seconds_until_due(now, config)
        a_little_late = 0 <= late < self.interval(config) / 2
        self._last_picture = now - late if a_little_late else now


def is_night_by_clock(daylight: str, clock: Clock) -> bool | None:
    """Whether it is outside the `daylight` hours, which are local and may run over midnight.

    None means that the clock is unverified, and only a look through the camera can tell.
    """
    if clock.state == "unverified":
        return None
    start, end = map(_parse_minutes, daylight.split("-"))
    length = (end - start) % _DAY_MINUTES or _DAY_MINUTES  # Equal times mean the whole day.
    local = datetime.fromtimestamp(clock.time())
    since_start = (60 * local.hour + local.minute - start) % _DAY_MINUTES
    return since_start >= length


def _parse_minutes(time_of_day: str) -> int:
    hours, minutes = time_of_day.split(":")
    return 60 * int(hours) + int(minutes)
