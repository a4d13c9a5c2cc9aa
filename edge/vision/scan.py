"""One verdict for a frame of many leaves."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from edge.errors import ConfigError
from edge.vision.card import Task
from edge.vision.diagnosis import WHOLE_PHOTO, Extent, Reason, Status, Tiles
from edge.vision.heatmap import Grid, HeatmapBuilder
from edge.vision.model import Inference, Model
from edge.vision.photo import Pixels
from edge.vision.quality import find_quality_fault
from edge.vision.resize import shrink
from edge.vision.runtime import LOGITS, POOLED
from edge.vision.tiling import Tiling, cover, tile_shape
from edge.vision.verdict import Finding, Verdict, judge

LEAF_SIZES = (1.0, 0.7, 0.48, 0.33, 0.23, 0.16)
"""Those that are tried when none is given."""
SMALLEST_LEAF = 0.05
_MOST_ENLARGEMENT = 1.5
_PROBES = ((0.5, 0.5), (0.2, 0.25), (0.8, 0.25), (0.2, 0.75), (0.8, 0.75), (0.35, 0.05), (0.65, 0.95))
_CLOSE_UP = 0.55
_WIDER = 1.2
"""A tile smaller than a leaf magnifies every blemish into a false alarm, so err on the large side."""
_TILE_SLACK = 1.25
"""A tile cuts through leaves at random, so it may look a little stranger than a photo."""
_FEWEST_LEAF_TILES = 0.1
"""Among the tiles of a frame with no crop in it, one or two may pass by chance."""
_CELL = 8


class _ScanSection(Protocol):
    @property
    def leaf_size(self) -> float | None: ...

    @property
    def region(self) -> Extent: ...


@dataclass(frozen=True)
class Scan:
    leaf_size: float | None = None
    """About how much of the region's shorter side one leaf takes. None works it out for each frame."""
    region: Extent = WHOLE_PHOTO

    def __post_init__(self) -> None:
        left, top, right, bottom = self.region
        if not (0 <= left <= right - 0.01 <= 0.99 and 0 <= top <= bottom - 0.01 <= 0.99):
            raise ConfigError("the region must be left, top, right, bottom as fractions from 0 to 1, like 0,0.3,1,1")
        if self.leaf_size is not None and not SMALLEST_LEAF <= self.leaf_size <= 1:
            raise ConfigError(f"the leaf size must be a fraction from {SMALLEST_LEAF} to 1")

    @classmethod
    def from_config(cls, setting: bool | _ScanSection) -> "Scan | None":
        """Turn a config's `scan` value into a `Scan`, or into None if scanning is off."""
        if isinstance(setting, bool):
            return cls() if setting else None
        return cls(setting.leaf_size, setting.region)

    def pixels_needed(self, side: int) -> int:
        left, top, right, bottom = self.region
        return math.ceil(side / (self.leaf_size or LEAF_SIZES[-1]) / min(right - left, bottom - top))


@dataclass(frozen=True)
class ScannedTiles:
    """A frame's tiles, and which of them can be judged."""

    tiling: Tiling
    looks: list[Inference]
    faults: list[Reason | None]
    leaves: list[int]

    @property
    def judged(self) -> list[int]:
        """Even a frame that is declined has scores."""
        return self.leaves or list(range(len(self.looks)))


def scan_frame(network: Model, frame: Pixels, scan: Scan) -> Finding:
    frame, region = crop_to_region(frame, scan.region)
    leaf_size = scan.leaf_size or estimate_leaf_size(network, frame)
    found = infer_tiles(network, frame, leaf_size)
    task, checks, looks, leaves = network.card.task, network.card.checks, found.looks, found.leaves
    logits = corroborated_logits(found, task)
    handicap = checks.handicap(len(logits)) if len(looks) > 1 else 0.0
    logits[:, task.diseases] -= handicap * task.temperature
    verdicts = {tile: judge(row, task) for tile, row in zip(found.judged, logits, strict=True)}
    verdict = _combined(list(verdicts.values()), task)

    declined: Status | None = None
    faults = Counter(filter(None, found.faults))
    too_few = len(leaves) < _FEWEST_LEAF_TILES * len(looks)
    if faults.total() > len(looks) / 2 and (too_few or not verdict.labels):
        declined = "poor_image"
    elif too_few:
        declined = "no_leaf"
    elif verdict.confidence < checks.least_confidence and (not verdict.labels or len(looks) == 1):
        declined = "unsure"
    reason = faults.most_common(1)[0][0] if declined == "poor_image" else None
    affected = 0 if declined else sum(bool(one.labels) for one in verdicts.values())
    tiles = Tiles(len(looks), len(leaves), affected, round(leaf_size, 3))
    if network.mapper is None:
        return Finding(verdict, declined, reason, None, region, tiles)
    evidence = partial(_stitched, network.mapper, found, verdicts)
    return Finding(verdict, declined, reason, evidence, _extent(network.mapper, found.tiling, region), tiles)


