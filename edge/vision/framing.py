"""Fitting a photo of any shape into a network's input. Training, conversion and the device all use this code."""

import os
from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.config.scan import WHOLE_PHOTO, Extent
from edge.vision.photo import Pixels, Size, read_photo
from edge.vision.resize import resize

Fit = Literal["pad", "stretch"]
"""`pad` keeps the photo's shape, and mirrors it into the rest of the input. `stretch` makes it fill the input."""

_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Placement(NamedTuple):
    """Where a photo went in the input, so that a map of the input can be laid back on the photo."""

    turns: int = 0
    """The quarter turns anticlockwise that the photo was given."""
    box: Extent = WHOLE_PHOTO
    """The part of the input that the turned photo covers."""

    def map_grid(self, grid: NDArray, extent: Extent = WHOLE_PHOTO) -> NDArray:
        """Cut a grid that covers `extent` of the input down to the photo, and turn it upright."""
        rows, columns = self._select_cells(grid.shape, extent)
        return np.rot90(grid[rows, columns], -self.turns)

    def map_extent(self, shape: tuple[int, ...], extent: Extent = WHOLE_PHOTO) -> Extent:
        """Return the part of the upright photo that `map_grid` covers, for a grid of this shape."""
        rows, columns = self._select_cells(shape, extent)
        left, right = _span_in_box(columns, shape[1], extent[0::2], self.box[0::2])
        top, bottom = _span_in_box(rows, shape[0], extent[1::2], self.box[1::2])
        for _ in range(self.turns):
            left, top, right, bottom = 1 - bottom, left, 1 - top, right
        return left, top, right, bottom

    def _select_cells(self, shape: tuple[int, ...], extent: Extent) -> tuple[slice, slice]:
        rows = _cells_in_box(shape[0], extent[1::2], self.box[1::2])
        columns = _cells_in_box(shape[1], extent[0::2], self.box[0::2])
        return rows, columns


@dataclass(frozen=True)
class Framing:
    """A network's input size, and how photos are fitted to it."""

    size: Size
    fit: Fit

    def place(self, pixels: Pixels, *, out: Pixels | None = None) -> tuple[Pixels, Placement]:
        """Scale, turn and pad a photo to the input's size."""
        width, height = self.size
        scaled = self.scale(pixels)
        turns = self.choose_turns(scaled)
        if turns:
            scaled = np.asarray(cv2.rotate(scaled, _ROTATIONS[turns]))
        rows, columns = scaled.shape[:2]
        top, left = (height - rows) // 2, (width - columns) // 2
        bottom, right = top + rows, left + columns
        # Mirroring, unlike a plain border, leaves the mean of the features the same for a photo of any shape.
        image = cv2.copyMakeBorder(scaled, top, height - bottom, left, width - right, cv2.BORDER_REFLECT, dst=out)
        return np.asarray(image), Placement(turns, (left / width, top / height, right / width, bottom / height))

    def read(self, path: str | os.PathLike[str] | bytes) -> Pixels:
        """Read a photo file as the network sees it."""
        return self.place(read_photo(path, at_least=max(self.size)))[0]

    def scale(self, pixels: Pixels) -> Pixels:
        """Resize a photo to the size that it has in the input, without turning or padding it."""
        rows, columns = pixels.shape[:2]
        width, height = self.size
        if (columns - rows) * (width - height) < 0:  # It will be turned, so that its long side lies along the input's.
            width, height = height, width
        if self.fit == "pad":
            ratio = min(width / columns, height / rows)
            width, height = max(1, round(columns * ratio)), max(1, round(rows * ratio))
        return resize(pixels, (width, height))

    def choose_turns(self, pixels: Pixels) -> int:
        """Choose the quarter turns that lay the photo's long side along the input's.

        With `pad`, the brighter half also goes to the top. A photo then reaches the network the same way up however
        the camera was held, and so gets the same answer.
        """
        rows, columns = pixels.shape[:2]
        width, height = self.size
        if self.fit == "stretch":
            return 1 if (columns - rows) * (width - height) < 0 else 0
        leads = {}
        if rows == columns or (columns > rows) == (width >= height):
            leads[0] = _sum_pixels(pixels[: rows // 2]) - _sum_pixels(pixels[rows - rows // 2 :])
            leads[2] = -leads[0]
        if rows == columns or not leads:
            leads[3] = _sum_pixels(pixels[:, : columns // 2]) - _sum_pixels(pixels[:, columns - columns // 2 :])
            leads[1] = -leads[3]
        return max(leads, key=lambda turns: leads[turns])


def _sum_pixels(pixels: Pixels) -> float:
    return float(cv2.norm(pixels, cv2.NORM_L1)) if pixels.size else 0.0


def _cells_in_box(count: int, span: tuple[float, ...], box: tuple[float, ...]) -> slice:
    """Select the cells along one axis whose centres lie on the photo, or else the nearest one."""
    if box == (0, 1):
        return slice(0, count)
    cell = (span[1] - span[0]) / count
    first = min(max(round((box[0] - span[0]) / cell), 0), count - 1)
    end = min(max(round((box[1] - span[0]) / cell), first + 1), count)
    return slice(first, end)


def _span_in_box(cells: slice, count: int, span: tuple[float, ...], box: tuple[float, ...]) -> tuple[float, float]:
    """Return where some cells start and end along one axis, as fractions of the photo."""
    cell = (span[1] - span[0]) / count
    length = box[1] - box[0]
    return (span[0] + cells.start * cell - box[0]) / length, (span[0] + cells.stop * cell - box[0]) / length
