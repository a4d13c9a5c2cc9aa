"""Least-squares repair of a pruned graph, so that recovery starts close to the original.

Much of a removed channel can be told from the ones that are left. Layer by layer, each convolution's old input
is regressed on its new one, and the regression is folded into its kernel. A depthwise one has its mean put right.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from converter.graph.execute import apply, tensors
from converter.graph.ir import Graph, Node
from edge.vision.photo import Pixels
from trainer.backend import tf

_MOST_PIXELS = 128 * 224 * 224
"""Every photo's tensors are held at once, for both graphs."""
_MOST_SAMPLES = 40_000
_RIDGE = 0.1


def refit(pruned: Graph, original: Graph, kept: dict[str, NDArray[np.intp]], images: Pixels) -> Graph:
    images = images[: max(8, _MOST_PIXELS // (images.shape[1] * images.shape[2]))]
    wanted: list[tf.Tensor] = []
    repaired: list[Node] = []

    def original_step(node: Node, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        wanted[:] = inputs
        return apply(node, inputs)

    def pruned_step(node: Node, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        next(same for same, _ in originals if same.name == node.name)
        if node.op == "conv":
            node = _regressed(node, original[node.name], kept, _samples(inputs[0]), _samples(wanted[0]))
        elif node.op == "depthwise" and not node.pointwise:
            drift = _samples(wanted[0]).mean(axis=0)[kept[node.name]] - _samples(inputs[0]).mean(axis=0)
            node = replace(node, bias=node.bias + node.response(node.kernel, drift))
        repaired.append(node)
        return apply(node, inputs)

    originals = tensors(original, images, original_step)
    for _ in tensors(pruned, images, pruned_step):
        pass
    return pruned.updated(repaired)


def _samples(x: tf.Tensor) -> NDArray[np.float64]:
    rows = np.asarray(x).reshape(-1, x.shape[-1])
    return rows[np.random.default_rng(0).permutation(len(rows))[:_MOST_SAMPLES]].astype(np.float64)


def _regressed(node: Node, original: Node, kept: dict[str, NDArray[np.intp]], new: NDArray, old: NDArray) -> Node:
    new_mean, old_mean = new.mean(axis=0), old.mean(axis=0)
    new -= new_mean
    covariance, joint = new.T @ new, new.T @ old
    # The ridge pulls toward leaving each kept channel as it is, and pulls harder when samples are few.
    channels = len(covariance)
    ridge = (covariance.diagonal() + 1e-6 * covariance.diagonal().mean() + 1e-12) * (
        1e-3 + _RIDGE * channels / len(new)
    )
    joint[np.arange(channels), kept[node.inputs[0]]] += ridge
    mixing = np.linalg.solve(covariance + np.diag(ridge), joint)
    kernel = original.kernel[..., kept[node.name]]
    return replace(node, kernel=mixing @ kernel, bias=node.bias + node.response(kernel, old_mean - new_mean @ mixing))
