import numpy as np
import pytest

from edge.vision.card import Task
from edge.vision.verdict import judge

SINGLE = Task(labels=("rust", "healthy", "spot"), healthy=("healthy",))
MULTI = Task(labels=("rust", "miner", "spot"), multi_label=True, thresholds=(0.5, 0.9, 0.2))


def logit(*scores):
    return np.log(np.array(scores) / (1 - np.array(scores)))


def test_healthy_still_has_a_suspect():
    verdict = judge(np.log([0.1, 0.7, 0.2]), SINGLE)
    assert (verdict.status, verdict.labels, verdict.suspect) == ("healthy", [], 2)
    assert verdict.confidence == pytest.approx(0.7)


def test_a_set_with_no_healthy_label_never_says_healthy():
    assert judge(np.array([0.0, 1.0]), Task(labels=("blast", "smut"))).labels == ["smut"]


def test_each_label_has_its_own_threshold_and_the_likeliest_comes_first():
    verdict = judge(logit(0.6, 0.8, 0.7), MULTI)
    assert (verdict.status, verdict.labels) == ("diseased", ["spot", "rust"])
    assert judge(logit(0.4, 0.8, 0.1), MULTI).status == "healthy"


@pytest.mark.parametrize("task", [SINGLE, MULTI])
def test_huge_logits_do_not_overflow(task):
    with np.errstate(over="raise"):
        assert judge(np.array([900, -900, -900], np.float32), task).scores["rust"] == 1
