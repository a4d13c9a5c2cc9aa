"""Draws bean leaves with known lesions, for the simulated camera and for tests. No photo went into them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.photo import Pixels, Size, encode_jpeg

HEALTHY = "healthy"
ANGULAR_LEAF_SPOT = "angular_leaf_spot"
BEAN_RUST = "bean_rust"
DISEASES = (ANGULAR_LEAF_SPOT, BEAN_RUST)
Point = tuple[float, float]


@dataclass(frozen=True)
class DrawnLeaf:
    """A drawing, and where its lesions truly are."""

    pixels: Pixels
    spots: dict[str, Point]
    """The middle of each disease's patch of lesions, as x and y fractions."""
    lesions: NDArray[np.bool_]
    """True on every pixel of a lesion."""


def draw_leaf(
    rng: np.random.Generator,
    diseases: Sequence[str] = (),
    *,
    size: Size = (640, 480),
    at: Point | None = None,
) -> DrawnLeaf:
    """Draw a leaf over soil and foliage, with one patch of lesions for each of `diseases`.

    `at` puts the first patch at that x and y fraction of the picture, and moves the leaf under it.
    """
    size_xy = np.array(size, float)
    length = rng.uniform(0.42, 0.55) * float(np.sqrt(size_xy.prod()))
    canvas = _draw_soil(rng, size)
    for _ in range(rng.integers(2, 6)):
        _paint_blade(canvas, rng, rng.uniform(0, 1, 2) * size_xy, length * rng.uniform(0.4, 0.8), shade=0.6)
    blur_pixels = max(1, int(length / 40))
    canvas = np.asarray(cv2.blur(canvas, (blur_pixels, blur_pixels)))
    middle = (np.array(at) * 0.8 + 0.1 if at else rng.uniform(0.4, 0.6, 2)) * size_xy
    blade = _paint_blade(canvas, rng, middle, length, shade=1.0)

    lesions = np.zeros(blade.shape, np.uint8)
    # The x and y of each pixel that is far enough from the edge of the leaf to be the middle of a patch.
    inside = np.argwhere(cv2.distanceTransform(blade, cv2.DIST_L2, 3) > length * 0.17)[:, ::-1]
    spots = {}
    for index, disease in enumerate(diseases):
        centre = np.array(at) * size_xy if at and index == 0 else rng.choice(inside)
        _PAINTERS[disease](canvas, lesions, rng, centre, length)
        spots[disease] = (float(centre[0] / size_xy[0]), float(centre[1] / size_xy[1]))

    light = _make_noise(rng, size, 4) * 0.35 + 0.85 + (_make_noise(rng, size, 90) - 0.5) * 0.1
    lit = np.asarray(cv2.GaussianBlur(canvas, (3, 3), 0.6)) * light[..., None]
    return DrawnLeaf(lit.clip(0, 255).astype(np.uint8), spots, lesions > 0)


def write_class_folders(folder: Path, *, per_class: int, seed: int, side: int = 480) -> None:
    """Write a data set of drawn leaves, with a folder for each class.

    The pictures come in mixed shapes and sizes, and half of them have their lesions anywhere, even far off centre.
    """
    rng = np.random.default_rng(seed)
    for label in (HEALTHY, *DISEASES):
        (folder / label).mkdir(parents=True)
        for number in range(per_class):
            stretch = rng.uniform(0.75, 1.35)
            scale = side * rng.uniform(0.45, 1.55)
            x, y = rng.uniform(0.1, 0.9, 2)
            leaf = draw_leaf(
                rng,
                [] if label == HEALTHY else [label],
                size=(round(scale * stretch), round(scale / stretch)),
                at=(x, y) if number % 2 else None,
            )
            (folder / label / f"{number:04}.jpg").write_bytes(encode_jpeg(leaf.pixels))


def _make_noise(rng: np.random.Generator, size: Size, cells: int) -> NDArray[np.float32]:
    """Return smooth noise from about 0 to 1, with `cells` bumps across."""
    return np.asarray(cv2.resize(rng.random((cells, cells), np.float32), size, interpolation=cv2.INTER_CUBIC))


