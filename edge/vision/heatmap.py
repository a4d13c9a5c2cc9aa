"""Reading the heat maps that the network outputs: a grid of logits for each label."""

import numpy as np
from numpy.typing import NDArray

from edge.vision.diagnosis import Extent


def normalise(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Grad-CAM's last step: keep the evidence for the label, with the strongest as 1."""
    peak = float(logits.max())
    return np.asarray(np.maximum(logits, 0) / (peak if peak > 0 else 1), np.float32)


def find_peak(logits: NDArray[np.float32], extent: Extent) -> tuple[float, float]:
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
