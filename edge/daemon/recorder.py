"""Recording each picture: its diagnosis, the crop's new state and any alerts go into the outbox in one write."""

import logging
import math
from collections.abc import Sequence

from msgspec.structs import replace

from edge.cameras.camera import Frame
from edge.config.camera import FolderConfig
from edge.daemon.alerts import AlertEvent
from edge.daemon.collection import PictureCollection
from edge.daemon.deployment import Deployment
from edge.daemon.objections import find_objections, find_withdrawn
from edge.daemon.payloads import MessageStamp, encode_payloads
from edge.daemon.photo_choice import is_important
from edge.daemon.repeats import make_fingerprint
from edge.daemon.spots import paint_out_spots
from edge.daemon.trial import count_trial_picture
from edge.daemon.withdrawals import MAX_WITHDRAWALS
from edge.mqtt.commands import (
    ErrorReply,
    Restore,
    RestoreReply,
    SetTime,
    SetTimeReply,
    Spot,
    Withdraw,
    WithdrawReply,
    make_error,
)
from edge.mqtt.crop_state import CropState
from edge.mqtt.fields import to_message_time
from edge.mqtt.health import DeviceFault, TrialReport
from edge.mqtt.messages import Alert
from edge.outbox.entries import DeviceState, OutboxEntry, QueuedMessage
from edge.outbox.outbox import Outbox
from edge.system.offset_clock import OffsetClock
from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import Diagnosis

log = logging.getLogger(__name__)

MAX_STORED_REQUESTS = 64
BLIND_GRACE_SECONDS = 600.0
"""How long a camera gets after a start before it can be called blind."""
JUMP_FAULT_SECONDS = 3600.0
"""How long a jump of the clock stays among the faults."""
MIN_WAITING_PICTURE_SECONDS = 300.0
"""The least time that a video's picture or a replayed photo stands for, since it may be read faster than it came."""


