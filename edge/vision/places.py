"""The two stages of a scan: one pass over the frame's tiles, then a closer look at the most suspect places.

A tile's edge may cut a leaf anywhere, so the pass only says where to look. A place counts as diseased only if views
that are centred on it agree, and pass the checks of a close-up.
"""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.card import Checks
from edge.vision.diagnosis import Reason
from edge.vision.heatmap import Grid
from edge.vision.model import Inference, Model
from edge.vision.photo import Pixels
from edge.vision.quality import find_quality_fault
from edge.vision.runtime import HEATMAPS, LOGITS, POOLED
from edge.vision.tiling import PixelBox, centre_box, tile_frame, tile_shape
from edge.vision.verdict import judge, measure_margins

_CELLS_PER_TILE = 7
_SMOOTHING_CELLS = 1.3
_PLACE_RADIUS_CELLS = 4
_VIEW_SIZES = (1.1, 0.7, 0.9)
"""Each view of a place, as a multiple of a tile. A blemish that is no disease seldom looks like one at every size."""
_CLEAR_MARGIN = -1.0
"""A place is healthy without further views if the first gives a margin below this."""
_MIN_CLEAR_PLACES = 2
"""The search ends once this many places, taken from the most suspect down, have proved to be healthy leaves."""
_MIN_HEALTHY_SHARE = 0.33
_MIN_LEAF_TILE_SHARE = 0.1
"""Even in a frame with no crop, one or two tiles may pass for leaves by chance."""
_CROP_SHARE_OF_FOLIAGE = 0.4
"""The crop must show in this share of the green tiles. The rest may be grass or weeds."""


@dataclass(frozen=True)
class Survey:
    """What one pass over the frame found."""

    shape: tuple[float, float]
    """A tile's width and height in pixels, before it is stretched to fill the frame."""
    tiles: int
    leaf_tiles: int
    healthy_tiles: int
    """The leaf tiles that would be called healthy as close-ups."""
    foliage_tiles: int
    faults: list[Reason]
    """The fault of each tile that is too poor to judge."""
    leaves_across: float
    """How many close-ups would fit across the usual green tile. It is about 1 if the tiles are the right size."""
    distance: float
    """The distance of the more familiar green tiles. Another crop passes in a few tiles, but seldom in many."""
    margins: Grid
    """How diseased each part of the frame looks, in cells. A tile with no leaf in it is at minus infinity."""

    @property
    def shows_healthy_leaves(self) -> bool:
        """Whether enough tiles are beyond doubt to prove that this is the model's crop, and that it is seen well."""
        return self.healthy_tiles >= _MIN_HEALTHY_SHARE * self.leaf_tiles

    def shows_crop(self, checks: Checks) -> bool:
        return self.leaf_tiles >= _MIN_LEAF_TILE_SHARE * self.tiles and self.distance <= checks.max_canopy_distance


@dataclass(frozen=True)
class Place:
    """A leaf-sized part of the frame that was looked at closely."""

    box: PixelBox
    view: Inference
    """The inference of the first view, which covers `box`."""
    logits: NDArray[np.float32]
    """The mean over the views."""
    suspect: str
    """The most likely disease."""
    margin: float
    shows_crop: bool
    excess_doubt: float
    """It is high if the place is unlike the examples of its answer, as a disease that was never taught is."""

    @property
    def may_be_leaf(self) -> bool:
        """A green place may be unfamiliar because it is badly diseased."""
        return self.shows_crop or self.view.quality.shows_foliage


def survey_frame(model: Model, frame: Pixels, leaf_size: float) -> Survey:
    """Run the network once on each tile. Only a small map of each is kept, so a large frame takes little memory."""
    shape = tile_shape(frame, model.card.input_size, leaf_size)
    rows = tile_frame(frame, shape)
    maps: list[Grid] = []
    usable: list[bool] = []
    faults: list[Reason] = []
    distances = []
    healthy_tiles = 0
    foliage_counts = []
    for box in (box for row in rows for box in row):
        tile = model.infer_tile(box.cut(frame))
        fault = find_quality_fault(tile.quality, tile.pixel_count, model.card.checks)
        distance = math.inf if fault else model.measure_tile_distance(tile)
        is_foliage = not fault and tile.quality.shows_foliage
        if fault:
            faults.append(fault)
        if is_foliage:
            foliage_counts.append(model.count_leaves_across(tile))
        healthy_tiles += distance <= 1 and _is_surely_healthy(model, tile)
        maps.append(_map_margins(model, tile))
        usable.append(distance <= 1 or is_foliage)
        if usable[-1]:
            distances.append(distance)

    layout = (len(rows), len(rows[0]))
    by_row = np.array(maps).reshape(*layout, _CELLS_PER_TILE, _CELLS_PER_TILE).swapaxes(1, 2)
    joined = by_row.reshape(layout[0] * _CELLS_PER_TILE, layout[1] * _CELLS_PER_TILE)
    is_usable = np.reshape(usable, layout).repeat(_CELLS_PER_TILE, 0).repeat(_CELLS_PER_TILE, 1)
    smooth = cv2.GaussianBlur(joined * is_usable, (0, 0), _SMOOTHING_CELLS)
    return Survey(
        shape=shape,
        tiles=len(maps),
        leaf_tiles=sum(distance <= 1 for distance in distances),
        healthy_tiles=healthy_tiles,
        foliage_tiles=len(foliage_counts),
        faults=faults,
        leaves_across=statistics.median(foliage_counts or [1.0]),
        distance=sorted(distances)[int(_CROP_SHARE_OF_FOLIAGE * len(distances))] if distances else math.inf,
        margins=np.where(is_usable, smooth, np.float32(-np.inf)),
    )


