"""Whether a picture is good enough to judge."""

from typing import NamedTuple

import cv2

from edge.vision.card import Checks
from edge.vision.diagnosis import Reason
from edge.vision.photo import Pixels

_FAR = 8


class Quality(NamedTuple):
    brightness: float
    """The mean value, from 0 to 255."""
    sharpness: float
    """How much neighbouring pixels differ beside those eight apart: 1 for noise, 1/8 for a smooth slope.

    Being a ratio, it does not change with exposure or contrast. It is the lower of down and across.
    """


def measure_quality(image: Pixels) -> Quality:
    """Every seventh row of the network's input says enough, and does not fall in step with JPEG's blocks."""
    rows = image[:-_FAR:7]
    down = cv2.norm(rows, image[1 : 1 - _FAR : 7]) / (cv2.norm(rows, image[_FAR::7]) + 1)
    left = rows[:, :-_FAR]
    across = cv2.norm(left, rows[:, 1 : 1 - _FAR]) / (cv2.norm(left, rows[:, _FAR:]) + 1)
    return Quality(cv2.norm(rows, cv2.NORM_L1) / rows.size, min(down, across))


def find_quality_fault(quality: Quality, pixels: int, checks: Checks) -> Reason | None:
    """`pixels` counts those of the picture before it was resized."""
    if pixels < checks.fewest_pixels:
        return "too_small"
    if quality.brightness < checks.darkest:
        return "dark"
    if quality.brightness > checks.brightest:
        return "overexposed"
    return "blurred" if quality.sharpness < checks.softest else None
