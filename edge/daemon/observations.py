"""What the alert rules take from one picture: what it shows and where, and how much it weighs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from edge.mqtt.crop_state import Outcome, Place, Sighting
from edge.mqtt.messages import DiagnosisMessage
from edge.vision.diagnosis import Diagnosis
from edge.vision.heatmap import Grid, find_peak

SIGHTING_SECONDS = 3600.0
"""An hour of repeats that show a disease weighs as much as one different picture."""
MISS_SECONDS = 4 * 3600.0
"""Repeats that miss a disease weigh less, since a view that shows it only half the time still has it."""
COUNT_SECONDS = 300.0
"""Even where plain pictures are counted, repeats add no more than one in this time."""
PLACE_RADIUS = 0.15
"""Two places are the same if they are no further apart than this share of the picture."""
_NIGHT_REASONS = ("dark", "strange_light")
_MARKED_HEAT = 0.5


@dataclass(frozen=True)
class Observation:
    """One daylight picture."""

    outcome: Outcome
    sightings: dict[str, Sighting]
    """The diseases that it shows, most likely first."""
    repeat: bool
    """Whether it shows the same view as a recent picture."""
    seconds: float
    """The time since the last picture."""

    def weigh(self, full_seconds: float) -> float:
        """A different picture weighs 1. A repeat weighs the share of `full_seconds` that it stands for, up to 1."""
        return min(self.seconds / full_seconds, 1.0) if self.repeat else 1.0


def classify_picture(diagnosis: Diagnosis) -> Outcome | None:
    """Return a picture's outcome, or None if it was taken in the dark, in night mode or under grow lamps."""
    reason: str | None = diagnosis.reason
    if reason in _NIGHT_REASONS:
        return None
    if diagnosis.status == "healthy" or diagnosis.status == "diseased":
        return "usable"
    return "too_far" if reason == "too_far" else diagnosis.status


def find_sightings(diagnosis: Diagnosis, identifier: str) -> dict[str, Sighting]:
    """Return where each disease of a new diagnosis shows, and how large it is."""
    sightings = {}
    for label in diagnosis.labels:
        heatmap = diagnosis.heatmaps.get(label)
        place = diagnosis.hotspot if label == diagnosis.suspect else None
        if place is None and heatmap is not None:
            place = find_peak(heatmap, diagnosis.heatmap_extent)
        sightings[label] = Sighting(diagnosis=identifier, place=place, size=_measure(diagnosis.affected, heatmap))
    return sightings


def read_sighting(message: DiagnosisMessage) -> Sighting:
    """Return where a stored diagnosis's most likely disease shows, and how large it is."""
    heatmap = np.array(message.heatmap, np.float32) if message.heatmap else None
    return Sighting(diagnosis=message.id, place=message.hotspot, size=_measure(message.affected, heatmap))


def is_same_place(one: Place | None, other: Place | None) -> bool:
    """A disease that the model does not mark has no place, and is taken to cover the whole picture."""
    return one is None or other is None or math.dist(one, other) <= PLACE_RADIUS


def find_largest_size(sightings: Iterable[Sighting]) -> float | None:
    return max((sighting.size for sighting in sightings if sighting.size is not None), default=None)


def _measure(affected: float | None, heatmap: Grid | None) -> float | None:
    if affected is None and heatmap is not None:
        return float((heatmap >= _MARKED_HEAT).mean())
    return affected
