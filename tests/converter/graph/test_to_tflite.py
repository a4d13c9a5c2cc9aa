import numpy as np
import pytest

from converter.graph.ir import Graph
from converter.quantization.calibrate import calibrate
from converter.quantization.equalise import equalise
from tests.converter.networks import IMAGES, build_model, build_rescaled_graph, import_graph, logits, run_in_int8


def test_the_int8_file_follows_the_float_graph_in_one_partition(small_network):
    _, graph, statistics = small_network
    expected = logits(graph, IMAGES)
    result = run_in_int8(*equalise(graph, statistics))
    assert np.abs(result.logits - expected).max() < 0.04 * np.ptp(expected)
    assert (result.coverage.partitions, result.coverage.left_out) == (1, ("QUANTIZE",))


@pytest.mark.parametrize("factors", [np.zeros(32), np.tile([1, 0, 1e-9, 1e-20], 8)])
def test_dead_channels_still_load_under_xnnpack(factors):
    graph = build_rescaled_graph(factors)
    assert run_in_int8(*equalise(graph, calibrate(graph, IMAGES))).coverage.partitions == 1


def test_outputs_are_found_by_name_in_either_order(monkeypatch):
    graph = import_graph(build_model(lambda x: x))
    statistics = calibrate(graph, IMAGES)
    expected = run_in_int8(graph, statistics).logits
    monkeypatch.setattr(Graph, "outputs", ["heatmaps", "logits"])
    assert (run_in_int8(graph, statistics).logits == expected).all()
