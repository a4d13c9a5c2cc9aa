"""The alert rules: how pictures and the passing of time change a crop's state, and which changes raise an alert.

docs/device.md gives the same rules with examples.
"""

from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from edge.mqtt.crop_state import CropState, State
from edge.mqtt.messages import AlertType
from edge.vision.card import Task
from edge.vision.diagnosis import Diagnosis

DAY_SECONDS = 86400.0
OTHER_DISEASE_PENALTY = 0.25
"""What a picture of another disease takes off a suspected one's count. It is small, as a model may name only one."""
RUNNER_UP_WEIGHT = 0.25
"""What a disease's count gains from a picture in which it comes second to a confirmed one.

A few tiles of a known outbreak often get another disease's name, so a runner-up has to keep showing.
"""
MAX_CLEARING_PICTURES = 72
MAX_CLEARING_SECONDS = 6 * 3600.0
MIN_SPREAD = 0.1
"""A disease is spreading if the affected share of leaf tiles has doubled, and grown by at least this much."""
SURE_SPREAD = 0.25
"""It is also spreading if the share has grown by this much, doubled or not."""


class AlertEvent(NamedTuple):
    event: AlertType
    labels: tuple[str, ...] = ()


Transition = tuple[CropState, list[AlertEvent]]
"""A crop's new state, and the alerts that the change raises."""


@dataclass(frozen=True)
class AlertRules:
    """The rules, with the settings that they depend on. `now` is always in seconds since 1970."""

    confirm: int = 3
    """The count of pictures that confirms a disease, or its spreading."""
    clear: int = 5
    """The fewest healthy pictures that clear an outbreak."""
    interval: float = 300.0
    """The seconds between pictures."""
    task: Task | None = None
    """What the model's labels mean, if the device has a model."""

    @property
    def only_alarms(self) -> bool:
        """Whether the model calls every leaf diseased, so that its answers say nothing about the crop."""
        return self.task is not None and self.task.can_only_alarm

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

    def judge(self, crop: CropState, now: float, *, failed: bool = False) -> State:
        """Return the state to publish. `failed` means that the camera or the model cannot do its job."""
        if crop.confirmed:
            return "diseased"  # A camera that goes blind has not cured anything.
        if failed or not self.is_fresh(crop, crop.last_healthy, now) or sum(crop.suspected.values()) > 1:
            return "unknown"
        return "healthy"

    def apply_task(self, crop: CropState) -> CropState:
        """Drop the counts that an earlier model or release left, if this model's task gives them no meaning.

        Those are the counts of background labels. If the model can only alarm, they are all of them, because no
        picture could ever clear one.
        """
        background = self.task.background if self.task else ()
        dropped = {label for label in crop.suspected | crop.confirmed if self.only_alarms or label in background}
        if not dropped:
            return crop
        return replace(
            crop,
            suspected={label: count for label, count in crop.suspected.items() if label not in dropped},
            confirmed={label: count for label, count in crop.confirmed.items() if label not in dropped},
            last_healthy=None,  # Otherwise an old picture would now make the state healthy.
        )

    def apply_time(self, crop: CropState, now: float) -> Transition:
        """Raise `blind`, once, when there has been no usable picture for `stale_after` seconds."""
        if crop.waiting_since is None:
            return replace(crop, waiting_since=now), []
        if not crop.blind and now - crop.waiting_since > self.stale_after:
            return replace(crop, blind=True), [AlertEvent("blind")]
        return crop, []

    def apply_diagnosis(self, crop: CropState, diagnosis: Diagnosis, now: float) -> Transition:
        """Count one picture. A declined one neither confirms nor clears, so night never hides a disease."""
        if diagnosis.status not in ("healthy", "diseased"):
            return crop, []
        crop = replace(crop, last_usable=now, waiting_since=now, blind=False)
        if self.only_alarms:  # The picture shows that the camera sees the crop, and nothing more.
            return crop, []
        if diagnosis.labels:
            return self._apply_diseased(crop, diagnosis.labels, diagnosis.affected or 0.0)
        return self._apply_healthy(crop, now)

    def _apply_healthy(self, crop: CropState, now: float) -> Transition:
        """Count a healthy picture against every disease, and raise `cleared` after enough of them."""
        crop = replace(
            crop,
            suspected=_lower_counts(crop.suspected, 1),
            healthy_run=crop.healthy_run + 1,
            spread_count=max(crop.spread_count - 1, 0),
            last_healthy=now,
        )
        if crop.confirmed and crop.healthy_run < self._pictures_to_clear(max(crop.confirmed.values())):
            return crop, []
        events = [AlertEvent("cleared", tuple(crop.confirmed))] if crop.confirmed else []
        affected = crop.affected if crop.suspected else 0.0
        return replace(crop, confirmed={}, healthy_run=0, spread_count=0, affected=affected), events

    def _pictures_to_clear(self, sightings: int) -> int:
        """A long outbreak takes half as many healthy pictures as showed it, so that bad light does not end it."""
        limit = min(MAX_CLEARING_PICTURES, MAX_CLEARING_SECONDS / max(self.interval, 1))
        return max(self.clear, int(min(sightings / 2, limit)))

    def _apply_diseased(self, crop: CropState, labels: list[str], affected: float) -> Transition:
        """Count a picture for each of its diseases, and raise `confirmed` for those that reach `confirm`."""
        weight = RUNNER_UP_WEIGHT if labels[0] in crop.confirmed else 1
        suspected = _lower_counts(crop.suspected, OTHER_DISEASE_PENALTY)
        confirmed = dict(crop.confirmed)
        newly_confirmed = []
        for label in labels:
            count = crop.suspected.get(label, 0) + weight
            if label in crop.confirmed:
                confirmed[label] += 1
            elif count < self.confirm:
                suspected[label] = count
            else:
                suspected.pop(label, None)
                confirmed[label] = self.confirm
                newly_confirmed.append(label)
        shows_confirmed = any(label in confirmed for label in labels)
        healthy_run = 0 if shows_confirmed else crop.healthy_run
        crop = replace(crop, suspected=suspected, confirmed=confirmed, healthy_run=healthy_run)
        if confirmed and not newly_confirmed:
            return self._apply_spread(crop, affected)
        # Spreading will be measured from the largest share that was seen up to the confirmation.
        crop = replace(crop, affected=max(crop.affected, affected), spread_count=0)
        events = [AlertEvent("confirmed", tuple(newly_confirmed))] if newly_confirmed else []
        return crop, events

    def _apply_spread(self, crop: CropState, affected: float) -> Transition:
        """Raise `spreading` once `confirm` pictures have shown a much larger share than the last alert reported."""
        growth_needed = min(max(crop.affected, MIN_SPREAD), SURE_SPREAD)
        has_grown = affected - crop.affected >= growth_needed
        count = crop.spread_count + 1 if has_grown else max(crop.spread_count - 1, 0)
        if count < self.confirm:
            return replace(crop, spread_count=count), []
        return replace(crop, affected=affected, spread_count=0), [AlertEvent("spreading", tuple(crop.confirmed))]


def _lower_counts(counts: dict[str, float], amount: float) -> dict[str, float]:
    """Take `amount` off each count, and drop those that reach zero."""
    return {label: count - amount for label, count in counts.items() if count > amount}
