"""Choosing how each disease is marked on a photo, by an occlusion test that needs no masks.

A mark is true if hiding the area inside its outline lowers the disease's score more than hiding the same shape
elsewhere on the leaf.
"""

from collections.abc import Sequence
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

_MAX_PHOTOS_PER_LABEL = 16
_MIN_PHOTOS_PER_LABEL = 5
_CONTROLS = 2
_MIN_STANDARD_ERRORS = 2.0
_LEAF_LOW_HSV = (10, 40, 20)
_LEAF_HIGH_HSV = (88, 255, 255)
"""From brown to bluish green, in OpenCV's hues of two degrees each."""
_SEARCH_STEP_PIXELS = 4


class Occlusion(NamedTuple):
    """What hiding one outline did to a disease's logit margin."""

    drop: float
    control_drop: float
    """The mean drop when the same shape was hidden elsewhere on the leaf."""
    area: float
    """The outlined area, as a share of the leaf's."""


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
        found = _find_examples(model, [photos[row] for row in np.flatnonzero(targets[:, label])], label)
        if len(found) >= _MIN_PHOTOS_PER_LABEL:
            measured[task.labels[label]] = {
                kind: [_occlude(model, builder, photo, inference, label) for photo, inference in found]
                for kind, builder in builders.items()
            }
    return measured


def _choose(occlusions: dict[Marks, list[Occlusion]]) -> Marks:
    gains_per_area: dict[Marks, float] = {}
    for kind, results in occlusions.items():
        drop, control_drop, area = np.transpose(results)
        gain = drop - control_drop
        if gain.mean() > _MIN_STANDARD_ERRORS * gain.std(ddof=1) / np.sqrt(len(gain)):
            gains_per_area[kind] = gain.mean() / area.mean()
    return max(gains_per_area, key=lambda kind: gains_per_area[kind], default="none")


def _find_examples(model: Model, photos: Sequence[Pixels], label: int) -> list[tuple[Pixels, Inference]]:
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
    task = model.card.task
    placement = inference.placement
    grid = normalise(placement.map_grid(builder.build(inference.outputs, label), builder.extent))
    extent = placement.map_extent(builder.shape, builder.extent)
    marked = find_outlined_area(grid, extent, (photo.shape[1], photo.shape[0]))
    leaf = _find_leaf(photo)
    margin = _logit_margin(inference, task, label)
    drops = [
        margin - _logit_margin(model.infer(_hide(photo, area, leaf)), task, label)
        for area in (marked, *_place_controls(marked, leaf))
    ]
    return Occlusion(drops[0], float(np.mean(drops[1:])), float((marked & leaf).sum() / max(leaf.sum(), 1)))


def _logit_margin(inference: Inference, task: Task, label: int) -> float:
    """Return the label's log odds, which go on changing where its score has saturated."""
    logits = inference.outputs[LOGITS]
    return float(logits[label] if task.multi_label else logits[label] - logsumexp(np.delete(logits, label)))


def _find_leaf(photo: Pixels) -> Mask:
    """Return the pixels that have a leaf's colour, and whatever they enclose."""
    hsv = cv2.cvtColor(cv2.blur(photo, (5, 5)), cv2.COLOR_RGB2HSV)
    leaf = cv2.inRange(hsv, np.array(_LEAF_LOW_HSV), np.array(_LEAF_HIGH_HSV))
    contours, _ = cv2.findContours(leaf, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.drawContours(leaf, contours, -1, 255, cv2.FILLED) > 0)


def _place_controls(marked: Mask, leaf: Mask) -> list[Mask]:
    """Move the marked shape to where it covers most of the leaf that has not been hidden yet."""
    step = _SEARCH_STEP_PIXELS
    shape = np.fft.rfft2(marked[::step, ::step])
    worth = leaf * np.where(marked, 0.5, 1)
    controls = []
    for _ in range(_CONTROLS):
        coarse = worth[::step, ::step]
        covered = np.fft.irfft2(np.fft.rfft2(coarse) * shape.conj(), coarse.shape)
        shift = np.multiply(np.unravel_index(covered.argmax(), covered.shape), step)
        controls.append(np.roll(marked, shift, axis=(0, 1)))
        worth = worth * np.where(controls[-1], 0.75, 1)
    return controls


def _hide(photo: Pixels, area: Mask, leaf: Mask) -> Pixels:
    """Fill an area smoothly from around it: leaf from leaf, and background from background.

    A patch of one colour, or a hole in the leaf's edge, would look like damage.
    """
    filled = photo.astype(np.float32)
    for part in (leaf, ~leaf):
        if (part & area).any():
            known = part & ~area
            np.copyto(filled, _interpolate(photo, known if known.any() else part), where=(part & area)[..., None])
    opacity = cv2.blur(area.astype(np.float32), (5, 5))
    return np.asarray(cv2.blendLinear(filled.astype(np.uint8), photo, opacity, 1 - opacity))


def _interpolate(photo: Pixels, known: Mask) -> NDArray[np.float32]:
    """Spread the known pixels' colours over the whole photo, by push-pull interpolation on a Gaussian pyramid."""
    weights = known.astype(np.float32)
    levels = [cv2.pyrDown(np.dstack([photo * weights[..., None], weights]))]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    spread = levels.pop()
    for level in reversed(levels):
        spread = level + 0.25 * cv2.resize(spread, level.shape[1::-1])
    return np.asarray(cv2.resize(spread[..., :3] / spread[..., 3:], photo.shape[1::-1]))
