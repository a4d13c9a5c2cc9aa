"""Random changes to a training photo, like those that a field camera makes."""

import cv2
import numpy as np

from edge.vision.photo import Pixels, Size, encode_jpeg, read_photo
from edge.vision.resize import resize
from trainer.recipe import Augment

_GAMMA = 2.2
_LEVELS = np.arange(256, dtype=np.float32)[:, None] / 255
_MOST_TILT = 20


def augmented(pixels: Pixels, size: Size, how: Augment, rng: np.random.Generator) -> Pixels:
    """The photo at the network's input size, moved, lit and degraded at random."""
    pixels = _moved(pixels, size, how, rng)
    # Triangular draws: most frames are lit nearly right, and a few are far off.
    stops, red, blue, contrast = rng.triangular(-1, 0, 1, 4) * 1.3 * _reach(how)
    pixels = relit(pixels, stops=stops, gains=(1 + red, 1, 1 + blue), contrast=1 + contrast)
    if rng.random() < how.blur:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.3) * max(size) / 224))
    elif rng.random() < how.sharpen:
        amount = rng.uniform(0.3, 1)
        pixels = np.asarray(cv2.addWeighted(pixels, 1 + amount, cv2.blur(pixels, (3, 3)), -amount, 0))
    if rng.random() < how.noise:
        pixels = with_noise(pixels, rng.uniform(2, 10), rng)
    if rng.random() < how.jpeg:
        pixels = read_photo(encode_jpeg(pixels, quality=int(rng.integers(40, 90))))
    return pixels


def relit(
    pixels: Pixels, *, stops: float = 0, gains: tuple[float, float, float] = (1, 1, 1), contrast: float = 1
) -> Pixels:
    """Another exposure, white balance (a gain on each stored colour) and contrast."""
    curves = (_LEVELS * 2 ** (stops / _GAMMA) * np.array(gains) - 0.5) * contrast + 0.5
    return np.asarray(cv2.LUT(pixels, (curves.clip(0, 1) * 255).round().astype(np.uint8)[None]))


def with_noise(pixels: Pixels, deviation: float, rng: np.random.Generator) -> Pixels:
    noise = rng.standard_normal(pixels.shape, np.float32) * np.float32(deviation)
    return np.asarray(cv2.add(pixels, noise, dtype=cv2.CV_8U))


def _reach(how: Augment) -> np.ndarray:
    return np.array([how.exposure, how.white_balance, how.white_balance, how.contrast])


def _moved(pixels: Pixels, size: Size, how: Augment, rng: np.random.Generator) -> Pixels:
    """Warp in fractions of the frame, so that a photo fills the input just as it does on the device."""
    width, height = size
    if pixels.shape[1] >= 2 * width or pixels.shape[0] >= 2 * height:
        pixels = resize(pixels, (min(pixels.shape[1], width * 3 // 2), min(pixels.shape[0], height * 3 // 2)))
    degrees = rng.uniform(-how.rotation, how.rotation)
    quarter = 90 if width == height else 180
    turns = quarter * round(degrees / quarter)
    angle = np.radians(turns + (degrees - turns) * min(1, _MOST_TILT / min(quarter / 2, how.rotation or 1)))
    span = np.exp(
        rng.uniform(np.log(1 - how.zoom_in), np.log(1 + how.zoom_out), 2) @ [[0.8, 0.2], [0.2, 0.8]]
    )
    mirror = rng.choice([-1, 1], 2) if how.flips else np.ones(2)
    source, target = np.array(pixels.shape[1::-1], float), np.array(size, float)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = np.diag(source * span * mirror / target) @ turn
    middle = (source - 1) / 2 + source * rng.uniform(-how.shift, how.shift, 2)
    back = np.column_stack([linear, middle - linear @ (target - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(pixels, back, size, flags=flags, borderMode=cv2.BORDER_REFLECT))
