"""Out-of-distribution detection: whether a picture shows this model's crop.

It is judged by the Mahalanobis distance from the picture's pooled features to those of the crop.
"""

import io
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.float32]

_MAX_TILT = 50.0
"""Keeps the exponential of the tilt finite."""


@dataclass(frozen=True, eq=False)
class OodDetector:
    """Scores how unlike the crop a picture is. A score above 1 is out of distribution."""

    gaussians: Features
    """One Gaussian for each kind of view, close-ups first, shaped (Gaussians, 3 + axes, features).

    Row 0 is its mean and row 1 scales each feature. Row 2, the tilt, points toward the leaves of other plants.
    The rest are its principal axes, along which it is wide.
    """
    background: Features
    """A linear classifier, weights and then a bias, that is above zero for the `--background` pictures; or empty."""

    def score(self, features: Features, limit: float = 1.0) -> float:
        """Return the distance to the first Gaussian that is within `limit`, or else to the nearest one."""
        if self.background.size and features @ self.background[:-1] + self.background[-1] > 0:
            return float("inf")
        nearest = float("inf")
        for gaussian in self._unpacked_gaussians:
            nearest = min(nearest, tilted_distance(features, *gaussian))
            if nearest <= limit:
                break
        return nearest

    def distance_to_close_ups(self, features: Features) -> float:
        return tilted_distance(features, *self._unpacked_gaussians[0])

    @cached_property
    def _unpacked_gaussians(self) -> list[tuple[Features, Features, Features]]:
        return [(gaussian[0], gaussian[1], gaussian[2:]) for gaussian in self.gaussians]

    def to_bytes(self) -> bytes:
        packed = io.BytesIO()
        for array in (self.gaussians, self.background):
            np.save(packed, array.astype(np.float32))
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "OodDetector":
        packed = io.BytesIO(content)
        return cls(np.load(packed), np.load(packed))


def tilted_distance(features: Features, mean: Features, scale: Features, directions: Features) -> float:
    """Return the squared Mahalanobis distance, enlarged if the features lie toward the leaves of other plants.

    `directions` holds the tilt and then the principal axes. Lying against the tilt does not reduce the distance.
    """
    offset = (features - mean) * scale
    projections = directions.dot(offset)
    tilt = min(max(float(projections[0]), 0.0), _MAX_TILT)
    along_axes = projections[1:]
    return float(offset.dot(offset) - along_axes.dot(along_axes)) * math.exp(tilt)
