"""Scanning: covering a frame of many leaves with tiles, and combining their verdicts into one."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from edge.config.scan import WHOLE_PHOTO, Extent, ScanConfig, check_scan
from edge.vision.card import Task
from edge.vision.diagnosis import Reason, Status, Tiles
from edge.vision.heatmap import Grid, HeatmapBuilder
from edge.vision.model import Inference, Model
from edge.vision.photo import Pixels
from edge.vision.quality import find_quality_fault
from edge.vision.resize import shrink
from edge.vision.runtime import LOGITS, POOLED
from edge.vision.tiling import Tiling, tile_frame, tile_shape
from edge.vision.verdict import Assessment, Verdict, judge

_TRIAL_LEAF_SIZES = (1.0, 0.7, 0.48, 0.33, 0.23, 0.16)
"""The leaf sizes that are tried when none is given."""
_TRIAL_POSITIONS = ((0.5, 0.5), (0.2, 0.25), (0.8, 0.25), (0.2, 0.75), (0.8, 0.75), (0.35, 0.05), (0.65, 0.95))
"""Where tiles of each size are tried, from 0 at the frame's left or top to 1 at its right or bottom."""
_MAX_ENLARGEMENT = 1.5
"""A size is not tried if its tiles would have to be enlarged more than this to fill the network's input."""
_CLOSE_UP_LEAF_SIZE = 0.55
"""From this estimate up, the frame counts as a close-up of one leaf."""
_LEAF_SIZE_MARGIN = 1.2
"""A tile smaller than a leaf magnifies every blemish into a false alarm, so the estimate errs on the large side."""
_MAX_CLOSE_UP_ASPECT = 2.1
"""A longer frame is covered with tiles even if one leaf fills its shorter side."""
_MIN_LEAF_TILE_SHARE = 0.1
"""Even in a frame with no crop, one or two tiles may pass for leaves by chance."""
_DEFAULT_CELL_PIXELS = 8
"""For a model that makes no heat map."""


@dataclass(frozen=True)
class Scan:
    """The settings of a scan."""

    leaf_size: float | None = None
    """About how much of the region's shorter side one leaf takes. None estimates it for each frame."""
    region: Extent = WHOLE_PHOTO

    def __post_init__(self) -> None:
        check_scan(self.leaf_size, self.region)

    @classmethod
    def from_config(cls, setting: bool | ScanConfig) -> "Scan | None":
        """Turn a config's `scan` value into a `Scan`, or into None if scanning is off."""
        if isinstance(setting, ScanConfig):
            return cls(setting.leaf_size, setting.region)
        return cls() if setting else None

    def min_frame_side(self, input_side: int) -> int:
        """Return the pixels that a frame's sides need for the smallest tile to fill the network's input."""
        left, top, right, bottom = self.region
        leaf_size = self.leaf_size or _TRIAL_LEAF_SIZES[-1]
        return math.ceil(input_side / leaf_size / min(right - left, bottom - top))


@dataclass(frozen=True)
class ScannedTiles:
    """A frame's tiles, with the inference and any quality fault of each."""

    tiling: Tiling
    inferences: list[Inference]
    faults: list[Reason | None]
    leaf_indices: list[int]
    """The tiles that have no fault and show the crop."""

    def __len__(self) -> int:
        return len(self.inferences)

    @property
    def judged_indices(self) -> list[int]:
        """The leaf tiles; or all tiles if there are none, because even a declined frame has scores."""
        return self.leaf_indices or list(range(len(self)))


def scan_frame(model: Model, frame: Pixels, scan: Scan) -> Assessment:
    """Judge each tile of the frame, and combine the results into one verdict and one heat map."""
    task = model.card.task
    checks = model.card.checks
    frame, region = crop_to_region(frame, scan.region)
    leaf_size = scan.leaf_size or estimate_leaf_size(model, frame)
    if leaf_size == 1 and max(frame.shape[:2]) <= _MAX_CLOSE_UP_ASPECT * min(frame.shape[:2]):
        return _assess_close_up(model, frame, region)
    scanned = infer_tiles(model, frame, leaf_size)

    logits = corroborate_logits(scanned, task)
    if len(scanned) > 1:
        logits[:, task.diseases] -= checks.logit_offset(len(logits)) * task.temperature
    verdicts = {index: judge(row, task) for index, row in zip(scanned.judged_indices, logits, strict=True)}
    verdict = _combine_verdicts(list(verdicts.values()), task)

    declined, reason = _decide_whether_to_decline(scanned, verdict, checks.min_confidence)
    affected = 0 if declined else sum(tile.status == "diseased" for tile in verdicts.values())
    tiles = Tiles(len(scanned), len(scanned.leaf_indices), affected, round(leaf_size, 3))
    builder = model.heatmap_builder
    if builder is None:
        return Assessment(verdict, declined, reason, None, region, tiles)
    raw_heatmap = partial(_stitch_heatmap, builder, scanned, verdicts)
    return Assessment(verdict, declined, reason, raw_heatmap, _stitched_extent(builder, scanned.tiling, region), tiles)


