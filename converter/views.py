"""What a mounted camera might make of a set's close-ups: other light, other framing, other plants."""

from collections.abc import Callable

import cv2
import numpy as np

from edge.vision.photo import Pixels, encode_jpeg, read_photo
from edge.vision.resize import resize
from trainer.augment import add_noise, relight

_WIDEST = 16 / 9
Change = Callable[[Pixels, np.random.Generator], Pixels]

CAMERA_CHANGES: dict[str, Change] = {
    "warm": lambda pixels, _: relight(pixels, gains=(1.15, 1, 0.85)),
    "cold": lambda pixels, _: relight(pixels, gains=(0.85, 1, 1.15)),
    "one stop over": lambda pixels, _: relight(pixels, stops=1),
    "one stop under": lambda pixels, _: relight(pixels, stops=-1),
    "noise": lambda pixels, rng: add_noise(pixels, 8, rng),
    "JPEG 50": lambda pixels, _: read_photo(encode_jpeg(pixels, quality=50)),
}
"""A model must go on answering through each of these."""


def window(frame: Pixels, smallest: float, rng: np.random.Generator) -> Pixels:
    """A part of the frame, from `smallest` of each side up to all of it, and up to 16:9 wider or taller."""
    stretch = _WIDEST ** rng.uniform(-0.5, 0.5)
    shares = np.minimum(smallest ** rng.random() * np.array([stretch, 1 / stretch]), 1)
    height, width = (shares * frame.shape[:2]).astype(int).clip(1)
    y, x = (rng.integers(whole - part + 1) for whole, part in zip(frame.shape, (height, width), strict=False))
    return frame[y : y + height, x : x + width]


def pulled_back(leaf: Pixels, rng: np.random.Generator) -> Pixels:
    """The photo from up to twice as far, with its own background drawn out around it and unevenly lit."""
    height, width = leaf.shape[:2]
    spare = (np.array([height, height, width, width]) * rng.uniform(0.1, 0.5) * rng.uniform(0.5, 1.5, 4)).astype(int)
    framed = resize(np.pad(leaf, (*spare.reshape(2, 2), (0, 0)), "edge"), (width, height))
    light = cv2.resize(rng.uniform(0.6, 1.1, (3, 3)).astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.convertScaleAbs(framed * light[..., None]))


def impostor(leaf: Pixels, rng: np.random.Generator) -> Pixels:
    """The leaf as another plant's might be: duller, of another hue, or with other edges and veins."""
    kind = rng.integers(5)
    if kind < 2:
        height, width = leaf.shape[:2]
        bumps = rng.integers(6, 20)
        shifts = rng.normal(0, rng.uniform(0.02, 0.05) * max(height, width), (bumps, bumps, 2))
        places = cv2.resize(shifts, (width, height), interpolation=cv2.INTER_CUBIC) + np.mgrid[:width, :height].T
        return np.asarray(
            cv2.remap(leaf, places.astype(np.float32), np.empty(0), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        )
    hue, saturation, value = cv2.split(cv2.cvtColor(leaf, cv2.COLOR_RGB2HSV_FULL))
    if kind < 4:
        saturation = cv2.convertScaleAbs(saturation, alpha=rng.uniform(0.2, 0.5))
    else:
        hue = hue + np.uint8(rng.choice([-1, 1]) * rng.integers(30, 85) % 256)
    return np.asarray(cv2.cvtColor(cv2.merge([hue, saturation, value]), cv2.COLOR_HSV2RGB_FULL))
