"""Recording each picture: its diagnosis, the crop's new state and any alerts go into the outbox in one write."""

import logging
import math
from collections.abc import Sequence

from msgspec.structs import replace

from edge.cameras.camera import Frame
from edge.daemon.alerts import AlertEvent
from edge.daemon.collection import PictureCollection
from edge.daemon.deployment import Deployment
from edge.daemon.objections import find_objections, find_withdrawn
from edge.daemon.payloads import MessageStamp, encode_payloads
from edge.daemon.repeats import make_fingerprint
from edge.daemon.spots import paint_out_spots
from edge.daemon.withdrawals import MAX_WITHDRAWALS
from edge.mqtt.crop_state import CropState
from edge.mqtt.fields import to_message_time
from edge.mqtt.health import DeviceFault
from edge.mqtt.messages import Alert, ErrorReply, Restore, RestoreReply, Spot, Withdraw, WithdrawReply, make_error
from edge.outbox.entries import DeviceState, OutboxEntry, QueuedMessage
from edge.outbox.outbox import Outbox
from edge.system.board import Clock
from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import Diagnosis

log = logging.getLogger(__name__)

MAX_STORED_REQUESTS = 64
BLIND_GRACE_SECONDS = 600.0
"""How long a camera gets after a start before it can be called blind."""
JUMP_FAULT_SECONDS = 3600.0
"""How long a jump of the clock stays among the faults."""
MIN_WAITING_PICTURE_SECONDS = 300.0
"""The least time that a folder's or a video's picture stands for, since those may be read faster than they came."""


