"""MobileNet V2, V3 and V4 as tables of blocks, built as flat graphs.

V3 and V4 leave out their wide layer after the pooling, so that the head is linear.
"""

from dataclasses import dataclass, replace

from trainer.backend import keras
from trainer.networks.parts import LayerBuilder, Tensor, layers, to_layer_name


@dataclass(frozen=True)
class ConvBlock:
    """A convolution with its batch norm and activation."""

    width: int
    kernel: int = 1
    stride: int = 1
    activation: str = "relu"
    names: tuple[str, str] = ("{block}.conv", "{block}.bn1")
    """The names of the convolution and the batch norm in the checkpoint."""

    def apply(self, builder: LayerBuilder, x: Tensor, block: str) -> Tensor:
        conv, norm = (name.format(block=block) for name in self.names)
        return builder.add_norm(builder.add_conv(x, conv, self.width, self.kernel, self.stride), norm, self.activation)


@dataclass(frozen=True)
class Inverted:
    """An inverted residual block: expansion, depthwise convolution, squeeze-and-excitation and projection.

    `expanded` and `squeezed` are the widths of the expansion and of the gate. A width of 0 leaves that part out.
    """

    expanded: int
    width: int
    kernel: int = 3
    stride: int = 1
    activation: str = "relu"
    squeezed: int = 0

    def apply(self, builder: LayerBuilder, x: Tensor, block: str) -> Tensor:
        y = x
        norms = iter(f"{block}.bn{number}" for number in (1, 2, 3))
        if self.expanded:
            y = builder.add_norm(builder.add_conv(y, f"{block}.conv_pw", self.expanded), next(norms), self.activation)
        y = builder.add_conv(y, f"{block}.conv_dw", None, self.kernel, self.stride)
        y = builder.add_norm(y, next(norms), self.activation)
        if self.squeezed:
            name = to_layer_name(f"{block}_se")
            gate = layers.GlobalAveragePooling2D(keepdims=True, name=f"{name}_pool")(y)
            gate = builder.add_conv(gate, f"{block}.se.conv_reduce", self.squeezed, bias=True)
            gate = layers.ReLU(name=f"{name}_act")(gate)
            gate = builder.add_conv(gate, f"{block}.se.conv_expand", y.shape[-1], bias=True)
            y = layers.Multiply(name=name)([y, layers.Activation("hard_sigmoid", name=f"{name}_gate")(gate)])
        y = builder.add_conv(y, f"{block}.conv_pwl" if self.expanded else f"{block}.conv_pw", self.width)
        return _add_shortcut(x, builder.add_norm(y, next(norms), None), block, self.stride)


@dataclass(frozen=True)
class Universal:
    """V4's universal inverted bottleneck, with two depthwise convolutions. A kernel size of 0 leaves one out."""

    first_kernel: int
    middle_kernel: int
    expanded: int
    width: int
    stride: int = 1

    def apply(self, builder: LayerBuilder, x: Tensor, block: str) -> Tensor:
        steps = (
            ("dw_start", None, self.first_kernel, 1, None),
            ("pw_exp", self.expanded, 1, 1, "relu"),
            ("dw_mid", None, self.middle_kernel, self.stride, "relu"),
            ("pw_proj", self.width, 1, 1, None),
        )
        y = x
        for part, width, kernel, stride, activation in steps:
            if kernel:
                y = builder.add_conv(y, f"{block}.{part}.conv", width, kernel, stride)
                y = builder.add_norm(y, f"{block}.{part}.bn", activation)
        return _add_shortcut(x, y, block, self.stride)


MobileNetBlock = ConvBlock | Inverted | Universal


@dataclass(frozen=True)
class MobileNet:
    """A MobileNet as a table of blocks, with the hub repository of its checkpoint."""

    checkpoint: str
    stem_width: int
    activation: str
    stages: list[list[MobileNetBlock]]
    gain: float = 1.0
    """Multiplies features that are too small for a new head to learn from quickly."""

    def build_features(self, builder: LayerBuilder, image: Tensor) -> Tensor:
        x = builder.add_norm(builder.add_stem(image, "conv_stem", self.stem_width, 3), "bn1", self.activation)
        for stage, blocks in enumerate(self.stages):
            for index, block in enumerate(blocks):
                x = block.apply(builder, x, f"blocks.{stage}.{index}")
        return x


