"""What leafedge says about one picture."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from edge.config.scan import WHOLE_PHOTO, Extent

SCHEMA = 1

Status = Literal["healthy", "diseased", "unsure", "no_leaf", "poor_image"]
Reason = Literal["dark", "overexposed", "blurred", "too_small", "too_far", "strange_light", "unfamiliar"]

_MAX_SHOWN_CONFIDENCE = 0.99
"""No model is certain, so the text never says 100%."""
_REMEDIES: dict[Reason | None, str] = {
    "strange_light": "take the photo in daylight or white light, not under grow lamps or in night mode",
    "too_far": "the leaves are too small to judge; go about {closer} times closer, or use a camera with more pixels",
    "unfamiliar": (
        "this is unlike the {crop} photos that the model learnt from; check the crop, photograph one leaf close up, "
        "or train on photos like this one"
    ),
}


@dataclass(frozen=True)
class Tiles:
    """How many tiles a scan had, how many of them show the crop, and how many leaves show a disease."""

    total: int
    leaf: int
    affected: int
    leaf_size: float
    """A tile's side, as a share of the shorter side of the region scanned."""


@dataclass(frozen=True)
class Diagnosis:
    """The answer for one picture."""

    source: str | None
    """The photo's path, or None for a picture that came from no file."""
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
    """Where the suspect shows most, as x and y fractions of the upright photo; None without a heat map."""
    heatmaps: Mapping[str, NDArray[np.float32]] = field(repr=False, compare=False)
    """A grid from 0 to 1 for each label that the model marks."""
    heatmap_extent: Extent = field(default=WHOLE_PHOTO, repr=False)
    """The part of the photo that the grids' cells cover."""
    reason: Reason | None = None
    """Why the picture is a `poor_image`. With `unsure` it is `unfamiliar` for a leaf unlike the training photos."""
    tiles: Tiles | None = None
    closer: float | None = None
    """With `too_far`, about how many times larger the leaves should be."""

    @property
    def schema(self) -> int:
        return SCHEMA

    @property
    def heatmap(self) -> NDArray[np.float32] | None:
        """The heat map of the most likely disease."""
        return self.heatmaps.get(self.suspect)

    @property
    def affected(self) -> float | None:
        """After a scan, the share of the crop's leaves that show a disease."""
        return None if self.tiles is None else self.tiles.affected / max(self.tiles.leaf, 1)

    def __str__(self) -> str:
        if self.status in ("healthy", "diseased"):
            found = f": {', '.join(self.labels)}" if self.labels else ""
            tiles = f", {self.tiles.affected} of {self.tiles.leaf} leaf tiles" if self.tiles else ""
            return f"{self.status}{found} ({min(self.confidence, _MAX_SHOWN_CONFIDENCE):.0%}{tiles})"
        reason = f": {self.reason.replace('_', ' ')}" if self.reason else ""
        hint = _REMEDIES.get(self.reason, "this model knows {crop} leaves").format(crop=self.crop, closer=self.closer)
        return f"{self.status}{reason} ({hint})"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that `leafedge diagnose --json` prints."""
        message: dict[str, Any] = {
            "schema": self.schema,
            "source": self.source,
            "model": self.model,
            "crop": self.crop,
            "status": self.status,
            "labels": self.labels,
            "confidence": round(self.confidence, 4),
            "scores": {label: round(score, 4) for label, score in self.scores.items()},
            "hotspot": [round(fraction, 3) for fraction in self.hotspot] if self.hotspot else None,
        }
        if self.reason:
            message["reason"] = self.reason
        if self.closer:
            message["closer"] = self.closer
        if self.tiles:
            message |= {"affected": round(self.affected or 0, 3), "tiles": vars(self.tiles)}
        return message
