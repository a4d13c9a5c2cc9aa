"""Painting a diagnosis's heat map on its photo."""

import cv2
import numpy as np

from edge.vision.diagnosis import Diagnosis
from edge.vision.photo import Pixels
from edge.vision.resize import shrink

OVERLAY_SIDE = 800
_MARK = (255, 0, 200)  # No leaf is magenta, and its blue sets it apart for red-green colour-blind eyes.
_EDGE, _CORE = 110, 200
_LIGHT = np.interp(np.arange(256), [30, _EDGE], [150, 255]).astype(np.uint8)


def draw_overlay(pixels: Pixels, diagnosis: Diagnosis, *, longest: int = OVERLAY_SIDE) -> Pixels:
    """The photo, at most `longest` pixels a side, with the diseased area outlined and the rest dimmed.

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
    heat = cv2.warpAffine(
        grid, placement, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    heat = cv2.blur(heat, (int(across / 2) | 1, int(down / 2) | 1))
    # A tint would hide the colours that the farmer judges a lesion by, so the rest is dimmed instead.
    marked = cv2.multiply(picture, cv2.cvtColor(cv2.LUT(heat, _LIGHT), cv2.COLOR_GRAY2RGB), scale=1 / 255)
    pen = max(1, max(width, height) // 300)
    for level, colour, breadth in (
        (_EDGE, (255, 255, 255), 2 * pen + 1),
        (_EDGE, _MARK, pen + 1),
        (_CORE, _MARK, 1),
    ):
        outlines, _ = cv2.findContours((heat >= level).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(marked, outlines, -1, colour, breadth, cv2.LINE_AA)
    return np.asarray(marked)
