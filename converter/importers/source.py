"""What a conversion starts from: a float network, what its outputs mean, and photos to judge it by."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from converter.graph.execute import outputs
from converter.graph.ir import Graph
from converter.graph.rewrite import rewrite
from converter.importers.keras_graph import UnsupportedError, from_keras
from edge.errors import ModelError
from edge.vision.card import Task
from edge.vision.runtime import LOGITS
from trainer.backend import keras
from trainer.data.dataset import Dataset
from trainer.data.loader import plain_batches
from trainer.data.preprocess import Preprocess
from trainer.evaluation.predict import Predictor, predictor
from trainer.networks.keras_file import load_keras
from trainer.recipes.schema import Augment
from trainer.run import Run

MAX_WEIGHTS = 12_000_000
MAX_MULTIPLY_ADDS = 16_000_000_000
_DISTIL = "Let it teach an edge network instead: leafedge train DATA --out NEW --teacher"


@dataclass(frozen=True)
class Source:
    graph: Graph
    task: Task
    train: Dataset
    val: Dataset
    network: str
    crop: str
    credit: str = ""
    augment: Augment = field(default_factory=Augment)
    prune: float | Literal["auto"] = 0.0
    _logits: dict[Dataset, NDArray[np.float32]] = field(default_factory=dict, init=False, repr=False)

    def logits(self, photos: Dataset) -> NDArray[np.float32]:
        """The float model's answers, worked out once for each set."""
        if photos not in self._logits:
            self._logits[photos] = graph_predictor(self.graph)(photos.photos)
        return self._logits[photos]


def from_run(folder: Path) -> Source:
    run = Run(folder)
    settings, val = run.finished(), run.photos("val")
    recipe = settings.recipe
    try:
        if recipe.prepare != Preprocess():
            raise UnsupportedError("it filters photos first (`prepare`), which a device does not")
        graph = device_graph(load_keras(run.model), val.photos)
    except UnsupportedError as error:
        raise ModelError(f"{recipe.network} is unfit for a device: {error}. {_DISTIL} {folder}") from None
    return Source(
        graph=graph,
        task=settings.task,
        train=run.photos("train"),
        val=val,
        network=recipe.network,
        crop=recipe.crop,
        credit=recipe.credit,
        augment=recipe.augment,
        prune=recipe.prune,
    )


def graph_predictor(graph: Graph) -> Predictor:
    return predictor(lambda images, **_: outputs(graph, images)[LOGITS][:, 0, 0], graph.input_size)


def device_graph(
    model: keras.Model, photos: Sequence[Path], scale: NDArray | float = 1.0, offset: NDArray | float = 0.0
) -> Graph:
    """The model rewritten for a device, and shown on a few photos to give what Keras gives."""
    if model.count_params() > MAX_WEIGHTS:
        raise UnsupportedError(f"it has {model.count_params():,} weights, and the limit is {MAX_WEIGHTS:,}")
    graph = rewrite(from_keras(model, scale=scale, offset=offset))
    if graph.multiply_adds > MAX_MULTIPLY_ADDS:
        raise UnsupportedError(
            f"it takes {graph.multiply_adds:,} multiply-adds, and the limit is {MAX_MULTIPLY_ADDS:,}"
        )
    if graph[LOGITS].cells > 1:
        raise UnsupportedError("it does not end in one score for each label")
    (images,) = plain_batches(photos[:4], graph.input_size)
    theirs = np.reshape(model((images * scale + offset).astype(np.float32), training=False), (len(images), -1))
    ours = outputs(graph, images)[LOGITS][:, 0, 0]
    endings = (ours, keras.ops.softmax(ours), keras.ops.sigmoid(ours))
    if not any(np.allclose(ending, theirs, rtol=0.01, atol=0.01) for ending in endings):
        raise UnsupportedError("it uses a layer in a way that the converter does not reproduce")
    return graph
