"""The schema of a recipe, which holds every setting of a training run."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.vision.framing import Fit, Framing
from edge.vision.photo import Size
from trainer.recipes.preprocess import Preprocess

MIN_SIDE_PIXELS = 32
MAX_SIDE_PIXELS = 2048

Share = Annotated[float, Meta(ge=0, le=1)]
PositiveCount = Annotated[int, Meta(ge=1, le=100_000)]


class RecipeSection(Struct, frozen=True, forbid_unknown_fields=True):
    """The base of a recipe and its sections. An unknown key is an error."""


class Augment(RecipeSection, frozen=True):
    """The strength or the probability of each random change to a training photo. Zero turns a change off."""

    flips: bool = True
    rotation: Annotated[float, Meta(ge=0, le=180)] = 180
    """The largest angle either way, in degrees. Most of it is made of quarter turns, which cut off no corner."""
    zoom_in: Annotated[float, Meta(ge=0, lt=1)] = 0.15
    zoom_out: Annotated[float, Meta(ge=0, le=2)] = 0.25
    shift: Share = 0.06
    stretch: Annotated[float, Meta(ge=0, le=3)] = 0.8
    """How much more the photo may be shrunk along one side than along the other. Most draws are far below this."""
    far: Share = 0.38
    """The probability that the photo is shown from up to about twice as far away."""
    backgrounds: Share = 0.12
    """The probability that a made-up ground replaces a plain one, and that it surrounds a photo shown from afar."""
    neighbours: Share = 0.28
    """The probability that the photo is placed among healthy ones, as a mounted camera would see it."""
    distractors: Share = 0.1
    """The probability that drawn fruit, flowers, posts or fingers appear beside the leaf."""
    exposure: Annotated[float, Meta(ge=0, le=4)] = 1.0
    """The change of exposure either way, in stops."""
    white_balance: Annotated[float, Meta(ge=0, lt=1)] = 0.15
    contrast: Annotated[float, Meta(ge=0, lt=1)] = 0.15
    shadow: Share = 0.2
    """The probability that a shadow falls on about half of the photo."""
    haze: Share = 0.15
    dusk: Share = 0.15
    blur: Share = 0.15
    sharpen: Share = 0.1
    noise: Share = 0.2
    jpeg: Share = 0.15
    outliers: Share = 0.15
    """For each photo, how many made-up pictures are added on which the network must favour no label."""


class Schedule(RecipeSection, frozen=True):
    """The learning rate warms up, holds at its peak and decays. `ramp` and `hold` are shares of the whole run."""

    rate: Annotated[float, Meta(gt=0, le=1)] = 1e-3
    """The peak learning rate for one replica."""
    start: Annotated[float, Meta(ge=0, le=1)] = 0.0
    floor: Annotated[float, Meta(gt=0, le=1)] = 1e-6
    ramp: Share = 0.1
    hold: Share = 0.0
    decay: Literal["cosine", "exponential", "plateau", "none"] = "cosine"
    patience: PositiveCount = 5
    """With `plateau`, the rate halves after this many epochs without a lower validation loss."""


class Distil(RecipeSection, frozen=True):
    """The settings of knowledge distillation, which apply when a run has a teacher."""

    weight: Share = 0.5
    """The teacher's share of the loss. The labels have the rest."""
    temperature: Annotated[float, Meta(ge=1, le=20)] = 2.0


class TrainingConfig(RecipeSection, frozen=True):
    """The settings of the training loop, which the converter's fine-tuning uses too."""

    epochs: PositiveCount = 30
    batch: PositiveCount = 16
    """The photos in one step, for one replica."""
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    schedule: Schedule = Schedule()
    weight_decay: Share = 0.02
    """Zero makes AdamW plain Adam."""
    scaled_steps: bool = True
    """Kernels with small weights take smaller steps, so that one rate suits every checkpoint."""
    freeze: Share = 0.0
    """The share of the run, from its start, in which only the head is trained."""
    stop_after: PositiveCount | None = None
    """End the run after this many epochs without a better validation loss."""
    keep: Literal["best", "last"] = "best"
    """The epoch whose weights are kept: that with the lowest validation loss, or the last."""
    augment: Augment = Augment()
    prepare: Preprocess = Preprocess()


class Recipe(TrainingConfig, frozen=True):
    """The loop's settings, together with the network, the loss and what goes into the model's card."""

    network: str = "mobilenet-v3-small"
    size: int | tuple[int, int] = 224
    """The input's side, or its width and height. If no size is given, `train` shapes this area like the photos."""
    fit: Fit = "pad"
    weights: str = "imagenet"
    """`imagenet`, `random`, or a folder that holds the checkpoint."""
    tune_filters: bool = False
    """Also train a pretrained MobileNet's first block and depthwise filters. An epoch takes half as long again."""
    dense: Annotated[int, Meta(ge=0, le=4096)] = 0
    """Above 0, the head flattens the features into a dense layer of this width, instead of pooling them."""
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    smoothing: Annotated[float, Meta(ge=0, lt=1)] = 0.05
    healthy_patches: Annotated[float, Meta(ge=0, le=10)] = 0.5
    """The weight of the loss that asks each patch of a healthy photo to look healthy, in an edge network."""
    balance: Share = 0.5
    """A photo's weight is the frequency of its rarest label to the power `-balance`. 0 is off, and 1 evens them out."""
    validation: Annotated[float, Meta(gt=0, lt=1)] = 0.15
    """The share of the photos that is held out when the data has no validation part."""
    folds: Annotated[int, Meta(ge=0, le=20)] = 0
    """Also cross-validate, over this many folds of the training photos."""
    distil: Distil = Distil()
    prune: Annotated[float, Meta(ge=0, le=0.9)] | Literal["auto"] = 0.0
    """The default for `convert --prune`."""
    crop: str = ""
    credit: str = ""

    def __post_init__(self) -> None:
        # Not a Meta bound: msgspec crashes on a union of a bounded number and a tuple.
        if not all(MIN_SIDE_PIXELS <= side <= MAX_SIDE_PIXELS for side in self.input_size):
            raise ValueError(f"`size` must be from {MIN_SIDE_PIXELS} to {MAX_SIDE_PIXELS}")
        if self.folds == 1:
            raise ValueError("`folds` must be 0, or 2 or more")

    @property
    def input_size(self) -> Size:
        return (self.size, self.size) if isinstance(self.size, int) else self.size

    @property
    def framing(self) -> Framing:
        return Framing(self.input_size, self.fit)
