"""SE-DenseNet: DenseNet-121 with a squeeze-and-excitation gate after each dense block, whole or cut down."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trainer.networks.parts import LayerBuilder, Tensor, layers, squeeze_excite, to_layer_name

_GROWTH_CHANNELS = 32
_FULL_WIDTHS = (64, 128, 256, 512)
_FULL_BOTTLENECK = 128


@dataclass(frozen=True)
class DenseNet:
    """An SE-DenseNet. A cut-down one keeps each block's first layers, and the checkpoint's most important channels."""

    depths: tuple[int, ...]
    """The number of layers in each dense block."""
    widths: tuple[int, ...]
    """The number of channels that enter each dense block."""
    bottleneck: int
    """The number of channels inside each dense layer."""
    checkpoint: str = "timm/densenet121.ra_in1k"
    gain: float = 3.0
    """Multiplies features that are too small for a new head to learn from quickly."""

    def build_features(self, builder: LayerBuilder, image: Tensor) -> Tensor:
        channels = self._select_block_inputs(builder, 1)  # The checkpoint's index of each channel of `x`.
        x = builder.add_stem(image, "features.conv0", len(channels), 7, outputs=channels)
        x = builder.add_norm(x, "features.norm0", "relu", channels=channels)
        x = layers.MaxPooling2D(3, 2, name="pool0")(layers.ZeroPadding2D(1, name="pool0_pad")(x))
        for block, depth in enumerate(self.depths, 1):
            for index in range(depth):
                x = self._add_dense_layer(builder, x, f"features.denseblock{block}.denselayer{index + 1}", channels)
                first_new = _FULL_WIDTHS[block - 1] + _GROWTH_CHANNELS * index
                channels = np.append(channels, first_new + np.arange(_GROWTH_CHANNELS))
            x = squeeze_excite(x, f"denseblock{block}_se")
            if block < len(self.depths):
                name = f"features.transition{block}"
                next_channels = self._select_block_inputs(builder, block + 1)
                x = builder.add_norm(x, f"{name}.norm", "relu", channels=channels)
                # Pooling commutes with a 1x1 convolution, and leaves it a quarter of the work.
                x = layers.AveragePooling2D(2, name=f"transition{block}_pool")(x)
                x = builder.add_conv(x, f"{name}.conv", len(next_channels), inputs=channels, outputs=next_channels)
                channels = next_channels
        last_norm = "norm5" if len(self.depths) == len(_FULL_WIDTHS) else f"transition{len(self.depths)}.norm"
        return builder.add_norm(x, f"features.{last_norm}", "relu", channels=channels)

    def _add_dense_layer(self, builder: LayerBuilder, x: Tensor, name: str, channels: NDArray[np.intp]) -> Tensor:
        inner = _select_channels(builder, [(f"{name}.norm2", f"{name}.conv2")], _FULL_BOTTLENECK, self.bottleneck)
        y = builder.add_norm(x, f"{name}.norm1", "relu", channels=channels)
        y = builder.add_conv(y, f"{name}.conv1", len(inner), inputs=channels, outputs=inner)
        y = builder.add_norm(y, f"{name}.norm2", "relu", channels=inner)
        y = builder.add_conv(y, f"{name}.conv2", _GROWTH_CHANNELS, 3, inputs=inner)
        return layers.Concatenate(name=to_layer_name(name))([x, y])

    def _select_block_inputs(self, builder: LayerBuilder, block: int) -> NDArray[np.intp]:
        names = [f"features.denseblock{block}.denselayer{index + 1}" for index in range(self.depths[block - 1])]
        consumers = [(f"{name}.norm1", f"{name}.conv1") for name in names]
        return _select_channels(builder, consumers, _FULL_WIDTHS[block - 1], self.widths[block - 1])


def _select_channels(
    builder: LayerBuilder, consumers: list[tuple[str, str]], available: int, count: int
) -> NDArray[np.intp]:
    """Return the `count` most important of the first `available` channels, by weight magnitude.

    `consumers` names each batch norm and convolution that reads the channels.
    """
    if builder.checkpoint is None:
        return np.arange(count)
    importance = np.zeros(available)
    for norm, conv in consumers:
        conv_energy = np.square(builder.get_tensor(f"{conv}.weight")).sum(axis=(0, 2, 3))
        energy = (np.square(builder.get_tensor(f"{norm}.weight")) * conv_energy)[:available]
        importance += energy / energy.sum()
    return np.sort(np.argsort(-importance)[:count])


DENSENETS = {
    "se-densenet-lite": DenseNet(depths=(4, 8, 8), widths=(64, 128, 256), bottleneck=80),
    "se-densenet-121": DenseNet(depths=(6, 12, 24, 16), widths=_FULL_WIDTHS, bottleneck=_FULL_BOTTLENECK),
}
