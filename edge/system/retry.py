"""Exponential back-off, and a log that does not repeat itself while something keeps failing."""

import logging
import math
import time
from collections.abc import Callable


class Backoff:
    """The wait after a failure. It starts at `first_seconds` and doubles each time, up to `max_seconds`."""

    def __init__(self, first_seconds: float, max_seconds: float, *, now: Callable[[], float] = time.monotonic) -> None:
        self._first_seconds = first_seconds
        self._max_seconds = max_seconds
        self._now = now
        self.reset()

    def reset(self) -> None:
        """Record a success, so that an attempt is due at once and the next failure has the shortest wait."""
        self._next_seconds = self._first_seconds
        self._retry_at = -math.inf

    def fail(self) -> float:
        """Record a failure, and return the seconds until the next attempt."""
        seconds = self._next_seconds
        self._retry_at = self._now() + seconds
        self._next_seconds = min(2 * seconds, self._max_seconds)
        return seconds

    @property
    def due(self) -> bool:
        """Whether the wait after the last failure is over."""
        return self._now() >= self._retry_at

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._retry_at - self._now())


class ThrottledLog:
    """Logs at most one warning in `seconds`, or only the first until `reset` if no time is given."""

    def __init__(
        self, log: logging.Logger, seconds: float = math.inf, *, now: Callable[[], float] = time.monotonic
    ) -> None:
        self._log = log
        self._seconds = seconds
        self._now = now
        self._logged_at: float | None = None

    def warning(self, message: str, *arguments: object) -> None:
        if self._logged_at is None or self._now() - self._logged_at >= self._seconds:
            self._logged_at = self._now()
            self._log.warning(message, *arguments)

    def reset(self) -> bool:
        """Let the next warning through, and return whether any was logged since the last reset."""
        logged = self._logged_at is not None
        self._logged_at = None
        return logged
