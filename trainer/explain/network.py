"""A trained network, with the preprocessing, logits and gradients that the explanation methods need."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.config.scan import WHOLE_PHOTO, Extent
from edge.errors import ModelError
from edge.vision.card import Task
from edge.vision.framing import Fit, Framing, Placement
from edge.vision.heatmap import find_peak
from edge.vision.photo import Pixels, read_photo
from trainer.backend import keras, tf
from trainer.networks.keras_file import get_input_size, load_keras
from trainer.progress import track_progress
from trainer.recipes.preprocess import Preprocess
from trainer.run import Run

Floats = NDArray[np.float32]

_BATCH_PIXELS = 10 * 224 * 224
_BASELINE_BLUR_SHARE = 0.08
"""The standard deviation of the baseline's blur, as a share of the input's side. It is enough to erase a lesion."""


@dataclass(frozen=True, eq=False)
class PhotoGrid:
    """A grid of values that lies on the upright photo."""

    values: Floats
    extent: Extent = WHOLE_PHOTO
    """The part of the photo that the grid covers. Coarse cells may end short of the photo's edge, or beyond it."""

    @classmethod
    def from_input(cls, grid: Floats, placement: Placement) -> "PhotoGrid":
        """Lay a grid that covers the network's input back on the photo, as a device does with its heat maps."""
        return cls(placement.map_grid(grid), placement.map_extent(grid.shape))

    @property
    def peak(self) -> tuple[float, float]:
        """The highest point, as fractions of the photo's width and height."""
        return find_peak(self.values, self.extent)


@dataclass(frozen=True, eq=False)
class ExplainedNetwork:
    """A float network, its task, and the photos and filters that it was trained with."""

    model: keras.Model
    task: Task
    training_photos: Sequence[Path]
    prepare: Preprocess = field(default_factory=Preprocess)
    fit: Fit = "stretch"

    @classmethod
    def load(cls, run_folder: Path) -> "ExplainedNetwork":
        """Load the network of a finished run."""
        if run_folder.suffix in (".tflite", ".keras") and not run_folder.is_dir():
            raise ModelError(
                f"{run_folder}: a model file is not enough to explain; "
                "give the run, the folder that `leafedge train` made"
            )
        run = Run(run_folder)
        settings = run.read_finished_settings()
        return cls(
            load_keras(run.model),
            settings.task,
            run.read_photos("train").photos,
            settings.recipe.prepare,
            settings.recipe.fit,
        )

    def read_input(self, photo: Path) -> Pixels:
        """Read a photo as the network sees it: framed, and with the recipe's filters."""
        return self.read_placed_input(photo)[0]

    def read_placed_input(self, photo: Path) -> tuple[Pixels, Placement]:
        """Read a photo as the network sees it, and say where in that input the photo lies."""
        size = get_input_size(self.model)
        image, placement = Framing(size, self.fit).place(read_photo(photo, at_least=max(size)))
        return self.prepare(image), placement

    def compute_logits(self, images: NDArray) -> Floats:
        return np.asarray(self._forward(images.astype(np.float32)))

    def compute_gradients(self, images: Floats, label: int) -> Floats:
        """Compute the gradient of the label's logit with respect to each image."""
        return np.asarray(self._backward(images, label))

    def slice_batches(self, count: int, title: str) -> Iterator[slice]:
        """Divide `count` images into batches that fit in memory at any input size, and show a progress bar."""
        width, height = get_input_size(self.model)
        batch_size = max(1, _BATCH_PIXELS // (width * height))
        batches = [slice(start, start + batch_size) for start in range(0, count, batch_size)]
        return track_progress(batches, len(batches), title)

    @cached_property
    def _forward(self) -> Callable[..., tf.Tensor]:
        def forward(images: tf.Tensor) -> tf.Tensor:
            return self.model(images, training=False)

        return tf.function(forward, input_signature=[tf.TensorSpec(self.model.input_shape)], autograph=False)

    @cached_property
    def _backward(self) -> Callable[..., tf.Tensor]:
        def backward(images: tf.Tensor, label: tf.Tensor) -> tf.Tensor:
            return tf.gradients(self.model(images, training=False)[:, label], images)[0]

        signature = [tf.TensorSpec(self.model.input_shape), tf.TensorSpec((), tf.int32)]
        return tf.function(backward, input_signature=signature, autograph=False)


def make_baseline(image: Pixels) -> Pixels:
    """Blur an image until it shows no lesion, as the baseline for Integrated Gradients and LIME.

    The usual black baseline would be further from the training photos than any lesion is.
    """
    height, width = image.shape[:2]
    return np.asarray(cv2.GaussianBlur(image, (0, 0), _BASELINE_BLUR_SHARE * float(np.sqrt(height * width))))
