"""Covering a frame with overlapping tiles of a network's input size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge.vision.photo import Pixels, Size
from edge.vision.resize import resize

MAX_TILES = 2000
_STEP = 0.4
"""Of a tile: wherever a leaf lies, some tile holds four fifths of it each way."""


@dataclass(frozen=True)
class Tiling:
    frame: Pixels
    """Resized so that a tile is the network's input, and every tile starts on a whole cell."""
    size: Size
    cell: int
    corners: list[tuple[int, int]]
    """Each tile's left and top, in cells."""

    def tiles(self) -> Iterator[Pixels]:
        width, height = self.size
        for column, row in self.corners:
            x, y = column * self.cell, row * self.cell
            yield self.frame[y : y + height, x : x + width]


def tile_shape(frame: Pixels, size: Size, leaf_size: float) -> tuple[float, float]:
    """A tile's width and height in the frame's pixels: the input's shape, and no larger than the frame."""
    scale = leaf_size * min(frame.shape[:2]) / min(size)
    return min(size[0] * scale, frame.shape[1]), min(size[1] * scale, frame.shape[0])


def cover(frame: Pixels, size: Size, leaf_size: float, cell: int) -> Tiling:
    """`leaf_size` is a tile's shorter side as a share of the frame's. It is raised if it would make too many."""
    while True:
        spans = zip(frame.shape[1::-1], tile_shape(frame, size, leaf_size), size, strict=True)
        spare = [round((whole / tile - 1) * side / cell) for whole, tile, side in spans]
        counts = [math.ceil(cells * cell / side / _STEP - 0.25) + 1 for cells, side in zip(spare, size, strict=True)]
        if math.prod(counts) <= MAX_TILES:
            break
        leaf_size *= 1.25
    spare = [cells * (count > 1) for cells, count in zip(spare, counts, strict=True)]
    columns, rows = (
        np.linspace(0, cells, count).round().astype(int).tolist() for cells, count in zip(spare, counts, strict=True)
    )
    scaled = resize(frame, (size[0] + spare[0] * cell, size[1] + spare[1] * cell))
    return Tiling(scaled, size, cell, [(column, row) for row in rows for column in columns])
