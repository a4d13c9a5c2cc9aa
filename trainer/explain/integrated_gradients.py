"""Integrated Gradients: how much each pixel adds to a logit, on the way from a blurred photo to the real one."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.vision.photo import Pixels
from trainer.explain.network import ExplainedNetwork, Floats, make_baseline

_INITIAL_STEPS = 50
_MAX_STEPS = 450
_COMPLETENESS_TOLERANCE = 0.05
"""How far the attributions' sum may miss the logit's change: this share of it, or of 1 if the change is smaller."""
_SMOOTHING_SHARE = 0.015
"""The standard deviation of the heat map's blur, as a share of the input's side."""


@dataclass(frozen=True, eq=False)
class PixelAttributions:
    """The result of Integrated Gradients for one photo and label."""

    values: Floats
    """A signed attribution for each pixel and colour."""
    logit_change: float
    """How the label's logit changes from the blurred photo to the real one. The values add up to about this."""
    steps: int

    @property
    def is_complete(self) -> bool:
        """Whether the values add up to the logit's change, which is the method's completeness axiom."""
        error = abs(self.values.sum() - self.logit_change)
        return bool(error <= _COMPLETENESS_TOLERANCE * max(1, abs(self.logit_change)))

    @property
    def heatmap(self) -> Floats:
        """The positive values, summed over the colours and smoothed, since single pixels are noisy."""
        positive = self.values.clip(0).sum(axis=-1)
        return np.asarray(cv2.GaussianBlur(positive, (0, 0), _SMOOTHING_SHARE * float(np.sqrt(positive.size))))


def compute_integrated_gradients(network: ExplainedNetwork, image: Pixels, label: int) -> PixelAttributions:
    """Integrate the gradients by the midpoint rule.

    A ReLU network's gradient is jagged, so the number of steps triples until the attributions are complete.
    """
    baseline = make_baseline(image).astype(np.float32)
    difference = image - baseline
    baseline_logit, image_logit = network.compute_logits(np.stack([baseline, image]))[:, label]
    gradient_sum = np.zeros_like(baseline)
    steps = _INITIAL_STEPS
    new_steps = np.arange(steps)
    while True:
        fractions = np.float32((new_steps + 0.5) / steps).reshape(-1, 1, 1, 1)
        for batch in network.slice_batches(len(fractions), "Integrated Gradients"):
            gradient_sum += network.compute_gradients(baseline + fractions[batch] * difference, label).sum(axis=0)
        values = np.asarray(difference * gradient_sum / steps, np.float32)
        attributions = PixelAttributions(values, float(image_logit - baseline_logit), steps)
        if attributions.is_complete or steps >= _MAX_STEPS:
            return attributions
        steps *= 3
        new_steps = np.flatnonzero(np.arange(steps) % 3 != 1)  # The middle one of each three is already in the sum.
