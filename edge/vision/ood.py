"""Whether a picture shows this model's crop, judged by how far its pooled features lie from those it knows."""

import io
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class OodDetector:
    scenes: Features
    """One Gaussian for each kind of view, close-ups first: (scenes, 3 + axes, features).

    Row 0 is its mean and row 1 scales each feature. Row 2 points toward the leaves of other plants, and the
    rest are the directions in which the Gaussian is wide.
    """
    background: Features
    """Weights and then a bias that are above zero for the owner's background pictures; or empty."""

    def strangeness(self, features: Features, slack: float = 1.0) -> float:
        """The distance, as a share of the limit, to the first scene within `slack`.

        If there is none, it is to the nearest.
        """
        if self.background.size and features @ self.background[:-1] + self.background[-1] > 0:
            return float("inf")
        nearest = float("inf")
        for scene in self._parts:
            nearest = min(nearest, distance(features, *scene))
            if nearest <= slack:
                break
        return nearest

    def from_close_ups(self, features: Features) -> float:
        return distance(features, *self._parts[0])

    @cached_property
    def _parts(self) -> list[tuple[Features, Features, Features]]:
        return [(scene[0], scene[1], scene[2:]) for scene in self.scenes]

    def to_bytes(self) -> bytes:
        packed = io.BytesIO()
        for array in (self.scenes, self.background):
            np.save(packed, array.astype(np.float32))
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "OodDetector":
        packed = io.BytesIO(content)
        return cls(np.load(packed), np.load(packed))


def distance(features: Features, mean: Features, scale: Features, directions: Features) -> float:
    """The squared Mahalanobis distance, which counts for more on the side of other plants, and no less opposite."""
    offset = (features - mean) * scale
    along = directions.dot(offset)
    axes = along[1:]
    return float(offset.dot(offset) - axes.dot(axes)) * math.exp(min(max(float(along[0]), 0.0), 50.0))
