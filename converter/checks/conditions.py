"""The ways in which a photo taken in the field differs from one in a data set. A model must answer through each."""

from collections.abc import Callable

import cv2
import numpy as np

from edge.vision.photo import Pixels, encode_jpeg, read_photo
from edge.vision.resize import resize
from trainer.data.lighting import DUSK_GAINS, add_haze, add_noise, add_shadow, relight

Condition = Callable[[Pixels], Pixels]

_SHADOW_BRIGHTNESS = 0.4
_HAZE_DENSITY = 0.45
_HAZE_LEVEL = 220


def extend_to_aspect(pixels: Pixels, aspect: float) -> Pixels:
    """Give a photo this ratio of width to height by drawing out its edges, so that no lesion is cut off."""
    height, width = pixels.shape[:2]
    return _extend(pixels, max(width, round(height * aspect)), max(height, round(width / aspect)))


def move_away(pixels: Pixels) -> Pixels:
    """Shrink a photo to half its size, on a border made by drawing out its edges."""
    height, width = pixels.shape[:2]
    return _extend(resize(pixels, (max(width // 2, 1), max(height // 2, 1))), width, height)


def shade_half(pixels: Pixels) -> Pixels:
    shade = np.zeros(pixels.shape[:2], np.float32)
    shade[:, : pixels.shape[1] // 2] = 1
    return add_shadow(pixels, shade, _SHADOW_BRIGHTNESS)


def _extend(pixels: Pixels, width: int, height: int) -> Pixels:
    rows, columns = height - pixels.shape[0], width - pixels.shape[1]
    top, left = rows // 2, columns // 2
    return np.asarray(cv2.copyMakeBorder(pixels, top, rows - top, left, columns - left, cv2.BORDER_REPLICATE))


FIELD_CONDITIONS: dict[str, Condition] = {
    "turned": lambda pixels: np.ascontiguousarray(np.rot90(pixels)),
    "16:9": lambda pixels: extend_to_aspect(pixels, 16 / 9),
    "3:4": lambda pixels: extend_to_aspect(pixels, 3 / 4),
    "farther": move_away,
    "half in shadow": shade_half,
    "haze": lambda pixels: add_haze(pixels, _HAZE_DENSITY, _HAZE_LEVEL),
    "dusk": lambda pixels: relight(pixels, gains=DUSK_GAINS),
}

CAMERA_CHANGES: dict[str, Condition] = {
    "warm": lambda pixels: relight(pixels, gains=(1.15, 1, 0.85)),
    "cold": lambda pixels: relight(pixels, gains=(0.85, 1, 1.15)),
    "one stop over": lambda pixels: relight(pixels, stops=1),
    "one stop under": lambda pixels: relight(pixels, stops=-1),
    "noise": lambda pixels: add_noise(pixels, 8, np.random.default_rng(0)),
    "JPEG 50": lambda pixels: read_photo(encode_jpeg(pixels, quality=50)),
}
"""The small differences between one camera and another."""
