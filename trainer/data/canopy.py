"""Made-up canopies: frames of many leaves, put together from close-ups, and the grass between them."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from edge.vision.photo import Pixels, Size
from edge.vision.resize import resize
from trainer.data.synthetic import draw_ground, draw_smooth_noise

_GRASS_COLOUR = (120, 160, 75)
_DRY_GRASS_COLOUR = (190, 180, 130)
_GRASS_LAYERS = 8
_MAX_SPRITES = 16
"""A scattered canopy repeats this many different leaves, since cutting one out costs more than placing it."""


def make_mosaic(
    leaves: Sequence[Pixels], columns: int, size: Size, rng: np.random.Generator, *, tilt: float = 0.0
) -> Pixels:
    """Lay close-ups out in an uneven grid, each at about `size`, to imitate a canopy. Ground may show between them.

    With `tilt`, each is narrowed by up to that share along one side, as a leaf that does not face the camera is.
    """
    cell = np.array(size)
    rows = math.ceil(len(leaves) / columns)
    frame_size = cell * (columns, rows)
    ground = cv2.resize(resize(leaves[0], (4, 4)), frame_size.tolist()) * rng.uniform(0.3, 1.1, 3).astype(np.float32)
    frame = ground.clip(0, 255).astype(np.uint8)
    scale = rng.uniform(0.9, 1.2)
    for index in rng.permutation(len(leaves)):
        narrowing = rng.permutation([1, 1 - rng.uniform(0, tilt)]) if tilt else 1
        leaf_size = np.minimum(cell * scale * rng.uniform(0.85, 1.15) * narrowing, frame_size).astype(int)
        centre = (np.array([index % columns, index // columns]) + 0.5 + rng.uniform(-0.12, 0.12, 2)) * cell
        x, y = np.clip(centre - leaf_size / 2, 0, frame_size - leaf_size).astype(int)
        width, height = leaf_size.tolist()
        flipped = leaves[index][:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
        frame[y : y + height, x : x + width] = resize(flipped, (width, height))
    return frame


def draw_canopy(leaves: Sequence[Pixels], size: Size, zoom: float, rng: np.random.Generator) -> Pixels:
    """Fill a frame with leaves, each shown at about `zoom` times the size that it has in its close-up.

    Half the canopies are grids of whole photos. In the others, the middles of the photos overlap at every angle, so
    that nothing can be learnt from straight seams.
    """
    chosen = [leaves[index] for index in rng.integers(len(leaves), size=_MAX_SPRITES)]
    if rng.random() < 0.5:
        return _draw_grid(chosen, size, zoom, rng)
    # Drawn large and then shrunk, since a real leaf's edge has no steps.
    return resize(_draw_scatter(chosen, (size[0] * 3 // 2, size[1] * 3 // 2), zoom * 1.5, rng), size)


def put_before_canopy(leaves: Sequence[Pixels], size: Size, rng: np.random.Generator) -> Pixels:
    """Draw a close-up of one leaf with a canopy behind it, which is more or less out of focus."""
    frame = cv2.GaussianBlur(draw_canopy(leaves, size, rng.uniform(0.15, 0.6), rng), (0, 0), rng.uniform(0.5, 4))
    sprite, mask = _cut_out(leaves[int(rng.integers(len(leaves)))], rng.uniform(0.9, 1.3), rng)
    shift = np.array([[1, 0, (size[0] - len(mask)) // 2], [0, 1, (size[1] - len(mask)) // 2]], float)
    return np.asarray(cv2.copyTo(cv2.warpAffine(sprite, shift, size), cv2.warpAffine(mask, shift, size), frame))


def draw_grass(size: Size, rng: np.random.Generator) -> Pixels:
    """Draw green and dry blades of grass on the ground. The later blades lie on top, and are lighter."""
    width, height = 2 * size[0], 2 * size[1]
    frame = draw_ground((width, height), rng)
    length = max(width, height) * rng.uniform(0.08, 0.5)
    blades = round(rng.uniform(0.3, 1.5) * width * height / length / _GRASS_LAYERS / 3)
    dryness, lean = rng.uniform(0, 0.6), rng.uniform(0, 2 * math.pi)
    for layer in range(_GRASS_LAYERS):
        colour = np.array(_DRY_GRASS_COLOUR if rng.random() < dryness else _GRASS_COLOUR) + rng.normal(0, 12, 3)
        angles = rng.normal(lean, rng.uniform(0.3, 1.5), (blades, 1)) + rng.normal(0, 0.25, (blades, 1)) * np.arange(4)
        steps = np.stack([np.cos(angles), np.sin(angles)], axis=2) * length * rng.uniform(0.1, 0.35, (blades, 1, 1))
        points = rng.uniform(-length / 2, (width + length / 2, height + length / 2), (blades, 1, 2)) + steps.cumsum(1)
        shade = (colour * (0.5 + 0.7 * layer / _GRASS_LAYERS)).tolist()
        cv2.polylines(frame, list(points.astype(np.int32)), False, shade, int(rng.integers(1, 2 + int(length // 40))))
    return resize(frame, size)


def _draw_grid(leaves: Sequence[Pixels], size: Size, zoom: float, rng: np.random.Generator) -> Pixels:
    stretch = 1.35 ** rng.uniform(-0.5, 0.5)
    cell = np.array(leaves[0].shape[1::-1]) * zoom * (stretch, 1 / stretch)
    columns, rows = np.ceil(np.array(size) / cell + rng.choice([-0.1, 1])).clip(1).astype(int).tolist()
    width, height = np.maximum(cell, np.divide(size, (columns, rows))).round().astype(int).tolist()
    cells = [resize(leaf, (width + 1, height + 1)) for leaf in leaves[: columns * rows]]
    places = rng.permutation(columns * rows).reshape(rows, columns) % len(cells)
    grid = np.vstack([np.hstack([cells[index] for index in row]) for row in places])
    top, left = rng.integers(grid.shape[0] - size[1] + 1), rng.integers(grid.shape[1] - size[0] + 1)
    return np.ascontiguousarray(grid[top : top + size[1], left : left + size[0]])


def _draw_scatter(leaves: Sequence[Pixels], size: Size, zoom: float, rng: np.random.Generator) -> Pixels:
    side = math.sqrt(leaves[0].shape[0] * leaves[0].shape[1]) * zoom
    count = round(rng.uniform(2, 7) * (size[0] / side + 0.5) * (size[1] / side + 0.5))
    sprites = [_cut_out(leaf, zoom * rng.uniform(0.8, 1.25), rng) for leaf in leaves[:count]]
    margin = max(mask.shape[0] for _, mask in sprites)
    frame = cv2.copyMakeBorder(draw_ground(size, rng) // 2, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
    corners = margin / 2 + rng.uniform(-side / 4, np.array(size) + side / 4, (count, 2))
    for index, (x, y) in enumerate(corners.astype(int).tolist()):
        sprite, mask = sprites[index % len(sprites)]
        cv2.copyTo(sprite, mask, frame[y : y + len(mask), x : x + len(mask)])
    return np.ascontiguousarray(frame[margin:-margin, margin:-margin])


def _cut_out(leaf: Pixels, zoom: float, rng: np.random.Generator) -> tuple[Pixels, Pixels]:
    """Return a close-up, shrunk, turned and shaded, with the mask of an uneven oval in its middle."""
    width, height = max(4, round(leaf.shape[1] * zoom)), max(4, round(leaf.shape[0] * zoom))
    side = max(width, height)
    across = np.linspace(-1, 1, width, dtype=np.float32) / rng.uniform(0.55, 0.9)
    down = np.linspace(-1, 1, height, dtype=np.float32)[:, None] / rng.uniform(0.55, 0.9)
    mask = (np.hypot(across, down) + 0.1 * draw_smooth_noise((width, height), 5, rng) < 1).astype(np.uint8)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(0, 360), 1)
    turn[:, 2] = turn[:, 2] + np.array([side - width, side - height]) / 2
    shaded = cv2.convertScaleAbs(resize(leaf, (width, height)), alpha=rng.uniform(0.55, 1.2))
    sprite = cv2.warpAffine(shaded, turn, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(sprite), np.asarray(cv2.warpAffine(mask, turn, (side, side), flags=cv2.INTER_NEAREST))
