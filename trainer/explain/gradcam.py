"""Grad-CAM from real gradients, for any Keras network and any layer."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.heatmap import normalise
from edge.vision.photo import Pixels
from trainer.backend import keras, tf
from trainer.networks.hooks import capture_outputs, find_last_feature_maps, find_layer, reshape_to_grid

_BATCH_PHOTOS = 8


def compute_grad_cam(
    model: keras.Model, images: Pixels, labels: Sequence[int], layer: str | None = None
) -> NDArray[np.float32]:
    """Compute, for each image, a grid from 0 to 1 of the evidence for its label."""
    return np.stack([normalise(grid) for grid in compute_signed_cam(model, images, labels, layer)])


def compute_signed_cam(
    model: keras.Model, images: Pixels, labels: Sequence[int], layer: str | None = None
) -> list[NDArray[np.float32]]:
    """Compute Grad-CAM without its final ReLU and scaling, so that evidence against the label stays negative.

    By default it reads the last feature map. An ensemble has one for each member, and their grids are added up.
    """
    layers = [find_layer(model, layer)] if layer else find_last_feature_maps(model)
    image_shape = images.shape[1:3]
    cams = []
    for start in range(0, len(images), _BATCH_PHOTOS):
        with tf.GradientTape() as tape:
            batch = tf.cast(images[start : start + _BATCH_PHOTOS], tf.float32)
            tape.watch(batch)
            outputs, logits = capture_outputs(model, layers, batch)
            scores = tf.gather(logits, list(labels[start : start + _BATCH_PHOTOS]), batch_dims=1)
        gradients = tape.gradient(scores, outputs, unconnected_gradients="zero")
        grids_by_layer = []
        for output, gradient in zip(outputs, gradients, strict=True):
            channel_weights = tf.reduce_mean(reshape_to_grid(gradient, *image_shape), (1, 2))
            grids_by_layer.append(
                tf.einsum("nyxc,nc->nyx", reshape_to_grid(output, *image_shape), channel_weights).numpy()
            )
        cams += [sum_grids(grids) for grids in zip(*grids_by_layer, strict=True)]
    return cams


def sum_grids(grids: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
    """Add up grids over one photo at the resolution of the finest. Resizing keeps each grid's sum."""
    finest = max(grids, key=np.size)
    total = np.zeros_like(finest)
    for grid in grids:
        resized = cv2.resize(grid, finest.shape[::-1]) * (grid.size / finest.size)
        total += resized + (grid.sum() - resized.sum()) / finest.size
    return total
