"""A trained network with all that the methods need around it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.errors import ModelError
from edge.vision.card import Task
from edge.vision.photo import Pixels
from edge.vision.resize import read_input
from trainer.backend import keras, tf
from trainer.data.preprocess import Preprocess
from trainer.evaluation.predict import input_size
from trainer.networks.keras_file import load_keras
from trainer.progress import tracked
from trainer.run import Run

Floats = NDArray[np.float32]

_BATCH_PIXELS = 10 * 224 * 224
_BLUR = 0.08
"""The blur's deviation as a share of the input's side: wide enough to wash a lesion out."""


@dataclass(frozen=True, eq=False)
class ExplainedNetwork:
    model: keras.Model
    task: Task
    training_photos: Sequence[Path]
    prepare: Preprocess = field(default_factory=Preprocess)

    @classmethod
    def of_run(cls, folder: Path) -> "ExplainedNetwork":
        if folder.suffix in (".tflite", ".keras") and not folder.is_dir():
            raise ModelError(
                f"{folder}: a model file is not enough to explain; give the run, the folder that `leafedge train` made"
            )
        run = Run(folder)
        settings = run.finished()
        return cls(load_keras(run.model), settings.task, run.photos("train").photos, settings.recipe.prepare)

    def read(self, photo: Path) -> Pixels:
        """The photo as the network sees it."""
        return self.prepare(read_input(photo, input_size(self.model)))

    def logits(self, images: NDArray) -> Floats:
        return np.asarray(self._forward(images.astype(np.float32)))

    def gradients(self, images: Floats, label: int) -> Floats:
        """Of the label's logit, by each value of each image."""
        return np.asarray(self._backward(images, label))

    def batches(self, count: int, title: str) -> Iterator[slice]:
        """So many images in batches that fit in memory at any input size, with a progress bar."""
        step = max(1, _BATCH_PIXELS // int(np.prod(input_size(self.model))))
        parts = [slice(start, start + step) for start in range(0, count, step)]
        return tracked(parts, len(parts), title)

    @cached_property
    def _forward(self) -> Callable[..., tf.Tensor]:
        return self._traced(lambda images: self.model(images, training=False))

    @cached_property
    def _backward(self) -> Callable[..., tf.Tensor]:
        return self._traced(
            lambda images, label: tf.gradients(self.model(images, training=False)[:, label], images)[0],
            tf.TensorSpec((), tf.int32),
        )

    def _traced(self, function: Callable[..., tf.Tensor], *others: tf.TensorSpec) -> Callable[..., tf.Tensor]:
        signature = [tf.TensorSpec(self.model.input_shape), *others]
        return tf.function(function, input_signature=signature, autograph=False)


def blurred(image: Pixels) -> Pixels:
    """The picture with nothing to see in it. Black would be stranger to the network than any lesion."""
    return np.asarray(cv2.GaussianBlur(image, (0, 0), _BLUR * float(np.sqrt(image[..., 0].size))))
