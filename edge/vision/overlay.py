"""Painting a diagnosis's heat map on its photo."""

import cv2
import numpy as np

from edge.vision.diagnosis import Diagnosis
from edge.vision.photo import Pixels
from edge.vision.resize import shrink

OVERLAY_SIDE = 800
_MARK = (255, 0, 200)  # No leaf is magenta, and its blue sets it apart for red-green colour-blind eyes.
_EDGE_LEVEL = 128
_TINT = np.interp(np.arange(256), [90, 255], [0, 0.35]).astype(np.float32)


def draw_overlay(pixels: Pixels, diagnosis: Diagnosis, *, longest: int = OVERLAY_SIDE) -> Pixels:
    """The photo, at most `longest` pixels a side, with the diseased area tinted and outlined.

    Only a `diseased` picture is marked: every heat map has a peak, even that of a healthy leaf.
    """
    picture = shrink(pixels, longest)
    if diagnosis.status != "diseased" or diagnosis.heatmap is None:
        return picture
    height, width = picture.shape[:2]
    rows, columns = diagnosis.heatmap.shape
    left, top, right, bottom = diagnosis.heatmap_extent
    across, down = (right - left) * width / columns, (bottom - top) * height / rows
    placement = np.array(
        [[across, 0, left * width + (across - 1) / 2], [0, down, top * height + (down - 1) / 2]]
    )
    grid = (diagnosis.heatmap * 255).astype(np.uint8)
    heat = cv2.warpAffine(grid, placement, (width, height), borderMode=cv2.BORDER_REPLICATE)
    heat = cv2.blur(heat, (int(across / 2) | 1, int(down / 2) | 1))
    tint = cv2.LUT(heat, _TINT)
    colour = cv2.repeat(np.full((1, width, 3), _MARK, np.uint8), height, 1)
    marked = cv2.blendLinear(colour, picture, tint, 1 - tint)
    outlines, _ = cv2.findContours(
        (heat >= _EDGE_LEVEL).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    cv2.drawContours(marked, outlines, -1, (255, 255, 255), max(1, max(width, height) // 350), cv2.LINE_AA)
    return np.asarray(marked)
