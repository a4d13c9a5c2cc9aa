"""The `lesions` output: a finer map of where the leaf is damaged, learnt from the photos' labels alone.

Grad-CAM's cells are 32 pixels apart and each sees most of the photo, so it can point at a leaf's gloss or
between two spots. An early layer's cells are 8 apart and see only their own patch. A linear probe on them, trained
so that its strongest cell tells diseased photos from healthy ones, can only learn what a lesion looks like.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.signal import fftconvolve
from scipy.special import expit, logsumexp
from sklearn.metrics import roc_auc_score

from converter.graph.execute import collect
from converter.graph.ir import RELU, Floats, Graph, Node
from edge.vision.diagnosis import WHOLE_PHOTO, Extent
from edge.vision.heatmap import find_peak
from edge.vision.photo import Pixels
from edge.vision.runtime import HEATMAPS, INPUT, LESIONS

_PHOTOS = 96


def heatmap_extent(graph: Graph, images: Pixels, output: str = HEATMAPS) -> Extent:
    if output not in graph.nodes:
        return WHOLE_PHOTO
    cell, grid = np.divide(graph.stride(output), graph[INPUT].shape[:2]), np.array(graph[output].shape[:2])
    upright, turned = (collect(graph, batch, output) for batch in (images[:_PHOTOS], images[:_PHOTOS, ::-1, ::-1]))
    middle = 0.5 - _offset(_centred(upright), _centred(turned)) * cell
    (top, left), (bottom, right) = np.round([middle - grid * cell / 2, middle + grid * cell / 2], 4).tolist()
    return left, top, right, bottom


def _centred(maps: Floats) -> Floats:
    maps -= maps.mean(axis=0)  # What all photos share comes from the borders, and does not turn with the photo.
    return np.asarray(maps - maps.mean(axis=(1, 2), keepdims=True))


def _offset(upright: Floats, turned: Floats) -> Floats:
    """How many cells past its middle the grid shows the photo's middle, down and across."""
    match = fftconvolve(upright, turned, axes=(1, 2)).sum(axis=(0, 3))
    if min(upright.shape[1:3]) < 3 or match.max() <= 0:
        return np.zeros(2)
    cells = np.ones(upright.shape[1:3])
    x, y = find_peak(match / np.sqrt(fftconvolve(cells, cells)), WHOLE_PHOTO)
    return np.asarray((np.array([y, x]) - 0.5) * match.shape / 2)


_STRIDE = 8
_FEWEST_PHOTOS = 10
_LEAST_AUC = 0.8
_STEPS, _BATCH, _RATE, _DECAY = 250, 32, 0.05, 3e-3


def lesion_node(graph: Graph, images: Pixels, diseased: NDArray[np.bool_]) -> Node | None:
    """None if there are too few healthy or diseased photos, or the probe cannot tell them apart."""
    fine = [graph[node.inputs[0]] for node in graph.weighted]
    fine = [node for node in fine if node.cells > 1 and graph.stride(node.name) == (_STRIDE, _STRIDE)]
    if HEATMAPS not in graph.nodes or not fine or min(diseased.sum(), (~diseased).sum()) < _FEWEST_PHOTOS:
        return None
    tap = max(reversed(fine), key=lambda node: node.channels)
    cells = collect(graph, images, tap.name).reshape(len(images), tap.cells, tap.channels)
    mean, spread = cells[::4].mean(axis=(0, 1)), cells[::4].std(axis=(0, 1))
    spread += 1e-3 * spread.max()
    cells -= mean
    cells /= spread
    weights = _probe(cells, diseased)
    logits = cells @ weights
    if roc_auc_score(diseased, logsumexp(logits, axis=1)) < _LEAST_AUC:
        return None
    # Zero is put above all but a few of the healthy photos' cells.
    bias = -np.quantile(logits[~diseased], 0.98) - (mean / spread) @ weights
    kernel = (weights / spread).astype(np.float64).reshape(1, 1, -1, 1)
    return Node(LESIONS, "conv", (tap.name,), (*tap.shape[:2], 1), kernel, np.array([bias], np.float64), clip=RELU)


def _probe(cells: Floats, diseased: NDArray[np.bool_]) -> Floats:
    """Logistic regression on each photo's soft maximum over its cells, by Adam."""
    rng = np.random.default_rng(0)
    chance = np.where(diseased, 0.5 / diseased.sum(), 0.5 / (~diseased).sum())
    values, momentum, energy = np.zeros((3, cells.shape[2] + 1), np.float32)
    for step in range(_STEPS):
        rows = rng.choice(len(cells), _BATCH, p=chance)
        batch = cells[rows]
        logits = batch @ values[:-1]
        pooled = logsumexp(logits, axis=1, keepdims=True)
        error = (expit(pooled[:, 0] - np.log(cells.shape[1]) + 3 * values[-1]) - diseased[rows]) / _BATCH
        pull = (np.exp(logits - pooled) * error[:, None]).astype(np.float32)
        gradient = np.append(pull.ravel() @ batch.reshape(pull.size, -1) + _DECAY * values[:-1], error.sum())
        momentum += 0.1 * (gradient - momentum)
        energy += 0.01 * (gradient**2 - energy)
        values -= _RATE * (1 - step / _STEPS) * momentum / (np.sqrt(energy) + 1e-8)
    return np.asarray(values[:-1])
