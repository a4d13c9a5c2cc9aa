"""Turning a box as a file gives it into fractions of the upright photo."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags

from edge.config.scan import Extent
from edge.errors import DataError, PhotoError
from edge.vision.photo import open_photo
from trainer.data.dataset import Box

_QUARTER_TURNS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}
"""For each EXIF orientation that swaps a photo's sides, whether x and y are then reversed."""


@dataclass(frozen=True)
class RawBox:
    """A box in its file's units."""

    label: str
    corners: Extent
    canvas: tuple[float, float] | None = None
    """The photo's width and height in those units, if the file gives them. Otherwise the units are pixels."""


def place_boxes(photo: Path, boxes: Sequence[RawBox], location: str) -> tuple[Box, ...]:
    """Convert a photo's boxes, and clip them to it. A photo that cannot be read gets none, and is reported later."""
    if not boxes:
        return ()
    try:
        with open_photo(photo) as image:
            stored = image.size
            turn = _QUARTER_TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except PhotoError:
        return ()

    placed = []
    for box in boxes:
        if not all(map(math.isfinite, box.corners)):
            raise DataError(f"{location}: a box of {box.label!r} has a corner that is no number; correct it")
        has_canvas = box.canvas is not None and all(0 < side < math.inf for side in box.canvas)
        width, height = box.canvas if box.canvas and has_canvas else stored[::-1] if turn else stored
        xs = [min(max(x / width, 0.0), 1.0) for x in box.corners[::2]]
        ys = [min(max(y / height, 0.0), 1.0) for y in box.corners[1::2]]
        # Some tools ignore EXIF. The size that they wrote down shows that they drew on the photo as it is stored.
        if turn and (width, height) == stored != stored[::-1]:
            xs, ys = [1 - y if turn[0] else y for y in ys], [1 - x if turn[1] else x for x in xs]
        placed.append(Box(box.label, (min(xs), min(ys), max(xs), max(ys))))
    return tuple(placed)
