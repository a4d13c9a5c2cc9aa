"""Importing a user's own `.keras` classifier, and checking it for a wrong label order or input range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from converter.graph.ir import Graph
from converter.graph.rewrite import rewrite
from converter.importers.keras_graph import UnsupportedNetworkError, from_keras
from converter.importers.source import (
    CLEAR_ACCURACY_GAP,
    Source,
    build_device_graph,
    describe_chance_level,
    measure_balanced_accuracy,
    predict_logits,
)
from edge.errors import DataError, ModelError
from edge.vision.card import Task
from edge.vision.photo import Size
from edge.vision.runtime import HEATMAPS, LOGITS
from trainer.backend import keras
from trainer.data.cache import drop_unreadable
from trainer.data.dataset import Dataset
from trainer.data.healthy import build_task
from trainer.data.readers.layout import guess_crop_name, read_training_data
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
"""The scale and the offset that take a pixel into each range."""
_DEFAULT_INPUT_RANGE = "0,255"
_VALIDATION_SHARE = 0.2
_MAX_TRIAL_PHOTOS = 120


@dataclass(frozen=True, kw_only=True)
class KerasOptions:
    """What a `.keras` file does not say about itself, though a run does."""

    data: Path | None
    val: Path | None
    labels: Sequence[str] | None
    """In the order of the model's outputs. The default is the data's own order."""
    input_range: str | None
    size: Size | None
    healthy: Sequence[str] | None
    no_leaf: Sequence[str] | None = None


def from_keras_file(path: Path, options: KerasOptions, *, images: Path | None = None) -> Source:
    """Import a `.keras` file, and calibrate its confidence on the validation photos. `options.data` is needed."""
    assert options.data is not None
    input_range = options.input_range or _DEFAULT_INPUT_RANGE
    train, val = read_training_data(options.data, options.val, share=_VALIDATION_SHARE, seed=0, images=images)
    labels = options.labels or train.labels
    train = drop_unreadable(train).relabel(labels)
    val = drop_unreadable(val).relabel(labels)
    model = _fix_input_size(load_keras(path), options.size)
    task = build_task(train, options.healthy, options.no_leaf)
    try:
        graph = _ensure_one_logit_per_label(build_device_graph(model, val.photos, *INPUT_RANGES[input_range]), task)
    except UnsupportedNetworkError as error:
        raise ModelError(
            f"{path} is unfit for a device: {error}. Train an edge network with `leafedge train`"
        ) from None

    mistakes = _find_mistakes(model, graph, task, train.sample(_MAX_TRIAL_PHOTOS), input_range)
    task = calibrate_task(task, predict_logits(graph, val.photos), val.targets)
    crop = guess_crop_name(options.data)
    return Source(graph, task, train, val, network=model.name, crop=crop, suspected_mistakes=tuple(mistakes))


def _fix_input_size(model: keras.Model, size: Size | None) -> keras.Model:
    shape = getattr(model, "input_shape", None)
    if not isinstance(shape, tuple) or len(shape) != 4 or shape[3] != 3:
        raise ModelError(f"the model must take RGB pictures shaped (height, width, 3), not {shape}")
    _, height, width, _ = shape
    if height is not None and width is not None:
        if size not in (None, (width, height)):
            raise ModelError(f"the model only takes {width}x{height} pictures; leave --size out")
        return model
    if size is None:
        raise ModelError("the model takes pictures of any size; give the one it was trained on, as in --size 224")
    return keras.Sequential([keras.Input((size[1], size[0], 3)), model], name=model.name)


def _ensure_one_logit_per_label(graph: Graph, task: Task) -> Graph:
    """Split a single logit into two. A two-class model often ends in one sigmoid, which stands for its second label."""
    logit_count = graph[LOGITS].channels
    if logit_count == len(task.labels):
        return graph
    head = graph[graph.outputs[-1]]
    is_binary = logit_count == 1 and len(task.labels) == 2 and not task.multi_label
    if not is_binary or head.op != "conv":
        raise DataError(
            f"the model has {logit_count} outputs, but there are {len(task.labels)} labels ({', '.join(task.labels)}); "
            "list all of its labels, in order, with --labels"
        )
    halves = np.array([-0.5, 0.5])
    graph = graph.with_nodes([replace(head, kernel=head.kernel * halves, bias=head.bias * halves)])
    outputs = (graph[name] for name in (LOGITS, HEATMAPS) if name in graph.nodes)
    return graph.with_nodes(replace(node, shape=(*node.shape[:2], 2)) for node in outputs)


def _find_mistakes(model: keras.Model, graph: Graph, task: Task, photos: Dataset, input_range: str) -> list[str]:
    """Describe each sign that the labels or the input range are wrong, with the setting that does better."""
    logits = predict_logits(graph, photos.photos)
    accuracy = measure_balanced_accuracy(logits, photos, task)
    mistakes = []

    if problem := describe_chance_level(logits, photos, task):
        mistakes.append(f"{problem}, which is how a wrong label order (--labels) or input range (--input-range) shows")

    order = _find_best_label_order(logits, photos, task)
    if measure_balanced_accuracy(logits[:, np.argsort(order)], photos, task) > accuracy + CLEAR_ACCURACY_GAP:
        names = ",".join(task.labels[index] for index in order)
        mistakes.append(f"the labels look out of order: the model does far better with --labels {names}")

    for name, (scale, offset) in INPUT_RANGES.items():
        if name != input_range and accuracy < 1 - CLEAR_ACCURACY_GAP:
            other = _ensure_one_logit_per_label(rewrite(from_keras(model, scale=scale, offset=offset)), task)
            if (
                measure_balanced_accuracy(predict_logits(other, photos.photos), photos, task)
                > accuracy + CLEAR_ACCURACY_GAP
            ):
                mistakes.append(f"the input range looks wrong: the model does far better with --input-range={name}")
    return mistakes


def _find_best_label_order(logits: NDArray, photos: Dataset, task: Task) -> NDArray[np.intp]:
    """Match each output with the label that it follows most closely, by the Hungarian method."""
    scores = tally_logits(logits, photos.targets, task).scores
    covariance = (scores - scores.mean(axis=0)).T @ photos.targets
    _, labels = linear_sum_assignment(covariance, maximize=True)
    return np.asarray(labels)
