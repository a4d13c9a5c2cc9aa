import numpy as np
import pytest

from converter.verify import Comparison, LossBudget, check_budget
from edge.vision.card import Task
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
