"""The crop's standing: what a run of pictures adds up to."""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from edge.vision.diagnosis import Diagnosis

State = Literal["healthy", "diseased", "unknown"]

CONFIRM = 2
"""A disease is confirmed by this many pictures, unless healthy ones clear it in between."""
CLEAR = 3
"""This many healthy pictures in a row clear every disease."""
DAY = 86400.0
MAX_SUMMARY = 255  # The most that Home Assistant shows as a state.


class Standing(msgspec.Struct, frozen=True, kw_only=True):
    """Times are seconds since 1970, because they must outlive a restart."""

    sightings: dict[str, int] = {}
    """For each disease not yet cleared, the pictures that showed it, counted up to CONFIRM."""
    healthy_run: int = 0
    last_healthy: float | None = None
    last_usable: float | None = None

    def after(self, diagnosis: Diagnosis, now: float) -> "Standing":
        """A declined picture neither confirms nor clears, so night never hides a disease."""
        if diagnosis.status == "diseased":
            seen = {label: min(self.sightings.get(label, 0) + 1, CONFIRM) for label in diagnosis.labels}
            return replace(self, sightings=self.sightings | seen, healthy_run=0, last_usable=now)
        if diagnosis.status == "healthy":
            run = min(self.healthy_run + 1, CLEAR)
            sightings = {} if run == CLEAR else self.sightings
            return Standing(sightings=sightings, healthy_run=run, last_healthy=now, last_usable=now)
        return self

    @property
    def diseases(self) -> list[str]:
        """The confirmed ones."""
        return [label for label, pictures in self.sightings.items() if pictures >= CONFIRM]

    def state(self, now: float, *, camera_failed: bool = False) -> State:
        if self.diseases:
            return "diseased"  # A camera that goes blind has not cured anything.
        if camera_failed or not _within_a_day(self.last_healthy, now) or len(self.sightings) > 1:
            return "unknown"
        return "healthy"

    def summary(self, now: float, *, camera_failed: bool = False, simulated: bool = False) -> str:
        """One sentence, dated by the last usable picture in the device's own time zone."""
        clauses = []
        if self.diseases:
            clauses.append(f"{in_words(self.diseases)} found")
        elif self.state(now, camera_failed=camera_failed) == "healthy":
            clauses.append("the crop has looked healthy" if self.sightings else "the crop looks healthy")
        if suspected := [label for label in self.sightings if label not in self.diseases]:
            clauses.append(f"possible {in_words(suspected)}, not confirmed")
        if camera_failed:
            clauses.append("the camera is not working")
        elif self.last_usable is None:
            clauses.append("no usable picture yet")
        elif not _within_a_day(self.last_usable, now):
            clauses.append("no usable picture since then")
        when = datetime.fromtimestamp(now if self.last_usable is None else self.last_usable)
        date = f"{when.day} {when:%b %Y}" + ("" if self.last_usable is None else f", {when:%H:%M}")
        sentence = f"{date}{' (simulated)' if simulated else ''}: {'; '.join(clauses)}."
        return sentence if len(sentence) <= MAX_SUMMARY else sentence[: MAX_SUMMARY - 1] + "…"


def in_words(labels: list[str]) -> str:
    *others, last = (" ".join(label.replace("_", " ").split()) for label in labels)
    return f"{', '.join(others)} and {last}" if others else last


def _within_a_day(then: float | None, now: float) -> bool:
    # Either way, because a clock that was set back says nothing about how old the picture is.
    return then is not None and abs(now - then) <= DAY
