"""Reading a layer's output from inside a model, however deeply it is nested."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from edge.errors import ModelError
from edge.settings import suggest
from trainer.backend import keras, tf
from trainer.networks.parts import FEATURES


def named_layers(model: keras.Layer, prefix: str = "") -> dict[str, keras.Layer]:
    """Every layer, by its own name or, inside another layer, as `outer/inner`."""
    found = {}
    for layer in model._flatten_layers(include_self=False, recursive=False):
        if not isinstance(layer, keras.layers.InputLayer):
            found[prefix + layer.name] = layer
            found |= named_layers(layer, f"{prefix}{layer.name}/")
    return found


def find_layer(model: keras.Model, name: str | None = None) -> keras.Layer:
    """The default is the last map of features that the answer depends on.

    In a ViT that is what the last block's attention reads: after it, only the class token counts.
    """
    layers = named_layers(model)
    if name is None:
        return [layer for layer in layers.values() if layer.name in (FEATURES, "ln_1")][-1]
    matches = [layer for path, layer in layers.items() if f"/{path}".endswith(f"/{name}")]
    if not matches:
        advice = suggest(name, layers) if len(layers) < 20 else "--list-layers shows their names"
        raise ModelError(f"the network has no layer {name!r}; {advice}")
    return layers.get(name) or matches[-1]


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
    """A layer's output as (photos, rows, columns, channels). A ViT's tokens are laid out, less the class token."""
    if len(values.shape) == 4:
        return values
    if len(values.shape) == 3:
        patch = round((height * width / (values.shape[1] - 1)) ** 0.5)
        return tf.reshape(values[:, 1:], (len(values), height // patch, width // patch, -1))
    raise ModelError("that layer's output has no places in it; choose one before the pooling")
