"""Judging a frame: whole if it is a close-up, and by a scan of its tiles if it shows many leaves."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import cv2
import numpy as np

from edge.config.scan import WHOLE_PHOTO, Extent, ScanConfig, check_scan
from edge.vision.card import Checks, Task
from edge.vision.diagnosis import Reason, Status, Tiles
from edge.vision.heatmap import Grid, HeatmapBuilder
from edge.vision.leaf_size import MAX_ENLARGEMENT, MAX_ESTIMATED_ENLARGEMENT, estimate_leaf_size, is_close_up
from edge.vision.model import Model
from edge.vision.photo import Pixels
from edge.vision.places import Place, Survey, examine_places, survey_frame
from edge.vision.tiling import crop_to_region
from edge.vision.verdict import Assessment, Verdict, judge

TILE_MARGIN = 1.15
"""A tile is this much larger than the estimated leaf, because one that is too small magnifies every blemish."""
_MAX_LEAVES_ACROSS_TILE = 1.6
"""If the tiles hold more, the estimate was too large, and the frame is scanned again with smaller ones."""
_TRIAL_FRAME_TILES = 6
"""The tiles along a frame's shorter side that an older model file needs pixels for, to estimate the leaf size."""
_SURE_LEAVES_ACROSS = 3.0
"""A close-up in unfamiliar surroundings may be counted as up to this many leaves, so it is not said to be too far."""
_SPARE_PIXELS = 1.3
"""The advice to go closer aims this far past the least size, since far leaves are often taken for nearer ones."""
_NOT_LEAF_WEIGHT = 0.05
"""What is left of a heat map where no foliage is near."""

FrameLoader = Callable[[int], Pixels]
"""Returns the photo with at least this many pixels along each side, or else with all that it has."""


@dataclass(frozen=True)
class Scan:
    """The settings of a scan."""

    leaf_size: float | None = None
    """About how much of the region's shorter side one leaf takes. None estimates it for each frame."""
    region: Extent = WHOLE_PHOTO
    automatic: bool = field(default=False, kw_only=True)
    """Whether nobody asked for the scan. A close-up then has no `tiles`, and an older model file does not scan."""

    def __post_init__(self) -> None:
        check_scan(self.leaf_size, self.region)

    @classmethod
    def from_config(cls, setting: bool | Literal["auto"] | ScanConfig) -> "Scan | None":
        """Turn a config's `scan` value into a `Scan`, or into None if scanning is off."""
        if isinstance(setting, ScanConfig):
            return cls(setting.leaf_size, setting.region)
        return cls(automatic=setting == "auto") if setting else None


class Canopy(NamedTuple):
    """A frame at the size that its scan needs, and the pass over it. There is none if its leaves are too small."""

    frame: Pixels
    region: Extent
    leaf_size: float
    survey: Survey | None


def assess_frame(model: Model, load: FrameLoader, scan: Scan) -> Assessment:
    """Judge a close-up whole, and scan a canopy. Which it is never depends on whether the first would be answered."""
    input_side = max(model.card.input_size)
    needs_trials = not (scan.automatic or scan.leaf_size or model.can_count_leaves)
    frame, region = _load_region(load, scan.region, input_side * (_TRIAL_FRAME_TILES if needs_trials else 1))
    inference = model.infer(frame)
    whole = model.assess(inference)
    whole = whole._replace(extent=_place_in_region(whole.extent, region))

    is_canopy = model.is_canopy(inference) and whole.declined not in ("poor_image", "no_leaf")
    if scan.automatic and not is_canopy:
        return whole
    if scan.leaf_size:
        leaf_size = scan.leaf_size
    elif is_canopy or needs_trials:
        leaf_size = min(estimate_leaf_size(model, frame, inference) * TILE_MARGIN, 1.0)
    else:
        leaf_size = 1.0
    if is_close_up(frame, leaf_size):
        is_leaf = whole.declined is None or (whole.declined == "unsure" and whole.reason is None)
        is_affected = whole.declined is None and whole.verdict.status == "diseased"
        return whole._replace(tiles=Tiles(1, int(is_leaf), int(is_affected), 1.0))

    canopy = _survey_canopy(model, load, scan, leaf_size)
    if canopy.survey is None:
        may_be_close_up = not scan.leaf_size and model.count_leaves_across(inference) < _SURE_LEAVES_ACROSS
        if may_be_close_up and whole.reason == "unfamiliar":
            return whole
        closer = _SPARE_PIXELS * min(model.card.input_size) / (canopy.leaf_size * min(canopy.frame.shape[:2]))
        whole = whole._replace(tiles=Tiles(0, 0, 0, round(canopy.leaf_size, 3)))
        if whole.declined == "poor_image":
            return whole
        return whole._replace(declined="poor_image", reason="too_far", closer=round(closer, 1))
    return _assess_canopy(model, canopy, canopy.survey, whole)


