"""The card inside a model file, which holds all that a device needs to know beside the network itself."""

import math
from typing import Annotated, Literal

import msgspec

from edge.config.models import Strictness
from edge.config.scan import WHOLE_PHOTO, Extent
from edge.vision.framing import Fit, Framing
from edge.vision.photo import Size

CARD_FORMAT = 3
CANOPY_LEAVES_ACROSS = 1.9
"""A picture is a canopy if this many close-ups would fit across it."""
ONLY_ALARMS = (
    "none of the labels means healthy, so this model calls every leaf diseased and a device raises no disease "
    "alert from it; "
    "add photos of healthy leaves, and train again"
)
"""What every command says of a task that `can_only_alarm`."""

Marks = Literal["lesions", "grad_cam", "none"]
"""How a label is marked on a photo: by the fine lesion map, by plain Grad-CAM, or not at all."""


class Task(msgspec.Struct, frozen=True, kw_only=True):
    """What a network's outputs mean."""

    labels: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    multi_label: bool = False
    healthy: tuple[str, ...] = ()
    """The labels that mean no disease. A data set may have none."""
    background: tuple[str, ...] = ()
    """The labels that mean that the picture shows no leaf."""
    temperature: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    """Temperature scaling: logits are divided by this, so that a confidence of 0.9 is right nine times in ten."""
    thresholds: tuple[float, ...] = ()
    """Multi-label only: the score from which each label counts as found."""

    def __post_init__(self) -> None:
        if not set(self.healthy) <= set(self.labels):
            raise ValueError(f"the healthy labels {self.healthy} are not all among the labels")
        if not set(self.background) <= set(self.labels) - set(self.healthy):
            raise ValueError(f"the background labels {self.background} are healthy labels, or are no labels at all")
        if not self.diseases:
            raise ValueError("no label is a disease")
        if len(self.thresholds) != (len(self.labels) if self.multi_label else 0):
            raise ValueError("a multi-label task needs one threshold a label, and a single-label one none")

    @property
    def diseases(self) -> list[int]:
        """The indices of the labels that are diseases."""
        return [index for index, label in enumerate(self.labels) if label not in self.healthy + self.background]

    @property
    def can_only_alarm(self) -> bool:
        """Whether every answer is a disease, because the model must pick one label and none means healthy."""
        return not self.multi_label and not self.healthy


class OodLimits(msgspec.Struct, frozen=True):
    """The largest scores of the out-of-distribution detector with which a picture is still answered."""

    distance: float
    doubt: float
    healthy_doubt: float
    """The limit for the answer `healthy`. It is tighter, since a disease that passes for healthy goes untreated."""


class Checks(msgspec.Struct, frozen=True, kw_only=True):
    """The limits past which a picture is declined, and a scan's guard against false alarms.

    The defaults decline nothing; `convert` fits them. Each `name` is the field's key in `card.json`.
    """

    min_pixels: int = msgspec.field(default=0, name="fewest_pixels")
    min_brightness: float = msgspec.field(default=0.0, name="darkest")
    max_brightness: float = msgspec.field(default=255.0, name="brightest")
    min_sharpness: float = msgspec.field(default=0.0, name="softest")
    """The least `Quality.sharpness` that is not blurred."""
    min_colourfulness: float = 0.0
    min_green_ratio: float = 0.0
    ood_limits: dict[Strictness, OodLimits] = {}
    strictness: Strictness = "normal"
    """Which of the `ood_limits` apply, unless the owner chooses others."""
    max_tile_distance: float = 1.25
    """A scan's tile cuts through leaves at random, so it has a limit of its own."""
    canopy_leaves_across: float = CANOPY_LEAVES_ACROSS
    max_canopy_distance: float = 1.0
    """The limit for many tiles together, as a multiple of that for one."""
    max_place_doubt: float = 0.0
    """How far the doubt about a place in a scan may exceed the limit for a close-up, which is better framed."""
    max_outbreak_doubt: float = 0.0
    """The same for the usual suspect place in a frame that shows no healthy leaves. It is not above zero."""
    min_confidence: float = msgspec.field(default=0.0, name="least_confidence")
    tile_offset: float = msgspec.field(default=0.0, name="tile_handicap")
    tile_offset_slope: float = msgspec.field(default=0.0, name="tile_tail")
    max_tile_offset: float = msgspec.field(default=100.0, name="tile_ceiling")
    label_offsets: dict[str, float] = {}
    """How much higher the threshold is for each disease that healthy leaves are taken for."""
    tile_overlap: int = 1
    """Formats 1 and 2 were fitted on overlapping tiles, which were this many times as numerous."""
    max_healthy_margin: float = 0.0
    """A scanned frame is not called healthy if a place's disease logit is more than this above its healthy one."""

    def logit_offset(self, leaf_tiles: int) -> float:
        """Return how far a scan lowers each disease's calibrated logit.

        Each tile is one more chance of a false alarm, so the offset grows with the logarithm of their number.
        """
        offset = self.tile_offset + self.tile_offset_slope * math.log(leaf_tiles * self.tile_overlap)
        return min(max(offset, 0), self.max_tile_offset)


class MeasuredAccuracy(msgspec.Struct, frozen=True, kw_only=True):
    """How the int8 file and its float model did on the same photos: the test photos, or else the validation ones."""

    photos: int
    accuracy: float
    float_accuracy: float
    untouched: bool
    """True if the photos took no part in training, nor in choosing a checkpoint or any setting."""
    overridden: tuple[str, ...] = ()
    """The checks that the file failed, if `--force` wrote it all the same."""


class TrialResult(msgspec.Struct, frozen=True, kw_only=True):
    """What the finished file said about the pictures of one of the converter's field trials."""

    name: str
    pictures: int
    wrong: float
    """The share of all the pictures that got a wrong answer. For pictures with no crop, that is any answer."""
    declined: float


class ModelCard(msgspec.Struct, frozen=True, kw_only=True):
    """A model's labels, input size, limits and origin, stored in its file as `card.json`."""

    format: int = CARD_FORMAT
    name: str
    """The crop and a digest of the network, as a diagnosis reports it."""
    crop: str
    task: Task
    input_size: Size
    fit: Fit = "stretch"
    heatmap_extent: Extent = WHOLE_PHOTO
    """The part of the network's input that the Grad-CAM grid covers."""
    lesion_extent: Extent | None = None
    """The part that the finer lesion map covers, if the network makes one."""
    marks: dict[str, Marks] = {}
    """For each disease. One that is not listed is marked by the lesion map, if there is one."""
    checks: Checks = Checks()
    network: str
    """The architecture's name."""
    pruned: float = 0.0
    """The share of the multiply-adds that pruning removed."""
    sparsity: float = 0.0
    credit: str = ""
    measured: MeasuredAccuracy | None = None
    trials: tuple[TrialResult, ...] = ()

    @property
    def framing(self) -> Framing:
        return Framing(self.input_size, self.fit)
