from dataclasses import replace

import numpy as np
import pytest

from edge.errors import ModelError
from edge.vision.card import Task
from tests.trainer.explain.toys import RECIPES, SIZE
from trainer.data.preprocess import Preprocess
from trainer.explain.activations import activation_maps, filters
from trainer.explain.explainer import Explainer
from trainer.explain.gradcam import signed_cam
from trainer.explain.integrated_gradients import integrated_gradients
from trainer.explain.methods import METHODS
from trainer.explain.network import blurred
from trainer.explain.shap import Shap
from trainer.networks.hooks import mapped_layers, outputs_of

every_network = pytest.mark.parametrize("kind", RECIPES)


@every_network
def test_integrated_gradients_sum_to_the_change_in_output(kind, toys, leaves):
    network = toys(kind)
    image = network.read(leaves[0])
    before, after = network.model(np.stack([blurred(image), image])).numpy()[:, 1]
    assert integrated_gradients(network, image, 1).values.sum() == pytest.approx(after - before, rel=0.05)


@every_network
def test_shap_sums_to_the_change_from_the_training_photos(kind, toys, leaves):
    network = toys(kind)
    images = np.stack([network.read(photo) for photo in leaves])
    logits = network.logits(images)
    for label, shares in zip([2, 0], Shap(network).shares(images[0], [2, 0]), strict=True):
        change = logits[0, label] - logits[1:, label].mean()
        assert shares.values.sum() == pytest.approx(change, abs=1e-4)
        assert shares.expected == pytest.approx(logits[1:, label].mean(), abs=1e-4)
        assert (shares.heat is None) == (kind == "vit")
        if kind not in ("vit", "ensemble"):  # The class token's share has no place.
            assert shares.heat.sum() == pytest.approx(change, abs=1e-4)


def test_shap_is_exact_for_a_linear_head(toys, leaves):
    network = toys("pooled")
    images = np.stack([network.read(photo) for photo in leaves])
    (pooled,), _ = outputs_of(network.model, [network.model.get_layer("head_pool")], np.float32(images))
    weights = network.model.get_layer("head_logits").kernel.numpy()[:, 1]
    expected = (pooled[0] - np.mean(pooled[1:], axis=0)) * weights
    np.testing.assert_allclose(Shap(network).shares(images[0], [1])[0].values, expected, atol=1e-5)


@every_network
def test_every_method_gives_a_panel_or_its_reason(kind, toys, leaves):
    sheet = Explainer(toys(kind), METHODS, labels=["Rust"]).sheet(leaves[0])
    placed = [] if kind == "vit" else ["SHAP"]
    assert [[panel.title for panel in row] for row in sheet.rows] == [
        ["rust", "Grad-CAM", "Integrated Gradients", "LIME", *placed, "SHAP by feature"],
        ["Input", "Activations", "Filters"],
    ]
    assert len(sheet.omissions) == (kind == "vit")
    assert sheet.aspect == 2


@pytest.mark.parametrize("kind", ["vit", "sanet"])
def test_grad_cam_works_at_every_listed_layer(kind, toys, leaves):
    network = toys(kind)
    images = network.read(leaves[0])[None]
    layers = mapped_layers(network.model)
    # One of each kind and shape is enough.
    for name in {(name.rpartition("/")[2][:5], shape): name for name, shape in layers.items()}.values():
        (grid,) = signed_cam(network.model, images, [0], name)
        assert grid.shape == layers[name][:2]
        assert grid.shape[1] / grid.shape[0] == SIZE[0] / SIZE[1]


def test_an_ensembles_grad_cam_holds_both_members(toys, leaves):
    network = toys("ensemble")
    images = network.read(leaves[0])[None]
    both, cnn, vit = (signed_cam(network.model, images, [0], name)[0] for name in (None, "features", "ln_1"))
    assert both.shape == cnn.shape != vit.shape
    assert both.sum() == pytest.approx(cnn.sum() + vit.sum(), rel=1e-3)


def test_filters_and_activations_are_the_layers_own(toys, leaves):
    network = toys("pooled")
    image = network.read(leaves[0])
    conv = next(layer for layer in network.model.layers if layer.weights)
    maps = conv(np.float32(image[None] / 255)).numpy()[0]
    for shown, values in ((filters(network.model), conv.kernel), (activation_maps(network.model, image), maps)):
        assert len(shown.pictures) >= 16
        for number, picture in shown.pictures.items():
            np.testing.assert_allclose(picture, values[..., number], atol=1e-5)


@pytest.mark.parametrize(
    ("method", "layer", "reason"),
    [("filters", "features", "no filters to draw"), ("gradcam", "head_pool", "no places in it")],
)
def test_a_method_that_does_not_apply_says_why(method, layer, reason, toys, leaves):
    with pytest.raises(ModelError, match=reason):
        Explainer(toys("pooled"), [method], layer=layer).sheet(leaves[0])


def test_the_recipes_filters_come_before_the_network(toys, leaves):
    plain = toys("pooled")
    prepared = replace(plain, prepare=Preprocess(gain=0.01, lift=100))
    assert np.ptp(prepared.read(leaves[0])) <= 3
    changes = [integrated_gradients(one, one.read(leaves[0]), 0).change for one in (plain, prepared)]
    assert abs(changes[1]) < abs(changes[0]) / 5


@pytest.mark.parametrize(("threshold", "rows"), [(0.0, 3), (1.0, 1)])
def test_each_label_found_has_a_row_or_else_the_likeliest(threshold, rows, toys, leaves):
    task = Task(labels=("a", "b", "c"), multi_label=True, thresholds=(threshold,) * 3)
    network = replace(toys("pooled"), task=task)
    ranked = np.argsort(-network.logits(network.read(leaves[0])[None])[0])
    sheet = Explainer(network, ["gradcam"]).sheet(leaves[0])
    assert [row[0].title for row in sheet.rows] == [task.labels[at] for at in ranked[:rows]]


def test_labels_stay_text_in_a_sheet_of_all_methods(toys, leaves, tmp_path):
    label = r"$\rust$ <b>锈病"
    network = replace(toys("pooled"), task=Task(labels=(label, "b", "c")))
    Explainer(network, METHODS, labels=[label]).sheet(leaves[0]).write(tmp_path / "sheet.svg")
    assert r"$\rust$ &lt;b&gt;锈病" in (tmp_path / "sheet.svg").read_text(encoding="utf-8")
