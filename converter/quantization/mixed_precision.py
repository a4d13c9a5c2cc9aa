"""Mixed precision: computing the first operators in float, for a model that rounding to int8 changes too much.

The first layers have few channels to average their rounding errors over, so they usually lose the most. They also hold
few weights, so the file hardly grows.
"""

import math
from dataclasses import replace

from converter.graph.ir import UNIT_CLIP, Graph, Node
from converter.quantization.quantize import QuantizedGraph

FLOAT_SHARES = (0.25, 1.0)
"""The shares of the operators to try in float, in turn. Many small steps would let one pass the gate by luck."""


def keep_in_float(quantized: QuantizedGraph, share: float) -> QuantizedGraph:
    """Return the graph with this share of its operators, from the first on, computed in float."""
    nodes = [node for node in quantized.graph.nodes.values() if _has_float_form(node)]
    first_nodes = nodes[: math.ceil(share * len(nodes))]
    return replace(quantized, graph=quantized.graph.with_nodes(replace(node, in_float=True) for node in first_nodes))


def describe_float_operators(graph: Graph) -> list[str]:
    """Return a note for the report if any operators are computed in float."""
    count = sum(node.in_float for node in graph.nodes.values())
    if not count:
        return []
    return [
        f"rounding all of this model to int8 failed the gate, so {count} of its {len(graph.nodes) - 1} layers run in "
        "float, which is slower; the int8 figures are those of this mixed file"
    ]


def _has_float_form(node: Node) -> bool:
    """Say whether the file can compute a node in float. A hard sigmoid needs its int8 range to do its clipping."""
    return node.op not in ("input", "kept", "cell_gain") and node.clip != UNIT_CLIP
