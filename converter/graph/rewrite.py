"""Rewrites that leave a graph's logits as they are: folding operators together, and adding the heat maps."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from converter.graph.ir import GATE, NO_CLIP, NO_PADDING, RELU, Graph, Node
from edge.vision.runtime import HEATMAPS, LOGITS


def rewrite(graph: Graph) -> Graph:
    # Padding goes last, since an offset can only be folded into a convolution that does not pad.
    return _with_heatmaps(_everywhere(_everywhere(folded(graph), _into_readers), _padding_into_readers))


def folded(graph: Graph) -> Graph:
    """With every batch norm and activation that can be folded into the operator before it."""
    return _everywhere(graph, _into_maker)


def _everywhere(graph: Graph, rule: Callable[[Graph, Node], Graph | None]) -> Graph:
    for name in list(graph.nodes):
        if name in graph.nodes:
            graph = rule(graph, graph[name]) or graph
    return graph


def _into_maker(graph: Graph, node: Node) -> Graph | None:
    """Fold a batch norm or an activation into the operator before it."""
    if not node.pointwise:
        return None
    maker, scale = graph[node.inputs[0]], node.kernel.ravel()
    only_clips = (scale == 1).all() and not node.bias.any()
    if only_clips and node.clip == NO_CLIP:
        return None if node.name == LOGITS else graph.bypassed(node.name)
    if len(graph.readers[maker.name]) > 1:
        return None
    if only_clips and (maker.weighted or maker.op in ("add", "mul")):
        maker = replace(maker, clip=(max(maker.clip[0], node.clip[0]), min(maker.clip[1], node.clip[1])))
    elif maker.weighted and (clip := _clip_after(maker, node)):
        maker = replace(maker, kernel=maker.kernel * scale, bias=maker.bias * scale + node.bias, clip=clip)
    else:
        return None
    folded = graph.updated([maker]).bypassed(node.name)
    return folded.renamed(maker.name, LOGITS) if node.name == LOGITS else folded


def _clip_after(maker: Node, node: Node) -> tuple[float, float] | None:
    """The one clip that does for both nodes once they are folded together, if there is one."""
    if maker.clip == NO_CLIP:
        return node.clip
    scale = node.kernel.ravel()
    if node.clip == NO_CLIP and not node.bias.any() and (scale > 0).all():
        if maker.clip == RELU:
            return RELU
        if np.allclose(maker.clip[1] * scale, 1):  # A hard sigmoid, spelled relu6(x + 3) / 6.
            return GATE
    return None


def _into_readers(graph: Graph, node: Node) -> Graph | None:
    """Fold a scaling, such as the input's normalisation, into the convolutions after it."""
    readers = graph.readers[node.name]
    if not (node.pointwise and node.clip == NO_CLIP and readers):
        return None
    if not all(reader.weighted and (reader.padding == NO_PADDING or not node.bias.any()) for reader in readers):
        return None
    return graph.updated(
        replace(
            reader,
            kernel=reader.kernel * reader.per_input(node.kernel.ravel()),
            bias=reader.bias + reader.response(reader.kernel, node.bias),
        )
        for reader in readers
    ).bypassed(node.name)


def _padding_into_readers(graph: Graph, node: Node) -> Graph | None:
    readers = graph.readers[node.name]
    if node.op != "pad" or not all(reader.weighted and reader.padding == NO_PADDING for reader in readers):
        return None
    return graph.updated(replace(reader, padding=node.padding) for reader in readers).bypassed(node.name)


def _with_heatmaps(graph: Graph) -> Graph:
    """Apply a linear head at every position, and pool after it.

    Grad-CAM at the last feature map is that very map, up to a positive factor and the bias.
    """
    head = graph[LOGITS]
    pool = graph[head.inputs[0]]
    if head.op == "mean" and pool.cells > 1:  # A head that is convolutional already.
        return graph.renamed(pool.name, HEATMAPS)
    if (head.op, head.clip, pool.op) != ("conv", NO_CLIP, "mean") or len(graph.readers[pool.name]) > 1:
        return graph
    rows, columns, _ = graph[pool.inputs[0]].shape
    maps = replace(head, name=HEATMAPS, inputs=pool.inputs, shape=(rows, columns, head.channels))
    body = [node for node in graph.nodes.values() if node not in (head, pool)]
    return Graph([*body, maps, Node(LOGITS, "mean", (HEATMAPS,), head.shape)])
