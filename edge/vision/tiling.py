"""Cutting a frame into tiles of about one leaf each, which do not overlap."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge.config.scan import Extent
from edge.vision.photo import Pixels, Size

MAX_TILES = 2000


class PixelBox(NamedTuple):
    """A part of a frame, in pixels."""

    left: int
    top: int
    right: int
    bottom: int

    def cut(self, frame: Pixels) -> Pixels:
        return frame[self.top : self.bottom, self.left : self.right]


def crop_to_region(frame: Pixels, region: Extent) -> tuple[Pixels, Extent]:
    """Cut the region out of the frame. Also return its extent, now that it is rounded to whole pixels."""
    height, width = frame.shape[:2]
    left, top = int(region[0] * width), int(region[1] * height)
    right, bottom = math.ceil(region[2] * width), math.ceil(region[3] * height)
    return frame[top:bottom, left:right], (left / width, top / height, right / width, bottom / height)


def tile_shape(frame: Pixels, size: Size, leaf_size: float) -> tuple[float, float]:
    """Return a tile's width and height in the frame's pixels. It has the input's shape, but never exceeds the frame."""
    scale = leaf_size * min(frame.shape[:2]) / min(size)
    return min(size[0] * scale, frame.shape[1]), min(size[1] * scale, frame.shape[0])


def tile_frame(frame: Pixels, shape: tuple[float, float]) -> list[list[PixelBox]]:
    """Divide the frame into rows of equal tiles, as near to `shape` as fills it. They grow if they are too many."""
    height, width = frame.shape[:2]
    columns = min(max(round(width / shape[0]), 1), width)
    rows = min(max(round(height / shape[1]), 1), height)
    if columns * rows > MAX_TILES:
        return tile_frame(frame, (shape[0] * 1.25, shape[1] * 1.25))
    across = np.linspace(0, width, columns + 1).astype(int).tolist()
    down = np.linspace(0, height, rows + 1).astype(int).tolist()
    return [[PixelBox(left, top, right, bottom) for left, right in pairwise(across)] for top, bottom in pairwise(down)]


def centre_box(frame: Pixels, centre: tuple[float, float], shape: tuple[float, float]) -> PixelBox:
    """Return a box of this shape about `centre`, which is in fractions of the frame. It is moved to lie inside."""
    height, width = frame.shape[:2]
    box_width = min(max(round(shape[0]), 1), width)
    box_height = min(max(round(shape[1]), 1), height)
    left = min(max(round(centre[0] * width - box_width / 2), 0), width - box_width)
    top = min(max(round(centre[1] * height - box_height / 2), 0), height - box_height)
    return PixelBox(left, top, left + box_width, top + box_height)
