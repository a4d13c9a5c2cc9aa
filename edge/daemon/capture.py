"""Taking a frame whenever the schedule or a command wants one."""

import math
from datetime import datetime

from edge.cameras.camera import Camera
from edge.config.device import DeviceConfig
from edge.daemon.commands import CommandHandler
from edge.daemon.deployment import Deployment
from edge.daemon.recorder import DiagnosisRecorder
from edge.outbox.outbox import Outbox
from edge.system.board import Clock, read_board
from edge.vision.diagnosis import Diagnosis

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


TICK = 0.5
"""Seconds between checks for a new photo or a change of health."""
_FRAME_TICK = 0.02
_FEEL_EVERY = 10.0


class CaptureLoop:
    def __init__(
        self,
        outfit: Deployment,
        outbox: Outbox,
        watch: DiagnosisRecorder,
        camera: Camera,
        desk: CommandHandler,
        clock: Clock,
    ) -> None:
        self._outfit, self._outbox, self._watch, self._desk, self._clock = outfit, outbox, watch, desk, clock
        self.camera, self.schedule = camera, CaptureSchedule()
        self.rest = 0.0
        """Seconds until it is worth looking again."""
        self._felt_at = -math.inf

    @property
    def night(self) -> bool:
        """A blind device tries at all hours, since a wrong clock may be why it sees nothing."""
        return not (self._outbox.notes.standing.blind or is_daylight(self._outfit.config.daylight, self._clock.time()))

    def look(self) -> Diagnosis | None:
        """The diagnosis, if a picture was taken and stored."""
        config, engine, desk, now = self._outfit.config, self._outfit.engine, self._desk, self._clock.monotonic()
        if now - self._felt_at >= _FEEL_EVERY:
            self._felt_at = now
            self.schedule.feel(read_board(config.state_dir).temperature, config)
        due_in = self.schedule.due_in(now, config)
        due = due_in <= 0 and not self.night
        self.rest = min(due_in, TICK) if due_in > 0 else TICK
        if not (due or desk.wants_frame):
            return None
        if engine is None or self._outbox.full:
            desk.turn_away("the outbox is full" if engine else "the device has no model that works")
            return None
        if (frame := self.camera.capture()) is None:
            error = self.camera.health().error
            desk.turn_away(error or ("there is no new picture" if self.camera.exhausted else None))
            self.rest = _FRAME_TICK if self.camera.live and not error else self.rest
            return None
        diagnosis, self.rest = None, 0
        if due or desk.wants_picture:
            identifier, diagnosis = self._watch.record(engine.diagnoser, frame, desk.requests)
            desk.captured(identifier)
        if due:
            self.schedule.taken(now, config)
        desk.show(engine.diagnoser, frame)
        return diagnosis
