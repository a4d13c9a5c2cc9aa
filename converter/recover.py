"""Winning back what pruning, sparsity or rounding lost, by distilling from the float model."""

import math

import numpy as np

from converter.adjustable import TrainableGraph
from converter.calibrate import Statistics
from converter.execute import outputs
from converter.graph import Graph
from converter.quantize import Scales
from converter.source import Source
from edge.vision.runtime import HEATMAPS, LOGITS
from trainer.backend import tf
from trainer.loop import fit
from trainer.metrics import tally_logits
from trainer.predict import predictor
from trainer.recipe import Schedule, Training

_MAP_WEIGHT = 0.1
_BATCH = 16
_FLOAT_RATE, _INT8_RATE = 0.005, 0.001
_FLOAT_PHOTOS, _INT8_PHOTOS = 12_000, 2_500
"""About how many photos a recovery looks at, unless its epochs are given."""


def recover(
    graph: Graph, statistics: Statistics, source: Source, *, epochs: int | None, scales: Scales | None = None
) -> Graph:
    """Train `graph` toward the source's outputs. With `scales`, train it as int8 will compute it."""
    photos, rate = (_INT8_PHOTOS, _INT8_RATE) if scales else (_FLOAT_PHOTOS, _FLOAT_RATE)
    how = Training(
        epochs=epochs or math.ceil(photos / max(len(source.train), 800)),
        batch=_BATCH,
        schedule=Schedule(rate=rate, ramp=0.05),
        weight_decay=0,
        augment=source.augment,
    )
    student = TrainableGraph(graph, statistics, scales)
    title = "Fine-tuning" if scales else "Recovering"
    fit(student, _Imitation(student, source), source.train, source.task, graph.input_size, how, title=title)
    return student.adjusted()


class _Imitation:
    """Match the logits and the heat maps: the maps say far more of each photo, and must stay on the lesions."""

    def __init__(self, student: TrainableGraph, source: Source) -> None:
        self._student, self._source = student, source
        self._predict = predictor(lambda images, **_: student(images)[LOGITS][:, 0, 0], source.graph.input_size)

    def loss(self, images: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        ours, theirs = self._student(images), outputs(self._source.graph, images)
        errors = {name: tf.reduce_mean(tf.square(ours[name] - theirs[name]), (1, 2, 3)) for name in theirs}
        same = tf.argmax(ours[LOGITS], -1) == tf.argmax(theirs[LOGITS], -1)
        return errors[LOGITS] + _MAP_WEIGHT * errors.get(HEATMAPS, 0), tf.cast(same, tf.float32)

    def validate(self) -> tuple[float, float]:
        source = self._source
        logits = self._predict(source.val.photos)
        error = float(np.square(logits - source.logits(source.val)).mean())
        return error, tally_logits(logits, source.val.targets, source.task).accuracy
