import numpy as np
import pytest

from edge.vision.card import Task
from edge.vision.verdict import to_scores
from trainer.networks.attention import AverageScores, kernel_attention


def swish(x):
    return x / (1 + np.exp(-x))


def test_kernel_attention_equals_its_quadratic_form(rng):
    query, key, value = rng.normal(1, 1, (3, 2, 30, 8)).astype(np.float32)
    weights = swish(query) @ swish(key).swapaxes(1, 2)
    expected = weights / weights.sum(axis=-1, keepdims=True) @ value
    np.testing.assert_allclose(kernel_attention(query, key, value), expected, atol=1e-4)


def test_kernel_attention_stays_finite_when_its_weights_cancel(rng):
    query, key, value = rng.normal(size=(3, 1, 5, 4)).astype(np.float32)
    assert np.isfinite(kernel_attention(query * 0, key, value)).all()


@pytest.mark.parametrize("multi_label", [False, True])
def test_an_ensemble_averages_scores(multi_label, rng):
    task = Task(labels=("a", "b", "c"), multi_label=multi_label, thresholds=(0.5,) * 3 if multi_label else ())
    members = rng.normal(0, 4, (2, 5, 3)).astype(np.float32)
    averaged = AverageScores(multi_label)(list(members)).numpy()
    np.testing.assert_allclose(to_scores(averaged, task), to_scores(members, task).mean(axis=0), atol=1e-5)
