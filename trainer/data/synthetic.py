"""Made-up pictures: backgrounds, damage that is no known disease, and scenes with no crop in them.

The last two serve for outlier exposure: a network that is trained to have no opinion on them is also less sure of
real diseases that it was never taught.
"""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.photo import Pixels, Size, read_photo
from edge.vision.resize import resize, shrink

TRAINING_SAMPLES = ("astronaut.png", "chelsea.png", "rocket.jpg", "ihc.png", "gravel.png", "brick.png")
"""Photos without a plant that scikit-image ships, all free of copyright restrictions."""
TRIAL_SAMPLES = ("coffee.png", "motorcycle_left.png", "camera.png", "coins.png", "retina.jpg", "page.png")
"""Others, which are kept out of training so that the converter can try a model on them."""

_GROUND_COLOURS = ((120, 85, 55), (170, 130, 105), (60, 55, 50), (70, 100, 45), (200, 200, 195))
"""Soil, dry soil, dark mulch, weeds and concrete."""
_DAMAGE_COLOURS = (
    (225, 228, 220),  # Mildew.
    (205, 195, 60),  # Chlorosis.
    (170, 180, 70),  # Pale mottling.
    (110, 70, 35),  # Brown necrosis.
    (45, 35, 30),  # Black necrosis.
    (180, 90, 40),  # Orange pustules.
    (160, 150, 125),  # Dead, bleached tissue.
    (110, 50, 90),  # Purpling.
)
_DAMAGED_LEAF_SHARE = 0.65
_RECOLOURED_LEAF_SHARE = 0.1
_PUCKERED_SHARE = 0.2
_MAX_DAMAGE_DRAWS = 4
_MIN_VISIBLE_CHANGE = 40
_MIN_DAMAGED_SHARE = 0.008
"""Damage shows if it changes this share of the middle of the photo by that much, on the scale of 0 to 255."""
_MAX_SAMPLE_SIDE_PIXELS = 640

Floats = NDArray[np.float32]


def draw_outlier(leaf: Pixels, read_healthy: Callable[[], Pixels] | None, rng: np.random.Generator) -> Pixels:
    """Draw a picture that shows none of the labels: a healthy leaf with damage, `leaf` recoloured, or no crop."""
    kind = rng.random()
    if kind < _RECOLOURED_LEAF_SHARE:
        return recolour(leaf, rng)
    if read_healthy and kind < _RECOLOURED_LEAF_SHARE + _DAMAGED_LEAF_SHARE:
        return add_damage(read_healthy(), rng)
    return draw_scene((leaf.shape[1], leaf.shape[0]), TRAINING_SAMPLES, rng)


