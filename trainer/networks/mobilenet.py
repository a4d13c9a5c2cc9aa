"""MobileNet V2, V3 and V4 as tables of blocks, built as flat graphs.

V3 and V4 leave out their wide layer after the pooling, so that the head is linear.
"""

from dataclasses import dataclass, replace

from trainer.networks.parts import Builder, Tensor, layers


@dataclass(frozen=True)
class Conv:
    width: int
    kernel: int = 1
    stride: int = 1
    activation: str = "relu"
    names: tuple[str, str] = ("{block}.conv", "{block}.bn1")

    def apply(self, build: Builder, x: Tensor, block: str) -> Tensor:
        conv, norm = (name.format(block=block) for name in self.names)
        return build.norm(build.conv(x, conv, self.width, self.kernel, self.stride), norm, self.activation)


@dataclass(frozen=True)
class Inverted:
    """Expand, filter each channel, gate, project. An `expanded` of 0 leaves the expansion out."""

    expanded: int
    width: int
    kernel: int = 3
    stride: int = 1
    activation: str = "relu"
    squeezed: int = 0

    def apply(self, build: Builder, x: Tensor, block: str) -> Tensor:
        y, norms = x, iter(f"{block}.bn{number}" for number in (1, 2, 3))
        if self.expanded:
            y = build.norm(build.conv(y, f"{block}.conv_pw", self.expanded), next(norms), self.activation)
        y = build.conv(y, f"{block}.conv_dw", None, self.kernel, self.stride)
        y = build.norm(y, next(norms), self.activation)
        if self.squeezed:
            name = f"{block}_se".replace(".", "_")
            gate = layers.GlobalAveragePooling2D(keepdims=True, name=f"{name}_pool")(y)
            gate = build.conv(gate, f"{block}.se.conv_reduce", self.squeezed, bias=True)
            gate = layers.ReLU(name=f"{name}_act")(gate)
            gate = build.conv(gate, f"{block}.se.conv_expand", y.shape[-1], bias=True)
            y = layers.Multiply(name=name)([y, layers.Activation("hard_sigmoid", name=f"{name}_gate")(gate)])
        y = build.conv(y, f"{block}.conv_pwl" if self.expanded else f"{block}.conv_pw", self.width)
        return _with_shortcut(x, build.norm(y, next(norms), None), block, self.stride)


@dataclass(frozen=True)
class Universal:
    """V4's block: an inverted one whose two depthwise filters are each optional (a kernel of 0)."""

    first: int
    middle: int
    expanded: int
    width: int
    stride: int = 1

    def apply(self, build: Builder, x: Tensor, block: str) -> Tensor:
        steps = (
            ("dw_start", None, self.first, 1, None),
            ("pw_exp", self.expanded, 1, 1, "relu"),
            ("dw_mid", None, self.middle, self.stride, "relu"),
            ("pw_proj", self.width, 1, 1, None),
        )
        y = x
        for part, width, kernel, stride, activation in steps:
            if kernel:
                y = build.conv(y, f"{block}.{part}.conv", width, kernel, stride)
                y = build.norm(y, f"{block}.{part}.bn", activation)
        return _with_shortcut(x, y, block, self.stride)


Block = Conv | Inverted | Universal


@dataclass(frozen=True)
class MobileNet:
    checkpoint: str
    stem: int
    activation: str
    stages: list[list[Block]]
    gain: float = 1.0
    """Brings faint features up to the size at which a new head learns quickly."""

    def features(self, build: Builder, image: Tensor) -> Tensor:
        x = build.norm(build.stem(image, "conv_stem", self.stem, 3), "bn1", self.activation)
        for stage, blocks in enumerate(self.stages):
            for index, block in enumerate(blocks):
                x = block.apply(build, x, f"blocks.{stage}.{index}")
        return x


def _with_shortcut(x: Tensor, y: Tensor, block: str, stride: int) -> Tensor:
    fits = stride == 1 and x.shape == y.shape
    return layers.Add(name=f"{block}_add".replace(".", "_"))([x, y]) if fits else y


def _v2_stage(before: int, width: int, blocks: int, stride: int) -> list[Block]:
    repeated = Inverted(6 * width, width, activation="relu6")
    return [replace(repeated, expanded=6 * before, stride=stride), *[repeated] * (blocks - 1)]


_HS = "hard_swish"

# fmt: off
TABLES = {
    "mobilenet-v2": MobileNet("timm/mobilenetv2_100.ra_in1k", 32, "relu6", [
        [Inverted(0, 16, activation="relu6")],
        _v2_stage(16, 24, 2, 2), _v2_stage(24, 32, 3, 2), _v2_stage(32, 64, 4, 2),
        _v2_stage(64, 96, 3, 1), _v2_stage(96, 160, 3, 2), _v2_stage(160, 320, 1, 1),
        [Conv(1280, activation="relu6", names=("conv_head", "bn2"))],
    ]),
    "mobilenet-v3-small": MobileNet("timm/mobilenetv3_small_100.lamb_in1k", 16, _HS, [
        [Inverted(0, 16, 3, 2, squeezed=8)],
        [Inverted(72, 24, 3, 2), Inverted(88, 24)],
        [Inverted(96, 40, 5, 2, _HS, 24), *[Inverted(240, 40, 5, 1, _HS, 64)] * 2],
        [Inverted(120, 48, 5, 1, _HS, 32), Inverted(144, 48, 5, 1, _HS, 40)],
        [Inverted(288, 96, 5, 2, _HS, 72), *[Inverted(576, 96, 5, 1, _HS, 144)] * 2],
        [Conv(576, activation=_HS)],
    ]),
    "mobilenet-v3-large": MobileNet("timm/mobilenetv3_large_100.ra_in1k", 16, _HS, [
        [Inverted(0, 16)],
        [Inverted(64, 24, 3, 2), Inverted(72, 24)],
        [Inverted(72, 40, 5, 2, squeezed=24), *[Inverted(120, 40, 5, squeezed=32)] * 2],
        [Inverted(240, 80, 3, 2, _HS), Inverted(200, 80, 3, 1, _HS), *[Inverted(184, 80, 3, 1, _HS)] * 2],
        [Inverted(480, 112, 3, 1, _HS, 120), Inverted(672, 112, 3, 1, _HS, 168)],
        [Inverted(672, 160, 5, 2, _HS, 168), *[Inverted(960, 160, 5, 1, _HS, 240)] * 2],
        [Conv(960, activation=_HS)],
    ]),
    "mobilenet-v4-small": MobileNet("timm/mobilenetv4_conv_small.e2400_r224_in1k", 32, "relu", [
        [Conv(32, 3, 2), Conv(32)],
        [Conv(96, 3, 2), Conv(64)],
        [Universal(5, 5, 192, 96, 2), *[Universal(0, 3, 192, 96)] * 4, Universal(3, 0, 384, 96)],
        [Universal(3, 3, 576, 128, 2), Universal(5, 5, 512, 128), Universal(0, 5, 512, 128),
         Universal(0, 5, 384, 128), *[Universal(0, 3, 512, 128)] * 2],
        [Conv(960)],
    ], gain=8),
}
# fmt: on
