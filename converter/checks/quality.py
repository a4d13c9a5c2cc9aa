"""Fitting the limits of quality and confidence past which a picture is declined."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from converter.checks.conditions import FIELD_CONDITIONS
from edge.vision.card import Checks, Task
from edge.vision.photo import Pixels
from edge.vision.quality import measure_quality
from edge.vision.verdict import judge
from trainer.data.lighting import relight

_EXPOSURE_STOPS = 1.5
"""Nearly all validation photos must still pass when they are this much darker or brighter."""
_HAZE_MARGIN = 1.15
"""Haze brightens a dark crop more than that does, and some haze is thicker than the field trial's."""
_BLUR_PIXELS_AT_224 = 1.5
"""They must also pass a Gaussian blur of this deviation, at an input size of 224."""
_MIN_COLOURFULNESS = 2.0
_MIN_GREEN_RATIO = 0.85
"""Below either of these two the light is strange, unless the crop's own photos come near them."""
_UNSURE_SHARE = 0.02
_SINGLE_LABEL_CONFIDENCE_RANGE = (0.55, 0.65)
_MULTI_LABEL_CONFIDENCE_RANGE = (0.0, 0.5)
"""This is lower because each label's own threshold already weighs the doubt."""


def fit_quality_limits(val: Sequence[Pixels], logits: NDArray[np.float32], task: Task) -> Checks:
    """Fit the limits of size, brightness, sharpness, colour and confidence. `val` is at the network's input size."""
    height, width = val[0].shape[:2]
    blur = _BLUR_PIXELS_AT_224 * max(width, height) / 224
    qualities = [measure_quality(image) for image in val]
    darkened = [measure_quality(relight(image, stops=-_EXPOSURE_STOPS)).brightness for image in val]
    brightened = [measure_quality(relight(image, stops=_EXPOSURE_STOPS)).brightness for image in val]
    hazy = [measure_quality(FIELD_CONDITIONS["haze"](image)).brightness for image in val]
    blurred = [measure_quality(np.asarray(cv2.GaussianBlur(image, (0, 0), blur))).sharpness for image in val]
    min_brightness = np.quantile(darkened, 0.01)
    max_brightness = max(np.quantile(brightened, 0.99), _HAZE_MARGIN * max(hazy))
    min_sharpness = min(np.quantile(blurred, 0.1), 0.9 * min(quality.sharpness for quality in qualities))

    return Checks(
        min_pixels=width * height // 8,
        min_brightness=round(max(float(min_brightness), 8), 1),
        max_brightness=round(min(float(max_brightness), 250), 1),
        min_sharpness=round(float(min_sharpness), 4),
        min_colourfulness=round(min(_MIN_COLOURFULNESS, 0.3 * min(quality.colourfulness for quality in qualities)), 2),
        min_green_ratio=round(min(_MIN_GREEN_RATIO, 0.8 * min(quality.green_ratio for quality in qualities)), 3),
        min_confidence=round(_fit_min_confidence(logits, task), 3),
    )


def _fit_min_confidence(logits: NDArray[np.float32], task: Task) -> float:
    confidence = np.quantile([judge(row, task).confidence for row in logits], _UNSURE_SHARE)
    bounds = _MULTI_LABEL_CONFIDENCE_RANGE if task.multi_label else _SINGLE_LABEL_CONFIDENCE_RANGE
    return float(np.clip(confidence, *bounds))
