"""Marking a photo with its heat maps."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import count, cycle

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from edge.config.scan import Extent
from edge.vision.diagnosis import Diagnosis
from edge.vision.heatmap import Grid, find_peak
from edge.vision.photo import Pixels, Size
from edge.vision.resize import shrink

OVERLAY_SIDE = 800
"""The longest side of a marked photo, in pixels."""
_OUTLINE_COLOURS = ((255, 0, 200), (0, 200, 255), (20, 20, 20), (255, 225, 0))
"""No leaf has these colours, and they differ in lightness or in blue, which colour-blind eyes tell apart."""
_WHITE = (255, 255, 255)
_BLACK = (0, 0, 0)
_OUTLINE_HEAT = 90
"""The outline follows this level of heat, from 0 to 255."""
_HEAT_SIDE_PIXELS = 400
"""Heat is smooth, so it is computed at about this size and then enlarged."""
_BRIGHTNESS_BY_HEAT = np.interp(np.arange(256), [25, _OUTLINE_HEAT], [155, 255]).astype(np.uint8)


def draw_overlay(pixels: Pixels, diagnosis: Diagnosis, *, longest: int = OVERLAY_SIDE) -> Pixels:
    """Shrink the photo to at most `longest` pixels a side, and mark each disease that was found.

    Nothing else is marked, because every heat map has a peak, even that of a healthy leaf. A disease that has no
    heat map, such as one of the whole leaf, is named in the legend and has no outline.
    """
    found = {label: diagnosis.heatmaps[label] for label in diagnosis.labels if label in diagnosis.heatmaps}
    unmarked = [label for label in diagnosis.labels if label not in found] if diagnosis.heatmaps else []
    return draw_heatmaps(shrink(pixels, longest), found, diagnosis.heatmap_extent, unmarked)


def draw_heatmaps(
    picture: Pixels, heatmaps: Mapping[str, Grid], extent: Extent, unmarked: Sequence[str] = ()
) -> Pixels:
    """Outline each label's area. A legend is added if there are several labels, or any `unmarked` ones to name."""
    if heatmaps:
        picture = _draw_outlines(picture, heatmaps, extent)
    return _add_legend(picture, heatmaps, extent, unmarked) if unmarked or len(heatmaps) > 1 else picture


def find_outlined_area(grid: Grid, extent: Extent, size: Size) -> NDArray[np.bool_]:
    """Return which pixels of a picture of this size lie inside the outline of a heat map."""
    return np.asarray(_render_heat(grid, extent, *size) >= _OUTLINE_HEAT)


def _draw_outlines(picture: Pixels, heatmaps: Mapping[str, Grid], extent: Extent) -> Pixels:
    """Outline each label's area and dim the rest. A tint would hide the colours that a lesion is judged by."""
    height, width = picture.shape[:2]
    reduction = max(1, max(width, height) // _HEAT_SIDE_PIXELS)
    heat_size = (math.ceil(width / reduction), math.ceil(height / reduction))
    heats = [cv2.resize(_render_heat(grid, extent, *heat_size), (width, height)) for grid in heatmaps.values()]
    hottest = reduce(np.maximum, heats)
    brightness = cv2.cvtColor(cv2.LUT(hottest, _BRIGHTNESS_BY_HEAT), cv2.COLOR_GRAY2RGB)
    marked = np.asarray(cv2.multiply(picture, brightness, dst=brightness, scale=1 / 255), np.uint8)
    thickness = max(1, max(width, height) // 350)
    for heat, colour in zip(heats, cycle(_OUTLINE_COLOURS)):
        area = (heat >= _OUTLINE_HEAT) & (heat == hottest)
        contours, _ = cv2.findContours(area.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        outlines = [cv2.approxPolyDP(contour, 0.8, True) for contour in contours]  # Fewer corners draw faster.
        cv2.drawContours(marked, outlines, -1, _WHITE, 2 * thickness + 1, cv2.LINE_AA)
        cv2.drawContours(marked, outlines, -1, colour, thickness, cv2.LINE_AA)
    return marked


def _render_heat(grid: Grid, extent: Extent, width: int, height: int) -> Pixels:
    """Draw the grid as a grey picture of this size. Hot cells are widened, so that an outline goes round its lesion."""
    rows, columns = grid.shape
    left, top, right, bottom = extent
    cell_width = (right - left) * width / columns
    cell_height = (bottom - top) * height / rows
    placement = np.array(
        [
            [cell_width, 0, left * width + (cell_width - 1) / 2],
            [0, cell_height, top * height + (cell_height - 1) / 2],
        ]
    )
    heat = cv2.warpAffine((grid * 255).astype(np.uint8), placement, (width, height), borderMode=cv2.BORDER_REPLICATE)
    # The grid's edge is repeated for one cell beyond its extent, and no further.
    heat[: max(0, int(top * height - cell_height))] = 0
    heat[int(bottom * height + cell_height) :] = 0
    heat[:, : max(0, int(left * width - cell_width))] = 0
    heat[:, int(right * width + cell_width) :] = 0
    window = (max(width, height) // 70) | 1  # An odd side has a middle pixel.
    return np.asarray(cv2.blur(cv2.dilate(heat, np.ones((window, window), np.uint8)), (window, window)))


def _add_legend(picture: Pixels, heatmaps: Mapping[str, Grid], extent: Extent, unmarked: Sequence[str]) -> Pixels:
    """List the labels, and number the peak of each that has a heat map, so that colour is never the only sign."""
    from PIL import ImageDraw, ImageFont  # Few pictures need them, and they are slow to load.

    image = Image.fromarray(picture)
    draw = ImageDraw.Draw(image)
    size = max(11, max(image.size) // 36)
    font = ImageFont.load_default(size)

    def write_name(label: str, position: tuple[float, float]) -> None:
        name = label.rpartition("___")[2].replace("_", " ")  # PlantVillage's labels start with "Crop___".
        draw.text(position, name, _WHITE, font, "lm", stroke_width=2, stroke_fill=_BLACK)

    line_centres = (size * (1 + 1.5 * line) for line in count())
    for number, ((label, grid), colour) in enumerate(zip(heatmaps.items(), cycle(_OUTLINE_COLOURS)), 1):
        other_labels = np.max([other for name, other in heatmaps.items() if name != label], axis=0, initial=0)
        x, y = np.multiply(find_peak(grid - other_labels, extent), image.size)
        above_peak = (min(max(x, size), image.width - size), max(y - 1.8 * size, size))
        legend_y = next(line_centres)
        number_colour = _WHITE if sum(colour) < 255 else _BLACK
        for centre in ((size, legend_y), above_peak):
            draw.circle(centre, size * 0.65, colour, _WHITE, 2)
            draw.text(centre, str(number), number_colour, font, "mm")
        write_name(label, (2 * size, legend_y))
    for label in unmarked:
        write_name(label, (size / 2, next(line_centres)))
    return np.asarray(image)
