"""Covering a frame with overlapping tiles of a network's input size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge.vision.photo import Pixels, Size
from edge.vision.resize import resize

MAX_TILES = 2000
_STEP_SHARE = 0.4
"""Tiles start this share of a tile apart. Wherever a leaf lies, some tile then holds four fifths of it each way."""


@dataclass(frozen=True)
class Tiling:
    """A frame and the places of its tiles. Tiles start on whole heat-map cells, so that their maps can be stitched."""

    frame: Pixels
    """The frame, resized so that one tile is the network's input."""
    tile_size: Size
    cell_pixels: int
    corners: list[tuple[int, int]]
    """Each tile's left and top, in cells."""

    def tiles(self) -> Iterator[Pixels]:
        width, height = self.tile_size
        for column, row in self.corners:
            x, y = column * self.cell_pixels, row * self.cell_pixels
            yield self.frame[y : y + height, x : x + width]


def tile_shape(frame: Pixels, size: Size, leaf_size: float) -> tuple[float, float]:
    """Return a tile's width and height in the frame's pixels. It has the input's shape, but never exceeds the frame."""
    scale = leaf_size * min(frame.shape[:2]) / min(size)
    return min(size[0] * scale, frame.shape[1]), min(size[1] * scale, frame.shape[0])


def tile_frame(frame: Pixels, size: Size, leaf_size: float, cell_pixels: int) -> Tiling:
    """Cover a frame with tiles for a network whose input has this `size`.

    `leaf_size` is a tile's shorter side as a share of the frame's. It is raised if it would make too many tiles.
    """
    while True:
        tile_width, tile_height = tile_shape(frame, size, leaf_size)
        columns = _place_tiles(frame.shape[1] / tile_width, size[0], cell_pixels)
        rows = _place_tiles(frame.shape[0] / tile_height, size[1], cell_pixels)
        if len(columns) * len(rows) <= MAX_TILES:
            break
        leaf_size *= 1.25
    scaled = resize(frame, (size[0] + columns[-1] * cell_pixels, size[1] + rows[-1] * cell_pixels))
    return Tiling(scaled, size, cell_pixels, [(column, row) for row in rows for column in columns])


def _place_tiles(length_in_tiles: float, input_pixels: int, cell_pixels: int) -> list[int]:
    """Return the cells at which the tiles start along one side of the frame, evenly spaced."""
    last_start = round((length_in_tiles - 1) * input_pixels / cell_pixels)
    steps = math.ceil(last_start * cell_pixels / input_pixels / _STEP_SHARE - 0.25)  # A quarter step adds no tile.
    starts: list[int] = np.linspace(0, last_start, steps + 1).round().astype(int).tolist()
    return starts
