"""What leafedge says about one picture."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

SCHEMA = 1

Status = Literal["healthy", "diseased", "unsure", "no_leaf", "poor_image"]
Extent = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the upright photo."""

WHOLE_PHOTO: Extent = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Diagnosis:
    source: str | None
    """The photo's path, or None for a bare array."""
    model: str
    status: Status
    labels: list[str]
    """The diseases found, most likely first."""
    confidence: float
    scores: dict[str, float]
    hotspot: tuple[float, float] | None
    """Where the most likely disease shows most, as x and y fractions of the upright photo."""
    heatmap: NDArray[np.float32] | None = field(repr=False, compare=False)
    """A coarse grid from 0 to 1 for the most likely disease; None if the model makes no heat map."""
    heatmap_extent: Extent = field(default=WHOLE_PHOTO, repr=False)
    """The part of the photo that the grid's cells cover."""

    @property
    def schema(self) -> int:
        return SCHEMA

    def __str__(self) -> str:
        found = f": {', '.join(self.labels)}" if self.labels else ""
        return f"{self.status}{found} ({self.confidence:.0%})"

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return {
            "schema": self.schema,
            "source": self.source,
            "model": self.model,
            "status": self.status,
            "labels": self.labels,
            "confidence": round(self.confidence, 4),
            "scores": {label: round(score, 4) for label, score in self.scores.items()},
            "hotspot": self.hotspot and [round(fraction, 3) for fraction in self.hotspot],
        }
