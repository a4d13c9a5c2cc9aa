"""Runs a float network on photos, which are read and resized as on the device."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.vision.framing import Framing
from trainer.backend import tf
from trainer.data.loader import load_inference_batches
from trainer.recipes.preprocess import Preprocess

Predictor = Callable[[Sequence[Path]], NDArray[np.float32]]


def make_predictor(network: Callable[..., tf.Tensor], framing: Framing, prepare: Preprocess | None = None) -> Predictor:
    """Return a function that gives a row of outputs for each photo. Reuse it, because tracing it is slow."""
    width, height = framing.size

    @tf.function(input_signature=[tf.TensorSpec((None, height, width, 3), tf.uint8)], autograph=False)
    def forward(images: tf.Tensor) -> tf.Tensor:
        return network(tf.cast(images, tf.float32), training=False)

    def predict(photos: Sequence[Path]) -> NDArray[np.float32]:
        batches = load_inference_batches(photos, framing, prepare or Preprocess())
        return np.concatenate([forward(batch).numpy() for batch in batches])

    return predict
