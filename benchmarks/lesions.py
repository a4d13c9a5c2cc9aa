"""Checks whether a heat map's peak lands on a lesion. Each `NAME.jpg` has its lesions in red in `NAME_mask.png`."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.photo import read_photo

HIT_RADIUS_PIXELS = 8
"""A peak within this many pixels of a lesion counts as a hit."""


@dataclass(frozen=True)
class MaskedPhoto:
    photo: Path
    distance: NDArray[np.float32]
    """The distance from each pixel to the nearest lesion, in pixels."""

    def hit(self, spot: tuple[float, float] | None) -> bool:
        """Say whether a spot, given as x and y fractions of the photo, is on or near a lesion. No spot is a miss."""
        if spot is None:
            return False
        height, width = self.distance.shape
        row = min(int(spot[1] * height), height - 1)
        column = min(int(spot[0] * width), width - 1)
        return bool(self.distance[row, column] <= HIT_RADIUS_PIXELS)


def read_masked_photos(folder: Path, *, half: int) -> list[MaskedPhoto]:
    """Read every other photo's mask, in name order, and keep those with a lesion. Half 0 is for tuning, 1 for test."""
    found = []
    for photo in sorted(folder.glob("*.jpg"))[half::2]:
        mask = read_photo(photo.with_name(f"{photo.stem}_mask.png"))
        lesion = (mask[..., 0] > 127) & (mask[..., 1] < 128)
        if lesion.any():
            distance = cv2.distanceTransform((~lesion).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
            found.append(MaskedPhoto(photo, np.asarray(distance, np.float32)))
    return found