def list_generic_filters(model: keras.Model) -> list[keras.Variable]:
    """List the weights of a pretrained MobileNet that suit any crop: its first block, and its depthwise kernels.

    They are a few percent of the weights, yet their gradients take two fifths of a training step on a CPU.
    """
    first_block = ("conv_stem", "bn1", "blocks_0_")
    generic = [
        layer
        for layer in model.layers
        if isinstance(layer, layers.DepthwiseConv2D) or layer.name.startswith(first_block)
    ]
    return [weight for layer in generic for weight in layer.trainable_variables]


def _add_shortcut(x: Tensor, y: Tensor, block: str, stride: int) -> Tensor:
    same_shape = stride == 1 and x.shape == y.shape
    return layers.Add(name=to_layer_name(f"{block}_add"))([x, y]) if same_shape else y


def _v2_stage(input_width: int, width: int, blocks: int, stride: int) -> list[MobileNetBlock]:
    repeated = Inverted(6 * width, width, activation="relu6")
    return [replace(repeated, expanded=6 * input_width, stride=stride), *[repeated] * (blocks - 1)]


_HS = "hard_swish"

# fmt: off
MOBILENETS = {
    "mobilenet-v2": MobileNet("timm/mobilenetv2_100.ra_in1k", 32, "relu6", [
        [Inverted(0, 16, activation="relu6")],
        _v2_stage(16, 24, 2, 2), _v2_stage(24, 32, 3, 2), _v2_stage(32, 64, 4, 2),
        _v2_stage(64, 96, 3, 1), _v2_stage(96, 160, 3, 2), _v2_stage(160, 320, 1, 1),
        [ConvBlock(1280, activation="relu6", names=("conv_head", "bn2"))],
    ]),
    "mobilenet-v3-small": MobileNet("timm/mobilenetv3_small_100.lamb_in1k", 16, _HS, [
        [Inverted(0, 16, 3, 2, squeezed=8)],
        [Inverted(72, 24, 3, 2), Inverted(88, 24)],
        [Inverted(96, 40, 5, 2, _HS, 24), *[Inverted(240, 40, 5, 1, _HS, 64)] * 2],
        [Inverted(120, 48, 5, 1, _HS, 32), Inverted(144, 48, 5, 1, _HS, 40)],
        [Inverted(288, 96, 5, 2, _HS, 72), *[Inverted(576, 96, 5, 1, _HS, 144)] * 2],
        [ConvBlock(576, activation=_HS)],
    ]),
    "mobilenet-v3-large": MobileNet("timm/mobilenetv3_large_100.ra_in1k", 16, _HS, [
        [Inverted(0, 16)],
        [Inverted(64, 24, 3, 2), Inverted(72, 24)],
        [Inverted(72, 40, 5, 2, squeezed=24), *[Inverted(120, 40, 5, squeezed=32)] * 2],
        [Inverted(240, 80, 3, 2, _HS), Inverted(200, 80, 3, 1, _HS), *[Inverted(184, 80, 3, 1, _HS)] * 2],
        [Inverted(480, 112, 3, 1, _HS, 120), Inverted(672, 112, 3, 1, _HS, 168)],
        [Inverted(672, 160, 5, 2, _HS, 168), *[Inverted(960, 160, 5, 1, _HS, 240)] * 2],
        [ConvBlock(960, activation=_HS)],
    ]),
    "mobilenet-v4-small": MobileNet("timm/mobilenetv4_conv_small.e2400_r224_in1k", 32, "relu", [
        [ConvBlock(32, 3, 2), ConvBlock(32)],
        [ConvBlock(96, 3, 2), ConvBlock(64)],
        [Universal(5, 5, 192, 96, 2), *[Universal(0, 3, 192, 96)] * 4, Universal(3, 0, 384, 96)],
        [Universal(3, 3, 576, 128, 2), Universal(5, 5, 512, 128), Universal(0, 5, 512, 128),
         Universal(0, 5, 384, 128), *[Universal(0, 3, 512, 128)] * 2],
        [ConvBlock(960)],
    ], gain=8),
}
# fmt: on
