"""The card that travels inside a model file: all that a device needs to know beside the network."""

import math
from typing import Annotated

import msgspec

from edge.vision.diagnosis import WHOLE_PHOTO, Extent
from edge.vision.photo import Size

FORMAT = 1


class Task(msgspec.Struct, frozen=True, kw_only=True):
    """What a network's outputs mean."""

    labels: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    multi_label: bool = False
    healthy: tuple[str, ...] = ()
    """The labels that mean no disease. A set may have none."""
    temperature: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    """Logits are divided by this, so that a confidence of 0.9 is right nine times in ten."""
    thresholds: tuple[float, ...] = ()
    """Multi-label only: the score from which each label counts as found."""

    def __post_init__(self) -> None:
        if not set(self.healthy) <= set(self.labels):
            raise ValueError(f"the healthy labels {self.healthy} are not all among the labels")
        if not self.diseases:
            raise ValueError("no label is a disease")
        if len(self.thresholds) != (len(self.labels) if self.multi_label else 0):
            raise ValueError("a multi-label task needs one threshold a label, and a single-label one none")

    @property
    def diseases(self) -> list[int]:
        return [index for index, label in enumerate(self.labels) if label not in self.healthy]


class Checks(msgspec.Struct, frozen=True, kw_only=True):
    """Past these limits a picture is declined. The defaults decline nothing; `convert` fits them."""

    fewest_pixels: int = 0
    darkest: float = 0.0
    brightest: float = 255.0
    softest: float = 0.0
    least_confidence: float = 0.0
    tile_handicap: float = 0.0
    tile_tail: float = 0.0
    tile_ceiling: float = 100.0

    def handicap(self, tiles: int) -> float:
        """How far a scan of this many leaf tiles lowers each disease's calibrated logit."""
        return min(max(self.tile_handicap + self.tile_tail * math.log(tiles), 0), self.tile_ceiling)


class Measured(msgspec.Struct, frozen=True, kw_only=True):
    """How the int8 file and its float model did on the same validation photos."""

    photos: int
    accuracy: float
    float_accuracy: float
    untouched: bool
    """True if the photos took no part in training, nor in choosing a checkpoint or any setting."""
    overridden: tuple[str, ...] = ()
    """The checks that the file failed, when it was written all the same."""


class ModelCard(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    """The crop and a digest of the network, as a diagnosis reports it."""
    crop: str
    task: Task
    input_size: Size
    heatmap_extent: Extent = WHOLE_PHOTO
    lesion_extent: Extent | None = None
    """The same for the finer map of lesions, if the network makes one."""
    checks: Checks = Checks()
    network: str
    pruned: float = 0.0
    sparsity: float = 0.0
    credit: str = ""
    measured: Measured | None = None