def examine_places(model: Model, frame: Pixels, survey: Survey, threshold: float) -> list[Place]:
    """Look closely at the most suspect places, until a few have proved to be leaves with margins below `threshold`."""
    places = []
    clear_places = 0
    for centre in _find_peaks(survey):
        place = _examine(model, frame, centre, survey.shape)
        places.append(place)
        clear_places += place.shows_crop and place.margin < threshold
        if clear_places == _MIN_CLEAR_PLACES:
            break
    return places


def _is_surely_healthy(model: Model, tile: Inference) -> bool:
    verdict = judge(tile.outputs[LOGITS], model.card.task)
    if verdict.status != "healthy":
        return False
    return model.ood_detector is None or model.measure_excess_doubt(tile.outputs[POOLED], verdict) <= 0


def _map_margins(model: Model, tile: Inference) -> Grid:
    """Return the margin in each cell of a tile. Without Grad-CAM, it is the tile's own, highest in the middle."""
    logits = tile.outputs[LOGITS]
    if HEATMAPS not in tile.outputs:
        from_middle = np.hypot(*np.indices((_CELLS_PER_TILE,) * 2, np.float32) - _CELLS_PER_TILE // 2)
        return np.asarray(measure_margins(logits, model.card.task) - 0.01 * from_middle, np.float32)
    cells = tile.outputs[HEATMAPS]
    margins = measure_margins(cells + (logits - cells.mean(axis=(0, 1))), model.card.task)
    return np.asarray(cv2.resize(margins, (_CELLS_PER_TILE,) * 2))


def _find_peaks(survey: Survey) -> Iterator[tuple[float, float]]:
    """Yield the highest points that lie a leaf apart, highest first, as x and y fractions of the frame."""
    remaining = survey.margins.copy()
    rows, columns = remaining.shape
    for _ in range(survey.tiles + _MIN_CLEAR_PLACES):
        row, column = divmod(int(remaining.argmax()), columns)
        if remaining[row, column] == -math.inf:
            return
        yield (column + 0.5) / columns, (row + 0.5) / rows
        top, left = max(row - _PLACE_RADIUS_CELLS, 0), max(column - _PLACE_RADIUS_CELLS, 0)
        remaining[top : row + _PLACE_RADIUS_CELLS + 1, left : column + _PLACE_RADIUS_CELLS + 1] = -math.inf


def _examine(model: Model, frame: Pixels, centre: tuple[float, float], shape: tuple[float, float]) -> Place:
    task = model.card.task
    boxes = [centre_box(frame, centre, (shape[0] * size, shape[1] * size)) for size in _VIEW_SIZES]
    views = [model.infer_tile(boxes[0].cut(frame))]
    if measure_margins(views[0].outputs[LOGITS], task) >= _CLEAR_MARGIN:
        views += [model.infer_tile(box.cut(frame), flip=axis) for axis, box in enumerate(boxes[1:])]
    logits = np.mean([view.outputs[LOGITS] for view in views], axis=0)
    is_poor = find_quality_fault(views[0].quality, views[0].pixel_count, model.card.checks) is not None
    shows_crop = not is_poor and statistics.median(map(model.measure_tile_distance, views)) <= 1
    verdict = judge(logits, task)
    excess_doubt = 0.0
    if model.ood_detector and len(views) > 1:
        features = np.mean([view.outputs[POOLED] for view in views], axis=0)
        excess_doubt = model.measure_excess_doubt(features, verdict)
    margin = float(measure_margins(logits, task))
    return Place(boxes[0], views[0], logits, task.labels[verdict.suspect], margin, shows_crop, excess_doubt)
