"""Scores a model's heat maps against a set's boxes, by the pointing game and by the share of heat in the boxes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.config.scan import Extent
from edge.vision.card import Task
from edge.vision.heatmap import find_peak
from trainer.data.dataset import Dataset, find_label
from trainer.evaluation.metrics import Proportion

_SAMPLE_POINTS = 200
"""Heat and area are measured at this many points along each side of the photo."""
_BATCH_PHOTOS = 32


class PlacedHeatmap(NamedTuple):
    """A heat map, with the part of the upright photo that its cells cover."""

    grid: NDArray[np.float32]
    extent: Extent


HeatmapFunction = Callable[[Sequence[Path], Sequence[int]], Sequence[PlacedHeatmap | None]]
"""Takes photos and a label's index for each, and returns those labels' heat maps, or None for a label with none."""


@dataclass(frozen=True)
class BoxScore:
    """How well the heat maps of one disease, or of all, agree with its boxes."""

    hits: Proportion
    """The heat maps whose peak lies in a box of their disease. A missing or blank map is a miss."""
    heat_in_boxes: float
    """The mean share of a map's heat that lies in the boxes."""
    chance: float
    """The mean share of the photo that the boxes cover, which a map drawn at random would score on both."""
    without_map: int

    def to_dict(self) -> dict[str, Any]:
        return {
            "maps": self.hits.total,
            "peak_in_box": self.hits.share,
            "peak_in_box_interval": self.hits.interval,
            "heat_in_boxes": self.heat_in_boxes,
            "chance": self.chance,
            "without_map": self.without_map,
        }


@dataclass(frozen=True)
class Localisation:
    overall: BoxScore
    by_label: dict[str, BoxScore]

    def to_dict(self) -> dict[str, Any]:
        return self.overall.to_dict() | {"labels": {label: score.to_dict() for label, score in self.by_label.items()}}


class _MapScore(NamedTuple):
    hit: bool
    heat: float
    area: float
    has_map: bool


def score_heatmaps(photos: Dataset, task: Task, compute_heatmaps: HeatmapFunction) -> Localisation | None:
    """Score the heat map of each disease that a photo has boxes of, whatever the model answered. None if none has."""
    extents: dict[tuple[int, int], list[Extent]] = defaultdict(list)
    for row, boxes in enumerate(photos.boxes):
        for box in boxes or ():
            label = find_label(box.label, task.labels)
            if label and (column := task.labels.index(label)) in task.diseases and photos.targets[row, column]:
                extents[row, column].append(box.extent)
    if not extents:
        return None

    cells = list(extents)
    scores = defaultdict(list)
    for start in range(0, len(cells), _BATCH_PHOTOS):
        batch = cells[start : start + _BATCH_PHOTOS]
        heatmaps = compute_heatmaps([photos.photos[row] for row, _ in batch], [column for _, column in batch])
        for (row, column), heatmap in zip(batch, heatmaps, strict=True):
            scores[column].append(_score_map(heatmap, extents[row, column]))
    return Localisation(
        _average([score for label_scores in scores.values() for score in label_scores]),
        {task.labels[column]: _average(scores[column]) for column in sorted(scores)},
    )


def _score_map(heatmap: PlacedHeatmap | None, boxes: Sequence[Extent]) -> _MapScore:
    points = (np.arange(_SAMPLE_POINTS) + 0.5) / _SAMPLE_POINTS
    in_boxes = np.zeros((_SAMPLE_POINTS, _SAMPLE_POINTS), bool)
    for left, top, right, bottom in boxes:
        in_boxes |= np.outer((top <= points) & (points <= bottom), (left <= points) & (points <= right))
    area = float(in_boxes.mean())
    heat = None if heatmap is None else _sample_grid(heatmap, points)
    if heatmap is None or heat is None or heat.sum() <= 0:
        return _MapScore(False, 0.0, area, has_map=False)
    x, y = find_peak(heatmap.grid, heatmap.extent)
    hit = any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in boxes)
    return _MapScore(hit, float(heat[in_boxes].sum() / heat.sum()), area, has_map=True)


def _sample_grid(heatmap: PlacedHeatmap, points: NDArray[np.floating]) -> NDArray[np.float32]:
    """Return the heat of the cell under each point of the photo, and zero where the grid does not reach."""
    left, top, right, bottom = heatmap.extent
    height, width = heatmap.grid.shape
    rows = np.floor((points - top) / (bottom - top) * height).clip(-1, height).astype(int)
    columns = np.floor((points - left) / (right - left) * width).clip(-1, width).astype(int)
    return np.pad(heatmap.grid, 1)[np.ix_(rows + 1, columns + 1)]


def _average(scores: Sequence[_MapScore]) -> BoxScore:
    hits, heat, area, has_map = np.array(scores, float).T
    return BoxScore(
        Proportion(int(hits.sum()), len(scores)), float(heat.mean()), float(area.mean()), int((has_map == 0).sum())
    )
