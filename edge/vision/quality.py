"""Measuring a picture's brightness, sharpness and colour, and deciding whether it is good enough to judge."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.card import Checks
from edge.vision.diagnosis import Reason
from edge.vision.photo import Pixels, Size

_FAR_PIXELS = 8
_ROW_STEP = 7
"""Every seventh row is enough, and does not fall in step with JPEG's blocks of eight."""
_THUMBNAIL_SIZE = (24, 24)
_FOLIAGE_LOW_HSV = np.array([27, 35, 20])
_FOLIAGE_HIGH_HSV = np.array([85, 255, 255])
"""From yellow to bluish green, in OpenCV's hues of two degrees each."""
_MIN_FOLIAGE_SHARE = 0.05


class Quality(NamedTuple):
    brightness: float
    """The mean value, from 0 to 255."""
    sharpness: float
    """The difference between neighbouring pixels, divided by that between pixels eight apart.

    It is 1 for noise and 1/8 for a smooth slope. Being a ratio, it does not change with exposure or contrast.
    It is measured down and across, and the lower of the two counts.
    """
    thumbnail: Pixels

    @property
    def colourfulness(self) -> float:
        """The mean difference between a pixel's colour channels. A camera in night mode gives 0."""
        return cv2.norm(self.thumbnail[..., :2], self.thumbnail[..., 1:], cv2.NORM_L1) / self.thumbnail[..., 1:].size

    @property
    def green_ratio(self) -> float:
        """The mean green over the lesser of red and blue. Red and blue grow lamps take it well below 1."""
        red, green, blue, _ = cv2.mean(self.thumbnail)
        return (green + 1) / (min(red, blue) + 1)

    @property
    def shows_foliage(self) -> bool:
        """Whether enough of the picture has a leaf's colour that it would be wrong to say that it shows none."""
        foliage = self._find_foliage()
        return cv2.countNonZero(foliage) >= _MIN_FOLIAGE_SHARE * foliage.size

    def map_leaves(self, size: Size) -> NDArray[np.float32]:
        """Return a grid that is 1 on foliage and on the spots within it, and 0 on fruit, soil and sky beside it."""
        with_spots = cv2.morphologyEx(self._find_foliage(), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        return np.asarray(cv2.resize(with_spots, size) / 255, np.float32)

    def _find_foliage(self) -> Pixels:
        green = cv2.inRange(cv2.cvtColor(self.thumbnail, cv2.COLOR_RGB2HSV), _FOLIAGE_LOW_HSV, _FOLIAGE_HIGH_HSV)
        return np.asarray(cv2.morphologyEx(green, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))  # Specks do not count.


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
    brightness = cv2.norm(rows, cv2.NORM_L1) / rows.size
    return Quality(brightness, min(down, across), np.asarray(cv2.resize(image, _THUMBNAIL_SIZE)))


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
    if quality.colourfulness < checks.min_colourfulness or quality.green_ratio < checks.min_green_ratio:
        return "strange_light"
    return None
