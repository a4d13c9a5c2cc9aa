import numpy as np

from converter.graph.ir import RELU
from converter.pruning.channels import Pruner
from converter.quantization.calibrate import calibrate
from tests.converter.networks import (
    IMAGES,
    build_model,
    build_rescaled_graph,
    conv,
    import_graph,
    layers,
    logits,
    run_in_int8,
)


def prune(graph, fraction):
    return Pruner(graph, calibrate(graph, IMAGES), IMAGES).prune(fraction)


def count_multiplications(graph):
    return sum(node.op == "mul" for node in graph.nodes.values())


def test_pruning_removes_work_and_keeps_the_result_close(small_network):
    graph = small_network.graph
    pruned = prune(graph, 0.3)
    assert pruned.multiply_adds <= 0.7 * graph.multiply_adds
    expected = logits(graph, IMAGES)
    assert (logits(pruned, IMAGES) - expected).std() < 0.25 * expected.std(axis=0).mean()
    assert run_in_int8(pruned, calibrate(pruned, IMAGES)).coverage.partitions == 1


def test_pruning_takes_the_channels_that_do_nothing_first():
    graph = build_rescaled_graph(np.tile([1.0, 0.0], 16))
    pruned = prune(graph, 0.25)
    assert (pruned["producer"].channels, pruned["reader"].channels) == (16, 32)
    np.testing.assert_allclose(logits(pruned, IMAGES), logits(graph, IMAGES), atol=1e-3)


def test_pruning_turns_hard_swish_into_relu_and_leaves_other_gates():
    def block(x):
        x = conv(layers.Activation("hard_swish")(conv(x, name="producer")), name="reader")
        return layers.Multiply()([x, conv(x, activation="hard_sigmoid")])

    graph = import_graph(build_model(block))
    pruned = prune(graph, 0.01)
    assert (count_multiplications(graph), count_multiplications(pruned)) == (2, 1)
    assert pruned["producer"].clip == RELU
    assert pruned["reader"].inputs == ("producer",)
