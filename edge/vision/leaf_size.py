"""Estimating how large a frame's leaves are, which tells a close-up from a canopy."""

import math
import statistics

import numpy as np

from edge.vision.card import CANOPY_LEAVES_ACROSS
from edge.vision.model import Inference, Model
from edge.vision.photo import Pixels
from edge.vision.runtime import POOLED
from edge.vision.tiling import centre_box, tile_shape

MAX_ENLARGEMENT = 1.6
"""Leaves are too small to judge if a tile must be enlarged more than this to fill the network's input."""
MAX_ESTIMATED_ENLARGEMENT = 1.0
"""The same if the leaf size is an estimate. An enlarged tile is soft, and so passes for a nearer one."""

_CLOSE_UP_ASPECT = 2.1
"""A longer frame is covered with tiles if a scan is asked for, even if one leaf fills its shorter side."""
_TRIAL_LEAF_SIZES = (1.0, 0.7, 0.48, 0.33, 0.23, 0.16)
_TRIAL_CENTRES = ((0.5, 0.5), (0.25, 0.3), (0.75, 0.3), (0.25, 0.7), (0.75, 0.7))


def estimate_leaf_size(model: Model, frame: Pixels, whole: Inference) -> float:
    """Return about how much of the frame's shorter side one leaf takes, or 1 for a close-up.

    `whole` is the inference of the whole frame. A model file of format 1 or 2 cannot tell the size from that, so a few
    tiles of each size are tried instead.
    """
    if model.can_count_leaves:
        if not model.is_canopy(whole):
            return 1.0
        left, top, right, bottom = whole.placement.box
        width, height = model.card.input_size
        short_side = min((right - left) * width, (bottom - top) * height)
        return min(min(width, height) / model.count_leaves_across(whole) / short_side, 1.0)
    leaf_size = _try_leaf_sizes(model, frame)
    return 1.0 if leaf_size * CANOPY_LEAVES_ACROSS > 1 else leaf_size


def is_close_up(frame: Pixels, leaf_size: float) -> bool:
    return leaf_size == 1 and max(frame.shape[:2]) <= _CLOSE_UP_ASPECT * min(frame.shape[:2])


def _try_leaf_sizes(model: Model, frame: Pixels) -> float:
    """Find the tile size at which a few tiles look most like the close-ups that the model learnt from."""
    input_size = model.card.input_size
    smallest = min(input_size) / MAX_ENLARGEMENT / min(frame.shape[:2])
    leaf_sizes = [leaf_size for leaf_size in _TRIAL_LEAF_SIZES if leaf_size >= smallest]
    if len(leaf_sizes) < 2 or model.ood_detector is None:
        return 1.0
    distances = []
    for leaf_size in leaf_sizes:
        boxes = {centre_box(frame, centre, tile_shape(frame, input_size, leaf_size)) for centre in _TRIAL_CENTRES}
        features = [model.infer_tile(box.cut(frame)).outputs[POOLED] for box in boxes]
        distances.append(statistics.median_low(map(model.ood_detector.distance_to_close_ups, features)))
    weights = np.maximum(distances, 1e-3) ** -4.0  # A soft minimum, as a few tiles are a noisy sample.
    return math.exp(np.average(np.log(leaf_sizes), weights=weights))
