"""Plain Keras layers that start from the tensors of a PyTorch checkpoint."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from edge.errors import ModelError
from trainer.backend import keras

layers = keras.layers
Tensor: TypeAlias = keras.KerasTensor
Channels = NDArray[np.intp] | slice
"""Which of a checkpoint's channels a narrower layer keeps."""

ALL = slice(None)
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406]) * 255
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225]) * 255
HEAD = "head"
"""The start of the name of every layer that goes on learning while the backbone is frozen."""
FEATURES = "features"
"""The layer that gives the last feature map."""


@dataclass(frozen=True)
class Builder:
    """Makes layers named as in the checkpoint, with its weights, or with random ones if there is none."""

    checkpoint: dict[str, NDArray] | None

    def stem(self, image: Tensor, name: str, width: int, kernel: int, *, outputs: Channels = ALL) -> Tensor:
        # Padding before normalising lets the converter fold the normalisation into this convolution exactly.
        x = normalised(layers.ZeroPadding2D(kernel // 2, name="stem_pad")(image))
        layer = layers.Conv2D(width, kernel, 2, use_bias=False, name=_plain(name))
        return self._started(layer, x, name, ALL, outputs)

    def conv(
        self,
        x: Tensor,
        name: str,
        width: int | None,
        kernel: int = 1,
        stride: int = 1,
        *,
        bias: bool = False,
        inputs: Channels = ALL,
        outputs: Channels = ALL,
    ) -> Tensor:
        """A convolution, depthwise when `width` is None."""
        padding = "same"
        if stride > 1:  # PyTorch pads both sides alike, which Keras' `same` does not at a stride.
            x, padding = layers.ZeroPadding2D(kernel // 2, name=f"{_plain(name)}_pad")(x), "valid"
        options = {"strides": stride, "padding": padding, "use_bias": bias, "name": _plain(name)}
        layer = layers.Conv2D(width, kernel, **options) if width else layers.DepthwiseConv2D(kernel, **options)
        return self._started(layer, x, name, inputs, outputs)

    def norm(self, x: Tensor, name: str, activation: str | None, *, channels: Channels = ALL) -> Tensor:
        layer = layers.BatchNormalization(momentum=0.9, epsilon=1e-5, name=_plain(name))
        x = layer(x)
        if self.checkpoint:
            parts = ("weight", "bias", "running_mean", "running_var")
            _set(layer, [self.tensor(f"{name}.{part}")[channels] for part in parts])
        return layers.Activation(activation, name=f"{_plain(name)}_act")(x) if activation else x

    def tensor(self, name: str) -> NDArray:
        if not self.checkpoint or name not in self.checkpoint:
            raise ModelError(f"the weights have no {name}, so they belong to another network")
        return self.checkpoint[name]

    def _started(self, layer: keras.Layer, x: Tensor, name: str, inputs: Channels, outputs: Channels) -> Tensor:
        x = layer(x)
        if self.checkpoint:
            axes = (2, 3, 0, 1) if isinstance(layer, layers.DepthwiseConv2D) else (2, 3, 1, 0)
            kernel = self.tensor(f"{name}.weight")[outputs][:, inputs].transpose(axes)
            _set(layer, [kernel, self.tensor(f"{name}.bias")[outputs]] if layer.use_bias else [kernel])
        return x


def normalised(image: Tensor) -> Tensor:
    return layers.Normalization(
        mean=IMAGENET_MEAN.tolist(), variance=(IMAGENET_DEVIATION**2).tolist(), name="normalise"
    )(image)


def squeeze_excite(x: Tensor, name: str, reduction: int = 16) -> Tensor:
    """A new channel gate. It starts almost fully open, or it would halve the pretrained features."""
    width = x.shape[-1]
    gate = layers.GlobalAveragePooling2D(keepdims=True, name=f"{name}_pool")(x)
    gate = layers.Conv2D(max(8, width // reduction), 1, activation="relu", name=f"{name}_reduce")(gate)
    opened = {"kernel_initializer": "zeros", "bias_initializer": keras.initializers.Constant(3.0)}
    gate = layers.Conv2D(width, 1, activation="sigmoid", name=f"{name}_expand", **opened)(gate)
    return layers.Multiply(name=name)([x, gate])


def _set(layer: keras.Layer, weights: list[NDArray]) -> None:
    if [tuple(weight.shape) for weight in layer.weights] != [weight.shape for weight in weights]:
        raise ModelError(f"the weights of {layer.name} have the wrong shape, so they belong to another network")
    layer.set_weights(weights)


def _plain(name: str) -> str:
    return name.removeprefix("features.").replace(".", "_")
