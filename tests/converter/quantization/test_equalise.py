import numpy as np

from converter.quantization.calibrate import calibrate
from converter.quantization.equalise import equalise
from tests.converter.networks import IMAGES, build_rescaled_graph, logits, run_in_int8


def test_equalising_leaves_the_float_result_unchanged_and_predicts_the_new_ranges(small_network):
    _, graph, statistics = small_network
    equalised, predicted = equalise(graph, statistics)
    np.testing.assert_allclose(logits(equalised, IMAGES), logits(graph, IMAGES), atol=1e-4)
    for name, channels in calibrate(equalised, IMAGES).items():
        np.testing.assert_allclose(channels.highs, predicted[name].highs, rtol=1e-3, atol=1e-3)


def test_equalising_rescues_channels_of_very_different_ranges():
    graph = build_rescaled_graph(np.geomspace(1, 1000, 32))
    statistics = calibrate(graph, IMAGES)
    expected = logits(graph, IMAGES)
    plain_error = np.abs(run_in_int8(graph, statistics).logits - expected).mean()
    equalised_error = np.abs(run_in_int8(*equalise(graph, statistics)).logits - expected).mean()
    assert equalised_error < plain_error / 10
