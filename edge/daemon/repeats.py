"""Telling a repeat of a view from a different picture, by a fingerprint of its layout."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.mqtt.crop_state import KnownViews
from edge.vision.photo import Pixels
from edge.vision.resize import resize

MIN_REPEAT_CORRELATION = 0.4
"""Different photos of leaves correlate at 0.1 to 0.2, and one view in other light and wind at 0.5 to 0.9."""
MAX_OTHER_VIEWS = 2
_SIDE_CELLS = 32
_MAX_SHIFT_CELLS = 2
_BLACK_LEVEL = 8
"""This is added before the logarithm, which would otherwise magnify the noise in shadows."""
_MIN_CONTRAST = 0.01
_INT8_SCALE = 32
_NEWEST_SHARE = 0.25
"""A known view is a moving average of its pictures, which evens out sway and shadows, and follows growth."""


def make_fingerprint(pixels: Pixels) -> bytes:
    """Reduce a picture to a thumbnail of local contrast, which exposure, colour and soft shadows hardly change."""
    grey = cv2.cvtColor(resize(pixels, (_SIDE_CELLS, _SIDE_CELLS)), cv2.COLOR_RGB2GRAY)
    brightness = np.log(grey.astype(np.float32) + _BLACK_LEVEL)
    detail = brightness - cv2.GaussianBlur(brightness, (0, 0), 1.5)
    contrast = np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 2))
    return _encode(_INT8_SCALE * detail / (contrast + _MIN_CONTRAST))


def match_view(views: KnownViews, fingerprint: bytes) -> tuple[bool, KnownViews]:
    """Return whether a picture repeats one of `views`, and the views to compare the next picture with."""
    picture = _decode(fingerprint)
    centre = picture[_MAX_SHIFT_CELLS:-_MAX_SHIFT_CELLS, _MAX_SHIFT_CELLS:-_MAX_SHIFT_CELLS]
    for known in filter(None, (views.usual, *views.others)):
        view = _decode(known)
        if cv2.matchTemplate(view, centre, cv2.TM_CCOEFF_NORMED).max() >= MIN_REPEAT_CORRELATION:
            average = _encode(view + _NEWEST_SHARE * (picture - view))
            others = (other for other in (*views.others, views.usual) if other and other is not known)
            return True, KnownViews(average, tuple(others)[-MAX_OTHER_VIEWS:])
    return False, KnownViews(views.usual, (*views.others, fingerprint)[-MAX_OTHER_VIEWS:])


def _encode(grid: NDArray[np.floating]) -> bytes:
    return grid.round().clip(-127, 127).astype(np.int8).tobytes()


def _decode(fingerprint: bytes) -> NDArray[np.float32]:
    return np.frombuffer(fingerprint, np.int8).reshape(_SIDE_CELLS, _SIDE_CELLS).astype(np.float32)
