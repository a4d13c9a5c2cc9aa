import numpy as np
import pytest

from trainer.backend import keras
from trainer.networks.parts import layers
from trainer.training.fused_norm import use_fused_batch_norm


@pytest.mark.parametrize("training", [True, False])
def test_the_fused_batch_norm_matches_the_plain_one(training, rng):
    images = rng.normal(3, 2, (8, 16, 16, 4))
    plain, fused = (keras.Sequential([keras.Input((16, 16, 4)), layers.BatchNormalization()]) for _ in range(2))
    with use_fused_batch_norm(fused):
        np.testing.assert_allclose(fused(images, training=training), plain(images, training=training), atol=1e-4)
    np.testing.assert_allclose(fused.get_weights(), plain.get_weights(), atol=1e-4)
