import numpy as np
import pytest

from tests.trainer.explain.tiny_networks import every_network
from trainer.explain.shap import ShapExplainer
from trainer.networks.hooks import capture_outputs


@every_network
def test_shap_sums_to_the_change_from_the_training_photos(kind, tiny_network, leaves):
    network = tiny_network(kind)
    images = np.stack([network.read_input(photo) for photo in leaves])
    logits = network.compute_logits(images)
    for label, attributions in zip([2, 0], ShapExplainer(network).explain(images[0], [2, 0]), strict=True):
        change = logits[0, label] - logits[1:, label].mean()
        assert attributions.values.sum() == pytest.approx(change, abs=1e-4)
        assert attributions.base_value == pytest.approx(logits[1:, label].mean(), abs=1e-4)
        assert (attributions.heatmap is None) == (kind == "vit")
        if kind not in ("vit", "ensemble"):  # The class token's share has no place.
            assert attributions.heatmap.sum() == pytest.approx(change, abs=1e-4)


def test_shap_is_exact_for_a_linear_head(tiny_network, leaves):
    network = tiny_network("pooled")
    images = np.stack([network.read_input(photo) for photo in leaves])
    (pooled,), _ = capture_outputs(network.model, [network.model.get_layer("head_pool")], np.float32(images))
    weights = network.model.get_layer("head_logits").kernel.numpy()[:, 1]
    expected = (pooled[0] - np.mean(pooled[1:], axis=0)) * weights
    np.testing.assert_allclose(ShapExplainer(network).explain(images[0], [1])[0].values, expected, atol=1e-5)
