"""What a device says of itself and of its crop on the retained topics `health`, `state` and `summary`."""

import logging
import math

from msgspec.structs import replace

from edge import __version__
from edge.cameras.camera import Camera, CameraHealth
from edge.daemon.crop_report import report_diseases, report_view, report_withdrawals
from edge.daemon.deployment import Deployment
from edge.daemon.schedule import CaptureSchedule, is_paused_for_night
from edge.mqtt.crop_state import DeviceFailure
from edge.mqtt.fields import to_message_time
from edge.mqtt.health import DeviceFault, Health, NewestIds
from edge.mqtt.messages import COMMANDS
from edge.mqtt.topics import HEARTBEAT_SECONDS
from edge.outbox.outbox import Outbox
from edge.system.board import Clock, read_board

log = logging.getLogger(__name__)

MIN_HEALTH_SECONDS = 0.5
"""The least time between two health messages."""
_UNDATED = to_message_time(0)


class HealthReporter:
    """Builds the payloads of the retained topics, and logs each fault when it first appears."""

    def __init__(
        self, deployment: Deployment, outbox: Outbox, camera: Camera, schedule: CaptureSchedule, clock: Clock
    ) -> None:
        self._deployment = deployment
        self._outbox = outbox
        self._camera = camera
        self._schedule = schedule
        self._clock = clock
        self._reported = Health(time=_UNDATED)
        self._reported_at = -math.inf

    def build_retained(self, faults: dict[str, DeviceFault | None], refused: dict[str, str]) -> dict[str, bytes]:
        """Return the retained payloads by kind. `health` is among them only if it has changed or a heartbeat is due.

        `faults` are the recorder's and the capture loop's, and `refused` is the publisher's.
        """
        now = self._clock.time()
        health = self._build_health(faults, refused, now)
        payloads = {"state": str(health.state).encode(), "summary": str(health.summary).encode()}
        wait_seconds = HEARTBEAT_SECONDS if health == self._reported else MIN_HEALTH_SECONDS
        if self._clock.monotonic() - self._reported_at >= wait_seconds:
            payloads["health"] = self._report(health, now)
        return payloads | self._deployment.retained

    def _report(self, health: Health, now: float) -> bytes:
        """Log the new faults, and encode `health` with the time and the board's readings."""
        for part, fault in health.faults.items():
            if self._reported.faults.get(part) != fault:
                log.warning("%s: %s", part, fault)
        self._reported = health
        self._reported_at = self._clock.monotonic()
        board = read_board(self._deployment.config.state_dir)
        return replace(
            health,
            time=to_message_time(now),
            clock=board.clock,
            temperature=board.temperature,
            disk_free_mb=board.disk_free_mb,
        ).encode()

    def _build_health(self, other_faults: dict[str, DeviceFault | None], refused: dict[str, str], now: float) -> Health:
        """The time and the board's readings are left out, since they change too often to count as a change."""
        deployment = self._deployment
        config = deployment.config
        card = deployment.card
        # A hub offers the farmer every label that is not healthy as a disease, so background labels are left out.
        labels = tuple(label for label in card.task.labels if label not in card.task.background) if card else ()
        state = self._outbox.state
        newest = self._outbox.newest
        crop = state.crop
        rules = deployment.rules
        camera = self._camera.health()
        failure = self._find_failure(camera)
        faults = self._list_faults(other_faults)
        night = is_paused_for_night(config.daylight, now, blind=crop.blind)
        return Health(
            time=_UNDATED,
            version=__version__,
            name=config.name,
            language=deployment.summaries.language_code,
            interval=self._schedule.interval(config),
            paused="night" if night else None,
            simulated=deployment.simulated,
            commands=self._list_commands(),
            state=rules.judge(crop, now, failure),
            summary=deployment.summaries.describe_crop(crop, now, rules, failure),
            unknown_reason=rules.explain_unknown(crop, now, failure),
            diseases=crop.confirmed,
            suspected=crop.suspected,
            evidence=report_diseases(crop, rules.confirm),
            withdrawn=report_withdrawals(crop),
            declined=round(crop.visibility.declined, 2) if crop.visibility.recent else None,
            blind=crop.blind,
            camera=camera,
            ignored=state.ignored,
            collect=config.collect,
            delegate=deployment.kernels,
            model=card.name if card else None,
            strictness=deployment.diagnoser.model.strictness if deployment.diagnoser else None,
            crop=card.crop if card else None,
            labels=labels,
            healthy_labels=card.task.healthy if card else (),
            multi_label=card.task.multi_label if card else False,
            update=deployment.update_report,
            newest=NewestIds(
                diagnosis=newest.id if newest else None, alert=state.id(state.alerts) if state.alerts else None
            ),
            queue=self._outbox.queued,
            dropped=state.dropped_photos,
            dropped_diagnoses=state.dropped_diagnoses,
            outbox_full=self._outbox.full,
            faults={part: fault.text for part, fault in faults.items()},
            fault_codes={part: fault.code for part, fault in faults.items()},
            refused=refused,
        )

    def _find_failure(self, camera: CameraHealth) -> DeviceFailure | None:
        if self._deployment.diagnoser is None:
            return "model_failed"
        if camera.error:
            return "camera_failed"
        return "only_alarms" if self._deployment.rules.only_alarms else None

    def _list_faults(self, other_faults: dict[str, DeviceFault | None]) -> dict[str, DeviceFault]:
        faults = {
            **self._deployment.faults,
            **other_faults,
            "outbox": self._outbox.fault,
            "view": report_view(self._outbox.state.crop),
        }
        if self._schedule.hot:
            text = f"the board is over {self._deployment.config.hot:g} °C, so it takes pictures less often; shade it"
            faults["heat"] = DeviceFault("too_hot", text)
        return {part: fault for part, fault in faults.items() if fault}

    def _list_commands(self) -> tuple[str, ...]:
        """Return the commands that the device can carry out now, so that a reader need offer no other."""
        has_model = self._deployment.diagnoser is not None
        can_take = has_model and not self._outbox.full and not self._camera.exhausted
        possible = {"diagnose": has_model, "capture": can_take, "aim": can_take and self._camera.live}
        return tuple(name for name in COMMANDS if possible.get(name, True))