def _survey_canopy(model: Model, load: FrameLoader, scan: Scan, leaf_size: float) -> Canopy:
    """Pass over the frame with tiles of `leaf_size`. If that was an estimate, the tiles themselves correct it."""
    input_side = min(model.card.input_size)
    is_corrected = model.can_count_leaves and not scan.leaf_size
    max_enlargement = MAX_ESTIMATED_ENLARGEMENT if is_corrected else MAX_ENLARGEMENT
    while True:
        frame, region = _load_region(load, scan.region, math.ceil(input_side / leaf_size))
        if leaf_size * min(frame.shape[:2]) * max_enlargement < input_side:
            return Canopy(frame, region, leaf_size, None)
        survey = survey_frame(model, frame, leaf_size)
        if not is_corrected or survey.leaves_across <= _MAX_LEAVES_ACROSS_TILE:
            return Canopy(frame, region, leaf_size, survey)
        leaf_size *= TILE_MARGIN / survey.leaves_across


def _load_region(load: FrameLoader, region: Extent, side: int) -> tuple[Pixels, Extent]:
    left, top, right, bottom = region
    return crop_to_region(load(math.ceil(side / min(right - left, bottom - top))), region)


def _assess_canopy(model: Model, canopy: Canopy, survey: Survey, whole: Assessment) -> Assessment:
    """Combine the places' verdicts into one verdict and one heat map. `whole` gives the scores if no leaf is found."""
    task, checks = model.card.task, model.card.checks
    threshold = checks.logit_offset(max(survey.leaf_tiles, 1))
    places = examine_places(model, canopy.frame, survey, threshold) if survey.shows_crop(checks) else []
    leaves = [place for place in places if place.shows_crop]
    diseased = _select_diseased(leaves, survey, threshold, checks)
    tiles = Tiles(survey.tiles, survey.leaf_tiles, min(len(diseased), survey.leaf_tiles), round(canopy.leaf_size, 3))
    declined, reason = (None, None) if diseased else _decide_whether_to_decline(model, survey, places, threshold)
    if not leaves:
        return whole._replace(declined=declined, reason=reason, tiles=tiles)

    judged = diseased or leaves
    offsets = np.zeros(len(task.labels), np.float32)
    for index in task.diseases:
        offsets[index] = (threshold + checks.label_offsets.get(task.labels[index], 0)) * task.temperature
    verdicts = [judge(place.logits - offsets, task) for place in judged]
    builder = model.heatmap_builder
    raw_heatmap = partial(_stitch_heatmap, builder, canopy.frame, judged, verdicts) if builder else None
    return Assessment(_combine_verdicts(verdicts, task), declined, reason, raw_heatmap, canopy.region, tiles)


