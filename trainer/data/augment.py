"""Data augmentation: random changes to a training photo, like those that a field camera makes."""

import math
from collections.abc import Callable, Sequence

import cv2
import msgspec
import numpy as np

from edge.vision.photo import Pixels, Size, encode_jpeg, read_photo
from edge.vision.resize import resize
from trainer.recipes.schema import Augment

_GAMMA = 2.2
_LEVELS = np.arange(256, dtype=np.float32)[:, None] / 255
_MAX_TILT_DEGREES = 20
"""The most that a photo is rotated beyond whole quarter turns, since a tilt cuts off its corners."""
_MOSAIC_PROBABILITY = 0.4
"""How often a photo that is set among neighbours goes into a mosaic, and is not pasted over one of them."""
_MOSAIC_NEIGHBOURS = 4
_PASTE_MARGIN = 0.3
"""The shift and the extra zoom out that uncover the neighbour behind a photo, as a share of the frame."""


def augment_photo(
    pixels: Pixels,
    size: Size,
    config: Augment,
    rng: np.random.Generator,
    read_neighbour: Callable[[], Pixels] | None = None,
) -> Pixels:
    """Warp a photo to the network's input size, then relight and degrade it, all at random.

    `read_neighbour` returns another photo to set beside this one. It must show no disease that this one lacks.
    """
    if not read_neighbour or rng.random() >= config.neighbours:
        pixels = _warp(pixels, size, config, rng)
    elif rng.random() < _MOSAIC_PROBABILITY:
        pixels = _place_in_mosaic(pixels, read_neighbour, size, rng)
    else:
        pixels = _paste_over_neighbour(pixels, read_neighbour(), size, config, rng)

    # The draws are triangular, because most frames are lit nearly right and only a few are far off.
    ranges = np.array([config.exposure, config.white_balance, config.white_balance, config.contrast])
    stops, red, blue, contrast = rng.triangular(-1, 0, 1, 4) * 1.3 * ranges
    pixels = relight(pixels, stops=stops, gains=(1 + red, 1, 1 + blue), contrast=1 + contrast)

    if rng.random() < config.blur:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.3) * max(size) / 224))
    elif rng.random() < config.sharpen:
        amount = rng.uniform(0.3, 1)
        pixels = np.asarray(cv2.addWeighted(pixels, 1 + amount, cv2.blur(pixels, (3, 3)), -amount, 0))
    if rng.random() < config.noise:
        pixels = add_noise(pixels, rng.uniform(2, 10), rng)
    if rng.random() < config.jpeg:
        pixels = read_photo(encode_jpeg(pixels, quality=int(rng.integers(40, 90))))
    return pixels


def relight(
    pixels: Pixels, *, stops: float = 0, gains: tuple[float, float, float] = (1, 1, 1), contrast: float = 1
) -> Pixels:
    """Change a photo's exposure, white balance and contrast. `gains` multiply the stored red, green and blue."""
    curves = (_LEVELS * 2 ** (stops / _GAMMA) * np.array(gains) - 0.5) * contrast + 0.5
    return np.asarray(cv2.LUT(pixels, (curves.clip(0, 1) * 255).round().astype(np.uint8)[None]))


def add_noise(pixels: Pixels, deviation: float, rng: np.random.Generator) -> Pixels:
    """Add Gaussian noise with this standard deviation, on the scale of 0 to 255."""
    noise = rng.standard_normal(pixels.shape, np.float32) * np.float32(deviation)
    return np.asarray(cv2.add(pixels, noise, dtype=cv2.CV_8U))


