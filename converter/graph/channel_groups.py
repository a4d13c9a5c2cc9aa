"""Which channels of a graph are one and the same, so that they must be scaled or removed together."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from converter.graph.ir import Graph, Node

ChannelIds = dict[str, NDArray[np.intp]]


def tie_channels(graph: Graph, carried: Callable[[Node], Sequence[str]]) -> tuple[ChannelIds, int]:
    """An id for each channel of each tensor, and the count of ids.

    `carried` names the inputs whose channels a node passes on in place. A concatenation lines its inputs up.
    """
    ends = np.cumsum([node.channels for node in graph.nodes.values()])
    own = dict(zip(graph.nodes, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
    pairs = [np.empty((2, 0), int)]
    for node in graph.nodes.values():
        if node.op == "concat":
            sources = [np.concatenate([own[name] for name in node.inputs])]
        else:  # A gate of one channel that is spread over many is tied to none of them.
            sources = [own[name] for name in carried(node) if graph[name].channels == node.channels]
        pairs += [np.stack([own[node.name], source]) for source in sources]
    links = np.concatenate(pairs, axis=1)
    count, ids = connected_components(coo_array((np.ones(links.shape[1]), links), (ends[-1],) * 2), directed=False)
    return {name: ids[channels] for name, channels in own.items()}, count
