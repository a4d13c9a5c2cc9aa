"""Painting out the spots that the farmer has told a device to ignore."""

from collections.abc import Sequence

import numpy as np

from edge.mqtt.commands import Spot
from edge.vision.photo import Pixels

FADE_RADII = 1.3
"""The paint fades to nothing at this many radii from the centre, since a hard edge would look like a lesion."""
MIN_RADIUS_PIXELS = 2


def paint_out_spots(pixels: Pixels, spots: Sequence[Spot]) -> Pixels:
    """Return a copy of the picture in which each spot has the median colour of the ring around it."""
    painted = pixels.copy()
    height, width = pixels.shape[:2]
    for spot in spots:
        x, y = spot.x * width, spot.y * height
        radius = max(spot.radius * min(width, height), MIN_RADIUS_PIXELS)
        outer_radius = FADE_RADII * radius
        top = max(int(y - outer_radius), 0)
        left = max(int(x - outer_radius), 0)
        patch = painted[top : int(y + outer_radius) + 1, left : int(x + outer_radius) + 1]
        rows, columns = np.ogrid[top : top + patch.shape[0], left : left + patch.shape[1]]
        distance = np.hypot(rows - y, columns - x, dtype=np.float32)
        opacity = ((outer_radius - distance) / (outer_radius - radius)).clip(0, 1)
        ring = patch[(opacity > 0) & (opacity < 1)]
        if ring.size:
            colour = np.median(ring, axis=0).astype(np.float32)
            patch[:] = patch + (colour - patch) * opacity[..., None] + 0.5  # The half rounds to the nearest integer.
    return painted
