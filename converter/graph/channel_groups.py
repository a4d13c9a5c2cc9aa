"""Finding the channels of a graph that are tied together, so that they must be scaled or removed together."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from converter.graph.ir import Graph, Node

ChannelIds = dict[str, NDArray[np.intp]]
"""For each tensor, an id for each of its channels. Tied channels share an id."""
KeptChannels = dict[str, NDArray[np.intp]]
"""For each tensor, the indices of the channels that pruning keeps."""


def tie_channels(graph: Graph, tied_inputs: Callable[[Node], Sequence[str]]) -> tuple[ChannelIds, int]:
    """Give every channel an id, as the connected components of the ties. Also return the number of ids.

    `tied_inputs` names the inputs whose channels a node passes on in place. A concatenation is always tied to its
    inputs, one after another.
    """
    ends = np.cumsum([node.channels for node in graph.nodes.values()])
    total = ends[-1]
    numbers = dict(zip(graph.nodes, np.split(np.arange(total), ends[:-1]), strict=True))
    pairs = [np.empty((2, 0), int)]
    for node in graph.nodes.values():
        if node.op == "concat":
            sources = [np.concatenate([numbers[name] for name in node.inputs])]
        else:  # A gate of one channel that is spread over many is tied to none of them.
            sources = [numbers[name] for name in tied_inputs(node) if graph[name].channels == node.channels]
        pairs += [np.stack([numbers[node.name], source]) for source in sources]
    ties = np.concatenate(pairs, axis=1)
    count, ids = connected_components(coo_array((np.ones(ties.shape[1]), ties), (total, total)), directed=False)
    return {name: ids[channels] for name, channels in numbers.items()}, count
