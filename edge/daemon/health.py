"""What a device says of itself and of its crop on the retained topics `health`, `state` and `summary`."""

import logging
import math
from functools import partial

from msgspec.structs import replace

from edge import __version__
from edge.cameras.camera import Camera, CameraHealth
from edge.daemon.collection import PictureCollection
from edge.daemon.crop_report import report_diseases, report_view, report_withdrawals
from edge.daemon.deployment import Deployment
from edge.daemon.schedule import CaptureSchedule
from edge.mqtt.commands import COMMANDS
from edge.mqtt.crop_state import DeviceFailure
from edge.mqtt.fields import to_message_time
from edge.mqtt.health import DeviceFault, Health
from edge.mqtt.topics import split_id
from edge.outbox.outbox import Outbox
from edge.outbox.publisher import RetainedPayload
from edge.system.board import Clock, free_bytes, read_temperature

log = logging.getLogger(__name__)

MIN_HEALTH_SECONDS = 0.5
"""The least time between two health messages."""
MIN_COUNTER_SECONDS = 10.0
"""The least time before one that only has new counts of waiting messages, which would crowd a slow link."""
_UNDATED = to_message_time(0)


class HealthReporter:
    """Builds the payloads of the retained topics, and logs each fault when it first appears."""

    def __init__(
        self,
        deployment: Deployment,
        outbox: Outbox,
        camera: Camera,
        schedule: CaptureSchedule,
        collection: PictureCollection,
        clock: Clock,
    ) -> None:
        self._deployment = deployment
        self._outbox = outbox
        self._camera = camera
        self._schedule = schedule
        self._collection = collection
        self._clock = clock
        self._started_at = clock.monotonic()
        self._is_asleep = False
        self._latest = self._reported = Health(time=_UNDATED)
        self._reported_at = -math.inf
        self._is_requested = False

    def report_soon(self) -> None:
        """Have `health` published again, whether or not it has changed."""
        self._is_requested = True

    def report_asleep(self) -> None:
        """Say at once that the daemon is ending, and will be started again for its next picture."""
        self._is_asleep = True
        self._reported_at = -math.inf

    def build_retained(
        self, faults: dict[str, DeviceFault | None], refused: dict[str, str]
    ) -> dict[str, RetainedPayload]:
        """Return the retained payloads by kind. `health` is among them only if it has changed or a heartbeat is due.

        `faults` are the recorder's and the capture loop's, and `refused` is the publisher's.
        """
        health = self._build_health(faults, refused, self._clock.time())
        for part, fault in health.faults.items():
            if self._latest.faults.get(part) != fault:
                log.warning("%s: %s", part, fault)
        self._latest = health
        payloads: dict[str, RetainedPayload] = {
            "state": str(health.state).encode(),
            "summary": str(health.summary).encode(),
        }
        if self._clock.monotonic() - self._reported_at >= self._choose_wait_seconds(health):
            self._reported = health
            self._reported_at = self._clock.monotonic()
            self._is_requested = False
            payloads["health"] = partial(self._encode_latest)  # The publisher takes each new object for a change.
        return payloads | self._deployment.retained

    def _choose_wait_seconds(self, health: Health) -> float:
        """Return how long after the last health message this one is due, which depends on what is new in it."""
        if self._is_requested:
            return MIN_HEALTH_SECONDS
        if health == self._reported:
            return health.heartbeat
        if health.photos != "all":
            is_routine = _without_routine(health) == _without_routine(self._reported)
            return health.heartbeat if is_routine else MIN_HEALTH_SECONDS
        is_routine = _without_counters(health) == _without_counters(self._reported)
        return MIN_COUNTER_SECONDS if is_routine else MIN_HEALTH_SECONDS

    def _encode_latest(self) -> bytes:
        """Encode the latest health with the time and the board's readings. The publisher's thread calls this."""
        return replace(
            self._latest,
            time=to_message_time(self._clock.time()),
            uptime=int(self._clock.monotonic() - self._started_at),
            temperature=read_temperature(),
            disk_free_mb=free_bytes(self._deployment.config.state_dir) // 10**6,
        ).encode()

    def _build_health(self, other_faults: dict[str, DeviceFault | None], refused: dict[str, str], now: float) -> Health:
        """The time and the board's readings are left out, since they change too often to count as a change."""
        deployment = self._deployment
        config = deployment.config
        card = deployment.card
        # A hub offers the farmer every label that is not healthy as a disease, so background labels are left out.
        labels = tuple(label for label in card.task.labels if label not in card.task.background) if card else ()
        state = self._outbox.state
        crop = state.crop
        rules = deployment.rules
        camera = self._camera.health()
        failure = self._find_failure(camera)
        faults = self._list_faults(other_faults)
        night = "night" if self._schedule.is_night else None
        return Health(
            time=_UNDATED,
            version=__version__,
            epoch=state.epoch,
            heartbeat=deployment.heartbeat,
            photos=config.photo_setting,
            name=config.name,
            language=deployment.summaries.language_code,
            interval=self._schedule.interval(config),
            paused="asleep" if self._is_asleep else night,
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
            collect=self._collection.is_on(config),
            delegate=deployment.kernels,
            model=card.name if card else None,
            strictness=deployment.diagnoser.model.strictness if deployment.diagnoser else None,
            crop=card.crop if card else None,
            labels=labels,
            healthy_labels=card.task.healthy if card else (),
            multi_label=card.task.multi_label if card else False,
            update=deployment.update_report,
            trial=state.trial,
            newest=state.newest,
            queue=self._outbox.queued,
            backlog=self._camera.backlog,
            dropped=state.dropped_photos,
            dropped_diagnoses=state.dropped_diagnoses,
            outbox_full=self._outbox.full,
            faults={part: fault.text for part, fault in faults.items()},
            fault_codes={part: fault.code for part, fault in faults.items()},
            refused=refused,
            clock=self._clock.state,
            clock_source=self._clock.source,
        )

    def _find_failure(self, camera: CameraHealth) -> DeviceFailure | None:
        if self._deployment.diagnoser is None:
            return "model_failed"
        if camera.error:
            return "camera_failed"
        if self._outbox.is_history_missing:  # It may hold a confirmed disease.
            return "outbox_failed"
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
        if self._is_asleep:
            return ()
        has_model = self._deployment.diagnoser is not None
        can_take = has_model and not self._outbox.full and not self._camera.exhausted
        possible = {
            "diagnose": has_model,
            "guess": has_model,
            "capture": can_take,
            "aim": can_take and self._camera.live,
        }
        possible["settime"] = not self._clock.synchronized
        return tuple(name for name in COMMANDS if possible.get(name, True))


def _without_counters(health: Health) -> Health:
    """Leave out the counts, but for whether anything is waiting."""
    return replace(health, queue=min(health.queue, 1), backlog=min(health.backlog, 1), dropped=0, dropped_diagnoses=0)


def _without_routine(health: Health) -> tuple[Health, str | None]:
    """Leave out all that changes with every picture. A reader needs the newest diagnosis's epoch, so that stays."""
    newest = health.newest
    steady = replace(
        _without_counters(health),
        queue=0,
        backlog=0,
        summary=None,
        evidence=(),
        declined=None,
        trial=None,
        newest=replace(newest, diagnosis=None),
    )
    return steady, newest.diagnosis and split_id(newest.diagnosis)[0]
