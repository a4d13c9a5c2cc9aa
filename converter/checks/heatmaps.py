"""Learning the lesion map, and measuring where on the photo each heat map lies.

Grad-CAM's cells are 32 pixels apart and each sees most of the photo, so it can point at a leaf's gloss or
between two spots. An early layer's cells are 8 apart and see only their own patch. The lesion map is a linear
probe on them, trained by multiple-instance learning: its strongest cell must tell diseased photos from healthy
ones, so it can only learn what a lesion looks like. It needs no labels but the photos' own.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.signal import fftconvolve
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score

from converter.graph.execute import compute_tensor
from converter.graph.ir import RELU, Floats, Graph, Node
from edge.config.scan import WHOLE_PHOTO, Extent
from edge.vision.heatmap import find_peak
from edge.vision.photo import Pixels
from edge.vision.runtime import HEATMAPS, INPUT, LESIONS
from trainer.backend import keras, tf

_LESION_STRIDE = (8, 8)
_MIN_PHOTOS_PER_CLASS = 10
_MIN_PROBE_AUC = 0.8
_HEALTHY_CELLS_BELOW_ZERO = 0.98
_PROBE_STEPS = 250
_PROBE_BATCH_SIZE = 32
_PROBE_LEARNING_RATE = 0.05
_PROBE_WEIGHT_DECAY = 3e-3
_PROBE_BIAS_SCALE = 3
"""Adam moves every parameter at about one speed, and the bias has further to go than any weight."""
_MAX_EXTENT_PHOTOS = 96


def fit_lesion_node(graph: Graph, images: Pixels, diseased: NDArray[np.bool_]) -> Node | None:
    """Train the lesion probe, and return it as a 1x1 convolution named `lesions`.

    Return None if there are too few healthy or diseased photos, or if the probe cannot tell them apart.
    """
    layer = _choose_probe_layer(graph)
    if HEATMAPS not in graph.nodes or layer is None or min(diseased.sum(), (~diseased).sum()) < _MIN_PHOTOS_PER_CLASS:
        return None
    cells = compute_tensor(graph, images, layer.name).reshape(len(images), layer.cells, layer.channels)
    mean = cells[::4].mean(axis=(0, 1))
    deviation = cells[::4].std(axis=(0, 1))
    deviation += 1e-3 * deviation.max()
    cells -= mean
    cells /= deviation
    weights = _train_probe(cells, diseased)
    logits = cells @ weights
    if roc_auc_score(diseased, logsumexp(logits, axis=1)) < _MIN_PROBE_AUC:
        return None
    # The standardisation is folded into the convolution, and its ReLU cuts off all but a few healthy cells.
    bias = -np.quantile(logits[~diseased], _HEALTHY_CELLS_BELOW_ZERO) - (mean / deviation) @ weights
    kernel = (weights / deviation).astype(np.float64).reshape(1, 1, -1, 1)
    shape = (*layer.shape[:2], 1)
    return Node(LESIONS, "conv", (layer.name,), shape, kernel, np.array([bias], np.float64), clip=RELU)


def _choose_probe_layer(graph: Graph) -> Node | None:
    """Return the widest feature map at the lesion map's stride; of equally wide ones, the deepest."""
    inputs = [graph[node.inputs[0]] for node in graph.weighted_nodes]
    layers = [node for node in inputs if node.cells > 1 and graph.stride(node.name) == _LESION_STRIDE]
    return max(reversed(layers), key=lambda node: node.channels, default=None)


def _train_probe(cells: Floats, diseased: NDArray[np.bool_]) -> Floats:
    """Fit a logistic regression on the log-mean-exp of each photo's cell logits, and return its weights."""
    rng = np.random.default_rng(0)
    balanced_chances = np.where(diseased, 0.5 / diseased.sum(), 0.5 / (~diseased).sum())
    weights = tf.Variable(tf.zeros(cells.shape[2]))
    bias = tf.Variable(0.0)
    schedule = keras.optimizers.schedules.PolynomialDecay(_PROBE_LEARNING_RATE, _PROBE_STEPS, end_learning_rate=0)
    optimizer = keras.optimizers.Adam(schedule, beta_2=0.99)

    @tf.function
    def train_step(batch: tf.Tensor, targets: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            pooled = tf.reduce_logsumexp(tf.tensordot(batch, weights, 1), axis=1) - math.log(cells.shape[1])
            losses = tf.nn.sigmoid_cross_entropy_with_logits(targets, pooled + _PROBE_BIAS_SCALE * bias)
            loss = tf.reduce_mean(losses) + _PROBE_WEIGHT_DECAY * tf.nn.l2_loss(weights)
        optimizer.apply(tape.gradient(loss, [weights, bias]), [weights, bias])

    for _ in range(_PROBE_STEPS):
        rows = rng.choice(len(cells), _PROBE_BATCH_SIZE, p=balanced_chances)
        train_step(cells[rows], diseased[rows].astype(np.float32))
    return np.asarray(weights)


def measure_extent(graph: Graph, images: Pixels, output: str = HEATMAPS) -> Extent:
    """Measure the part of the photo that an output's grid covers.

    A trained network looks up to half a cell away from where its padding suggests. Turning the photos by
    180 degrees turns their maps about the point that shows the photo's centre, which reveals that shift.
    """
    if output not in graph.nodes:
        return WHOLE_PHOTO
    images = images[:_MAX_EXTENT_PHOTOS]
    upright = _subtract_means(compute_tensor(graph, images, output))
    turned = _subtract_means(compute_tensor(graph, images[:, ::-1, ::-1], output))
    cell_size = np.divide(graph.stride(output), graph[INPUT].shape[:2])
    centre = 0.5 - _find_centre_shift(upright, turned) * cell_size
    half_size = np.array(graph[output].shape[:2]) * cell_size / 2
    top, left = np.round(centre - half_size, 4).tolist()
    bottom, right = np.round(centre + half_size, 4).tolist()
    return left, top, right, bottom


def _subtract_means(maps: Floats) -> Floats:
    maps -= maps.mean(axis=0)  # What all photos share comes from the borders, and does not turn with the photo.
    return np.asarray(maps - maps.mean(axis=(1, 2), keepdims=True))


def _find_centre_shift(upright: Floats, turned: Floats) -> Floats:
    """Find by cross-correlation how many cells past its own centre the grid shows the photo's, down and across."""
    correlation = fftconvolve(upright, turned, axes=(1, 2)).sum(axis=(0, 3))
    if min(upright.shape[1:3]) < 3 or correlation.max() <= 0:
        return np.zeros(2)
    cells = np.ones(upright.shape[1:3])
    overlap = fftconvolve(cells, cells)
    x, y = find_peak(correlation / np.sqrt(overlap), WHOLE_PHOTO)
    return np.asarray((np.array([y, x]) - 0.5) * correlation.shape / 2)
