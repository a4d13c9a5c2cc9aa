"""Choosing how each disease is marked on a photo, by an occlusion test that needs no masks.

A mark is true if hiding the area inside its outline lowers the disease's score much more than hiding the same shapes
elsewhere on the leaf. A disease of the whole leaf fails this test, since one part of the leaf is as good as another.
"""

from collections.abc import Iterable, Sequence
from itertools import compress, product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from edge.vision.card import Marks, Task
from edge.vision.heatmap import HeatmapBuilder, normalise
from edge.vision.model import Inference, Model
from edge.vision.model_file import ModelFile
from edge.vision.overlay import find_outlined_area
from edge.vision.photo import Pixels
from edge.vision.runtime import HEATMAPS, LESIONS, LOGITS
from edge.vision.verdict import judge

Mask = NDArray[np.bool_]

_MAX_PHOTOS_PER_LABEL = 24
_MIN_PHOTOS_PER_LABEL = 8
_CONTROLS_PER_PHOTO = 2
_MIN_DROP_RATIOS: dict[Marks, float] = {"lesions": 4, "grad_cam": 3}
"""Hiding a true mark lowers the logit margin this many times as much as hiding its control.

Grad-CAM's bar is lower, because its outlines are so large that their controls often overlap them.
"""
_PREFERENCES: dict[Marks, float] = {"lesions": 1.2, "grad_cam": 1}
"""When both maps pass, a close result goes to the finer one."""
_MIN_STANDARD_ERRORS = 1.65
"""The lead over the control must also be too large for chance, by a one-sided test at 5%."""
_WIDENING_KERNEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
"""A little more than the outline is hidden, or the fill would spread a lesion's rim back over it."""
_FEATHER_PIXELS = 5
_LEAF_LOW_HSV = (10, 25, 20)
_LEAF_HIGH_HSV = (95, 255, 255)
"""From brown to bluish green, in OpenCV's hues of two degrees each."""
_MIN_LEAF_SHARE = 0.05
_SEARCH_STEP_PIXELS = 4
_MARKED_LEAF_WEIGHT = 0.6
"""A control prefers unmarked leaf, but overlaps the mark before it lies on the background."""
_REUSED_LEAF_WEIGHT = 0.85
_COVER_TOLERANCE = 0.02
_COARSER_LEVEL_WEIGHT = 0.25


class Occlusion(NamedTuple):
    """What hiding one outline did to a disease's logit margin."""

    drop: float
    control_drop: float
    """The mean drop when the same shape was hidden elsewhere on the leaf."""
    area: float
    """The hidden area, as a share of the leaf's."""


def choose_marks(file: ModelFile, photos: Sequence[Pixels], targets: NDArray[np.bool_]) -> dict[str, Marks]:
    """Choose the truest way to mark each disease: the lesion map, plain Grad-CAM, or no outline.

    The photos are upright and at the input's scale, and the earliest are used. A disease that the file finds in too
    few of them to judge is left out, and so is every disease if the file makes no heat maps.
    """
    measured = measure_marks(file, photos, targets)
    return {label: _choose(occlusions) for label, occlusions in measured.items()}


def measure_marks(
    file: ModelFile, photos: Sequence[Pixels], targets: NDArray[np.bool_]
) -> dict[str, dict[Marks, list[Occlusion]]]:
    """Try each kind of heat map that the file can make, on photos in which it rightly finds each disease."""
    model = Model(file)
    task = file.card.task
    shapes = model.runtime.shapes
    if HEATMAPS not in shapes:
        return {}
    kinds: tuple[Marks, ...] = ("lesions", "grad_cam") if LESIONS in shapes else ("grad_cam",)
    builders = {
        kind: HeatmapBuilder(file.with_card(marks=dict.fromkeys(task.labels, kind)).card, shapes) for kind in kinds
    }
    measured = {}
    for label in task.diseases:
        found = _find_examples(model, compress(photos, targets[:, label]), label)
        if len(found) >= _MIN_PHOTOS_PER_LABEL:
            measured[task.labels[label]] = {
                kind: [_occlude(model, builder, photo, inference, label) for photo, inference in found]
                for kind, builder in builders.items()
            }
    return measured


def _choose(occlusions: dict[Marks, list[Occlusion]]) -> Marks:
    """Of the maps that pass the test, choose the one that gains most over its control for the area that it marks."""
    gains_per_area: dict[Marks, float] = {}
    for kind, results in occlusions.items():
        drops, control_drops, areas = np.transpose(results)
        gains = drops - control_drops
        standard_error = gains.std(ddof=1) / np.sqrt(len(gains))
        is_significant = gains.mean() > _MIN_STANDARD_ERRORS * standard_error
        if is_significant and drops.mean() > _MIN_DROP_RATIOS[kind] * max(control_drops.mean(), 0):
            gains_per_area[kind] = _PREFERENCES[kind] * gains.mean() / areas.mean()
    return max(gains_per_area, key=lambda kind: gains_per_area[kind], default="none")


def _find_examples(model: Model, photos: Iterable[Pixels], label: int) -> list[tuple[Pixels, Inference]]:
    """Return the first photos in which the model finds the label, since only those would be marked."""
    task = model.card.task
    found = []
    for photo in photos:
        inference = model.infer(photo)
        if task.labels[label] in judge(inference.outputs[LOGITS], task).labels:
            found.append((photo, inference))
        if len(found) == _MAX_PHOTOS_PER_LABEL:
            break
    return found


