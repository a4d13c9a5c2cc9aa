"""Fitting how clearly one tile must show a disease, so that a scan's many tiles do not multiply false alarms."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from edge.vision.card import Checks, Task
from edge.vision.model import Model
from edge.vision.photo import Pixels
from edge.vision.scan import corroborate_logits, estimate_leaf_size, infer_tiles
from trainer.data.augment import make_mosaic

_HEALTHY_MOSAICS = 120
"""False alarms come from a few photos, so a smaller number of mosaics often misses them."""
_DISEASED_MOSAICS = 20
_MOSAIC_COLUMNS = 4
_MOSAIC_LEAVES = 12
_MIN_PHOTOS_PER_CLASS = 5


def fit_tile_offset(model: Model, healthy: Sequence[Pixels], diseased: Sequence[Pixels]) -> Checks:
    """Return the model's checks with the scan's logit offset fitted, on mosaics with and without one diseased leaf.

    The tile threshold is set a margin above the 95th percentile of healthy mosaics, or 60% of the way to the
    diseased ones if that is higher. The margin is there because other healthy leaves will look worse than these few.
    """
    checks = model.card.checks
    if min(len(healthy), len(diseased)) < _MIN_PHOTOS_PER_CLASS:
        # With nothing to fit on, divide each tile's odds by the number of tiles, as a Bonferroni correction does.
        return msgspec.structs.replace(checks, tile_offset_slope=1.0)

    rng = np.random.default_rng(0)
    all_healthy = [healthy] * _MOSAIC_LEAVES
    one_diseased = [*all_healthy[1:], diseased]
    healthy_mosaics = [_scan_mosaic(model, all_healthy, rng) for _ in range(_HEALTHY_MOSAICS)]
    diseased_mosaics = [_scan_mosaic(model, one_diseased, rng) for _ in range(_DISEASED_MOSAICS)]
    false_alarm = np.quantile([margins.max() for margins in healthy_mosaics], 0.95)
    faintest_disease = np.quantile([margins.max() for margins in diseased_mosaics], 0.1)

    # If the healthy tiles' margins have an exponential tail, the largest of n grows as tail_scale * ln(n).
    healthy_tiles = np.concatenate(healthy_mosaics)
    tail_start = np.quantile(healthy_tiles, 0.95)
    tail_scale = float((healthy_tiles[healthy_tiles >= tail_start] - tail_start).mean())

    threshold = max(false_alarm + 1.25 * tail_scale, false_alarm + 0.6 * (faintest_disease - false_alarm))
    tiles_per_mosaic = len(healthy_tiles) / _HEALTHY_MOSAICS
    return msgspec.structs.replace(
        checks,
        tile_offset=round(float(threshold - tail_scale * math.log(tiles_per_mosaic)), 3),
        tile_offset_slope=round(tail_scale, 3),
        # Logits level off, so an ever higher threshold would end up finding nothing.
        max_tile_offset=round(float(max(threshold, faintest_disease)), 3),
    )


def _scan_mosaic(model: Model, pools: Sequence[Sequence[Pixels]], rng: np.random.Generator) -> NDArray[np.floating]:
    """Scan a mosaic of one random leaf from each pool, and return its tiles' margins."""
    leaves = [pool[int(rng.integers(len(pool)))] for pool in pools]
    shuffled = [leaves[index] for index in rng.permutation(len(leaves))]
    frame = make_mosaic(shuffled, _MOSAIC_COLUMNS, model.card.input_size, rng)
    scanned = infer_tiles(model, frame, estimate_leaf_size(model, frame))
    return _compute_margins(corroborate_logits(scanned, model.card.task), model.card.task)


def _compute_margins(logits: NDArray[np.float32], task: Task) -> NDArray[np.floating]:
    """Return for each tile the logit offset at which it would just stop counting as diseased."""
    scaled = logits / task.temperature
    if task.multi_label:
        return np.asarray((scaled - logit(task.thresholds))[:, task.diseases].max(axis=1))
    return np.asarray(scaled[:, task.diseases].max(axis=1) - np.delete(scaled, task.diseases, axis=1).max(axis=1))
