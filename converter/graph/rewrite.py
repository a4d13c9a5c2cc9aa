"""Rewrites that leave a graph's logits as they are: folding operators together, and adding the heat maps."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from converter.graph.ir import NO_CLIP, NO_PADDING, RELU, UNIT_CLIP, Clip, Graph, Node
from edge.vision.runtime import HEATMAPS, INPUT, LOGITS

_Rule = Callable[[Graph, Node], Graph | None]
"""Returns the graph rewritten at one node, or None if the rule does not apply there."""


def rewrite(graph: Graph) -> Graph:
    """Apply every rewrite to a freshly imported graph."""
    graph = fold_into_producers(graph)
    graph = _apply_everywhere(graph, _fold_affine_into_readers)
    graph = _apply_everywhere(graph, _fold_colour_mixing_into_readers)
    # Padding is folded after that, since an offset can only be folded into a convolution that does not pad.
    graph = _apply_everywhere(graph, _fold_padding_into_readers)
    return _add_heatmaps(graph)


def fold_into_producers(graph: Graph) -> Graph:
    """Fold every batch norm and activation into the operator before it, where that is possible."""
    return _apply_everywhere(graph, _fold_affine_into_producer)


def _apply_everywhere(graph: Graph, rule: _Rule) -> Graph:
    for name in list(graph.nodes):
        if name in graph.nodes:
            graph = rule(graph, graph[name]) or graph
    return graph


def _fold_affine_into_producer(graph: Graph, node: Node) -> Graph | None:
    if not node.is_affine:
        return None
    producer = graph[node.inputs[0]]
    scale = node.kernel.ravel()
    only_clips = (scale == 1).all() and not node.bias.any()
    if only_clips and node.clip == NO_CLIP:
        return None if node.name == LOGITS else graph.without(node.name)
    if len(graph.readers[producer.name]) > 1:
        return None
    if only_clips and (producer.weighted or producer.op in ("add", "mul")):
        producer = replace(producer, clip=(max(producer.clip[0], node.clip[0]), min(producer.clip[1], node.clip[1])))
    elif producer.weighted and (clip := _merge_clips(producer, node)):
        producer = replace(producer, kernel=producer.kernel * scale, bias=producer.bias * scale + node.bias, clip=clip)
    else:
        return None
    folded = graph.with_nodes([producer]).without(node.name)
    return folded.with_name_changed(producer.name, LOGITS) if node.name == LOGITS else folded


def _merge_clips(producer: Node, node: Node) -> Clip | None:
    """Return the one clip that does for both nodes once they are folded together, if there is one."""
    if producer.clip == NO_CLIP:
        return node.clip
    scale = node.kernel.ravel()
    if node.clip == NO_CLIP and not node.bias.any() and (scale > 0).all():
        if producer.clip == RELU:
            return RELU
        if np.allclose(producer.clip[1] * scale, 1):  # A hard sigmoid, written as relu6(x + 3) / 6.
            return UNIT_CLIP
    return None


def _fold_affine_into_readers(graph: Graph, node: Node) -> Graph | None:
    """Fold a scaling, such as the input's normalisation, into the convolutions after it."""
    readers = graph.readers[node.name]
    if not (node.is_affine and node.clip == NO_CLIP and readers):
        return None
    if not all(reader.weighted and (reader.padding == NO_PADDING or not node.bias.any()) for reader in readers):
        return None
    return graph.with_nodes(
        replace(
            reader,
            kernel=reader.kernel * reader.per_input(node.kernel.ravel()),
            bias=reader.bias + reader.constant_response(reader.kernel, node.bias),
        )
        for reader in readers
    ).without(node.name)


def _fold_colour_mixing_into_readers(graph: Graph, node: Node) -> Graph | None:
    """Fold a linear 1x1 convolution of the input, such as a change of channel order, into the convolutions after it."""
    readers = graph.readers[node.name]
    is_pointwise = node.op == "conv" and node.window == node.stride == (1, 1) and node.clip == NO_CLIP
    if not (is_pointwise and node.inputs == (INPUT,) and readers):
        return None
    if not all(reader.op == "conv" and (reader.padding == NO_PADDING or not node.bias.any()) for reader in readers):
        return None
    return graph.with_nodes(
        replace(
            reader,
            kernel=node.kernel[0, 0] @ reader.kernel,
            bias=reader.bias + reader.constant_response(reader.kernel, node.bias),
        )
        for reader in readers
    ).without(node.name)


def _fold_padding_into_readers(graph: Graph, node: Node) -> Graph | None:
    readers = graph.readers[node.name]
    if node.op != "pad" or not all(reader.weighted and reader.padding == NO_PADDING for reader in readers):
        return None
    return graph.with_nodes(replace(reader, padding=node.padding) for reader in readers).without(node.name)


def _add_heatmaps(graph: Graph) -> Graph:
    """Apply a linear head at every position and pool after it, which gives class activation maps.

    Grad-CAM at the last feature map is that very map, up to a positive factor and the bias. Any other head is left as
    it is, and gets an estimated map along with the checks.
    """
    head = graph[LOGITS]
    before_head = graph[head.inputs[0]]
    if head.op == "mean" and before_head.cells > 1:  # The head is convolutional already.
        return graph.with_name_changed(before_head.name, HEATMAPS)
    is_linear_head = head.op == "conv" and head.clip == NO_CLIP
    if not is_linear_head or before_head.op != "mean" or len(graph.readers[before_head.name]) > 1:
        return graph
    rows, columns, _ = graph[before_head.inputs[0]].shape
    maps = replace(head, name=HEATMAPS, inputs=before_head.inputs, shape=(rows, columns, head.channels))
    body = [node for node in graph.nodes.values() if node not in (head, before_head)]
    return Graph([*body, maps, Node(LOGITS, "mean", (HEATMAPS,), head.shape)])
