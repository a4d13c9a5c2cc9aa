"""A frame of many leaves, pieced together from close-ups."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge.vision.photo import Pixels, Size
from edge.vision.resize import resize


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