def _assess_close_up(model: Model, frame: Pixels, region: Extent) -> Assessment:
    """Judge the frame whole, with all the checks of a photo, and report it as a scan of one tile."""
    whole = model.assess(model.infer(frame))
    is_leaf = whole.declined is None or (whole.declined == "unsure" and whole.reason is None)
    is_affected = whole.declined is None and whole.verdict.status == "diseased"
    return whole._replace(
        extent=_place_in_region(whole.extent, region), tiles=Tiles(1, int(is_leaf), int(is_affected), 1.0)
    )


def _place_in_region(extent: Extent, region: Extent) -> Extent:
    """Turn an extent in fractions of the region into one in fractions of the photo."""
    left, top, right, bottom = region
    width, height = right - left, bottom - top
    return left + extent[0] * width, top + extent[1] * height, left + extent[2] * width, top + extent[3] * height


def crop_to_region(frame: Pixels, region: Extent) -> tuple[Pixels, Extent]:
    """Cut the region out of the frame. Also return its extent, now that it is rounded to whole pixels."""
    height, width = frame.shape[:2]
    left, top = int(region[0] * width), int(region[1] * height)
    right, bottom = math.ceil(region[2] * width), math.ceil(region[3] * height)
    return frame[top:bottom, left:right], (left / width, top / height, right / width, bottom / height)


def estimate_leaf_size(model: Model, frame: Pixels) -> float:
    """Find the tile size at which a few tiles look most like the close-ups that the model learnt from."""
    input_size = model.card.input_size
    smallest = min(input_size) / _MAX_ENLARGEMENT / min(frame.shape[:2])
    leaf_sizes = [leaf_size for leaf_size in _TRIAL_LEAF_SIZES if leaf_size >= smallest]
    if len(leaf_sizes) < 2 or model.ood_detector is None:
        return 1.0
    distances = {}
    for leaf_size in reversed(leaf_sizes):  # Each size needs fewer pixels than the one before.
        short_side = 1.5 * min(input_size) / leaf_size
        frame = shrink(frame, math.ceil(short_side * max(frame.shape[:2]) / min(frame.shape[:2])))
        width, height = map(round, tile_shape(frame, input_size, leaf_size))
        spare_width, spare_height = frame.shape[1] - width, frame.shape[0] - height
        corners = {(round(x * spare_width), round(y * spare_height)) for x, y in _TRIAL_POSITIONS}
        features = [model.infer_tile(frame[y : y + height, x : x + width]).outputs[POOLED] for x, y in corners]
        distances[leaf_size] = statistics.median_low(map(model.ood_detector.distance_to_close_ups, features))
    weights = np.maximum(list(distances.values()), 1e-3) ** -4.0  # A soft minimum, as a few tiles are a noisy sample.
    estimate = math.exp(np.average(np.log(list(distances)), weights=weights))
    return 1.0 if estimate >= _CLOSE_UP_LEAF_SIZE else _LEAF_SIZE_MARGIN * estimate


def infer_tiles(model: Model, frame: Pixels, leaf_size: float) -> ScannedTiles:
    """Cover the frame with tiles, run the network on each, and find those that show a leaf."""
    input_size = model.card.input_size
    tiling = tile_frame(frame, input_size, leaf_size, _cell_pixels(model))
    inferences = [model.infer_tile(tile) for tile in tiling.tiles()]
    pixel_count = round(math.prod(tile_shape(frame, input_size, leaf_size)))
    faults = [find_quality_fault(inference.quality, pixel_count, model.card.checks) for inference in inferences]
    leaf_indices = [
        index for index, inference in enumerate(inferences) if not faults[index] and model.shows_crop(inference)
    ]
    return ScannedTiles(tiling, inferences, faults, leaf_indices)