def infer_tiles(network: Model, frame: Pixels, leaf_size: float) -> ScannedTiles:
    size, mapper = network.card.input_size, network.mapper
    cell = round((mapper.extent[2] - mapper.extent[0]) * size[0] / mapper.shape[1]) if mapper else _CELL
    tiling = cover(frame, size, leaf_size, cell)
    looks = [network.look(tile) for tile in tiling.tiles()]
    pixels = round(math.prod(tile_shape(frame, size, leaf_size)))
    faults = [find_quality_fault(look.quality, pixels, network.card.checks) for look in looks]
    slack = _TILE_SLACK if len(looks) > 1 else 1.0
    leaves = [at for at, look in enumerate(looks) if not faults[at] and not network.is_strange(look, slack)]
    return ScannedTiles(tiling, looks, faults, leaves)


def corroborated_logits(found: ScannedTiles, task: Task) -> NDArray[np.float32]:
    """The judged tiles' logits, with each disease's lowered halfway to the best of the tiles that overlap it.

    A lesion shows in several tiles. A false alarm more often comes from how one tile happens to cut a leaf.
    """
    logits = np.stack([found.looks[tile].outputs[LOGITS] for tile in found.judged])
    if len(logits) == 1:
        return logits
    if not task.multi_label:  # Only differences count in a softmax, so measure every tile from its healthy logit.
        logits -= (np.delete(logits, task.diseases, axis=1) if task.healthy else logits).max(axis=1, keepdims=True)
    corners, own = np.array(found.tiling.corners)[found.judged] * found.tiling.cell, logits[:, task.diseases]
    for row, corner in enumerate(corners):
        overlapping = (np.abs(corners - corner) < found.tiling.size).all(axis=1)
        overlapping[row] = False
        if overlapping.any():
            logits[row, task.diseases] = np.minimum(own[row], (own[row] + own[overlapping].max(axis=0)) / 2)
    return logits


def crop_to_region(frame: Pixels, region: Extent) -> tuple[Pixels, Extent]:
    height, width = frame.shape[:2]
    left, top = int(region[0] * width), int(region[1] * height)
    right, bottom = math.ceil(region[2] * width), math.ceil(region[3] * height)
    return frame[top:bottom, left:right], (left / width, top / height, right / width, bottom / height)


def estimate_leaf_size(network: Model, frame: Pixels) -> float:
    """The size at which a few tiles look most like the close-ups that the model learnt from."""
    size, familiarity = network.card.input_size, network.familiarity
    smallest = min(size) / _MOST_ENLARGEMENT / min(frame.shape[:2])
    sizes = [leaf_size for leaf_size in LEAF_SIZES if leaf_size >= smallest]
    if len(sizes) < 2 or familiarity is None:
        return 1.0
    strangeness = {}
    for leaf_size in reversed(sizes):  # Each size needs fewer pixels than the one before.
        frame = shrink(frame, math.ceil(1.5 * min(size) / leaf_size * max(frame.shape[:2]) / min(frame.shape[:2])))
        width, height = map(round, tile_shape(frame, size, leaf_size))
        corners = {(round(x * (frame.shape[1] - width)), round(y * (frame.shape[0] - height))) for x, y in _PROBES}
        looks = (network.look(frame[y : y + height, x : x + width]) for x, y in corners)
        strangeness[leaf_size] = statistics.median_low(
            familiarity.from_close_ups(look.outputs[POOLED]) for look in looks
        )
    weights = np.maximum(list(strangeness.values()), 1e-3) ** -4.0  # A soft minimum, as a few tiles are a noisy sample.
    likeliest = math.exp(np.average(np.log(list(strangeness)), weights=weights))
    return 1.0 if likeliest >= _CLOSE_UP else _WIDER * likeliest


def _combined(verdicts: Sequence[Verdict], task: Task) -> Verdict:
    """A disease scores as its worst tile does, and so does health."""
    scores = {
        label: (min if label in task.healthy else max)(verdict.scores[label] for verdict in verdicts)
        for label in task.labels
    }
    labels = sorted({label for verdict in verdicts for label in verdict.labels}, key=lambda label: -scores[label])
    if labels:
        return Verdict("diseased", labels, scores[labels[0]], scores, task.labels.index(labels[0]))
    suspect = max(task.diseases, key=lambda index: scores[task.labels[index]])
    return Verdict("healthy", [], min(verdict.confidence for verdict in verdicts), scores, suspect)


def _stitched(mapper: HeatmapBuilder, found: ScannedTiles, verdicts: dict[int, Verdict], label: int) -> Grid:
    """Each tile's map at the strength of its score, so that healthy tiles paint nothing."""
    rows, columns = mapper.shape
    right, bottom = found.tiling.corners[-1]
    canvas = np.zeros((bottom + rows, right + columns), np.float32)
    for tile, verdict in verdicts.items():
        column, row = found.tiling.corners[tile]
        patch = canvas[row : row + rows, column : column + columns]
        score = list(verdict.scores.values())[label]
        np.maximum(patch, mapper.evidence(found.looks[tile].outputs, label) * score, out=patch)
    return canvas


def _extent(mapper: HeatmapBuilder, tiling: Tiling, region: Extent) -> Extent:
    """From the start of the first tile's map to the end of the last one's."""
    size, scaled = np.array(tiling.size), np.array(tiling.frame.shape[1::-1])
    first = np.array(mapper.extent[:2]) * size / scaled
    last = 1 - (1 - np.array(mapper.extent[2:])) * size / scaled
    origin, span = np.array(region[:2]), np.subtract(region[2:], region[:2])
    left, top, right, bottom = np.concatenate([origin + first * span, origin + last * span]).tolist()
    return left, top, right, bottom
