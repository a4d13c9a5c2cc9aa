"""Fitting the limits of quality and confidence past which a picture is declined."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.card import Checks, Task
from edge.vision.photo import Pixels
from edge.vision.quality import measure_quality
from edge.vision.resize import resize
from edge.vision.verdict import judge
from trainer.data.augment import relight

_STOPS, _BLUR = 1.5, 1.5
"""The exposure, and the blur in pixels at 224, that nearly all validation photos must still pass."""
_UNSURE = 0.02
_UNSURE_BELOW = {False: (0.55, 0.65), True: (0.0, 0.5)}
"""Its bounds, by whether the task is multi-label: there, each label's own threshold already weighs the doubt."""


def fit_checks(val: Sequence[Pixels], logits: NDArray[np.float32], task: Task, field: Sequence[Pixels]) -> Checks:
    """`val` is at the network's input size, and `field` holds frames of any size from the camera itself."""
    size = (val[0].shape[1], val[0].shape[0])
    blur = _BLUR * max(size) / 224
    confidence = float(np.quantile([judge(row, task).confidence for row in logits], _UNSURE))
    darkest = np.quantile([measure_quality(relight(image, stops=-_STOPS)).brightness for image in val], 0.01)
    brightest = np.quantile([measure_quality(relight(image, stops=_STOPS)).brightness for image in val], 0.99)
    softest = np.quantile(
        [measure_quality(np.asarray(cv2.GaussianBlur(image, (0, 0), blur))).sharpness for image in val], 0.1
    )
    if by_day := [seen for frame in field if (seen := measure_quality(resize(frame, size))).brightness >= darkest]:
        softest = min(softest, 0.9 * np.quantile([seen.sharpness for seen in by_day], 0.25))
        brightest = max(brightest, 1.2 * np.quantile([seen.brightness for seen in by_day], 0.75))
    softest = min(softest, 0.9 * min(measure_quality(image).sharpness for image in val))
    return Checks(
        fewest_pixels=size[0] * size[1] // 8,
        darkest=round(max(float(darkest), 8), 1),
        brightest=round(min(float(brightest), 250), 1),
        softest=round(float(softest), 4),
        least_confidence=round(float(np.clip(confidence, *_UNSURE_BELOW[task.multi_label])), 3),
    )