def _select_diseased(leaves: Sequence[Place], survey: Survey, threshold: float, checks: Checks) -> list[Place]:
    """Return the leaves that show a known disease.

    A frame with no healthy leaves is more often another plant or too far away than an outbreak, so there the usual
    suspect must be beyond doubt.
    """
    suspects = [leaf for leaf in leaves if leaf.margin > threshold]
    if not suspects or (not survey.shows_healthy_leaves and measure_usual_doubt(suspects) > checks.max_outbreak_doubt):
        return []
    return [
        leaf
        for leaf in suspects
        if leaf.margin > threshold + checks.label_offsets.get(leaf.suspect, 0)
        and leaf.excess_doubt <= checks.max_place_doubt
    ]


def measure_usual_doubt(places: Sequence[Place]) -> float:
    return statistics.median(place.excess_doubt for place in places)


def _decide_whether_to_decline(
    model: Model, survey: Survey, places: Sequence[Place], threshold: float
) -> tuple[Status | None, Reason | None]:
    """Return the status and reason with which a frame that shows no disease is declined, unless it is healthy."""
    if len(survey.faults) > survey.tiles / 2:
        return "poor_image", Counter(survey.faults).most_common(1)[0][0]
    if not any(place.shows_crop for place in places):
        return ("unsure", "unfamiliar") if survey.foliage_tiles > survey.tiles / 3 else ("no_leaf", None)
    suspicion = min(model.card.checks.max_healthy_margin, threshold)
    if any(place.may_be_leaf and place.margin > (suspicion if place.shows_crop else threshold) for place in places):
        return "unsure", None
    return (None, None) if survey.healthy_tiles else ("unsure", None)


def _combine_verdicts(verdicts: Sequence[Verdict], task: Task) -> Verdict:
    """Give each disease its highest score in any place, and each healthy label its lowest."""
    scores = {}
    for label in task.labels:
        place_scores = [verdict.scores[label] for verdict in verdicts]
        scores[label] = min(place_scores) if label in task.healthy else max(place_scores)
    labels = sorted({label for verdict in verdicts for label in verdict.labels}, key=lambda label: -scores[label])
    if labels:
        return Verdict("diseased", labels, scores[labels[0]], scores, task.labels.index(labels[0]))
    suspect = max(task.diseases, key=lambda index: scores[task.labels[index]])
    return Verdict("healthy", [], min(verdict.confidence for verdict in verdicts), scores, suspect)


def _stitch_heatmap(
    builder: HeatmapBuilder, frame: Pixels, places: Sequence[Place], verdicts: Sequence[Verdict], label: int
) -> Grid:
    """Lay each place's raw heat map on the frame, weighted by its score. Nothing outside the places is marked."""
    rows, columns = builder.shape
    left, top, right, bottom = builder.extent
    first = places[0].box
    cell_width = (first.right - first.left) * (right - left) / columns
    cell_height = (first.bottom - first.top) * (bottom - top) / rows
    size = (max(round(frame.shape[1] / cell_width), 1), max(round(frame.shape[0] / cell_height), 1))
    canvas = np.zeros(size[::-1], np.float32)
    for place, verdict in zip(places, verdicts, strict=True):
        near_foliage = place.view.quality.map_leaves((columns, rows))
        heat = builder.build(place.view.outputs, label) * np.maximum(near_foliage, _NOT_LEAF_WEIGHT)
        heat *= list(verdict.scores.values())[label]
        box = place.box
        x = (box.left + left * (box.right - box.left)) / frame.shape[1] * size[0]
        y = (box.top + top * (box.bottom - box.top)) / frame.shape[0] * size[1]
        np.maximum(canvas, cv2.warpAffine(heat, np.array([[1, 0, x], [0, 1, y]]), size), out=canvas)
    return canvas


def _place_in_region(extent: Extent, region: Extent) -> Extent:
    """Turn an extent in fractions of the region into one in fractions of the photo."""
    if region == WHOLE_PHOTO:
        return extent
    left, top, right, bottom = region
    width, height = right - left, bottom - top
    return left + extent[0] * width, top + extent[1] * height, left + extent[2] * width, top + extent[3] * height
