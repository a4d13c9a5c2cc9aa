"""Whether a heat map's peak lands on a lesion, on photos `NAME.jpg` with red lesions in `NAME_mask.png`."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.photo import read_photo

NEAR = 8


@dataclass(frozen=True)
class Masked:
    photo: Path
    distance: NDArray[np.float32]
    """From each pixel to the nearest lesion."""

    def hit(self, spot: tuple[float, float]) -> bool:
        height, width = self.distance.shape
        return bool(self.distance[min(int(spot[1] * height), height - 1), min(int(spot[0] * width), width - 1)] <= NEAR)


def masked_photos(folder: Path, *, half: int) -> list[Masked]:
    """Every other photo in name order, if it has a lesion. Half 0 is for choosing, and half 1 for reporting."""
    found = []
    for photo in sorted(folder.glob("*.jpg"))[half::2]:
        mask = read_photo(photo.with_name(f"{photo.stem}_mask.png"))
        lesion = (mask[..., 0] > 127) & (mask[..., 1] < 128)
        if lesion.any():
            found.append(
                Masked(photo, cv2.distanceTransform((~lesion).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE))
            )
    return found
