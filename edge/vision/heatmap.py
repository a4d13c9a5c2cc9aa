"""Heat maps from the network's outputs: Grad-CAM for each label, sharpened by a finer map of lesions."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from edge.config.scan import Extent
from edge.vision.card import ModelCard
from edge.vision.runtime import HEATMAPS, LESIONS, Outputs

Grid = NDArray[np.float32]

_GRAD_CAM_FLOOR_SHARE = 0.1
"""This share of Grad-CAM's peak is added everywhere, so that a lesion shows faintly where Grad-CAM is zero."""
_LESION_FLOOR_LOGIT = 0.25
"""This is added to the lesion map, so that Grad-CAM shows faintly where no lesion is seen."""


class HeatmapBuilder:
    """Builds each label's heat map in the way that the card's `marks` choose. All have one `shape` and `extent`.

    Grad-CAM says which disease is in which part of the leaf. Multiplied by the lesion map, it says exactly where.
    """

    def __init__(self, card: ModelCard, shapes: Mapping[str, tuple[int, ...]]) -> None:
        self._marks = [card.marks.get(label, "lesions") for label in card.task.labels]
        self.extent = card.lesion_extent or card.heatmap_extent
        self.shape = shapes.get(LESIONS, shapes[HEATMAPS])[:2]
        rows, columns = self.shape
        coarse_rows, coarse_columns = shapes[HEATMAPS][:2]
        left, top, right, bottom = self.extent
        coarse_left, coarse_top, coarse_right, coarse_bottom = card.heatmap_extent
        self._upsample_rows = _interpolation_matrix(
            _cell_centres(rows, top, bottom), _cell_centres(coarse_rows, coarse_top, coarse_bottom)
        )
        self._upsample_columns = _interpolation_matrix(
            _cell_centres(columns, left, right), _cell_centres(coarse_columns, coarse_left, coarse_right)
        ).T.copy()

    def build(self, outputs: Outputs, label: int) -> Grid:
        """Build a raw heat map: a grid that is higher where the label shows more, on no fixed scale."""
        logits = outputs[HEATMAPS][..., label]
        if LESIONS not in outputs:
            return logits
        if self._marks[label] != "lesions":
            return self._upsample(logits)
        floor = _GRAD_CAM_FLOOR_SHARE * max(float(logits.max()), 1.0)
        coarse = np.maximum(logits, 0) + np.float32(floor)
        # The root keeps one glaring lesion from hiding all the others.
        sharpening = np.sqrt(outputs[LESIONS][..., 0] + np.float32(_LESION_FLOOR_LOGIT))
        return np.asarray(self._upsample(coarse) * sharpening)

    def _upsample(self, coarse: Grid) -> Grid:
        return np.asarray(self._upsample_rows.dot(coarse).dot(self._upsample_columns))


class Heatmaps(Mapping[str, Grid]):
    """Each marked label's heat map, from 0 to 1. Most are never used, so each is built when it is asked for."""

    def __init__(self, card: ModelCard, raw_heatmap: Callable[[int], Grid]) -> None:
        labels = card.task.labels
        self._indices = {label: index for index, label in enumerate(labels) if card.marks.get(label) != "none"}
        self._raw_heatmap = raw_heatmap

    def __getitem__(self, label: str) -> Grid:
        return normalise(self._raw_heatmap(self._indices[label]))

    def __contains__(self, label: object) -> bool:
        return label in self._indices

    def __iter__(self) -> Iterator[str]:
        return iter(self._indices)

    def __len__(self) -> int:
        return len(self._indices)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Grid]]]:
        return dict, (dict(self),)  # So that a Diagnosis can be pickled and copied.


def normalise(logits: Grid) -> Grid:
    """Apply Grad-CAM's last step: drop the negative values, and scale the peak to 1."""
    peak = float(logits.max())
    return np.asarray(np.maximum(logits, 0) / (peak if peak > 0 else 1), np.float32)


def find_peak(logits: Grid, extent: Extent) -> tuple[float, float]:
    """Find the grid's highest point, to a fraction of a cell, as x and y fractions of the photo."""
    rows, columns = logits.shape
    row, column = divmod(int(logits.argmax()), columns)
    left, top, right, bottom = extent
    x = left + (right - left) * _refine_peak(logits[row].tolist(), column) / columns
    y = top + (bottom - top) * _refine_peak(logits[:, column].tolist(), row) / rows
    return min(max(x, 0.0), 1.0), min(max(y, 0.0), 1.0)


def _refine_peak(line: list[float], index: int) -> float:
    """Return the top of the parabola through a cell and its two neighbours, in cells from the grid's edge."""
    if 0 < index < len(line) - 1:
        before, peak, after = line[index - 1 : index + 2]
        curvature = 2 * peak - before - after
        if curvature > 0:
            return index + 0.5 + (after - before) / (2 * curvature)
    return index + 0.5


def _cell_centres(count: int, start: float, end: float) -> NDArray[np.floating]:
    return start + (end - start) * (np.arange(count) + 0.5) / count


def _interpolation_matrix(targets: NDArray[np.floating], sources: NDArray[np.floating]) -> Grid:
    """Return the matrix that linearly interpolates values at the positions `sources` to the positions `targets`."""
    columns = [np.interp(targets, sources, unit) for unit in np.eye(len(sources))]
    return np.stack(columns, axis=1).astype(np.float32)