def _draw_soil(rng: np.random.Generator, size: Size) -> Pixels:
    soil = (np.array([112, 82, 58]) * rng.uniform(0.7, 1.2) + rng.uniform(-8, 8, 3)).astype(np.float32)
    clods = 0.55 + 0.4 * _make_noise(rng, size, 12) + 0.35 * _make_noise(rng, size, 60)
    return (clods[..., None] * soil).clip(0, 255).astype(np.uint8)


def _paint_blade(canvas: Pixels, rng: np.random.Generator, middle: NDArray, length: float, *, shade: float) -> Pixels:
    """Paint one pointed leaf with its veins, `length` from middle to tip, and return its mask."""
    angle = rng.uniform(0, 2 * np.pi)
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * length
    breadth = rng.uniform(0.66, 0.8)

    # `along` runs from -1 at the stalk to 1 at the tip, and `across` is the distance from the midrib.
    def half_width(along: NDArray) -> NDArray:
        return breadth * np.sin(np.pi * ((along + 1) / 2) ** 0.68).clip(0) ** 0.9

    def to_canvas(along: NDArray, across: NDArray) -> NDArray[np.int32]:
        return (np.stack([along + 0.2, across], axis=1) @ rotation + middle).round().astype(np.int32)

    along = -np.cos(np.linspace(0, np.pi, 48))
    outline = np.concatenate([to_canvas(along, half_width(along)), to_canvas(along, -half_width(along))[::-1]])
    green = (np.array([72, 142, 58]) + rng.uniform(-16, 16, 3)) * shade
    cv2.fillPoly(canvas, [outline], green.tolist(), cv2.LINE_AA)
    vein_colour = (green * 1.15 + 22 * shade).tolist()
    vein_width = max(1, round(length / 170))
    cv2.polylines(canvas, [to_canvas(along, np.zeros_like(along))], False, vein_colour, 2 * vein_width, cv2.LINE_AA)
    reach = np.linspace(0, 1, 10)
    for start in np.linspace(-0.9, 0.5, 6):
        path = start + 0.4 * reach**1.4
        ribs = [to_canvas(path, side * 0.9 * reach * half_width(path[-1:])) for side in (1, -1)]
        cv2.polylines(canvas, ribs, False, vein_colour, vein_width, cv2.LINE_AA)
    return np.asarray(cv2.fillPoly(np.zeros(canvas.shape[:2], np.uint8), [outline], (1,)))


def _paint_rust(canvas: Pixels, lesions: Pixels, rng: np.random.Generator, centre: NDArray, length: float) -> None:
    """Paint small round red-brown pustules, each in a yellow halo."""
    for _ in range(rng.integers(7, 14)):
        x, y = (int(value) for value in centre + rng.uniform(-0.12, 0.12, 2) * length)
        radius = max(1, round(length * rng.uniform(0.012, 0.022)))
        cv2.circle(canvas, (x, y), 2 * radius, (205, 200, 75), -1, cv2.LINE_AA)
        cv2.circle(canvas, (x, y), radius, (150, 70, 28), -1, cv2.LINE_AA)
        cv2.circle(lesions, (x, y), 2 * radius, (1,), -1)


def _paint_angular_spots(
    canvas: Pixels, lesions: Pixels, rng: np.random.Generator, centre: NDArray, length: float
) -> None:
    """Paint larger grey-brown patches with straight sides."""
    for _ in range(rng.integers(3, 6)):
        angles = np.arange(4) * np.pi / 2 + rng.uniform(0, np.pi) + rng.uniform(-0.4, 0.4, 4)
        corners = np.stack([np.cos(angles), np.sin(angles)], axis=1) * rng.uniform(0.04, 0.075, (4, 1))
        patch = [(centre + (corners + rng.uniform(-0.09, 0.09, 2)) * length).astype(np.int32)]
        cv2.fillPoly(canvas, patch, (np.array([128, 108, 88]) * rng.uniform(0.8, 1.15)).tolist(), cv2.LINE_AA)
        cv2.polylines(canvas, patch, True, (66, 48, 36), max(1, round(length / 130)), cv2.LINE_AA)
        cv2.fillPoly(lesions, patch, (1,))


_PAINTERS = {ANGULAR_LEAF_SPOT: _paint_angular_spots, BEAN_RUST: _paint_rust}
