import numpy as np
import pytest

from converter.quantization.mixed_precision import keep_in_float
from converter.quantization.quantize import QuantizedGraph
from tests.converter.networks import IMAGES, logits, run_in_int8


@pytest.mark.parametrize(("share", "tolerance"), [(0.5, 0.08), (1, 0.015)])
def test_a_file_with_float_layers_follows_the_float_graph_in_one_partition(small_network, share, tolerance):
    _, graph, statistics = small_network
    mixed = keep_in_float(QuantizedGraph(graph, statistics, {}, {}), share).graph
    assert any(node.in_float for node in mixed.nodes.values())
    expected = logits(graph, IMAGES)
    result = run_in_int8(mixed, statistics)
    assert np.abs(result.logits - expected).max() < tolerance * np.ptp(expected)
    assert (result.coverage.partitions, result.coverage.left_out) == (1, ("QUANTIZE",))
