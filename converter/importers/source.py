"""`Source`, which every conversion starts from, and importing a training run as one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from converter.graph.execute import compute_outputs
from converter.graph.ir import Graph
from converter.graph.rewrite import rewrite
from converter.importers.keras_graph import UnsupportedNetworkError, from_keras
from edge.errors import ModelError
from edge.vision.card import Task
from edge.vision.photo import Pixels
from edge.vision.runtime import LOGITS
from trainer.backend import keras
from trainer.data.dataset import Dataset
from trainer.data.loader import load_inference_batches
from trainer.evaluation.predict import make_predictor
from trainer.networks.keras_file import load_keras
from trainer.recipes.preprocess import Preprocess
from trainer.recipes.schema import Augment
from trainer.run import Run

_MAX_WEIGHTS = 12_000_000
_MAX_MULTIPLY_ADDS = 16_000_000_000
_MAX_AGREEMENT_PHOTOS = 1000
_MAX_CALIBRATION_PHOTOS = 200
_IMPORT_CHECK_PHOTOS = 4


@dataclass(frozen=True)
class Source:
    """A float network, what its outputs mean, and the photos to calibrate and judge it by."""

    graph: Graph
    task: Task
    train: Dataset
    val: Dataset
    network: str
    """The architecture's name."""
    crop: str
    credit: str = ""
    augment: Augment = field(default_factory=Augment)
    prune: float | Literal["auto"] = 0.0
    """The recipe's pruning, which `--prune` overrides."""
    suspected_mistakes: tuple[str, ...] = ()
    """Signs that the labels or the input range are wrong. They count as failed checks."""
    _logits_cache: dict[Dataset, NDArray[np.float32]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def train_sample(self) -> Dataset:
        """The training photos on which an int8 file's answers are compared with the float model's."""
        return self.train.sample(_MAX_AGREEMENT_PHOTOS)

    @cached_property
    def calibration_images(self) -> Pixels:
        return self.load_images(self.train_sample.photos[:_MAX_CALIBRATION_PHOTOS])

    def load_images(self, photos: Sequence[Path]) -> Pixels:
        """Read photos into one array, at the network's input size."""
        return np.concatenate(list(load_inference_batches(photos, self.graph.input_size)))

    def float_logits(self, photos: Dataset) -> NDArray[np.float32]:
        """Return the float model's logits, which are computed once for each set of photos."""
        if photos not in self._logits_cache:
            self._logits_cache[photos] = predict_logits(self.graph, photos.photos)
        return self._logits_cache[photos]


def from_run(folder: Path) -> Source:
    """Import a finished training run."""
    run = Run(folder)
    settings = run.read_finished_settings()
    recipe = settings.recipe
    val = run.read_photos("val")
    try:
        if recipe.prepare != Preprocess():
            raise UnsupportedNetworkError("it filters photos first (`prepare`), which a device does not")
        graph = build_device_graph(load_keras(run.model), val.photos)
    except UnsupportedNetworkError as error:
        raise ModelError(
            f"{recipe.network} is unfit for a device: {error}. "
            f"Let it teach an edge network instead: leafedge train DATA --out NEW --teacher {folder}"
        ) from None
    return Source(
        graph=graph,
        task=settings.task,
        train=run.read_photos("train"),
        val=val,
        network=recipe.network,
        crop=recipe.crop,
        credit=recipe.credit,
        augment=recipe.augment,
        prune=recipe.prune,
    )


def predict_logits(graph: Graph, photos: Sequence[Path]) -> NDArray[np.float32]:
    """Run the graph in float on photo files, and return a row of logits for each."""
    predict = make_predictor(lambda images, **_: compute_outputs(graph, images)[LOGITS][:, 0, 0], graph.input_size)
    return predict(photos)


def build_device_graph(
    model: keras.Model, photos: Sequence[Path], scale: NDArray | float = 1.0, offset: NDArray | float = 0.0
) -> Graph:
    """Import and rewrite a model that takes `pixel * scale + offset`, and check on a few photos that it matches Keras.

    Raises `UnsupportedNetworkError` if it does not, or if it is too large for a device.
    """
    if model.count_params() > _MAX_WEIGHTS:
        raise UnsupportedNetworkError(f"it has {model.count_params():,} weights, and the limit is {_MAX_WEIGHTS:,}")
    graph = rewrite(from_keras(model, scale=scale, offset=offset))
    if graph.multiply_adds > _MAX_MULTIPLY_ADDS:
        raise UnsupportedNetworkError(
            f"it takes {graph.multiply_adds:,} multiply-adds, and the limit is {_MAX_MULTIPLY_ADDS:,}"
        )
    if graph[LOGITS].cells > 1:
        raise UnsupportedNetworkError("it does not end in one score for each label")
    (images,) = load_inference_batches(photos[:_IMPORT_CHECK_PHOTOS], graph.input_size)
    expected = np.reshape(model((images * scale + offset).astype(np.float32), training=False), (len(images), -1))
    logits = compute_outputs(graph, images)[LOGITS][:, 0, 0]
    # The graph ends in logits, where the model may go on to a softmax or a sigmoid.
    endings = (logits, keras.ops.softmax(logits), keras.ops.sigmoid(logits))
    if not any(np.allclose(ending, expected, rtol=0.01, atol=0.01) for ending in endings):
        raise UnsupportedNetworkError("it uses a layer in a way that the converter does not reproduce")
    return graph
