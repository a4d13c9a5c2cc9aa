"""The one resize that training, calibration and the device share."""

import cv2
import numpy as np

from edge.vision.photo import Pixels, Size


def resize(pixels: Pixels, size: Size, *, out: Pixels | None = None) -> Pixels:
    """Stretch a picture to `size` so that every pixel counts, and fine patterns average out.

    One bilinear step would skip most pixels of a large frame, and `INTER_AREA` is seven times slower at
    uneven ratios. So halve, which is an exact average on OpenCV's fastest path, until one step is enough.
    """
    width, height = size
    while pixels.shape[1] >= 2 * width or pixels.shape[0] >= 2 * height:
        rows, columns = pixels.shape[:2]
        across = 2 if columns >= 2 * width else 1
        down = 2 if rows >= 2 * height else 1
        even = pixels[: rows - rows % down, : columns - columns % across]
        pixels = np.asarray(cv2.resize(even, (columns // across, rows // down)))
    return np.asarray(cv2.resize(pixels, size, dst=out))


def shrink(pixels: Pixels, longest: int) -> Pixels:
    """Shrink a picture, keeping its shape, until no side is above `longest` pixels."""
    height, width = pixels.shape[:2]
    scale = longest / max(width, height)
    if scale >= 1:
        return pixels
    return resize(pixels, (max(1, round(width * scale)), max(1, round(height * scale))))
