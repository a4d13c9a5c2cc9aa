"""What each channel of each tensor holds over the calibration photos."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from converter.graph.execute import BATCH, tensors
from converter.graph.ir import GATE, Floats, Graph
from edge.vision.photo import Pixels
from trainer.backend import tf


@dataclass(frozen=True)
class ChannelStatistics:
    """One tensor's statistics, a column a channel."""

    lows: Floats
    """A row a photo, as for `highs`."""
    highs: Floats
    mean: Floats
    deviation: Floats
    between_photos: Floats
    """The deviation of the photos' means."""

    @property
    def reach(self) -> Floats:
        return np.asarray(np.maximum(self.highs.max(axis=0), -self.lows.min(axis=0)))

    def divided(self, factors: Floats) -> "ChannelStatistics":
        return ChannelStatistics(*(values / factors for values in vars(self).values()))


Statistics = dict[str, ChannelStatistics]


def calibrate(graph: Graph, images: Pixels) -> Statistics:
    seen = defaultdict(list)
    for start in range(0, len(images), BATCH):
        for node, x in tensors(graph, images[start : start + BATCH]):
            summaries = (tf.reduce_min(x, (1, 2)), tf.reduce_max(x, (1, 2)), tf.reduce_mean(x, (1, 2)))
            seen[node.name].append(np.array([*summaries, tf.reduce_mean(x * x, (1, 2))]))
    statistics = {}
    for name, batches in seen.items():
        lows, highs, means, squares = np.concatenate(batches, axis=1)
        mean = means.mean(axis=0, dtype=np.float64)
        deviation = np.sqrt(np.maximum(squares.mean(axis=0, dtype=np.float64) - mean**2, 0))
        statistics[name] = ChannelStatistics(
            np.maximum(lows, _ignored_below(graph, name)), highs, mean, deviation, means.std(axis=0)
        )
    return statistics


def _ignored_below(graph: Graph, name: str) -> Floats | float:
    """A hard-swish gives zero for all that is below -3, so its input need not spend any range there."""
    match graph.readers[name]:
        case [gate, product] if (
            gate.pointwise and gate.clip == GATE and product.op == "mul" and product.inputs == (name, gate.name)
        ) and (gate.kernel > 0).all():
            return np.asarray(-gate.bias / gate.kernel.ravel())
    return -np.inf