class DiagnosisRecorder:
    """Makes every change to the stored `DeviceState`: pictures, alerts, the farmer's word and passing time."""

    def __init__(
        self,
        deployment: Deployment,
        outbox: Outbox,
        collection: PictureCollection,
        clock: OffsetClock,
        *,
        live_camera: bool,
    ) -> None:
        self._deployment = deployment
        self._outbox = outbox
        self._collection = collection
        self._clock = clock
        camera = deployment.config.camera
        self._has_true_times = live_camera or (isinstance(camera, FolderConfig) and not camera.replay)
        self._jump_seconds = 0.0
        self._jumped_at = -math.inf
        self._crop_at_start = self.crop
        self._resume_wait_for_picture()
        self._follow_model()
        self._follow_photo_setting()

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
        return {
            "clock": jump,
            "collect": self._collection.fault if self._collection.is_on(self._deployment.config) else None,
        }

    def diagnose(self, diagnoser: Diagnoser, frame: Frame) -> Diagnosis:
        """Diagnose a frame without its ignored spots. Nothing is stored."""
        photo = paint_out_spots(frame.pixels, self.ignored_spots) if self.ignored_spots else frame.file or frame.pixels
        return diagnoser.diagnose(photo, source=frame.source, scan=self._deployment.scan)

    def record(self, frame: Frame, diagnosis: Diagnosis, requests: Sequence[str] | None = None) -> str:
        """Store a picture and return its id. If `capture` commands asked for it, `requests` has their names, if any."""
        self._follow_clock_jump()
        now = self._clock.time()
        taken = frame.taken
        if taken is not None and frame.recent and self._clock.offset:
            taken += self._clock.offset.seconds  # The file was dated by the system's clock.
        fingerprint = make_fingerprint(frame.pixels)
        trial_diagnosis = self._deployment.try_trial_model(lambda diagnoser: self.diagnose(diagnoser, frame))
        photos = self._deployment.config.photo_setting

        def build(state: DeviceState) -> OutboxEntry:
            identifier = state.next_diagnosis_id
            crop = state.crop
            events: list[AlertEvent] = []
            if frame.recent:
                crop, events = self._deployment.rules.apply_diagnosis(
                    crop,
                    diagnosis,
                    now,
                    fingerprint=fingerprint,
                    identifier=identifier,
                    taken=taken if self._has_true_times else None,
                    min_seconds=0.0 if self._has_true_times else MIN_WAITING_PICTURE_SECONDS,
                )
            state = replace(_add_requests(state, requests or ()), crop=crop)
            if state.trial and trial_diagnosis:
                state = replace(state, trial=count_trial_picture(state.trial, diagnosis, trial_diagnosis, identifier))
            send_photo = photos == "all"
            if photos == "important" and frame.recent:
                send_photo = requests is not None or is_important(diagnosis, events, state.last_photo, now)
                state = replace(state, last_photo=now) if send_photo else state
            payloads = encode_payloads(
                diagnosis,
                frame.pixels,
                identifier,
                self._stamp(now),
                previous=None if state.diagnoses else state.earlier.diagnosis,
                taken=taken,
                recent=frame.recent,
                with_heatmap=photos == "all" or diagnosis.status == "diseased",
                with_image=send_photo and frame.recent,
            )
            entry = self._build_alerts(state, events, diagnosis_id=identifier, affected=diagnosis.affected)
            return entry.with_picture(payloads, frame.receipt, send_photo=send_photo, recent=frame.recent)

        stored = self._outbox.write(build).state
        identifier = stored.id(stored.diagnoses)
        config, card = self._deployment.config, self._deployment.card
        if self._collection.is_on(config) and card:
            self._collection.add(
                frame,
                diagnosis,
                identifier,
                now,
                scan=self._deployment.scan,
                input_size=card.input_size,
                budget_mb=config.collect_mb,
            )
        return identifier

    def record_nightfall(self) -> None:
        self._store_crop(self._deployment.rules.apply_night(self.crop))

    def reset_crop(self) -> None:
        """Forget all that the pictures have shown, as the operator has asked."""
        log.info("the crop's state is reset")
        self._store_crop(*self._deployment.rules.reset(self.crop))

    def set_time(self, command: SetTime) -> SetTimeReply | ErrorReply:
        """Correct the device's time, unless a time server has set it."""
        if self._clock.synchronized:
            return make_error("clock_is_set", "a time server has set this device's clock")
        self._follow_clock_jump()
        before = self._clock.time()
        self._clock.set_time(command.time.timestamp())
        moved = round(self._clock.time() - before, 1)
        self._follow_clock_jump(is_fault=False)
        return SetTimeReply(ok=True, moved=moved)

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
        self._follow_photo_setting()
        crop, events = self._deployment.rules.apply_time(self.crop, self._clock.time())
        self._store_crop(crop, events)

    def end_blind_grace(self) -> None:
        """Count the wait for a usable picture in full. A run that is shorter than the grace must call this."""
        before = self._crop_at_start
        if before.waiting_since and self.crop.last_usable == before.last_usable:
            self._store_crop(replace(self.crop, waiting_since=min(before.waiting_since, self._clock.time())))
        self.tick()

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
        card, trial_card = self._deployment.card, self._deployment.trial_card
        models = (trial_card.name, card.name) if card and trial_card else None
        trial = self._outbox.state.trial
        if models != ((trial.model, trial.against) if trial else None):
            fresh = TrialReport(model=models[0], against=models[1]) if models else None
            self._outbox.write(lambda state: OutboxEntry(replace(state, trial=fresh)))

    def _follow_photo_setting(self) -> None:
        """If `photos` has been turned down, keep back the photos that were queued before."""
        photos = self._deployment.config.photo_setting
        before = self._outbox.state.photos
        if photos == before:
            return
        if (photos == "none" or before == "all") and (count := self._outbox.mark_all_sent("photo")):
            log.info("`photos` is now %s, so %d waiting photos are sent only if they are asked for", photos, count)
        self._outbox.write(lambda state: OutboxEntry(replace(state, photos=photos)))

    def _follow_clock_jump(self, *, is_fault: bool = True) -> None:
        """If the clock has been set, move the times that this run read from it. Those of an earlier run stay."""
        jump = self._clock.detect_jump()
        if self._clock.offset != self._outbox.state.clock_offset:
            self._outbox.write(lambda state: OutboxEntry(replace(state, clock_offset=self._clock.offset)))
        if not jump:
            return
        if is_fault:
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
                previous=state.earlier.alert if sequence == 1 else None,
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
