"""Reads a layer's output from inside a model with forward hooks, however deeply the layer is nested."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np

from edge.config.loader import suggest
from edge.errors import ModelError
from trainer.backend import keras, tf
from trainer.networks.parts import FEATURES

_STRIDES = (1, 2, 4, 8, 16, 32, 64)


def list_layers(model: keras.Layer, prefix: str = "") -> dict[str, keras.Layer]:
    """Return every layer by its path: its own name or, inside another layer, `outer/inner`."""
    found = {}
    for layer in model._flatten_layers(include_self=False, recursive=False):
        if not isinstance(layer, keras.layers.InputLayer):
            found[prefix + layer.name] = layer
            # Inside attention, an output of tokens by heads would be mistaken for a grid of rows by columns.
            if not isinstance(layer, keras.layers.MultiHeadAttention):
                found |= list_layers(layer, f"{prefix}{layer.name}/")
    return found


def find_layer(model: keras.Model, name: str) -> keras.Layer:
    """Return the layer with this path, or else the last layer whose path ends with `name`."""
    layers = list_layers(model)
    matches = [layer for path, layer in layers.items() if f"/{path}".endswith(f"/{name}")]
    if not matches:
        hint = suggest(name, layers) if len(layers) < 20 else "--list-layers shows their names"
        raise ModelError(f"the network has no layer {name!r}; {hint}")
    return layers.get(name) or matches[-1]


def find_last_feature_maps(model: keras.Model) -> list[keras.Layer]:
    """Return the layer of the last feature map that the logits depend on. An ensemble has one for each member.

    In a ViT this is the input of the last block's attention, because only the class token is used after it.
    """
    by_member = {
        path.partition("/")[0]: layer for path, layer in list_layers(model).items() if layer.name in (FEATURES, "ln_1")
    }
    return list(by_member.values())


def list_spatial_layers(model: keras.Model) -> dict[str, tuple[int, int, int]]:
    """Return the rows, columns and channels of each layer whose output is a spatial grid."""
    shapes = {}
    blank = tf.zeros((2, *model.input_shape[1:]))

    def record_shape(path: str, output: Any) -> None:
        # An output without a row for each photo, such as a position embedding, does not depend on the photos.
        grid = _grid_shape(output, *blank.shape[1:3])
        if grid and grid != (1, 1) and len(output) == len(blank):
            shapes[path] = (*grid, output.shape[-1])

    with ExitStack() as hooks:
        for path, layer in list_layers(model).items():
            hooks.enter_context(forward_hook(layer, partial(record_shape, path)))
        model(blank, training=False)
    return shapes


def capture_outputs(
    model: keras.Model, layers: Sequence[keras.Layer], batch: tf.Tensor
) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Run the model once, and return the outputs of these layers and the model's own output."""
    outputs: dict[int, tf.Tensor] = {}
    with ExitStack() as hooks:
        for index, layer in enumerate(layers):
            hooks.enter_context(forward_hook(layer, partial(outputs.__setitem__, index)))
        logits = model(batch, training=False)
    return [outputs[index] for index in range(len(layers))], logits


@contextmanager
def forward_hook(layer: keras.Layer, listener: Callable[[tf.Tensor], None]) -> Iterator[None]:
    """Call `listener` with each output of the layer, for as long as the block lasts."""
    call = layer.call

    def hooked_call(*args: Any, **kwargs: Any) -> tf.Tensor:
        output = call(*args, **kwargs)
        listener(output)
        return output

    layer.call = hooked_call
    try:
        yield
    finally:
        layer.call = call


def reshape_to_grid(values: tf.Tensor, height: int, width: int) -> tf.Tensor:
    """Reshape a layer's output to (photos, rows, columns, channels). A transformer's class token is dropped."""
    if not (grid := _grid_shape(values, height, width)):
        raise ModelError("that layer's output has no places in it; --list-layers shows those that do")
    if len(values.shape) == 4:
        return values
    return tf.reshape(values[:, -np.prod(grid) :], (len(values), *grid, -1))


def _grid_shape(values: Any, height: int, width: int) -> tuple[int, int] | None:
    """Return the rows and columns of a feature map or of a sequence of patch tokens, and None for anything else."""
    shape = tuple(getattr(values, "shape", ()))
    if len(shape) == 4:
        return shape[1], shape[2]
    if len(shape) == 3:
        for stride in _STRIDES:
            rows, columns = math.ceil(height / stride), math.ceil(width / stride)
            if shape[1] - rows * columns in (0, 1):  # There may be one class token.
                return rows, columns
    return None
