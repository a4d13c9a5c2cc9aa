"""The alert rules: how pictures, time, the model and the farmer change a crop's state, and what raises an alert.

The rules are one model of evidence. `observations` weighs each picture, `evidence` adds those weights up for each
disease, `visibility` does the same for declined pictures, and `withdrawals` takes out what the farmer calls wrong.
docs/device.md gives the same rules with examples.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from edge.advice.spelling import normalise_crop
from edge.daemon import withdrawals
from edge.daemon.evidence import EvidenceRules, has_reached
from edge.daemon.observations import SIGHTING_SECONDS, Observation, classify_picture, find_sightings
from edge.daemon.repeats import match_view
from edge.daemon.visibility import find_view_problem, has_changed, is_trusted, update_checkpoint, update_visibility
from edge.mqtt.crop_state import CropState, DeviceFailure, State, UnknownReason, Visibility, WithdrawnEvidence
from edge.mqtt.messages import AlertReason, AlertType
from edge.vision.card import ModelCard
from edge.vision.diagnosis import Diagnosis

DAY_SECONDS = 86400.0
MIN_SPREAD = 0.1
"""A disease is spreading if the affected share of leaf has doubled, and grown by at least this much."""
SURE_SPREAD = 0.25
"""It is also spreading if the share has grown by this much, doubled or not."""
CHECK_FACTOR = 2
"""Among declined pictures, a count of this many times `confirm` tells the farmer to go and look."""
CHECK_PAUSE_SECONDS = 3 * DAY_SECONDS
"""The least time between two `check` alerts for the same reason."""


class AlertEvent(NamedTuple):
    event: AlertType
    labels: tuple[str, ...] = ()
    reason: AlertReason | None = None
    crop: str | None = None
    """The crop that the labels belong to, if that may not be the present model's."""


Transition = tuple[CropState, list[AlertEvent]]
"""A crop's new state, and the alerts that the change raises."""