def make_mosaic(leaves: Sequence[Pixels], columns: int, size: Size, rng: np.random.Generator) -> Pixels:
    """Lay close-ups out in an uneven grid, each at about `size`, to imitate a canopy. Ground may show between them."""
    cell = np.array(size)
    rows = math.ceil(len(leaves) / columns)
    frame_size = cell * (columns, rows)
    ground = cv2.resize(resize(leaves[0], (4, 4)), frame_size.tolist()) * rng.uniform(0.3, 1.1, 3).astype(np.float32)
    frame = ground.clip(0, 255).astype(np.uint8)
    scale = rng.uniform(0.9, 1.2)
    for index in rng.permutation(len(leaves)):
        leaf_size = np.minimum(cell * scale * rng.uniform(0.85, 1.15), frame_size).astype(int)
        centre = (np.array([index % columns, index // columns]) + 0.5 + rng.uniform(-0.12, 0.12, 2)) * cell
        x, y = np.clip(centre - leaf_size / 2, 0, frame_size - leaf_size).astype(int)
        width, height = leaf_size.tolist()
        flipped = leaves[index][:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
        frame[y : y + height, x : x + width] = resize(flipped, (width, height))
    return frame


def _place_in_mosaic(
    pixels: Pixels, read_neighbour: Callable[[], Pixels], size: Size, rng: np.random.Generator
) -> Pixels:
    """Show the photo as a few leaves among many, as a distant camera would see it."""
    columns = int(rng.integers(2, 5))
    rows = min(columns, 3)
    repeats = int(rng.integers(1, columns + 1))
    neighbours = [read_neighbour() for _ in range(_MOSAIC_NEIGHBOURS)]
    leaves = [pixels] * repeats
    leaves += [neighbours[index % _MOSAIC_NEIGHBOURS] for index in range(columns * rows - repeats)]
    shuffled = [leaves[index] for index in rng.permutation(len(leaves))]
    cell = (3 * size[0] // 2 // columns, 3 * size[1] // 2 // rows)
    return resize(make_mosaic(shuffled, columns, cell, rng), size)


def _paste_over_neighbour(
    pixels: Pixels, neighbour: Pixels, size: Size, config: Augment, rng: np.random.Generator
) -> Pixels:
    """Show the photo off centre with a neighbour behind it, as a tile of a scan would see it."""
    background = _warp(neighbour, size, msgspec.structs.replace(config, shift=0.5), rng)
    off_centre = msgspec.structs.replace(
        config, shift=max(config.shift, _PASTE_MARGIN), zoom_in=0.0, zoom_out=config.zoom_out + _PASTE_MARGIN
    )
    return _warp(pixels, size, off_centre, rng, background=background)


def _warp(
    pixels: Pixels, size: Size, config: Augment, rng: np.random.Generator, background: Pixels | None = None
) -> Pixels:
    """Rotate, zoom, stretch, flip and shift a photo at random, in one affine warp to `size`.

    The warp works in fractions of the frame, so that the photo fills the input just as it does on the device.
    Beyond its edges the photo is mirrored, unless there is a `background`.
    """
    width, height = size
    if pixels.shape[1] >= 2 * width or pixels.shape[0] >= 2 * height:
        pixels = resize(pixels, (min(pixels.shape[1], width * 3 // 2), min(pixels.shape[0], height * 3 // 2)))
    source_size = np.array([pixels.shape[1], pixels.shape[0]], float)
    target_size = np.array(size, float)

    angle = _draw_angle(config.rotation, rng, square=width == height)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    span = _draw_span(config, rng)
    mirror = rng.choice([-1, 1], 2) if config.flips else np.ones(2)
    centre = (source_size - 1) / 2 + source_size * rng.uniform(-config.shift, config.shift, 2)

    linear = np.diag(source_size * span * mirror / target_size) @ rotation
    target_to_source = np.column_stack([linear, centre - linear @ (target_size - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REFLECT if background is None else cv2.BORDER_TRANSPARENT
    return np.asarray(cv2.warpAffine(pixels, target_to_source, size, background, flags, border))


def _draw_angle(max_degrees: float, rng: np.random.Generator, *, square: bool) -> float:
    """Draw a rotation in radians: whole quarter turns, or half turns if the input is not square, and a small tilt."""
    degrees = rng.uniform(-max_degrees, max_degrees)
    step = 90 if square else 180
    whole_turns = step * round(degrees / step)
    largest_tilt = min(step / 2, max_degrees)
    tilt = degrees - whole_turns
    if largest_tilt > _MAX_TILT_DEGREES:
        tilt *= _MAX_TILT_DEGREES / largest_tilt
    return np.radians(whole_turns + tilt)


def _draw_span(config: Augment, rng: np.random.Generator) -> np.ndarray:
    """Draw how much of the photo's width and height the frame takes in. Above 1 it zooms out."""
    log_zooms = rng.uniform(np.log(1 - config.zoom_in), np.log(1 + config.zoom_out), 2)
    span = np.exp(log_zooms @ [[0.8, 0.2], [0.2, 0.8]])  # Mixed, so that the two axes tend to zoom together.
    stretch = (1 + config.stretch) ** rng.triangular(0, 0, 1)
    # Most of the stretch comes from taking in more along one axis, which cuts off no lesion.
    return span * rng.permutation([stretch**0.65, stretch**-0.35])
