"""Grad-CAM by its gradients, for any network and any layer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edge.vision.heatmap import normalise
from edge.vision.photo import Pixels
from trainer.backend import keras, tf
from trainer.tapping import as_grid, find_layer, tapped

_BATCH = 8


def grad_cam(
    model: keras.Model, images: Pixels, labels: Sequence[int], layer: str | None = None
) -> NDArray[np.float32]:
    """For each image, a grid from 0 to 1 of the evidence for its label."""
    tap, maps = find_layer(model, layer), []
    for start in range(0, len(images), _BATCH):
        seen: list[tf.Tensor] = []
        with tapped(tap, seen.append), tf.GradientTape() as tape:
            batch = tf.cast(images[start : start + _BATCH], tf.float32)
            tape.watch(batch)
            scores = tf.gather(
                model(batch, training=False), list(labels[start : start + _BATCH]), batch_dims=1
            )
        gradients = tape.gradient(scores, seen[-1], unconnected_gradients="zero")
        features, gradients = (as_grid(values, *images.shape[1:3]) for values in (seen[-1], gradients))
        maps += list(tf.reduce_sum(features * tf.reduce_mean(gradients, (1, 2), keepdims=True), -1).numpy())
    return np.stack([normalise(grid) for grid in maps])