def corroborate_logits(scanned: ScannedTiles, task: Task) -> NDArray[np.float32]:
    """Return the judged tiles' logits, with each disease's lowered halfway to the highest of the overlapping tiles.

    A lesion shows in several tiles. A false alarm more often comes from how one tile happens to cut a leaf.
    """
    logits = np.stack([scanned.inferences[index].outputs[LOGITS] for index in scanned.judged_indices])
    if len(logits) == 1:
        return logits
    if not task.multi_label:  # Only differences count in a softmax, so measure every tile from its healthy logit.
        reference = np.delete(logits, task.diseases, axis=1) if task.healthy else logits
        logits -= reference.max(axis=1, keepdims=True)
    tiling = scanned.tiling
    corners = np.array(tiling.corners)[scanned.judged_indices] * tiling.cell_pixels
    disease_logits = logits[:, task.diseases]  # A copy, so the loop reads each tile's original values.
    for row, corner in enumerate(corners):
        overlapping = (np.abs(corners - corner) < tiling.tile_size).all(axis=1)
        overlapping[row] = False
        if overlapping.any():
            halfway = (disease_logits[row] + disease_logits[overlapping].max(axis=0)) / 2
            logits[row, task.diseases] = np.minimum(disease_logits[row], halfway)
    return logits


def _cell_pixels(model: Model) -> int:
    """Return the width of one heat-map cell, in pixels of the network's input."""
    builder = model.heatmap_builder
    if builder is None:
        return _DEFAULT_CELL_PIXELS
    left, _, right, _ = builder.extent
    return round((right - left) * model.card.input_size[0] / builder.shape[1])


def _combine_verdicts(verdicts: Sequence[Verdict], task: Task) -> Verdict:
    """Give each disease its highest score in any tile, and each healthy label its lowest."""
    scores = {}
    for label in task.labels:
        tile_scores = [verdict.scores[label] for verdict in verdicts]
        scores[label] = min(tile_scores) if label in task.healthy else max(tile_scores)
    labels = sorted({label for verdict in verdicts for label in verdict.labels}, key=lambda label: -scores[label])
    if labels:
        return Verdict("diseased", labels, scores[labels[0]], scores, task.labels.index(labels[0]))
    suspect = max(task.diseases, key=lambda index: scores[task.labels[index]])
    return Verdict("healthy", [], min(verdict.confidence for verdict in verdicts), scores, suspect)


def _decide_whether_to_decline(
    scanned: ScannedTiles, verdict: Verdict, min_confidence: float
) -> tuple[Status | None, Reason | None]:
    """Return the status with which the frame is declined, if it is, and the reason if there is one."""
    faults = Counter(filter(None, scanned.faults))
    too_few_leaves = len(scanned.leaf_indices) < _MIN_LEAF_TILE_SHARE * len(scanned)
    if faults.total() > len(scanned) / 2 and (too_few_leaves or not verdict.labels):
        return "poor_image", faults.most_common(1)[0][0]
    if too_few_leaves:
        foliage_tiles = sum(inference.quality.shows_foliage for inference in scanned.inferences)
        return ("unsure", "unfamiliar") if foliage_tiles > len(scanned) / 2 else ("no_leaf", None)
    # A disease found among many tiles has already cleared the logit offset, so it is never unsure.
    if verdict.confidence < min_confidence and (not verdict.labels or len(scanned) == 1):
        return "unsure", None
    return None, None


def _stitch_heatmap(builder: HeatmapBuilder, scanned: ScannedTiles, verdicts: dict[int, Verdict], label: int) -> Grid:
    """Join the tiles' raw heat maps. Each is weighted by its tile's score, so that healthy tiles add nothing."""
    rows, columns = builder.shape
    last_column, last_row = scanned.tiling.corners[-1]
    canvas = np.zeros((last_row + rows, last_column + columns), np.float32)
    for index, verdict in verdicts.items():
        column, row = scanned.tiling.corners[index]
        patch = canvas[row : row + rows, column : column + columns]
        score = list(verdict.scores.values())[label]
        np.maximum(patch, builder.build(scanned.inferences[index].outputs, label) * score, out=patch)
    return canvas


def _stitched_extent(builder: HeatmapBuilder, tiling: Tiling, region: Extent) -> Extent:
    """Return the part of the photo from the start of the first tile's map to the end of the last one's."""
    tile_size = np.array(tiling.tile_size)
    frame_size = np.array(tiling.frame.shape[1::-1])
    start = np.array(builder.extent[:2]) * tile_size / frame_size
    end = 1 - (1 - np.array(builder.extent[2:])) * tile_size / frame_size
    left, top, right, bottom = np.concatenate([start, end]).tolist()
    return _place_in_region((left, top, right, bottom), region)
