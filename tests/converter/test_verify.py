import numpy as np
import pytest

from converter.graph.int8 import Scale
from converter.graph.to_tflite import to_flatbuffer
from converter.quantization.quantize import choose_scales, round_weights
from converter.verify import Comparison, LossBudget, check_budget, check_builtin_kernels
from edge.vision.card import Task
from tests.converter.conftest import build_small_network
from tests.converter.networks import IMAGES, logits
from trainer.evaluation.metrics import Proportion, tally_logits

TASK = Task(labels=("common", "rare"))
BUDGET = LossBudget(accuracy=0.01, recall=0.05, disagreement=0.05)


def list_failures(common, rare, *, lose_common=0, lose_rare=0, agreement=(100, 100)):
    truth = np.eye(2, dtype=bool)[[0] * common + [1] * rare]
    answers = truth.copy()
    lost = [*range(lose_common), *range(common, common + lose_rare)]
    answers[lost] = ~answers[lost]
    comparison = Comparison(
        tally_logits(truth.astype(float), truth, TASK), tally_logits(answers.astype(float), truth, TASK)
    )
    return [failure.split(" fell")[0] for failure in check_budget(comparison, Proportion(*agreement), BUDGET)]


@pytest.mark.parametrize(
    ("sizes", "losses", "expected"),
    [
        ((20, 5), {"lose_rare": 2}, []),
        ((20, 5), {"lose_common": 2, "lose_rare": 1}, ["accuracy"]),
        ((900, 100), {"lose_common": 10}, []),
        ((900, 100), {"lose_common": 11}, ["accuracy"]),
        ((900, 100), {"lose_rare": 5}, []),
        ((900, 100), {"lose_rare": 6}, ["recall of rare"]),
    ],
)
def test_the_budget_is_in_points_but_never_under_two_photos(sizes, losses, expected):
    assert list_failures(*sizes, **losses) == expected


def test_poor_agreement_fails_even_at_equal_accuracy():
    assert list_failures(20, 5, agreement=(950, 1000)) == []
    assert "match the float model" in list_failures(20, 5, agreement=(949, 1000))[0]


def test_a_file_that_only_xnnpack_takes_fails():
    _, graph, statistics = build_small_network("swish")
    scales = choose_scales(graph, statistics)
    scales |= {name: Scale.from_range(-1, 2) for name, node in graph.nodes.items() if node.op == "sigmoid"}
    network = to_flatbuffer(graph, scales, round_weights(graph, scales, statistics))
    (failure,) = check_builtin_kernels(network, IMAGES, logits(graph, IMAGES))
    assert "refuse it" in failure


def test_a_file_that_answers_otherwise_on_the_built_in_kernels_fails():
    _, graph, statistics = build_small_network("swish")
    scales = choose_scales(graph, statistics)
    network = to_flatbuffer(graph, scales, round_weights(graph, scales, statistics))
    assert check_builtin_kernels(network, IMAGES, logits(graph, IMAGES)) == []
    assert "match only" in check_builtin_kernels(network, IMAGES, -logits(graph, IMAGES))[0]
