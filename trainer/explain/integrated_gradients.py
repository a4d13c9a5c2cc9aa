"""Integrated Gradients: each pixel's part in the change from a blurred photo to the real one."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.vision.photo import Pixels
from trainer.explain.network import ExplainedNetwork, Floats, blurred

STEPS, MOST_STEPS = 50, 450
TOLERANCE = 0.05
"""How far the sum may miss the change: a share of it, or of one logit if the change is smaller."""
_SMOOTHING = 0.015
"""As a share of the input's side."""


@dataclass(frozen=True, eq=False)
class PixelShares:
    values: Floats
    """Signed, for each pixel and colour."""
    change: float
    """In the label's logit, from the blurred photo to the real one. The values add up to about this."""
    steps: int

    @property
    def complete(self) -> bool:
        return bool(abs(self.values.sum() - self.change) <= TOLERANCE * max(1, abs(self.change)))

    @property
    def heat(self) -> Floats:
        """The positive part, summed over the colours, and smoothed since single pixels are noisy."""
        support = self.values.clip(0).sum(axis=-1)
        return np.asarray(cv2.GaussianBlur(support, (0, 0), _SMOOTHING * float(np.sqrt(support.size))))


def integrated_gradients(network: ExplainedNetwork, image: Pixels, label: int) -> PixelShares:
    """By the midpoint rule. A ReLU network's slope is jagged, so the steps triple while the sum is off."""
    baseline = blurred(image).astype(np.float32)
    detail, slope = image - baseline, np.zeros_like(baseline)
    before, after = network.logits(np.stack([baseline, image]))[:, label]
    steps, fresh = STEPS, np.arange(STEPS)
    while True:
        along = np.float32((fresh + 0.5) / steps).reshape(-1, 1, 1, 1)
        for part in network.batches(len(along), "Integrated Gradients"):
            slope += network.gradients(baseline + along[part] * detail, label).sum(axis=0)
        shares = PixelShares(np.asarray(detail * slope / steps), float(after - before), steps)
        if shares.complete or steps >= MOST_STEPS:
            return shares
        steps *= 3
        fresh = np.flatnonzero(np.arange(steps) % 3 != 1)  # The middle one of each three is known already.
