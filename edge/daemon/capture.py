"""The capture loop, which takes a frame whenever the schedule or a command wants one."""

import logging
import math

from edge.cameras.camera import Camera, Frame
from edge.daemon.commands import PendingCommands, describe_failure
from edge.daemon.deployment import NO_MODEL, Deployment
from edge.daemon.observations import classify_picture
from edge.daemon.previews import check_aim
from edge.daemon.recorder import DiagnosisRecorder
from edge.daemon.schedule import CaptureSchedule, is_night_by_clock
from edge.daemon.spots import paint_out_spots
from edge.mqtt.commands import CaptureReply, ErrorReply, make_error
from edge.mqtt.health import DeviceFault
from edge.outbox.outbox import Outbox, OutboxError
from edge.system.board import Clock, read_temperature
from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import Diagnosis

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
"""The longest wait between checks for a new photo or a change of health."""
FRAME_POLL_SECONDS = 0.02
"""The wait while a live camera is preparing a frame."""
TEMPERATURE_POLL_SECONDS = 10.0
FAILURE_FAULT_SECONDS = 3600.0
"""How long a picture that could not be processed stays among the faults."""


class CaptureLoop:
    """Call `step` over and over, waiting up to `sleep_seconds` in between."""

    def __init__(
        self,
        deployment: Deployment,
        outbox: Outbox,
        recorder: DiagnosisRecorder,
        camera: Camera,
        schedule: CaptureSchedule,
        clock: Clock,
        *,
        captures: PendingCommands,
        aims: PendingCommands,
    ) -> None:
        self.sleep_seconds = 0.0
        self.has_looked = False
        """Whether a picture that was due has been taken since the start, or has been left out for the night."""
        self._deployment = deployment
        self._outbox = outbox
        self._recorder = recorder
        self._camera = camera
        self._schedule = schedule
        self._clock = clock
        self._captures = captures
        self._aims = aims
        self._temperature_read_at = -math.inf
        self._failure = ""
        self._failed_at = -math.inf

    @property
    def fault(self) -> DeviceFault | None:
        """The last picture that could not be processed, if that was lately."""
        is_recent = self._clock.monotonic() - self._failed_at < FAILURE_FAULT_SECONDS
        return DeviceFault("picture_failed", self._failure) if is_recent else None

    def step(self, *, scheduled: bool = True) -> Diagnosis | None:
        """Take a frame if one is wanted and ready, and return its diagnosis if it was stored.

        Unless `scheduled` is true, only a command can want one.
        """
        config = self._deployment.config
        now = self._clock.monotonic()
        if now - self._temperature_read_at >= TEMPERATURE_POLL_SECONDS:
            self._temperature_read_at = now
            self._schedule.update_temperature(read_temperature(), config)
        due_in = self._schedule.seconds_until_due(now, config)
        if self._camera.has_work and not self._schedule.hot:
            due_in = 0
        self.sleep_seconds = min(due_in, POLL_SECONDS) if due_in > 0 else POLL_SECONDS
        is_night = self._is_night_by_clock()
        if is_night is not None:
            self._set_night(is_night)
        due = scheduled and due_in <= 0 and not is_night
        if not (due or self._captures or self._aims):
            return None

        diagnoser = self._deployment.diagnoser
        if diagnoser is None or self._outbox.full:
            self._fail_pending(make_error("outbox_full", "the outbox is full") if diagnoser else NO_MODEL)
            return None
        frame = self._camera.capture()
        if frame is None:
            self._handle_missing_frame()
            return None

        self.sleep_seconds = 0
        diagnosis = None
        if due:
            self._schedule.mark_taken(now, config)
            self.has_looked = True
        try:
            if due or self._captures:
                diagnosis = self._record(diagnoser, frame, judge_light=is_night is None)
            if self._aims:
                self._complete_aims(diagnoser, frame)
        except OutboxError:
            raise
        except Exception as error:  # No one picture may end the daemon, which would meet it again at every start.
            self._pass_over(frame, error)
        return diagnosis

    def _is_night_by_clock(self) -> bool | None:
        """None means that the light must tell. A blind device never pauses, as a wrong time zone may be its trouble."""
        daylight = self._deployment.config.daylight
        if daylight is None or not self._camera.live or self._recorder.crop.blind:
            return False
        return is_night_by_clock(daylight, self._clock)

    def _set_night(self, is_night: bool) -> None:
        if is_night and not self._schedule.is_night:
            self._recorder.record_nightfall()
        self._schedule.is_night = is_night
        self.has_looked |= is_night

    def _record(self, diagnoser: Diagnoser, frame: Frame, *, judge_light: bool) -> Diagnosis | None:
        """Diagnose and store a frame. With `judge_light`, one that shows night is stored only if it was asked for."""
        diagnosis = self._recorder.diagnose(diagnoser, frame)
        if judge_light:
            self._set_night(classify_picture(diagnosis) is None)
            if self._schedule.is_night and not self._captures:
                return None
        identifier = self._recorder.record(frame, diagnosis, self._captures.requests if self._captures else None)
        self._captures.complete(CaptureReply(ok=True, id=identifier))
        return diagnosis

    def _pass_over(self, frame: Frame, error: Exception) -> None:
        """Report a picture that could not be processed. A folder's photo is tried again at the next start."""
        log.debug("the picture failed here", exc_info=error)
        self._failure = describe_failure(error, frame.source)
        self._failed_at = self._clock.monotonic()
        self._camera.reject(describe_failure(error))
        self._fail_pending(make_error("picture_failed", self._failure))

    def _handle_missing_frame(self) -> None:
        """Fail the pending commands if no frame is coming, and otherwise let them wait until they time out."""
        error = self._camera.health().error
        if error:
            self._fail_pending(make_error("camera_failed", error))
        elif self._camera.exhausted:
            self._fail_pending(make_error("no_new_picture", "there is no new picture"))
        else:
            self._captures.fail_if_timed_out()
            self._aims.fail_if_timed_out()
        if self._camera.live and not error:
            self.sleep_seconds = FRAME_POLL_SECONDS

    def _fail_pending(self, reply: ErrorReply) -> None:
        self._captures.complete(reply)
        self._aims.complete(reply)

    def _complete_aims(self, diagnoser: Diagnoser, frame: Frame) -> None:
        spots = self._recorder.ignored_spots
        pixels = paint_out_spots(frame.pixels, spots) if spots else frame.pixels
        self._aims.complete(check_aim(diagnoser, pixels, self._deployment.scan))
