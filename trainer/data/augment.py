"""Random changes to a training photo, like those that a field camera makes."""

from collections.abc import Callable, Sequence

import cv2
import msgspec
import numpy as np

from edge.vision.photo import Pixels, Size, encode_jpeg, read_photo
from edge.vision.resize import resize
from trainer.recipes.schema import Augment


def make_mosaic(leaves: Sequence[Pixels], columns: int, size: Size, rng: np.random.Generator) -> Pixels:
    """Close-ups side by side at about `size` each, unevenly, and sometimes with ground between them."""
    cell, rows = np.array(size), -(-len(leaves) // columns)
    extent = cell * (columns, rows)
    ground = cv2.resize(resize(leaves[0], (4, 4)), extent.tolist()) * rng.uniform(0.3, 1.1, 3).astype(np.float32)
    frame = ground.clip(0, 255).astype(np.uint8)
    usual = rng.uniform(0.9, 1.2)
    for place in rng.permutation(len(leaves)):
        width, height = shape = np.minimum(cell * usual * rng.uniform(0.85, 1.15), extent).astype(int)
        middle = (np.array([place % columns, place // columns]) + 0.5 + rng.uniform(-0.12, 0.12, 2)) * cell
        x, y = np.clip(middle - shape / 2, 0, extent - shape).astype(int)
        turned = leaves[place][:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
        frame[y : y + height, x : x + width] = resize(turned, (int(width), int(height)))
    return frame


_GAMMA = 2.2
_LEVELS = np.arange(256, dtype=np.float32)[:, None] / 255
_MOST_TILT = 20
_ASIDE, _FROM_AFAR = 0.3, 0.4


def augment_photo(
    pixels: Pixels, size: Size, how: Augment, rng: np.random.Generator, neighbour: Callable[[], Pixels] | None = None
) -> Pixels:
    """The photo at the network's input size, moved, lit and degraded at random.

    `neighbour` fetches a photo with no disease that this one lacks.
    """
    if neighbour and rng.random() < how.neighbours:
        pixels = _among(pixels, neighbour, size, how, rng)
    else:
        pixels = _moved(pixels, size, how, rng)
    # Triangular draws: most frames are lit nearly right, and a few are far off.
    stops, red, blue, contrast = rng.triangular(-1, 0, 1, 4) * 1.3 * _reach(how)
    pixels = relight(pixels, stops=stops, gains=(1 + red, 1, 1 + blue), contrast=1 + contrast)
    if rng.random() < how.blur:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.3) * max(size) / 224))
    elif rng.random() < how.sharpen:
        amount = rng.uniform(0.3, 1)
        pixels = np.asarray(cv2.addWeighted(pixels, 1 + amount, cv2.blur(pixels, (3, 3)), -amount, 0))
    if rng.random() < how.noise:
        pixels = add_noise(pixels, rng.uniform(2, 10), rng)
    if rng.random() < how.jpeg:
        pixels = read_photo(encode_jpeg(pixels, quality=int(rng.integers(40, 90))))
    return pixels


def relight(
    pixels: Pixels, *, stops: float = 0, gains: tuple[float, float, float] = (1, 1, 1), contrast: float = 1
) -> Pixels:
    """Another exposure, white balance (a gain on each stored colour) and contrast."""
    curves = (_LEVELS * 2 ** (stops / _GAMMA) * np.array(gains) - 0.5) * contrast + 0.5
    return np.asarray(cv2.LUT(pixels, (curves.clip(0, 1) * 255).round().astype(np.uint8)[None]))


def add_noise(pixels: Pixels, deviation: float, rng: np.random.Generator) -> Pixels:
    noise = rng.standard_normal(pixels.shape, np.float32) * np.float32(deviation)
    return np.asarray(cv2.add(pixels, noise, dtype=cv2.CV_8U))


def _among(
    pixels: Pixels, neighbour: Callable[[], Pixels], size: Size, how: Augment, rng: np.random.Generator
) -> Pixels:
    """The photo pushed aside by a neighbour, as in a scan's tile; or from afar, as a few leaves of many."""
    if rng.random() < _FROM_AFAR:
        columns = int(rng.integers(2, 5))
        own = int(rng.integers(1, columns + 1))
        others = [neighbour() for _ in range(4)]
        leaves = [pixels] * own + [others[at % 4] for at in range(columns * min(columns, 3) - own)]
        cell = (3 * size[0] // 2 // columns, 3 * size[1] // 2 // min(columns, 3))
        return resize(make_mosaic([leaves[at] for at in rng.permutation(len(leaves))], columns, cell, rng), size)
    aside = msgspec.structs.replace(how, shift=max(how.shift, _ASIDE), zoom_in=0.0, zoom_out=how.zoom_out + _ASIDE)
    behind = _moved(neighbour(), size, msgspec.structs.replace(how, shift=0.5), rng)
    return _moved(pixels, size, aside, rng, onto=behind)


def _reach(how: Augment) -> np.ndarray:
    return np.array([how.exposure, how.white_balance, how.white_balance, how.contrast])


def _moved(pixels: Pixels, size: Size, how: Augment, rng: np.random.Generator, onto: Pixels | None = None) -> Pixels:
    """Warp in fractions of the frame, so that a photo fills the input just as it does on the device."""
    width, height = size
    if pixels.shape[1] >= 2 * width or pixels.shape[0] >= 2 * height:
        pixels = resize(pixels, (min(pixels.shape[1], width * 3 // 2), min(pixels.shape[0], height * 3 // 2)))
    degrees = rng.uniform(-how.rotation, how.rotation)
    quarter = 90 if width == height else 180
    turns = quarter * round(degrees / quarter)
    angle = np.radians(turns + (degrees - turns) * min(1, _MOST_TILT / min(quarter / 2, how.rotation or 1)))
    span = np.exp(rng.uniform(np.log(1 - how.zoom_in), np.log(1 + how.zoom_out), 2) @ [[0.8, 0.2], [0.2, 0.8]])
    stretch = (1 + how.stretch) ** rng.triangular(0, 0, 1)
    span *= rng.permutation([stretch**0.65, stretch**-0.35])  # Mostly by taking in more, which cuts off no lesion.
    mirror = rng.choice([-1, 1], 2) if how.flips else np.ones(2)
    source, target = np.array(pixels.shape[1::-1], float), np.array(size, float)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = np.diag(source * span * mirror / target) @ turn
    middle = (source - 1) / 2 + source * rng.uniform(-how.shift, how.shift, 2)
    back = np.column_stack([linear, middle - linear @ (target - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REFLECT if onto is None else cv2.BORDER_TRANSPARENT
    return np.asarray(cv2.warpAffine(pixels, back, size, onto, flags, border))
