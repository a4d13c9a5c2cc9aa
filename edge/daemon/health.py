"""What a device says of itself and of its crop on the retained topics `health`, `state` and `summary`."""

import logging
import math

from msgspec.structs import replace

from edge import __version__
from edge.cameras.camera import Camera
from edge.daemon.deployment import Deployment
from edge.daemon.schedule import CaptureSchedule, is_paused_for_night
from edge.daemon.summary import DeviceFailure
from edge.mqtt.fields import to_message_time
from edge.mqtt.health import Health, NewestIds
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

    def build_retained(self, faults: dict[str, str | None], refused: dict[str, str]) -> dict[str, bytes]:
        """Return the retained payloads by kind. `health` is among them only if it has changed or a heartbeat is due.

        `faults` are the recorder's, and `refused` is the publisher's.
        """
        deployment = self._deployment
        crop = self._outbox.state.crop
        now = self._clock.time()
        health = self._build_health(faults, refused)
        failure: DeviceFailure | None = None
        if deployment.diagnoser is None:
            failure = "model_failed"
        elif health.camera.error:
            failure = "camera_failed"
        elif deployment.rules.only_alarms:
            failure = "only_alarms"
        payloads = {
            "state": deployment.rules.judge(crop, now, failed=bool(failure)).encode(),
            "summary": deployment.summaries.describe_crop(crop, now, deployment.rules, failure).encode(),
        }
        wait_seconds = HEARTBEAT_SECONDS if health == self._reported else MIN_HEALTH_SECONDS
        if self._clock.monotonic() - self._reported_at >= wait_seconds:
            payloads["health"] = self._report(health, now)
        return payloads | deployment.retained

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

    def _build_health(self, recorder_faults: dict[str, str | None], refused: dict[str, str]) -> Health:
        """The time and the board's readings are left out, since they change too often to count as a change."""
        deployment = self._deployment
        config = deployment.config
        card = deployment.card
        # A hub offers the farmer every label that is not healthy as a disease, so background labels are left out.
        labels = tuple(label for label in card.task.labels if label not in card.task.background) if card else ()
        state = self._outbox.state
        newest = self._outbox.newest
        faults = deployment.faults | recorder_faults | {"outbox": self._outbox.fault}
        if self._schedule.hot:
            faults["heat"] = f"the board is over {config.hot:g} °C, so it takes pictures less often; shade it"
        night = is_paused_for_night(config.daylight, self._clock.time(), blind=state.crop.blind)
        return Health(
            time=_UNDATED,
            version=__version__,
            name=config.name,
            language=deployment.summaries.language_code,
            interval=self._schedule.interval(config),
            paused="night" if night else None,
            simulated=deployment.simulated,
            diseases=tuple(state.crop.confirmed),
            suspected=tuple(state.crop.suspected),
            blind=state.crop.blind,
            camera=self._camera.health(),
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
            faults={part: fault for part, fault in faults.items() if fault},
            refused=refused,
        )
