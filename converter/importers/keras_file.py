"""An engineer's own `.keras` classifier as a Source, checked for the two mistakes that are easiest to make."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from converter.graph.ir import Graph
from converter.graph.rewrite import rewrite
from converter.importers.keras_graph import UnsupportedError, from_keras
from converter.importers.source import Source, device_graph, graph_predictor
from edge.errors import DataError, ModelError
from edge.vision.card import Task
from edge.vision.runtime import HEATMAPS, LOGITS
from trainer.backend import keras
from trainer.data.cache import drop_unreadable
from trainer.data.dataset import Dataset
from trainer.data.healthy import task_for
from trainer.data.readers.layout import crop_name, training_data
from trainer.evaluation.calibration import calibrate_task
from trainer.evaluation.metrics import tally_logits
from trainer.networks.keras_file import load_keras
from trainer.networks.parts import IMAGENET_DEVIATION, IMAGENET_MEAN

INPUT_RANGES: dict[str, tuple[NDArray | float, NDArray | float]] = {
    "0,255": (1.0, 0.0),
    "0,1": (1 / 255, 0.0),
    "-1,1": (1 / 127.5, -1.0),
    "imagenet": (1 / IMAGENET_DEVIATION, -IMAGENET_MEAN / IMAGENET_DEVIATION),
}
_HELD_OUT = 0.2
_TRIAL_PHOTOS = 120
_CLEARLY_BETTER = 0.1


def from_keras_file(
    path: Path,
    data: Path,
    *,
    val: Path | None = None,
    images: Path | None = None,
    input_range: str | None = None,
    labels: Sequence[str] | None = None,
    healthy: Sequence[str] | None = None,
    size: tuple[int, int] | None = None,
) -> tuple[Source, list[str]]:
    """The Source, and any signs that its labels or input range are wrong.

    `labels` are in the order of the model's outputs; the data's own order is the default.
    """
    input_range = input_range or "0,255"
    train, held = training_data(data, val, share=_HELD_OUT, seed=0, images=images)
    train, held = (drop_unreadable(part).relabelled(labels or train.labels) for part in (train, held))
    model, task = _with_fixed_size(load_keras(path), size), task_for(train, healthy)
    try:
        graph = _with_a_logit_each(device_graph(model, held.photos, *INPUT_RANGES[input_range]), task)
    except UnsupportedError as error:
        raise ModelError(
            f"{path} is unfit for a device: {error}. Train an edge network with `leafedge train`"
        ) from None

    trial = train.sample(_TRIAL_PHOTOS)
    logits = graph_predictor(graph)(trial.photos)
    skill, doubts = _skill(logits, trial, task), []
    order = _best_order(logits, trial, task)
    if _skill(logits[:, np.argsort(order)], trial, task) > skill + _CLEARLY_BETTER:
        names = ",".join(task.labels[index] for index in order)
        doubts.append(f"the labels look out of order: the model does far better with --labels {names}")
    for name, (scale, offset) in INPUT_RANGES.items():
        if name != input_range and skill < 1 - _CLEARLY_BETTER:
            other = _with_a_logit_each(rewrite(from_keras(model, scale=scale, offset=offset)), task)
            if _skill(graph_predictor(other)(trial.photos), trial, task) > skill + _CLEARLY_BETTER:
                doubts.append(f"the input range looks wrong: the model does far better with --input-range={name}")
    chance = 0.5 if task.multi_label else 1 / len(task.labels)
    if skill < chance + _CLEARLY_BETTER:
        doubts.insert(
            0,
            f"the float model is at chance level ({skill:.0%}, where guessing gives {chance:.0%}), "
            "which is how a wrong label order (--labels) or input range (--input-range) shows",
        )
    task = calibrate_task(task, graph_predictor(graph)(held.photos), held.targets)
    return Source(graph, task, train, held, network=model.name, crop=crop_name(data)), doubts


def _with_fixed_size(model: keras.Model, size: tuple[int, int] | None) -> keras.Model:
    shape = getattr(model, "input_shape", None)
    if not isinstance(shape, tuple) or len(shape) != 4 or shape[3] != 3:
        raise ModelError(f"the model must take RGB pictures shaped (height, width, 3), not {shape}")
    if None not in shape[1:3]:
        if size not in (None, (shape[2], shape[1])):
            raise ModelError(f"the model only takes {shape[2]}x{shape[1]} pictures; leave --size out")
        return model
    if size is None:
        raise ModelError("the model takes pictures of any size; give the one it was trained on, as in --size 224")
    return keras.Sequential([keras.Input((size[1], size[0], 3)), model], name=model.name)


def _with_a_logit_each(graph: Graph, task: Task) -> Graph:
    """A two-class model often ends in one sigmoid, which stands for its second label."""
    made, head = graph[LOGITS].channels, graph[graph.outputs[-1]]
    if made == len(task.labels):
        return graph
    if (made, len(task.labels), task.multi_label, head.op) != (1, 2, False, "conv"):
        raise DataError(
            f"the model has {made} outputs, but there are {len(task.labels)} labels ({', '.join(task.labels)}); "
            "list all of its labels, in order, with --labels"
        )
    halves = np.array([-0.5, 0.5])
    graph = graph.updated([replace(head, kernel=head.kernel * halves, bias=head.bias * halves)])
    ends = (graph[name] for name in (LOGITS, HEATMAPS) if name in graph.nodes)
    return graph.updated(replace(node, shape=(*node.shape[:2], 2)) for node in ends)


def _skill(logits: NDArray, photos: Dataset, task: Task) -> float:
    """Balanced accuracy, which a model cannot raise by always giving the commonest answer."""
    result = tally_logits(logits, photos.targets, task)
    counts = list(result.recalls.values())
    if task.multi_label:
        counts += replace(result, truth=~result.truth, found=~result.found).recalls.values()
    return float(np.mean([count.share for count in counts if count.total]))


def _best_order(logits: NDArray, photos: Dataset, task: Task) -> NDArray[np.intp]:
    """For each output, the label that it follows most closely."""
    scores = tally_logits(logits, photos.targets, task).scores
    return np.asarray(linear_sum_assignment((scores - scores.mean(axis=0)).T @ photos.targets, maximize=True)[1])