@dataclass(frozen=True)
class AlertRules:
    """The rules, with the settings that they depend on. `now` is always in seconds since 1970."""

    confirm: int = 3
    """The different pictures that confirm a disease, or its spreading."""
    clear: int = 5
    """The fewest different healthy pictures that clear a disease."""
    interval: float = 300.0
    """The seconds between pictures."""
    card: ModelCard | None = None
    """The model's card, if the device has a model."""

    @property
    def only_alarms(self) -> bool:
        """Whether the model calls every leaf diseased, so that its answers say nothing about the crop."""
        return self.card is not None and self.card.task.can_only_alarm

    @property
    def stale_after(self) -> float:
        """The seconds after which the last usable picture says nothing about the crop."""
        return max(DAY_SECONDS, 1.5 * self.interval)

    def is_fresh(self, crop: CropState, taken: float | None, now: float) -> bool:
        """Whether a picture from the time `taken` is recent enough to describe the crop."""
        if taken is None or crop.blind:
            return False
        # A picture from the future is stale too: the clock was set back, so its age is unknown.
        return abs(now - taken) <= self.stale_after

    def judge(self, crop: CropState, now: float, failure: DeviceFailure | None = None) -> State:
        """Return the state to publish. `failure` says that the camera, the model or the outbox cannot do its job."""
        if crop.confirmed:
            return "diseased"  # A camera that goes blind has not cured anything.
        return "unknown" if self.explain_unknown(crop, now, failure) else "healthy"

    def explain_unknown(self, crop: CropState, now: float, failure: DeviceFailure | None) -> UnknownReason | None:
        """Return why the state is `unknown`, or None if it is not."""
        if crop.confirmed:
            return None
        if reason := failure or find_view_problem(crop.visibility):
            return reason
        if crop.last_usable is None:
            return "no_picture_yet"
        if not self.is_fresh(crop, crop.last_usable, now):
            return "stale"
        if sum(max(evidence.count, evidence.weight) for evidence in crop.diseases.values()) > 1:
            return "suspected"
        if not self.is_fresh(crop, crop.last_healthy, now):
            return "suspected" if crop.suspected else "no_healthy_picture"
        return None

    def apply_model(self, crop: CropState) -> Transition:
        """End the diseases that the model in use cannot report, since none of its pictures could speak for them."""
        card = self.card
        if card is None:
            return crop, []
        is_same_crop = crop.crop is None or normalise_crop(crop.crop) == normalise_crop(card.crop)
        known = {card.task.labels[index] for index in card.task.diseases if is_same_crop and not self.only_alarms}
        after = replace(
            crop,
            diseases={label: evidence for label, evidence in crop.diseases.items() if label in known},
            withdrawn=tuple(record for record in crop.withdrawn if record.label in known),
            model=card.name,
            crop=card.crop,
        )
        if crop.model not in (None, card.name):
            after = replace(after, visibility=Visibility(), checkpoint=None)
        if after.diseases != crop.diseases or not is_same_crop:
            after = replace(after, last_healthy=None)  # Otherwise an old picture would now make the state healthy.
        after, events = _end_diseases(crop, after, "model_changed")
        return after, [event._replace(crop=crop.crop) for event in events]

    def reset(self, crop: CropState) -> Transition:
        """Forget all that the pictures have shown, and raise `ended` for the confirmed diseases."""
        return _end_diseases(crop, CropState(model=crop.model, crop=crop.crop), "reset")

    def apply_night(self, crop: CropState) -> CropState:
        """Forget the declines of the twilight that has just ended, which say nothing about the view."""
        return replace(crop, visibility=crop.checkpoint.visibility, checkpoint=None) if crop.checkpoint else crop

    def apply_time(self, crop: CropState, now: float) -> Transition:
        """End withdrawals after their week, and raise `blind` after `stale_after` seconds with no usable picture."""
        if any(record.until <= now for record in crop.withdrawn):
            crop = replace(crop, withdrawn=tuple(record for record in crop.withdrawn if record.until > now))
        if crop.waiting_since is None:
            return replace(crop, waiting_since=now), []
        if not crop.blind and now - crop.waiting_since > self.stale_after:
            return replace(crop, blind=True), [AlertEvent("blind")]
        return crop, []

    def apply_diagnosis(
        self,
        crop: CropState,
        diagnosis: Diagnosis,
        now: float,
        *,
        fingerprint: bytes,
        identifier: str = "",
        taken: float | None = None,
        min_seconds: float = 0.0,
    ) -> Transition:
        """Count one picture. One that was taken at night counts for nothing.

        `fingerprint` is from `make_fingerprint`, and `identifier` is the diagnosis's id. A repeat stands for the time
        from the last picture to `taken`, which is `now` by default, or for `min_seconds` if that is longer.
        """
        taken = now if taken is None else taken
        seconds = max(taken - (taken if crop.last_picture is None else crop.last_picture), min_seconds)
        crop = replace(crop, last_picture=taken)
        outcome = classify_picture(diagnosis)
        if outcome is None:
            return self.apply_night(crop), []
        repeat, views = match_view(crop.views, fingerprint)
        sightings = {}
        silencing: list[WithdrawnEvidence] = []
        for label, sighting in find_sightings(diagnosis, identifier).items():
            records = withdrawals.find_silencing(crop.withdrawn, label, sighting)
            silencing += records
            if not records:
                sightings[label] = sighting
        picture = Observation(outcome, sightings, repeat, seconds)
        visibility = update_visibility(crop.visibility, picture)
        checkpoint = update_checkpoint(crop.checkpoint, visibility, picture)
        crop = replace(crop, views=views, visibility=visibility, checkpoint=checkpoint)

        events: list[AlertEvent] = []
        if outcome != "usable":
            lasting = find_view_problem(crop.visibility) is not None
            crop = replace(crop, diseases=self._evidence.apply_declined(crop.diseases, picture, lasting))
        else:
            crop = replace(crop, last_usable=now, waiting_since=now, blind=False)
            if not sightings and not all(record.healthy for record in silencing):
                crop = replace(crop, last_healthy=None)  # The farmer says that it is something else.
            elif not self.only_alarms:
                crop, events = self._apply_usable(crop, picture, diagnosis.affected or 0.0, now)
        crop, checks = self._ask_to_check(crop, now)
        return crop, events + checks

    def withdraw(self, crop: CropState, objections: Iterable[withdrawals.Objection], now: float) -> Transition:
        """Take out what the farmer has called wrong, and raise `ended` for the diseases that rested on it."""
        after = crop
        for objection in objections:
            after = withdrawals.withdraw(after, objection, self.confirm, now)
            if not objection.healthy:
                after = replace(after, last_healthy=None)
        return _end_diseases(crop, after, "withdrawn")

    def restore(self, crop: CropState, records: Iterable[WithdrawnEvidence]) -> Transition:
        """Undo these withdrawals, and raise `confirmed` again for the diseases that they had ended."""
        after = crop
        for key in [(record.label, record.source, record.id) for record in records]:
            # Undoing one may change another, so each is looked up afresh.
            record = next(record for record in after.withdrawn if (record.label, record.source, record.id) == key)
            after = withdrawals.restore(after, record, self.confirm)
        labels = _subtract(after.confirmed, crop.confirmed)
        return after, [AlertEvent("confirmed", labels, "restored")] if labels else []

    @property
    def _evidence(self) -> EvidenceRules:
        return EvidenceRules(self.confirm, self.clear, self.interval)

    def _apply_usable(self, crop: CropState, picture: Observation, affected: float, now: float) -> Transition:
        """Count a usable picture, and raise `cleared`, `confirmed` or `spreading`."""
        after = replace(crop, diseases=self._evidence.apply_usable(crop.diseases, picture, is_trusted(crop.visibility)))
        cleared = _subtract(crop.confirmed, after.confirmed)
        confirmed = _subtract(after.confirmed, crop.confirmed)
        events = [AlertEvent("cleared", cleared)] if cleared else []
        if not picture.sightings:
            after = replace(after, last_healthy=now)
            affected = 0.0
        elif cleared:
            after = replace(after, last_healthy=None)  # Another disease took its place, so the crop is not healthy.
        if after.confirmed and not confirmed:
            after, spreading = self._apply_spread(after, picture, affected)
            return after, events + spreading
        if confirmed:
            events.append(AlertEvent("confirmed", confirmed))
        # Spreading will be measured from the largest share that was seen up to the confirmation.
        earlier = crop.affected if set(crop.diseases) & set(after.diseases) else 0.0
        return replace(after, affected=max(earlier, affected), spread=0.0), events

    def _apply_spread(self, crop: CropState, picture: Observation, affected: float) -> Transition:
        """Raise `spreading` once the pictures that show a much larger share weigh as much as `confirm`."""
        growth_needed = min(max(crop.affected, MIN_SPREAD), SURE_SPREAD)
        weight = picture.weigh(SIGHTING_SECONDS)
        has_grown = affected - crop.affected >= growth_needed
        spread = crop.spread + weight if has_grown else max(crop.spread - weight, 0.0)
        if not has_reached(spread, self.confirm):
            return replace(crop, spread=spread), []
        return replace(crop, affected=affected, spread=0.0), [AlertEvent("spreading", crop.confirmed)]

    def _ask_to_check(self, crop: CropState, now: float) -> Transition:
        """Raise `check` when declined pictures may be hiding a disease."""
        if find_view_problem(crop.visibility) is None:
            return crop, []
        labels = tuple(label for label in crop.suspected if crop.diseases[label].count >= CHECK_FACTOR * self.confirm)
        reason: AlertReason
        if labels:
            reason = "possible_disease"
        elif has_changed(crop.visibility) and not (crop.confirmed or crop.blind):
            reason = "changed"
        else:
            return crop, []
        if reason in crop.checks and abs(now - crop.checks[reason]) < CHECK_PAUSE_SECONDS:
            return crop, []
        return replace(crop, checks=crop.checks | {reason: now}), [AlertEvent("check", labels, reason)]


def _end_diseases(before: CropState, after: CropState, reason: AlertReason) -> Transition:
    labels = _subtract(before.confirmed, after.confirmed)
    return after, [AlertEvent("ended", labels, reason)] if labels else []


def _subtract(labels: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(label for label in labels if label not in others)
