from dataclasses import replace

import numpy as np
import pytest

from tests.trainer.explain.tiny_networks import every_network
from trainer.explain.integrated_gradients import compute_integrated_gradients
from trainer.explain.network import make_baseline
from trainer.recipes.preprocess import Preprocess


@every_network
def test_integrated_gradients_sum_to_the_change_in_output(kind, tiny_network, leaves):
    network = tiny_network(kind)
    image = network.read_input(leaves[0])
    before, after = network.model(np.stack([make_baseline(image), image])).numpy()[:, 1]
    assert compute_integrated_gradients(network, image, 1).values.sum() == pytest.approx(after - before, rel=0.05)


def test_the_recipes_filters_come_before_the_network(tiny_network, leaves):
    plain = tiny_network("pooled")
    prepared = replace(plain, prepare=Preprocess(gain=0.01, lift=100))
    assert np.ptp(prepared.read_input(leaves[0])) <= 3
    changes = [
        compute_integrated_gradients(network, network.read_input(leaves[0]), 0).logit_change
        for network in (plain, prepared)
    ]
    assert abs(changes[1]) < abs(changes[0]) / 5