def draw_smooth_noise(size: Size, cells: int, rng: np.random.Generator) -> Floats:
    """Draw noise with a deviation of about 1 that varies smoothly, with about `cells` bumps along each side."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))


def draw_ground(size: Size, rng: np.random.Generator) -> Pixels:
    """Draw a background of blotchy, grainy soil, weeds or concrete."""
    colour = rng.choice(_GROUND_COLOURS) * rng.uniform(0.7, 1.2) + rng.normal(0, 10, 3)
    blotches = rng.uniform(0, 0.3) * draw_smooth_noise(size, int(rng.integers(2, 8)), rng)
    grain = rng.uniform(0, 0.2) * draw_smooth_noise(size, int(rng.integers(16, 90)), rng)
    return np.asarray(cv2.convertScaleAbs((1 + blotches + grain)[..., None] * colour.astype(np.float32)))


def draw_scene(size: Size, samples: Sequence[str], rng: np.random.Generator) -> Pixels:
    """Draw a picture with no crop: part of a sample photo, often in other colours, or shapes on a ground."""
    if rng.random() < 0.7:
        photo = _read_sample(str(rng.choice(samples)))
        scale = min(photo.shape[1] / size[0], photo.shape[0] / size[1]) * rng.uniform(0.35, 1)
        width, height = max(1, int(size[0] * scale)), max(1, int(size[1] * scale))
        x, y = rng.integers(photo.shape[1] - width + 1), rng.integers(photo.shape[0] - height + 1)
        part = resize(photo[y : y + height, x : x + width], size)
        return np.ascontiguousarray(part[..., rng.permutation(3)]) if rng.random() < 0.6 else part
    scene = draw_ground(size, rng)
    for _ in range(rng.integers(25)):
        colour = rng.integers(0, 256, 3).tolist()
        start, end = rng.integers(0, max(size), (2, 2)).tolist()
        shape = rng.integers(3)
        if shape == 0:
            cv2.line(scene, start, end, colour, int(rng.integers(1, 12)), cv2.LINE_AA)
        elif shape == 1:
            cv2.rectangle(scene, start, end, colour, int(rng.choice([cv2.FILLED, 2])))
        else:
            axes = (end[0] // 4, end[1] // 4)
            cv2.ellipse(scene, start, axes, rng.uniform(0, 180), 0, 360, colour, cv2.FILLED, cv2.LINE_AA)
    return scene


def recolour(leaf: Pixels, rng: np.random.Generator) -> Pixels:
    """Give a photo a hue that no daylight would, or take its colour away."""
    hue, saturation, value = cv2.split(cv2.cvtColor(leaf, cv2.COLOR_RGB2HSV_FULL))
    if rng.random() < 0.5:
        hue = hue + np.uint8(rng.integers(50, 206))  # Wraps around the colour circle.
    else:
        saturation = saturation // 8
    return np.asarray(cv2.cvtColor(cv2.merge([hue, saturation, value]), cv2.COLOR_HSV2RGB_FULL))


def add_damage(leaf: Pixels, rng: np.random.Generator) -> Pixels:
    """Pucker, mottle or spot the green parts of a photo.

    Damage that barely shows would teach a network to doubt healthy leaves, so such a draw is made again.
    """
    colours = leaf.astype(np.float32)
    red, green, blue = cv2.split(colours)
    greenness = np.minimum((2 * green - red - blue - 4) / 12, (green - 0.92 * red) / 6)
    foliage = np.asarray(cv2.blur(np.clip(greenness, 0, 1), (5, 5)), np.float32)
    if rng.random() < _PUCKERED_SHARE:
        return _pucker(colours, foliage, rng).clip(0, 255).astype(np.uint8)
    height, width = foliage.shape
    middle = np.s_[height // 5 : height - height // 5 : 2, width // 5 : width - width // 5 : 2]
    for _ in range(_MAX_DAMAGE_DRAWS):
        damaged = _discolour(colours, foliage, rng)
        changed = np.abs(damaged[middle] - colours[middle]).max(axis=2) > _MIN_VISIBLE_CHANGE
        if changed.mean() >= _MIN_DAMAGED_SHARE:
            break
    return damaged.clip(0, 255).astype(np.uint8)


def _discolour(colours: Floats, foliage: Floats, rng: np.random.Generator) -> Floats:
    """Paint soft mottling, or spots in which each ring lies inside the last, as a lesion does inside its halo."""
    pattern = _draw_pattern(colours, rng)
    if rng.random() < 0.4:
        mottling = np.clip((pattern - rng.uniform(-1.2, 0.5)) * rng.uniform(0.5, 1.5), 0, 1) * rng.uniform(0.5, 0.95)
        return _paint(colours, mottling * foliage, rng)
    level = rng.uniform(0.4, 2)
    for _ in range(rng.integers(1, 4)):
        spots = np.clip((pattern - level) * rng.uniform(1.5, 7), 0, 1) * rng.uniform(0.75, 1)
        colours = _paint(colours, spots * foliage, rng)
        level += rng.uniform(0.15, 0.5)
    return colours


def _pucker(colours: Floats, foliage: Floats, rng: np.random.Generator) -> Floats:
    """Warp and shade the foliage in small bumps."""
    height, width = foliage.shape
    cells = int(rng.integers(12, 45))
    across, down = (draw_smooth_noise((width, height), cells, rng) * foliage for _ in range(2))
    reach = rng.uniform(0.006, 0.016) * width
    rows, columns = np.indices((height, width), np.float32)
    warped = cv2.remap(
        colours, columns + reach * across, rows + reach * down, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    return np.asarray(warped * (1 + rng.uniform(0.06, 0.22) * across[..., None]))


def _draw_pattern(colours: Floats, rng: np.random.Generator) -> Floats:
    """Draw where damage lies: noise at three scales, which follows or avoids the leaf's veins."""
    size = (colours.shape[1], colours.shape[0])
    veins = colours[..., 1] - cv2.blur(colours[..., 1], (15, 15))
    pattern = draw_smooth_noise(size, round(2 ** rng.uniform(1.8, 6.5)), rng)
    pattern += rng.uniform(0.1, 0.6) * draw_smooth_noise(size, 100, rng)
    pattern += rng.uniform(0.2, 0.8) * draw_smooth_noise(size, 4, rng)
    pattern += rng.uniform(-0.5, 0.5) * veins / (veins.std() + 1)
    return np.asarray(pattern / (pattern.std() + 1e-6))


def _paint(colours: Floats, opacity: Floats, rng: np.random.Generator) -> Floats:
    """Blend in one colour of damage, keeping the photo's light and shade."""
    paint = (rng.choice(_DAMAGE_COLOURS) + rng.normal(0, 14, 3)).astype(np.float32)
    grey = cv2.cvtColor(colours.clip(0), cv2.COLOR_RGB2GRAY)
    shading = (grey / (grey.mean() + 1)) ** rng.uniform(0.4, 0.9)
    return np.asarray(colours + opacity[..., None] * (paint * shading[..., None] - colours), np.float32)


@cache
def _read_sample(name: str) -> Pixels:
    return shrink(read_photo((files("skimage") / "data" / name).read_bytes()), _MAX_SAMPLE_SIDE_PIXELS)
