"""SE-DenseNet: DenseNet-121 with a channel gate after each dense block, whole or cut down."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trainer.networks.parts import Builder, Tensor, layers, squeeze_excite

_GROWTH = 32
_FULL_WIDTHS = (64, 128, 256, 512)
_FULL_BOTTLENECK = 128


@dataclass(frozen=True)
class DenseNet:
    """A cut-down one keeps each block's first layers, and the channels that the checkpoint leans on most."""

    depths: tuple[int, ...]
    widths: tuple[int, ...]
    """The channels that enter each block."""
    bottleneck: int
    checkpoint: str = "timm/densenet121.ra_in1k"
    gain: float = 3.0

    def features(self, build: Builder, image: Tensor) -> Tensor:
        kept = self._entering(build, 1)
        x = build.stem(image, "features.conv0", len(kept), 7, outputs=kept)
        x = build.norm(x, "features.norm0", "relu", channels=kept)
        x = layers.MaxPooling2D(3, 2, name="pool0")(layers.ZeroPadding2D(1, name="pool0_pad")(x))
        for block, depth in enumerate(self.depths, 1):
            for index in range(depth):
                x = self._layer(build, x, f"features.denseblock{block}.denselayer{index + 1}", kept)
                kept = np.append(kept, _FULL_WIDTHS[block - 1] + _GROWTH * index + np.arange(_GROWTH))
            x = squeeze_excite(x, f"denseblock{block}_se")
            if block < len(self.depths):
                name, entering = f"features.transition{block}", self._entering(build, block + 1)
                x = build.norm(x, f"{name}.norm", "relu", channels=kept)
                # Pooling commutes with a 1x1 convolution, and leaves it a quarter of the work.
                x = layers.AveragePooling2D(2, name=f"transition{block}_pool")(x)
                x, kept = (
                    build.conv(x, f"{name}.conv", len(entering), inputs=kept, outputs=entering),
                    entering,
                )
        last = "norm5" if len(self.depths) == len(_FULL_WIDTHS) else f"transition{len(self.depths)}.norm"
        return build.norm(x, f"features.{last}", "relu", channels=kept)

    def _layer(self, build: Builder, x: Tensor, name: str, kept: NDArray[np.intp]) -> Tensor:
        inner = _strongest(build, [(f"{name}.norm2", f"{name}.conv2")], _FULL_BOTTLENECK, self.bottleneck)
        y = build.norm(x, f"{name}.norm1", "relu", channels=kept)
        y = build.conv(y, f"{name}.conv1", len(inner), inputs=kept, outputs=inner)
        y = build.norm(y, f"{name}.norm2", "relu", channels=inner)
        y = build.conv(y, f"{name}.conv2", _GROWTH, 3, inputs=inner)
        return layers.Concatenate(name=name.removeprefix("features.").replace(".", "_"))([x, y])

    def _entering(self, build: Builder, block: int) -> NDArray[np.intp]:
        names = [f"features.denseblock{block}.denselayer{index + 1}" for index in range(self.depths[block - 1])]
        readers = [(f"{name}.norm1", f"{name}.conv1") for name in names]
        return _strongest(build, readers, _FULL_WIDTHS[block - 1], self.widths[block - 1])


def _strongest(build: Builder, readers: list[tuple[str, str]], among: int, count: int) -> NDArray[np.intp]:
    """The `count` of the first `among` channels that carry most into these batch norms and convolutions."""
    if build.checkpoint is None:
        return np.arange(count)
    strength = np.zeros(among)
    for norm, conv in readers:
        weights = np.square(build.tensor(f"{conv}.weight")).sum(axis=(0, 2, 3))
        carried = (np.square(build.tensor(f"{norm}.weight")) * weights)[:among]
        strength += carried / carried.sum()
    return np.sort(np.argsort(-strength)[:count])


TABLES = {
    "se-densenet-lite": DenseNet(depths=(4, 8, 8), widths=(64, 128, 256), bottleneck=80),
    "se-densenet-121": DenseNet(depths=(6, 12, 24, 16), widths=_FULL_WIDTHS, bottleneck=_FULL_BOTTLENECK),
}
