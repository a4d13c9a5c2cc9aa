"""One layer, channel by channel: its activation maps for a photo, and its filters."""

from dataclasses import dataclass

import numpy as np

from edge.vision.photo import Pixels
from trainer.backend import keras, tf
from trainer.explain.methods import Inapplicable
from trainer.explain.network import Floats
from trainer.networks.hooks import as_grid, find_layer, named_layers, outputs_of

_MOST_MAPS, _MOST_FILTERS = 16, 32
_CONVOLUTIONS = (keras.layers.Conv2D, keras.layers.DepthwiseConv2D, keras.layers.SeparableConv2D)


@dataclass(frozen=True, eq=False)
class Channels:
    layer: str
    total: int
    pictures: dict[int, Floats]
    """By the channel's number."""


def activation_maps(model: keras.Model, image: Pixels, layer: str | None = None) -> Channels:
    """The channels that vary most across the photo."""
    tap = _chosen(model, layer)
    (output,), _ = outputs_of(model, [tap], tf.cast(image[None], tf.float32))
    maps = np.moveaxis(as_grid(output, *image.shape[:2])[0].numpy(), -1, 0)
    liveliest = np.argsort(-maps.std(axis=(1, 2)), kind="stable")[:_MOST_MAPS]
    return Channels(tap.name, len(maps), {int(channel): maps[channel] for channel in np.sort(liveliest)})


def filters(model: keras.Model, layer: str | None = None) -> Channels:
    """The largest filters: in colour if they read the photo, or else by the input that each weighs most."""
    conv = _chosen(model, layer)
    if not isinstance(conv, _CONVOLUTIONS) or max(conv.kernel_size) == 1:
        raise Inapplicable(
            f"{conv.name} has no filters to draw; give --layer a convolution larger than 1x1, or leave it out"
        )
    kernel = conv.weights[0].numpy()
    if not isinstance(conv, keras.layers.Conv2D):
        kernel = kernel.reshape(*conv.kernel_size, 1, -1)
    strength = np.square(kernel).sum(axis=(0, 1))
    largest = np.argsort(-strength.sum(axis=0), kind="stable")[:_MOST_FILTERS]
    pictures = {
        int(at): kernel[..., at] if len(strength) == 3 else kernel[..., strength[:, at].argmax(), at]
        for at in np.sort(largest)
    }
    return Channels(conv.name, kernel.shape[-1], pictures)


def _chosen(model: keras.Model, name: str | None) -> keras.Layer:
    """By default the first convolution, which in a ViT embeds the patches."""
    if name:
        return find_layer(model, name)
    return next(layer for layer in named_layers(model).values() if isinstance(layer, _CONVOLUTIONS))
