"""Changes of light and of a camera's exposure, for augmentation and for the converter's field trials."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.photo import Pixels

DUSK_GAINS = (1.25, 1.0, 0.6)
"""What low sun does to red, green and blue."""

_GAMMA = 2.2
_LEVELS = np.arange(256, dtype=np.float32)[:, None] / 255


def relight(
    pixels: Pixels, *, stops: float = 0, gains: tuple[float, float, float] = (1, 1, 1), contrast: float = 1
) -> Pixels:
    """Change a photo's exposure, white balance and contrast. `gains` multiply the stored red, green and blue."""
    curves = (_LEVELS * 2 ** (stops / _GAMMA) * np.array(gains) - 0.5) * contrast + 0.5
    return np.asarray(cv2.LUT(pixels, (curves.clip(0, 1) * 255).round().astype(np.uint8)[None]))


def add_shadow(pixels: Pixels, shade: NDArray[np.floating], brightness: float) -> Pixels:
    """Darken a photo to `brightness` where `shade`, which has a value from 0 to 1 for each pixel, is 1."""
    gain = (1 - shade * (1 - brightness)).astype(np.float32)
    return np.asarray(cv2.multiply(pixels, cv2.merge([gain] * 3), dtype=cv2.CV_8U))


def add_haze(pixels: Pixels, density: float, level: float) -> Pixels:
    """Blend a share `density` of a grey of this level into the photo, as mist or a fogged lens does."""
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=1 - density, beta=density * level))


def add_noise(pixels: Pixels, deviation: float, rng: np.random.Generator) -> Pixels:
    """Add Gaussian noise with this standard deviation, on the scale of 0 to 255."""
    noise = rng.standard_normal(pixels.shape, np.float32) * np.float32(deviation)
    return np.asarray(cv2.add(pixels, noise, dtype=cv2.CV_8U))
