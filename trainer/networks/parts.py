"""Builds plain Keras layers, and initialises them from the tensors of a PyTorch checkpoint."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from edge.errors import ModelError
from trainer.backend import keras

layers = keras.layers
Tensor: TypeAlias = keras.KerasTensor
ChannelSelection = NDArray[np.intp] | slice
"""Which of a checkpoint's channels a narrower layer keeps."""

ALL_CHANNELS = slice(None)
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406]) * 255
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225]) * 255
HEAD = "head"
"""The name prefix of the head's layers, which are trained even while the backbone is frozen."""
FEATURES = "features"
"""The name of the layer that outputs the last feature map."""


@dataclass(frozen=True)
class LayerBuilder:
    """Adds layers with the names and weights of the checkpoint, or with random weights if there is none."""

    checkpoint: dict[str, NDArray] | None

    def add_stem(
        self, image: Tensor, name: str, width: int, kernel: int, *, outputs: ChannelSelection = ALL_CHANNELS
    ) -> Tensor:
        """Add the normalisation of the input, and the first convolution, which has a stride of 2."""
        # Padding before normalising lets the converter fold the normalisation into this convolution exactly.
        x = normalise_imagenet(layers.ZeroPadding2D(kernel // 2, name="stem_pad")(image))
        layer = layers.Conv2D(width, kernel, 2, use_bias=False, name=to_layer_name(name))
        return self._apply_conv(layer, x, name, ALL_CHANNELS, outputs)

    def add_conv(
        self,
        x: Tensor,
        name: str,
        width: int | None,
        kernel: int = 1,
        stride: int = 1,
        *,
        bias: bool = False,
        inputs: ChannelSelection = ALL_CHANNELS,
        outputs: ChannelSelection = ALL_CHANNELS,
    ) -> Tensor:
        """Add a convolution, which is depthwise if `width` is None.

        `inputs` and `outputs` select the checkpoint's channels, for a layer that is narrower than the checkpoint's.
        """
        padding = "same"
        if stride > 1:  # PyTorch pads both sides alike, which Keras' `same` does not at a stride.
            x = layers.ZeroPadding2D(kernel // 2, name=f"{to_layer_name(name)}_pad")(x)
            padding = "valid"
        options = {"strides": stride, "padding": padding, "use_bias": bias, "name": to_layer_name(name)}
        layer = layers.Conv2D(width, kernel, **options) if width else layers.DepthwiseConv2D(kernel, **options)
        return self._apply_conv(layer, x, name, inputs, outputs)

    def add_norm(
        self, x: Tensor, name: str, activation: str | None, *, channels: ChannelSelection = ALL_CHANNELS
    ) -> Tensor:
        """Add a batch norm, and then the activation if there is one."""
        layer = layers.BatchNormalization(momentum=0.9, epsilon=1e-5, name=to_layer_name(name))
        x = layer(x)
        if self.checkpoint:
            parts = ("weight", "bias", "running_mean", "running_var")
            _set_weights(layer, [self.get_tensor(f"{name}.{part}")[channels] for part in parts])
        return layers.Activation(activation, name=f"{to_layer_name(name)}_act")(x) if activation else x

    def get_tensor(self, name: str) -> NDArray:
        if not self.checkpoint or name not in self.checkpoint:
            raise ModelError(f"the weights have no {name}, so they belong to another network")
        return self.checkpoint[name]

    def _apply_conv(
        self, layer: keras.Layer, x: Tensor, name: str, inputs: ChannelSelection, outputs: ChannelSelection
    ) -> Tensor:
        x = layer(x)
        if self.checkpoint:
            axes = (2, 3, 0, 1) if isinstance(layer, layers.DepthwiseConv2D) else (2, 3, 1, 0)
            kernel = self.get_tensor(f"{name}.weight")[outputs][:, inputs].transpose(axes)
            _set_weights(layer, [kernel, self.get_tensor(f"{name}.bias")[outputs]] if layer.use_bias else [kernel])
        return x


def normalise_imagenet(image: Tensor) -> Tensor:
    return layers.Normalization(
        mean=IMAGENET_MEAN.tolist(), variance=(IMAGENET_DEVIATION**2).tolist(), name="normalise"
    )(image)


def squeeze_excite(x: Tensor, name: str, reduction: int = 16) -> Tensor:
    """Add a new squeeze-and-excitation gate. It starts almost fully open, or it would halve the pretrained features."""
    width = x.shape[-1]
    gate = layers.GlobalAveragePooling2D(keepdims=True, name=f"{name}_pool")(x)
    gate = layers.Conv2D(max(8, width // reduction), 1, activation="relu", name=f"{name}_reduce")(gate)
    start_open = {"kernel_initializer": "zeros", "bias_initializer": keras.initializers.Constant(3.0)}
    gate = layers.Conv2D(width, 1, activation="sigmoid", name=f"{name}_expand", **start_open)(gate)
    return layers.Multiply(name=name)([x, gate])


def _set_weights(layer: keras.Layer, weights: list[NDArray]) -> None:
    if [tuple(weight.shape) for weight in layer.weights] != [weight.shape for weight in weights]:
        raise ModelError(f"the weights of {layer.name} have the wrong shape, so they belong to another network")
    layer.set_weights(weights)


def to_layer_name(name: str) -> str:
    """Turn a PyTorch module name, such as `features.denseblock1.conv`, into a Keras layer name."""
    return name.removeprefix("features.").replace(".", "_")
