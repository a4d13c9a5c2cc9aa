"""Grad-CAM by its gradients, for any network and any layer."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.heatmap import normalise
from edge.vision.photo import Pixels
from trainer.backend import keras, tf
from trainer.networks.hooks import as_grid, find_layer, last_maps, outputs_of

_BATCH = 8


def grad_cam(
    model: keras.Model, images: Pixels, labels: Sequence[int], layer: str | None = None
) -> NDArray[np.float32]:
    """For each image, a grid from 0 to 1 of the evidence for its label."""
    return np.stack([normalise(grid) for grid in signed_cam(model, images, labels, layer)])


def signed_cam(
    model: keras.Model, images: Pixels, labels: Sequence[int], layer: str | None = None
) -> list[NDArray[np.float32]]:
    """Grad-CAM before its last step, so with the evidence against the label still in it."""
    taps, maps = [find_layer(model, layer)] if layer else last_maps(model), []
    size = images.shape[1:3]
    for start in range(0, len(images), _BATCH):
        with tf.GradientTape() as tape:
            batch = tf.cast(images[start : start + _BATCH], tf.float32)
            tape.watch(batch)
            outputs, logits = outputs_of(model, taps, batch)
            scores = tf.gather(logits, list(labels[start : start + _BATCH]), batch_dims=1)
        gradients = tape.gradient(scores, outputs, unconnected_gradients="zero")
        weighted = [
            tf.einsum("nyxc,nc->nyx", as_grid(output, *size), tf.reduce_mean(as_grid(slope, *size), (1, 2)))
            for output, slope in zip(outputs, gradients, strict=True)
        ]
        maps += [summed_grids(grids) for grids in zip(*map(np.asarray, weighted), strict=True)]
    return maps


def summed_grids(grids: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
    """Grids over one photo added up on the finest of them, each keeping its total."""
    finest = max(grids, key=np.size)
    total = np.zeros_like(finest)
    for grid in grids:
        spread = cv2.resize(grid, finest.shape[::-1]) * (grid.size / finest.size)
        total += spread + (grid.sum() - spread.sum()) / finest.size
    return total
