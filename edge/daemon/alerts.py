"""The crop's standing: what a run of pictures adds up to, and the changes in it that are worth an alert."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from edge.mqtt.crop_state import State
from edge.mqtt.messages import Event
from edge.vision.diagnosis import Diagnosis

DAY = 86400.0
_OTHER_DISEASE = 0.25
"""How much a picture of another disease counts against a suspected one. A model may name only one at a time."""
_LONGEST_CLEARING, _MOST_CLEARING = DAY / 4, 72
_SPREAD = (0.1, 0.25)
"""The affected share must double, and so grow by at least the first of these; the second is always enough."""


class AlertRules(NamedTuple):
    confirm: int = 3
    clear: int = 5
    interval: float = 300.0

    @property
    def patience(self) -> float:
        """The seconds after which the last usable picture no longer speaks for the crop."""
        return max(DAY, 1.5 * self.interval)

    def clearing(self, sightings: int) -> int:
        """The healthy pictures in a row that end an outbreak: a long one is not ended by a spell of bad light."""
        most = min(_MOST_CLEARING, _LONGEST_CLEARING / max(self.interval, 1))
        return max(self.clear, int(min(sightings / 2, most)))


class AlertEvent(NamedTuple):
    event: Event
    labels: tuple[str, ...] = ()


class CropState(msgspec.Struct, frozen=True, kw_only=True):
    """Times are seconds since 1970, because they must outlive a restart."""

    suspected: dict[str, float] = {}
    """The pictures that showed each unconfirmed disease, less those that did not."""
    confirmed: dict[str, int] = {}
    """The pictures that have shown each confirmed disease."""
    healthy_run: int = 0
    affected: float = 0.0
    """The share of leaf tiles that the farmer has been told of, or will be."""
    wider: int = 0
    """The pictures that showed a much larger share, less those that did not."""
    last_healthy: float | None = None
    last_usable: float | None = None
    waiting_since: float | None = None
    """When the wait for a usable picture began, by the clock as it is set now."""
    blind: bool = False

    def after(self, diagnosis: Diagnosis, now: float, rules: AlertRules) -> tuple["CropState", list[AlertEvent]]:
        """A declined picture neither confirms nor clears, so night never hides a disease."""
        if diagnosis.status not in ("healthy", "diseased"):
            return self, []
        seen = replace(self, last_usable=now, waiting_since=now, blind=False)
        return seen._after_disease(diagnosis, rules) if diagnosis.labels else seen._after_health(now, rules)

    def at(self, now: float, rules: AlertRules) -> tuple["CropState", list[AlertEvent]]:
        """What the passing of time alone changes."""
        if self.waiting_since is None:
            return replace(self, waiting_since=now), []
        if not self.blind and now - self.waiting_since > rules.patience:
            return replace(self, blind=True), [AlertEvent("blind")]
        return self, []

    @property
    def diseases(self) -> list[str]:
        return list(self.confirmed)

    def is_fresh(self, then: float | None, now: float, rules: AlertRules) -> bool:
        # Either way, because a clock that was set back says nothing about how old the picture is.
        return then is not None and not self.blind and abs(now - then) <= rules.patience

    def state(self, now: float, rules: AlertRules, *, failed: bool = False) -> State:
        if self.confirmed:
            return "diseased"  # A camera that goes blind has not cured anything.
        if failed or not self.is_fresh(self.last_healthy, now, rules) or sum(self.suspected.values()) > 1:
            return "unknown"
        return "healthy"

    def _after_health(self, now: float, rules: AlertRules) -> tuple["CropState", list[AlertEvent]]:
        suspected, run, wider = _lowered(self.suspected, 1), self.healthy_run + 1, max(self.wider - 1, 0)
        standing = replace(self, suspected=suspected, healthy_run=run, wider=wider, last_healthy=now)
        if self.confirmed and run < rules.clearing(max(self.confirmed.values())):
            return standing, []
        changes = [AlertEvent("cleared", tuple(self.confirmed))] if self.confirmed else []
        return replace(
            standing, confirmed={}, healthy_run=0, wider=0, affected=self.affected * bool(suspected)
        ), changes

    def _after_disease(self, diagnosis: Diagnosis, rules: AlertRules) -> tuple["CropState", list[AlertEvent]]:
        shown, affected = diagnosis.labels, diagnosis.affected or 0.0
        # A few tiles of a known outbreak often get another disease's name, so a runner-up to it must keep showing.
        weight = _OTHER_DISEASE if shown[0] in self.confirmed else 1
        counts = {label: self.suspected.get(label, 0) + weight for label in shown if label not in self.confirmed}
        new = tuple(label for label, pictures in counts.items() if pictures >= rules.confirm)
        suspected = _lowered(self.suspected, _OTHER_DISEASE) | counts
        confirmed = {label: pictures + (label in shown) for label, pictures in self.confirmed.items()}
        standing = replace(
            self,
            suspected={label: pictures for label, pictures in suspected.items() if label not in new},
            confirmed=confirmed | dict.fromkeys(new, rules.confirm),
            healthy_run=0 if new or confirmed != self.confirmed else self.healthy_run,
        )
        if new or not confirmed:
            told = replace(standing, affected=max(self.affected, affected), wider=0)
            return told, [AlertEvent("confirmed", new)] if new else []
        grown = affected - self.affected >= min(max(self.affected, _SPREAD[0]), _SPREAD[1])
        wider = self.wider + 1 if grown else max(self.wider - 1, 0)
        if wider < rules.confirm:
            return replace(standing, wider=wider), []
        return replace(standing, affected=affected, wider=0), [AlertEvent("spreading", tuple(confirmed))]


def _lowered(counts: dict[str, float], by: float) -> dict[str, float]:
    return {label: count - by for label, count in counts.items() if count > by}