class DiagnosisRecorder:
    """Makes every change to the stored `DeviceState`: pictures, alerts, the farmer's word and passing time."""

    def __init__(
        self, deployment: Deployment, outbox: Outbox, collection: PictureCollection, clock: Clock, *, live_camera: bool
    ) -> None:
        self._deployment = deployment
        self._outbox = outbox
        self._collection = collection
        self._clock = clock
        self._min_seconds = 0.0 if live_camera else MIN_WAITING_PICTURE_SECONDS
        self._jump_seconds = 0.0
        self._jumped_at = -math.inf
        self._crop_at_start = self.crop
        self._resume_wait_for_picture()
        self._follow_model()

    @property
    def crop(self) -> CropState:
        return self._outbox.state.crop

    @property
    def ignored_spots(self) -> tuple[Spot, ...]:
        return self._outbox.state.ignored

    @property
    def faults(self) -> dict[str, DeviceFault | None]:
        jump = None
        if self._clock.monotonic() - self._jumped_at < JUMP_FAULT_SECONDS:
            text = f"the clock jumped by {self._jump_seconds:+,.0f} s, so the times of earlier pictures may be wrong"
            jump = DeviceFault("clock_jumped", text)
        return {"clock": jump, "collect": self._collection.fault if self._deployment.config.collect else None}

    def record(self, diagnoser: Diagnoser, frame: Frame, requests: Sequence[str] = ()) -> tuple[str, Diagnosis]:
        """Diagnose a picture, store it with the `requests` that asked for it, and return its id and diagnosis."""
        self._follow_clock_jump()
        deployment = self._deployment
        now = self._clock.time()
        photo = frame.file or frame.pixels
        if self.ignored_spots:
            photo = paint_out_spots(frame.pixels, self.ignored_spots)
        diagnosis = diagnoser.diagnose(photo, source=frame.source, scan=deployment.scan)
        fingerprint = make_fingerprint(frame.pixels)

        def build(state: DeviceState) -> OutboxEntry:
            identifier = state.next_diagnosis_id
            payloads = encode_payloads(diagnosis, frame.pixels, identifier, self._stamp(now))
            crop, events = deployment.rules.apply_diagnosis(
                state.crop,
                diagnosis,
                now,
                fingerprint=fingerprint,
                identifier=identifier,
                min_seconds=self._min_seconds,
            )
            state = replace(_add_requests(state, requests), crop=crop)
            entry = self._build_alerts(state, events, diagnosis_id=identifier, affected=diagnosis.affected)
            return entry.with_picture(payloads, frame.receipt)

        stored = self._outbox.write(build).state
        identifier = stored.id(stored.diagnoses)
        if deployment.config.collect:
            self._collection.add(
                frame.pixels,
                diagnosis,
                identifier,
                now,
                scan=deployment.scan,
                input_size=diagnoser.card.input_size,
                budget_mb=deployment.config.collect_mb,
            )
        return identifier, diagnosis

    def set_ignored_spots(self, spots: tuple[Spot, ...], requests: Sequence[str]) -> None:
        self._outbox.write(lambda state: OutboxEntry(replace(_add_requests(state, requests), ignored=spots)))

    def withdraw(self, command: Withdraw) -> WithdrawReply | ErrorReply:
        """Take out the evidence that the farmer has called wrong. Doing so twice changes nothing."""
        self._follow_clock_jump()
        now = self._clock.time()
        objections = find_objections(command, self._outbox, now)
        crop, events = self._deployment.rules.withdraw(self.crop, objections, now)
        if len(crop.withdrawn) > max(MAX_WITHDRAWALS, len(self.crop.withdrawn)):
            text = (
                f"up to {MAX_WITHDRAWALS} answers can be withdrawn in a week; ignore the spot, or train the model again"
            )
            return make_error("too_many_withdrawals", text)
        self._store_crop(crop, events, command.request)
        found = {(objection.source, objection.id) for objection in objections}
        skipped = [identifier for identifier in command.diagnoses if ("diagnosis", identifier) not in found]
        if command.alert and ("alert", command.alert) not in found:
            skipped.append(command.alert)
        labels = tuple(dict.fromkeys(objection.label for objection in objections))
        return WithdrawReply(ok=True, labels=labels, skipped=tuple(skipped))

    def restore(self, command: Restore) -> RestoreReply:
        """Undo withdrawals. Doing so twice changes nothing."""
        records = find_withdrawn(command, self.crop)
        self._store_crop(*self._deployment.rules.restore(self.crop, records), command.request)
        return RestoreReply(ok=True, labels=tuple(dict.fromkeys(record.label for record in records)))

    def tick(self) -> None:
        """Apply the rules that depend on the time and the model alone. Call it often."""
        self._follow_clock_jump()
        self._follow_model()
        crop, events = self._deployment.rules.apply_time(self.crop, self._clock.time())
        self._store_crop(crop, events)

    def _resume_wait_for_picture(self) -> None:
        """Go on with the last run's wait for a usable picture, but leave the camera at least BLIND_GRACE_SECONDS."""
        now = self._clock.time()
        earliest = now - self._deployment.rules.stale_after + BLIND_GRACE_SECONDS
        waiting_since = min(max(self.crop.waiting_since or now, earliest), now)
        self._store_crop(replace(self.crop, waiting_since=waiting_since))

    def _follow_model(self) -> None:
        """End the diseases that the model in use cannot report, and name them in the log."""
        crop, events = self._deployment.rules.apply_model(self.crop)
        if dropped := set(self.crop.diseases) - set(crop.diseases):
            log.warning("no longer reporting %s, for which this model raises no alert", ", ".join(sorted(dropped)))
        self._store_crop(crop, events)

    def _follow_clock_jump(self) -> None:
        """If the clock has been set, move the times that this run read from it. Those of an earlier run stay."""
        jump = self._clock.detect_jump()
        if not jump:
            return
        self._jump_seconds = jump
        self._jumped_at = self._clock.monotonic()
        crop = self.crop
        if crop.waiting_since:
            crop = replace(crop, waiting_since=crop.waiting_since + jump)
        for field in ("last_picture", "last_healthy", "last_usable"):
            time = getattr(crop, field)
            if time and time != getattr(self._crop_at_start, field):
                crop = replace(crop, **{field: time + jump})
        earlier = {record.until for record in self._crop_at_start.withdrawn}
        withdrawn = tuple(
            record if record.until in earlier else replace(record, until=record.until + jump)
            for record in crop.withdrawn
        )
        self._store_crop(replace(crop, withdrawn=withdrawn))

    def _store_crop(self, crop: CropState, events: Sequence[AlertEvent] = (), request: str | None = None) -> None:
        if crop != self.crop:
            requests = [request] if request else []
            self._outbox.write(
                lambda state: self._build_alerts(replace(_add_requests(state, requests), crop=crop), events)
            )

    def _build_alerts(
        self,
        state: DeviceState,
        events: Sequence[AlertEvent],
        *,
        diagnosis_id: str | None = None,
        affected: float | None = None,
    ) -> OutboxEntry:
        """Make the entry that stores `state` together with an alert for each event."""
        stamp = self._stamp(self._clock.time())
        messages = []
        for sequence, event in enumerate(events, state.alerts + 1):
            alert = Alert(
                id=state.id(sequence),
                device=stamp.device,
                time=to_message_time(stamp.time),
                clock=stamp.clock,
                event_type=event.event,
                reason=event.reason,
                labels=event.labels,
                affected=affected,
                diagnosis=diagnosis_id,
                message=self._deployment.summaries.describe_alert(event, stamp.time),
                simulated=stamp.simulated,
            )
            messages.append(QueuedMessage("alert", alert.id, alert.encode()))
        return OutboxEntry(replace(state, alerts=state.alerts + len(messages)), tuple(messages))

    def _stamp(self, time: float) -> MessageStamp:
        return MessageStamp(self._deployment.config.device, time, self._clock.state, self._deployment.simulated)


def _add_requests(state: DeviceState, requests: Sequence[str]) -> DeviceState:
    return replace(state, requests=(*state.requests, *requests)[-MAX_STORED_REQUESTS:])