def _occlude(model: Model, builder: HeatmapBuilder, photo: Pixels, inference: Inference, label: int) -> Occlusion:
    """Hide what the overlay would outline, and then its controls. Only leaf is hidden, so background earns nothing."""
    task = model.card.task
    placement = inference.placement
    grid = normalise(placement.map_grid(builder.build(inference.outputs, label), builder.extent))
    extent = placement.map_extent(builder.shape, builder.extent)
    outlined = find_outlined_area(grid, extent, (photo.shape[1], photo.shape[0]))
    marked = cv2.dilate(outlined.astype(np.uint8), _WIDENING_KERNEL) > 0
    leaf = _find_leaf(photo)
    margin = _logit_margin(inference, task, label)
    drop, *control_drops = (
        margin - _logit_margin(model.infer(_hide(photo, area & leaf, leaf)), task, label)
        for area in (marked, *_place_controls(marked, leaf))
    )
    return Occlusion(drop, float(np.mean(control_drops)), float(marked.sum() / leaf.sum()))


def _logit_margin(inference: Inference, task: Task, label: int) -> float:
    """Return the label's log odds, which go on changing where its score has saturated."""
    logits = inference.outputs[LOGITS]
    return float(logits[label] if task.multi_label else logits[label] - logsumexp(np.delete(logits, label)))


def _find_leaf(photo: Pixels) -> Mask:
    """Return the convex hull of each patch that has a leaf's colour, so that grey and black lesions belong to it.

    If there is hardly any, as with a purple crop, the whole photo counts as leaf.
    """
    hsv = cv2.cvtColor(cv2.blur(photo, (5, 5)), cv2.COLOR_RGB2HSV)
    leaf = cv2.inRange(hsv, np.array(_LEAF_LOW_HSV), np.array(_LEAF_HIGH_HSV))
    if cv2.countNonZero(leaf) < _MIN_LEAF_SHARE * leaf.size:
        return np.ones(leaf.shape, bool)
    contours, _ = cv2.findContours(leaf, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for contour in contours:
        cv2.fillConvexPoly(leaf, cv2.convexHull(contour), 255)
    return np.asarray(leaf > 0)


def _place_controls(marked: Mask, leaf: Mask) -> list[Mask]:
    """Make copies of the marked area, each with every part moved to other leaf nearby."""
    count, parts, boxes, _ = cv2.connectedComponentsWithStats(marked.astype(np.uint8))
    weights = (leaf * np.where(marked, _MARKED_LEAF_WEIGHT, 1)).astype(np.float32)
    controls = [np.zeros_like(marked) for _ in range(_CONTROLS_PER_PHOTO)]
    for control, part in product(controls, range(1, count)):
        left, top, width, height = boxes[part, :4]
        shape = parts[top : top + height, left : left + width] == part
        row, column = _find_nearest_place(shape, weights, (top, left))
        window = np.s_[row : row + height, column : column + width]
        control[window] |= shape
        weights[window][shape] *= _REUSED_LEAF_WEIGHT
    return controls


def _find_nearest_place(shape: Mask, weights: NDArray[np.float32], start: tuple[int, int]) -> NDArray[np.intp]:
    """Of the top left corners at which a shape covers about the most weight, return the one nearest to `start`.

    In a field, soil and weeds have a leaf's colours too. Staying near keeps a control on the leaf that was marked.
    """
    step = _SEARCH_STEP_PIXELS
    covered = cv2.matchTemplate(weights[::step, ::step], shape[::step, ::step].astype(np.float32), cv2.TM_CCORR)
    corners = np.argwhere(np.isclose(covered, covered.max(), rtol=_COVER_TOLERANCE)) * step
    nearest = corners[np.linalg.norm(corners - start, axis=1).argmin()]
    return np.asarray(np.minimum(nearest, np.subtract(weights.shape, shape.shape)))


def _hide(photo: Pixels, area: Mask, leaf: Mask) -> Pixels:
    """Fill an area smoothly from the leaf around it. A patch of one colour, or a hole, would look like damage."""
    surroundings = leaf & ~area
    fill = _spread_colours(photo, surroundings if surroundings.any() else leaf)
    opacity = cv2.blur(area.astype(np.float32), (_FEATHER_PIXELS, _FEATHER_PIXELS))
    return np.asarray(cv2.blendLinear(fill, photo, opacity, 1 - opacity))


def _spread_colours(photo: Pixels, known: Mask) -> Pixels:
    """Spread the known pixels' colours over the whole photo, by push-pull interpolation on a Gaussian pyramid."""
    opaque = cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA)
    levels = [cv2.pyrDown(cv2.copyTo(opaque, known.astype(np.uint8)).astype(np.float32))]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    spread = levels.pop()
    for level in reversed(levels):
        spread = level + _COARSER_LEVEL_WEIGHT * cv2.resize(spread, level.shape[1::-1])
    colours = cv2.convertScaleAbs(np.asarray(spread[..., :3] / spread[..., 3:], np.float32), alpha=255)
    return np.asarray(cv2.resize(colours, photo.shape[1::-1]))
