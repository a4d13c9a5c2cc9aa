import numpy as np
import pytest

from converter.verify import Budget, Comparison, failures
from edge.vision.card import Task
from trainer.evaluation.metrics import Count, tally_logits

TASK = Task(labels=("common", "rare"))


def failed(common, rare, *, lose_common=0, lose_rare=0, agreement=(100, 100)):
    truth = np.eye(2, dtype=bool)[[0] * common + [1] * rare]
    answers = truth.copy()
    lost = [*range(lose_common), *range(common, common + lose_rare)]
    answers[lost] = ~answers[lost]
    comparison = Comparison(*(tally_logits(said * 1.0, truth, TASK) for said in (truth, answers)))
    return [failure.split(" fell")[0] for failure in failures(comparison, Count(*agreement), Budget())]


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
    assert failed(*sizes, **losses) == expected


def test_poor_agreement_fails_even_at_equal_accuracy():
    assert failed(20, 5, agreement=(950, 1000)) == []
    assert "match the float model" in failed(20, 5, agreement=(949, 1000))[0]
