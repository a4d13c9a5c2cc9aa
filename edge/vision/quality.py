"""Measuring a picture's brightness and sharpness, and deciding whether it is good enough to judge."""

from typing import NamedTuple

import cv2

from edge.vision.card import Checks
from edge.vision.diagnosis import Reason
from edge.vision.photo import Pixels

_FAR_PIXELS = 8
_ROW_STEP = 7
"""Every seventh row is enough, and does not fall in step with JPEG's blocks of eight."""


class Quality(NamedTuple):
    brightness: float
    """The mean value, from 0 to 255."""
    sharpness: float
    """The difference between neighbouring pixels, divided by that between pixels eight apart.

    It is 1 for noise and 1/8 for a smooth slope. Being a ratio, it does not change with exposure or contrast.
    It is measured down and across, and the lower of the two counts.
    """


def measure_quality(image: Pixels) -> Quality:
    """Measure a picture that is already at the network's input size."""
    rows = image[:-_FAR_PIXELS:_ROW_STEP]
    next_rows = image[1 : 1 - _FAR_PIXELS : _ROW_STEP]
    far_rows = image[_FAR_PIXELS::_ROW_STEP]
    down = cv2.norm(rows, next_rows) / (cv2.norm(rows, far_rows) + 1)
    columns = rows[:, :-_FAR_PIXELS]
    next_columns = rows[:, 1 : 1 - _FAR_PIXELS]
    far_columns = rows[:, _FAR_PIXELS:]
    across = cv2.norm(columns, next_columns) / (cv2.norm(columns, far_columns) + 1)
    return Quality(brightness=cv2.norm(rows, cv2.NORM_L1) / rows.size, sharpness=min(down, across))


def find_quality_fault(quality: Quality, pixel_count: int, checks: Checks) -> Reason | None:
    """Return why a picture is too poor to judge, if it is. `pixel_count` is its size before it was resized."""
    if pixel_count < checks.min_pixels:
        return "too_small"
    if quality.brightness < checks.min_brightness:
        return "dark"
    if quality.brightness > checks.max_brightness:
        return "overexposed"
    if quality.sharpness < checks.min_sharpness:
        return "blurred"
    return None
