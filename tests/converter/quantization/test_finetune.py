import numpy as np
import pytest

from converter.pruning.sparsify import sparsify
from converter.quantization.calibrate import calibrate
from converter.quantization.finetune import TrainableGraph
from tests.converter.networks import IMAGES, build_model, conv, import_graph, logits


def pretend_to_train(trainable, rng):
    for variable in trainable.trainable_variables:
        variable.assign(rng.normal(0, 0.1, variable.shape))


def test_a_trainable_graph_starts_as_its_graph_and_ends_as_it_was_trained(small_network, rng):
    _, graph, statistics = small_network
    trainable = TrainableGraph(graph, statistics)
    np.testing.assert_allclose(trainable(IMAGES)["logits"][:, 0, 0], logits(graph, IMAGES), atol=1e-5)
    pretend_to_train(trainable, rng)
    np.testing.assert_allclose(trainable(IMAGES)["logits"][:, 0, 0], logits(trainable.to_graph(), IMAGES), atol=1e-4)


def test_sparsity_survives_training(rng):
    graph = import_graph(build_model(lambda x: conv(x, kernel=3, name="large")))
    statistics = calibrate(graph, IMAGES)
    trainable = TrainableGraph(sparsify(graph, statistics, 0.6), statistics)
    pretend_to_train(trainable, rng)
    assert (trainable.to_graph()["large"].kernel == 0).mean() == pytest.approx(0.6, abs=0.01)
