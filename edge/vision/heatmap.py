"""Heat maps from the network's outputs: Grad-CAM for each label, sharpened by a finer map of lesions."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from edge.vision.card import ModelCard
from edge.vision.diagnosis import Extent
from edge.vision.runtime import HEATMAPS, LESIONS, Outputs

Grid = NDArray[np.float32]

_ANY_LABEL = 0.1
"""A lesion still shows faintly where Grad-CAM is silent, as a share of Grad-CAM's peak."""
_NO_LESION = 0.25
"""And so does Grad-CAM where no lesion is seen, as a lesion logit."""


class HeatmapBuilder:
    """Grad-CAM says which disease is in which part of the leaf, and the lesion map says exactly where."""

    def __init__(self, card: ModelCard, shapes: Mapping[str, tuple[int, ...]]) -> None:
        self.extent = card.lesion_extent or card.heatmap_extent
        self.shape = shapes.get(LESIONS, shapes[HEATMAPS])[:2]
        coarse = shapes[HEATMAPS]
        self._down = _interpolation(self.shape[0], self.extent[1::2], coarse[0], card.heatmap_extent[1::2])
        self._across = _interpolation(self.shape[1], self.extent[::2], coarse[1], card.heatmap_extent[::2]).T.copy()

    def evidence(self, outputs: Outputs, label: int) -> Grid:
        """A grid that is higher where the label shows more, on no fixed scale."""
        logits = outputs[HEATMAPS][..., label]
        if LESIONS not in outputs:
            return logits
        floor = _ANY_LABEL * max(float(logits.max()), 1.0)
        coarse = np.maximum(logits, 0) + np.float32(floor)
        # The root keeps one glaring lesion from hiding all the others.
        sharpening = np.sqrt(outputs[LESIONS][..., 0] + np.float32(_NO_LESION))
        return np.asarray(self._down.dot(coarse).dot(self._across) * sharpening)


class Heatmaps(Mapping[str, Grid]):
    """Each label's heat map, from 0 to 1. Most are never looked at, so each is made when it is asked for."""

    def __init__(self, labels: Sequence[str], evidence: Callable[[int], Grid]) -> None:
        self._labels, self._evidence = labels, evidence

    def __getitem__(self, label: str) -> Grid:
        if label not in self._labels:
            raise KeyError(label)
        return normalise(self._evidence(self._labels.index(label)))

    def __iter__(self) -> Iterator[str]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Grid]]]:
        return dict, (dict(self),)  # So that a Diagnosis can be pickled and copied.


def normalise(logits: Grid) -> Grid:
    """Grad-CAM's last step: keep the evidence for the label, with the strongest as 1."""
    peak = float(logits.max())
    return np.asarray(np.maximum(logits, 0) / (peak if peak > 0 else 1), np.float32)


def find_peak(logits: Grid, extent: Extent) -> tuple[float, float]:
    """The highest point as x and y fractions of the photo, placed between cells by its neighbours."""
    rows, columns = logits.shape
    row, column = divmod(int(logits.argmax()), columns)
    left, top, right, bottom = extent
    x = left + (right - left) * _summit(logits[row].tolist(), column) / columns
    y = top + (bottom - top) * _summit(logits[:, column].tolist(), row) / rows
    return min(max(x, 0.0), 1.0), min(max(y, 0.0), 1.0)


def _summit(line: list[float], index: int) -> float:
    """The top of the parabola through a cell and its two neighbours, in cells from the grid's edge."""
    if 0 < index < len(line) - 1:
        before, at, after = line[index - 1 : index + 2]
        bend = 2 * at - before - after
        if bend > 0:
            return index + 0.5 + (after - before) / (2 * bend)
    return index + 0.5


def _interpolation(cells: int, span: Sequence[float], source_cells: int, source_span: Sequence[float]) -> Grid:
    """The matrix that takes one axis of a grid to another grid's cells, linearly."""
    ours, theirs = (
        start + (end - start) * (np.arange(n) + 0.5) / n
        for n, (start, end) in ((cells, span), (source_cells, source_span))
    )
    return np.stack([np.interp(ours, theirs, one) for one in np.eye(source_cells)], axis=1).astype(np.float32)
