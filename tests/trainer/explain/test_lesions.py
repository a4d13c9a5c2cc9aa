"""The image methods on a trained network, with drawn leaves whose lesions are known."""

import numpy as np
import pytest

from benchmarks.explanations import build_peak_finders
from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.framing import Framing
from trainer.explain.integrated_gradients import compute_integrated_gradients
from trainer.explain.lime import compute_lime
from trainer.explain.network import ExplainedNetwork, PhotoGrid
from trainer.networks.keras_file import get_input_size

PLACES = [(0.25, 0.3), (0.75, 0.7)]


@pytest.fixture(scope="module")
def network(run):
    return ExplainedNetwork.load(run)


@pytest.fixture(scope="module")
def finders(network):
    return build_peak_finders(network)


@pytest.fixture(scope="module")
def cases(network):
    """Drawn leaves, each with the network's input, its place in that, and the number of its disease."""
    cases = []
    for number, place in enumerate(PLACES):
        disease = DISEASES[number % 2]
        leaf = draw_leaf(np.random.default_rng(number), [disease], size=(224, 168), at=place)
        image, placement = Framing(get_input_size(network.model), network.fit).place(leaf.pixels)
        cases.append((leaf, image, placement, network.task.labels.index(disease)))
    return cases


def distance_to_lesion(leaf, peak):
    """Measure from the peak to the nearest lesion, as a share of the side."""
    lesions = np.argwhere(leaf.lesions)[:, ::-1] / leaf.lesions.shape[::-1]
    return np.linalg.norm(lesions - peak, axis=1).min()


@pytest.mark.parametrize("method", ["Grad-CAM", "SHAP"])
def test_a_coarse_map_peaks_within_a_cell_of_the_lesion(method, finders, cases):
    for leaf, image, placement, label in cases:
        assert distance_to_lesion(leaf, finders[method](image, placement, label)) < 0.15


def test_integrated_gradients_peak_on_the_lesion_and_sum_to_the_change(network, cases):
    for leaf, image, placement, label in cases:
        attributions = compute_integrated_gradients(network, image, label)
        assert distance_to_lesion(leaf, PhotoGrid.from_input(attributions.heatmap, placement).peak) < 0.03
        assert attributions.logit_change > 1
        assert attributions.values.sum() == pytest.approx(attributions.logit_change, rel=0.05)


def test_limes_strongest_region_holds_a_lesion(network, cases):
    for leaf, image, placement, label in cases:
        (regions,) = compute_lime(network, image, placement, [label], samples=200)
        assert distance_to_lesion(leaf, regions.peak) < 0.06


def test_lime_repeats_with_its_seed(network, cases):
    _, image, placement, label = cases[0]
    first, again, other = (
        compute_lime(network, image, placement, [label], seed=seed, samples=20)[0] for seed in (1, 1, 2)
    )
    assert np.array_equal(first.weights, again.weights)
    assert not np.array_equal(first.weights, other.weights)
