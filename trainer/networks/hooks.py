"""Reading a layer's output from inside a model, however deeply it is nested."""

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


def named_layers(model: keras.Layer, prefix: str = "") -> dict[str, keras.Layer]:
    """Every layer, by its own name or, inside another layer, as `outer/inner`."""
    found = {}
    for layer in model._flatten_layers(include_self=False, recursive=False):
        if not isinstance(layer, keras.layers.InputLayer):
            found[prefix + layer.name] = layer
            # Inside attention, tokens by heads would pass for rows by columns.
            if not isinstance(layer, keras.layers.MultiHeadAttention):
                found |= named_layers(layer, f"{prefix}{layer.name}/")
    return found


def find_layer(model: keras.Model, name: str) -> keras.Layer:
    """The layer with this path, or else the last whose path ends so."""
    layers = named_layers(model)
    matches = [layer for path, layer in layers.items() if f"/{path}".endswith(f"/{name}")]
    if not matches:
        advice = suggest(name, layers) if len(layers) < 20 else "--list-layers shows their names"
        raise ModelError(f"the network has no layer {name!r}; {advice}")
    return layers.get(name) or matches[-1]


def last_maps(model: keras.Model) -> list[keras.Layer]:
    """The last map of features that the answer depends on; of an ensemble, each member's.

    In a ViT that is what the last block's attention reads: after it, only the class token counts.
    """
    by_member = {
        path.partition("/")[0]: layer for path, layer in named_layers(model).items() if layer.name in (FEATURES, "ln_1")
    }
    return list(by_member.values())


def mapped_layers(model: keras.Model) -> dict[str, tuple[int, int, int]]:
    """The rows, columns and channels of each layer whose output has places in it."""
    layers, shapes = named_layers(model), {}
    blank = tf.zeros((2, *model.input_shape[1:]))

    def measure(path: str, output: Any) -> None:
        # An output without a row for each photo, such as a position embedding, does not come from them.
        grid = _grid_shape(output, *blank.shape[1:3])
        if grid and grid != (1, 1) and len(output) == len(blank):
            shapes[path] = (*grid, output.shape[-1])

    with ExitStack() as taps:
        for path, layer in layers.items():
            taps.enter_context(tapped(layer, partial(measure, path)))
        model(blank, training=False)
    return shapes


def outputs_of(
    model: keras.Model, layers: Sequence[keras.Layer], batch: tf.Tensor
) -> tuple[list[tf.Tensor], tf.Tensor]:
    """What each of these layers gives, and what the model does."""
    seen: dict[int, tf.Tensor] = {}
    with ExitStack() as taps:
        for index, layer in enumerate(layers):
            taps.enter_context(tapped(layer, partial(seen.__setitem__, index)))
        answer = model(batch, training=False)
    return [seen[index] for index in range(len(layers))], answer


@contextmanager
def tapped(layer: keras.Layer, listener: Callable[[tf.Tensor], None]) -> Iterator[None]:
    """Show `listener` whatever the layer gives inside the block."""
    call = layer.call

    def overheard(*args: Any, **kwargs: Any) -> tf.Tensor:
        output = call(*args, **kwargs)
        listener(output)
        return output

    layer.call = overheard
    try:
        yield
    finally:
        layer.call = call


def as_grid(values: tf.Tensor, height: int, width: int) -> tf.Tensor:
    """A layer's output as (photos, rows, columns, channels). Tokens are laid out, less any class token."""
    if not (grid := _grid_shape(values, height, width)):
        raise ModelError("that layer's output has no places in it; --list-layers shows those that do")
    if len(values.shape) == 4:
        return values
    return tf.reshape(values[:, -np.prod(grid) :], (len(values), *grid, -1))


def _grid_shape(values: Any, height: int, width: int) -> tuple[int, int] | None:
    shape = tuple(getattr(values, "shape", ()))
    if len(shape) == 4:
        return shape[1], shape[2]
    if len(shape) == 3:
        for stride in _STRIDES:
            rows, columns = -(-height // stride), -(-width // stride)
            if shape[1] - rows * columns in (0, 1):
                return rows, columns
    return None
