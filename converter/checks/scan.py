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
from edge.vision.scan import corroborated_logits, estimate_leaf_size, infer_tiles
from trainer.data.augment import make_mosaic

_FRAMES, _COLUMNS, _ROWS = 20, 4, 3
_FEWEST_PHOTOS = 5


def fit_scan(network: Model, well: Sequence[Pixels], ill: Sequence[Pixels]) -> Checks:
    """Scan canopies of healthy leaves, and the same with one diseased leaf.

    The line goes clear of the healthy canopies, since other healthy leaves will look worse than these few,
    and most of the way to the diseased ones if there is room.
    """
    checks, rng = network.card.checks, np.random.default_rng(0)
    if min(len(well), len(ill)) < _FEWEST_PHOTOS:  # Nothing to fit on: each tile's odds are shared among them all.
        return msgspec.structs.replace(checks, tile_tail=1.0)

    def margins(sick: int) -> NDArray[np.floating]:
        leaves = [pool[int(rng.integers(len(pool)))] for pool in [well] * (_COLUMNS * _ROWS - sick) + [ill] * sick]
        frame = make_mosaic([leaves[at] for at in rng.permutation(len(leaves))], _COLUMNS, network.card.input_size, rng)
        found = infer_tiles(network, frame, estimate_leaf_size(network, frame))
        return _margins(corroborated_logits(found, network.card.task), network.card.task)

    healthy, mixed = ([margins(sick) for _ in range(frames)] for sick, frames in ((0, 2 * _FRAMES), (1, _FRAMES)))
    alarm = np.quantile([frame.max() for frame in healthy], 0.95)
    faintest = np.quantile([frame.max() for frame in mixed], 0.1)
    tiles = np.concatenate(healthy)
    knee = np.quantile(tiles, 0.95)
    tail = float((tiles[tiles >= knee] - knee).mean())  # If it is exponential, the worst of n grows as tail * ln(n).
    line = max(alarm + 1.25 * tail, alarm + 0.6 * (faintest - alarm))
    handicap = line - tail * math.log(len(tiles) / len(healthy))
    ceiling = float(max(line, faintest))  # Logits level off, so an ever higher line would end up finding nothing.
    return msgspec.structs.replace(
        checks, tile_handicap=round(float(handicap), 3), tile_tail=round(tail, 3), tile_ceiling=round(ceiling, 3)
    )


def _margins(logits: NDArray[np.float32], task: Task) -> NDArray[np.floating]:
    """For each tile, the handicap at which it would just stop counting as diseased."""
    scaled = logits / task.temperature
    if task.multi_label:
        return np.asarray((scaled - logit(task.thresholds))[:, task.diseases].max(axis=1))
    return np.asarray(scaled[:, task.diseases].max(axis=1) - np.delete(scaled, task.diseases, axis=1).max(axis=1))
