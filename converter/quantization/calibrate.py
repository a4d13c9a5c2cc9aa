"""Calibration: measuring the range, mean and deviation of each channel of each tensor over a set of photos."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from converter.graph.execute import run_graph, split_batches
from converter.graph.ir import Floats, Graph
from edge.vision.photo import Pixels
from trainer.backend import tf

_SPATIAL_AXES = (1, 2)


@dataclass(frozen=True)
class ChannelStatistics:
    """One tensor's statistics, with a column for each channel."""

    lows: Floats
    """The minima, with a row for each photo. `highs` holds the maxima."""
    highs: Floats
    mean: Floats
    deviation: Floats
    between_photos: Floats
    """The deviation of the photos' means."""

    @property
    def max_magnitude(self) -> Floats:
        return np.asarray(np.maximum(self.highs.max(axis=0), -self.lows.min(axis=0)))

    def divide(self, factors: Floats) -> "ChannelStatistics":
        """Return the statistics that the channels have once each is divided by its factor."""
        return ChannelStatistics(*(values / factors for values in vars(self).values()))


Statistics = dict[str, ChannelStatistics]


def calibrate(graph: Graph, images: Pixels) -> Statistics:
    """Run the graph on the images, and return the statistics of every tensor by its name."""
    summaries = defaultdict(list)
    for batch in split_batches(images):
        for node, x in run_graph(graph, batch):
            summary = [
                tf.reduce_min(x, _SPATIAL_AXES),
                tf.reduce_max(x, _SPATIAL_AXES),
                tf.reduce_mean(x, _SPATIAL_AXES),
                tf.reduce_mean(x * x, _SPATIAL_AXES),
            ]
            summaries[node.name].append(np.array(summary))
    statistics = {}
    for name, batches in summaries.items():
        lows, highs, means, mean_squares = np.concatenate(batches, axis=1)
        mean = means.mean(axis=0, dtype=np.float64)
        deviation = np.sqrt(np.maximum(mean_squares.mean(axis=0, dtype=np.float64) - mean**2, 0))
        lows = np.maximum(lows, _lowest_useful_value(graph, name))
        statistics[name] = ChannelStatistics(lows, highs, mean, deviation, means.std(axis=0))
    return statistics


def _lowest_useful_value(graph: Graph, name: str) -> Floats | float:
    """Return the value below which a tensor needs no range. A hard-swish, for one, gives zero for all below -3."""
    readers = graph.readers[name]
    if len(readers) == 2:
        gate, product = readers
        is_hard_swish = gate.is_hard_sigmoid and product.op == "mul" and product.inputs == (name, gate.name)
        if is_hard_swish and (gate.kernel > 0).all():
            return np.asarray(-gate.bias / gate.kernel.ravel())
    return -np.inf
