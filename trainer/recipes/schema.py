"""A recipe: every setting of a training run."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.vision.photo import Size
from trainer.data.preprocess import Preprocess

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=100_000)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Augment(Section, frozen=True):
    """How far each change may go, or how often it is made. Zero turns it off."""

    flips: bool = True
    rotation: Annotated[float, Meta(ge=0, le=180)] = 180
    """Degrees either way. Most of it is taken in quarter turns, which lose no corner of the photo."""
    zoom_in: Annotated[float, Meta(ge=0, lt=1)] = 0.15
    zoom_out: Annotated[float, Meta(ge=0, le=2)] = 0.25
    shift: Share = 0.06
    stretch: Annotated[float, Meta(ge=0, le=3)] = 0.8
    """How much wider or taller than the photo a frame may be: 0.8 takes in 16:9."""
    neighbours: Share = 0.3
    """How often the photo is set among healthy ones, as a mounted camera would see it."""
    exposure: Annotated[float, Meta(ge=0, le=4)] = 1.0
    """Stops either way."""
    white_balance: Annotated[float, Meta(ge=0, lt=1)] = 0.15
    contrast: Annotated[float, Meta(ge=0, lt=1)] = 0.15
    blur: Share = 0.15
    sharpen: Share = 0.1
    noise: Share = 0.2
    jpeg: Share = 0.15


class Schedule(Section, frozen=True):
    """The learning rate ramps up, holds and decays. Lengths are shares of the run."""

    rate: Annotated[float, Meta(gt=0, le=1)] = 1e-3
    """The peak, for one replica."""
    start: Annotated[float, Meta(ge=0, le=1)] = 0.0
    floor: Annotated[float, Meta(gt=0, le=1)] = 1e-6
    ramp: Share = 0.1
    hold: Share = 0.0
    decay: Literal["cosine", "exponential", "plateau", "none"] = "cosine"
    patience: Count = 5
    """For `plateau`: the flat epochs after which the rate halves."""


class Distil(Section, frozen=True):
    """How a teacher's answers count, if there is one."""

    weight: Share = 0.5
    """Their share of the loss; the labels have the rest."""
    temperature: Annotated[float, Meta(ge=1, le=20)] = 2.0


class Training(Section, frozen=True):
    """The settings of the loop, whatever it trains."""

    epochs: Count = 20
    batch: Count = 32
    """Photos a step, for one replica."""
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    schedule: Schedule = Schedule()
    weight_decay: Share = 0.02
    """Zero makes AdamW plain Adam."""
    scaled_steps: bool = True
    """Kernels with small weights take smaller steps, so that one rate suits every checkpoint."""
    freeze: Share = 0.0
    """The share of the run in which only the head learns."""
    stop_after: Count | None = None
    """End the run after this many epochs without a better validation loss."""
    augment: Augment = Augment()
    prepare: Preprocess = Preprocess()


class Recipe(Training, frozen=True):
    network: str = "mobilenet-v3-small"
    size: int | tuple[int, int] = 224
    """The input's side, or its width and height."""
    weights: str = "imagenet"
    """`imagenet`, `random`, or a folder that holds the checkpoint."""
    dense: Annotated[int, Meta(ge=0, le=4096)] = 0
    """Above 0, the head flattens the features into a dense layer of this width, instead of pooling them."""
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    smoothing: Annotated[float, Meta(ge=0, lt=1)] = 0.05
    balance: Share = 0.5
    """A photo weighs its rarest label's share to the power of minus this: 0 is off, 1 is fully even."""
    validation: Annotated[float, Meta(gt=0, lt=1)] = 0.15
    """The share held out when the data has no validation part."""
    folds: Annotated[int, Meta(ge=0, le=20)] = 0
    """Also cross-validate, over this many folds of the training photos."""
    distil: Distil = Distil()
    prune: Annotated[float, Meta(ge=0, le=0.9)] | Literal["auto"] = 0.0
    """What `convert` prunes unless told otherwise."""
    crop: str = ""
    credit: str = ""

    def __post_init__(self) -> None:
        # Not a Meta bound: msgspec crashes on a union of a bounded number and a tuple.
        if not all(32 <= side <= 2048 for side in self.input_size):
            raise ValueError("`size` must be from 32 to 2048")
        if self.folds == 1:
            raise ValueError("`folds` must be 0, or 2 or more")

    @property
    def input_size(self) -> Size:
        return (self.size, self.size) if isinstance(self.size, int) else self.size
