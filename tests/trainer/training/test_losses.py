import numpy as np
import pytest

from trainer.training.losses import compute_photo_weights


def test_rare_labels_and_healthy_rows_weigh_more():
    targets = np.array([[1, 0]] * 16 + [[1, 1]] + [[0, 0]] * 4, bool)
    weights = compute_photo_weights(targets, 1.0)
    assert (weights.mean(), weights[16] / weights[0], weights[17] / weights[0]) == pytest.approx((1, 17, 17 / 4))
