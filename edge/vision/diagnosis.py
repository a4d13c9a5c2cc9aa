"""What leafedge says about one picture."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

SCHEMA = 1

Status = Literal["healthy", "diseased", "unsure", "no_leaf", "poor_image"]
Reason = Literal["dark", "overexposed", "blurred", "too_small"]
Extent = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the upright photo."""

WHOLE_PHOTO: Extent = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Tiles:
    """What a scan covered."""

    total: int
    leaf: int
    affected: int
    leaf_size: float
    """A tile's side, as a share of the shorter side of the region scanned."""


@dataclass(frozen=True)
class Diagnosis:
    source: str | None
    """The photo's path, or None for a bare array."""
    model: str
    crop: str
    status: Status
    labels: list[str]
    """The diseases found, most likely first. A declined picture has none."""
    confidence: float
    scores: dict[str, float]
    suspect: str
    """The most likely disease, found or not."""
    hotspot: tuple[float, float] | None
    """Where it shows most, as x and y fractions of the upright photo; None if the model makes no heat map."""
    heatmaps: Mapping[str, NDArray[np.float32]] = field(repr=False, compare=False)
    """A grid from 0 to 1 for each label."""
    heatmap_extent: Extent = field(default=WHOLE_PHOTO, repr=False)
    """The part of the photo that the grids' cells cover."""
    reason: Reason | None = None
    """Why it is a `poor_image`."""
    tiles: Tiles | None = None

    @property
    def schema(self) -> int:
        return SCHEMA

    @property
    def heatmap(self) -> NDArray[np.float32] | None:
        """The most likely disease's."""
        return self.heatmaps.get(self.suspect)

    @property
    def affected(self) -> float | None:
        """After a scan, the share of leaf tiles that show a disease."""
        return None if self.tiles is None else self.tiles.affected / max(self.tiles.leaf, 1)

    def __str__(self) -> str:
        if self.status in ("healthy", "diseased"):
            found = f": {', '.join(self.labels)}" if self.labels else ""
            spread = f", {self.tiles.affected} of {self.tiles.leaf} leaf tiles" if self.tiles else ""
            return f"{self.status}{found} ({min(self.confidence, 0.99):.0%}{spread})"  # No model has earned 100%.
        reason = f": {self.reason.replace('_', ' ')}" if self.reason else ""
        return f"{self.status}{reason} (this model knows {self.crop} leaves)"

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        message: dict[str, Any] = {
            "schema": self.schema,
            "source": self.source,
            "model": self.model,
            "crop": self.crop,
            "status": self.status,
            "labels": self.labels,
            "confidence": round(self.confidence, 4),
            "scores": {label: round(score, 4) for label, score in self.scores.items()},
            "hotspot": self.hotspot and [round(fraction, 3) for fraction in self.hotspot],
        }
        if self.reason:
            message["reason"] = self.reason
        if self.tiles:
            message |= {"affected": round(self.affected or 0, 3), "tiles": vars(self.tiles)}
        return message
