"""A clock that is corrected by an offset, for a board that has no time server and may not set its system clock."""

import msgspec

from edge.system.board import MIN_JUMP_SECONDS, Clock, ClockSource


class ClockOffset(msgspec.Struct, frozen=True):
    """What was learnt from being told the time. Store it, and give it to the next `OffsetClock`."""

    seconds: float
    """What is added to the system clock."""
    boot_time: float
    """The system clock less the monotonic one at that moment. A reboot changes it, and so does setting the clock."""


class OffsetClock(Clock):
    """The system's clock plus an offset, which a time server overrides.

    After a reboot the offset is still the best guess, so it stays. The time is then unverified until it is told again.
    """

    def __init__(self, system: Clock, offset: ClockOffset | None = None) -> None:
        self._system = system
        self._clock_offset = offset
        super().__init__()

    @property
    def offset(self) -> ClockOffset | None:
        return None if self._system.synchronized else self._clock_offset

    @property
    def source(self) -> ClockSource | None:
        offset = self.offset
        if offset is None:
            return self._system.source
        return "phone" if abs(self._read_boot_time() - offset.boot_time) < MIN_JUMP_SECONDS else None

    def time(self) -> float:
        offset = self.offset
        return self._system.time() + (offset.seconds if offset else 0)

    def monotonic(self) -> float:
        return self._system.monotonic()

    def set_time(self, time: float) -> None:
        """Take `time` as the present. A clock that is already set is not moved by less than MIN_JUMP_SECONDS."""
        if not self.source or abs(time - self.time()) >= MIN_JUMP_SECONDS:
            self._clock_offset = ClockOffset(time - self._system.time(), self._read_boot_time())

    def detect_jump(self) -> float:
        if self._system.detect_jump():  # Whoever has set the system clock knows the time better than the offset does.
            self._clock_offset = None
        return super().detect_jump()

    def _read_boot_time(self) -> float:
        return self._system.time() - self._system.monotonic()
