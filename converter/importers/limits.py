"""How large a network may be for a device."""

from converter.graph.builder import UnsupportedNetworkError
from converter.graph.ir import Graph

MAX_FILE_BYTES = 512 << 20
"""A file may hold its optimizer's state too, which is twice the size of the weights."""
_MAX_WEIGHTS = 12_000_000
_MAX_MULTIPLY_ADDS = 16_000_000_000


def check_weight_count(count: int) -> None:
    if count > _MAX_WEIGHTS:
        raise UnsupportedNetworkError(f"it has {count:,} weights, and the limit is {_MAX_WEIGHTS:,}")


def check_multiply_adds(graph: Graph) -> None:
    if graph.multiply_adds > _MAX_MULTIPLY_ADDS:
        raise UnsupportedNetworkError(
            f"it takes {graph.multiply_adds:,} multiply-adds, and the limit is {_MAX_MULTIPLY_ADDS:,}"
        )
