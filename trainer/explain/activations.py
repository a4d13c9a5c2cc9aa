"""Pictures of one layer, channel by channel: its activation maps for a photo, and its filters."""

from dataclasses import dataclass

import numpy as np

from edge.config.scan import WHOLE_PHOTO, Extent
from edge.vision.framing import Placement
from edge.vision.photo import Pixels
from trainer.backend import keras, tf
from trainer.explain import NotApplicableError
from trainer.explain.network import Floats, PhotoGrid
from trainer.networks.hooks import capture_outputs, find_layer, list_layers, reshape_to_grid

_MAX_ACTIVATION_MAPS = 16
_MAX_FILTERS = 32
_CONVOLUTIONS = (keras.layers.Conv2D, keras.layers.DepthwiseConv2D, keras.layers.SeparableConv2D)


@dataclass(frozen=True, eq=False)
class ChannelPictures:
    """Pictures of some of a layer's channels."""

    layer: str
    channel_count: int
    """How many channels the layer has in all."""
    pictures: dict[int, Floats]
    """By the channel's number."""
    extent: Extent = WHOLE_PHOTO
    """The part of the upright photo that an activation map covers."""


def compute_activation_maps(
    model: keras.Model, image: Pixels, placement: Placement, layer_name: str | None = None
) -> ChannelPictures:
    """Compute the activation maps of the channels that vary most across the photo."""
    layer = _choose_layer(model, layer_name)
    (output,), _ = capture_outputs(model, [layer], tf.cast(image[None], tf.float32))
    grid = PhotoGrid.from_input(reshape_to_grid(output, *image.shape[:2])[0].numpy(), placement)
    maps = np.moveaxis(grid.values, -1, 0)
    most_varied = np.argsort(-maps.std(axis=(1, 2)), kind="stable")[:_MAX_ACTIVATION_MAPS]
    pictures = {int(channel): maps[channel] for channel in np.sort(most_varied)}
    return ChannelPictures(layer.name, len(maps), pictures, grid.extent)


def extract_filters(model: keras.Model, layer_name: str | None = None) -> ChannelPictures:
    """Return the filters of a convolution that have the largest norms.

    A filter with three input channels is shown in colour. Any other is shown by its strongest input channel.
    """
    layer = _choose_layer(model, layer_name)
    if not isinstance(layer, _CONVOLUTIONS) or max(layer.kernel_size) == 1:
        raise NotApplicableError(
            f"{layer.name} has no filters to draw; give --layer a convolution larger than 1x1, or leave it out"
        )
    kernel = layer.weights[0].numpy()
    if not isinstance(layer, keras.layers.Conv2D):  # Each depthwise filter has one input channel.
        kernel = kernel.reshape(*layer.kernel_size, 1, -1)
    input_count, filter_count = kernel.shape[2:]
    squared_norms = np.square(kernel).sum(axis=(0, 1))
    largest = np.argsort(-squared_norms.sum(axis=0), kind="stable")[:_MAX_FILTERS]
    pictures = {}
    for channel in np.sort(largest).tolist():
        if input_count == 3:
            pictures[channel] = kernel[..., channel]
        else:
            pictures[channel] = kernel[..., squared_norms[:, channel].argmax(), channel]
    return ChannelPictures(layer.name, filter_count, pictures)


def _choose_layer(model: keras.Model, name: str | None) -> keras.Layer:
    """Find the named layer, or else the first convolution, which in a ViT is the patch embedding."""
    if name:
        return find_layer(model, name)
    return next(layer for layer in list_layers(model).values() if isinstance(layer, _CONVOLUTIONS))
