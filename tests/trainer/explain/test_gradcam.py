import pytest

from tests.trainer.explain.tiny_networks import SIZE
from trainer.explain.gradcam import compute_signed_cam
from trainer.networks.hooks import list_spatial_layers


@pytest.mark.parametrize("kind", ["vit", "sanet"])
def test_grad_cam_works_at_every_listed_layer(kind, tiny_network, leaves):
    network = tiny_network(kind)
    images = network.read_input(leaves[0])[None]
    layers = list_spatial_layers(network.model)
    # One layer of each kind and shape is enough, and the start of its name tells its kind.
    representatives = {(name.rpartition("/")[2][:5], shape): name for name, shape in layers.items()}
    for name in representatives.values():
        (grid,) = compute_signed_cam(network.model, images, [0], name)
        assert grid.shape == layers[name][:2]
        assert grid.shape[1] / grid.shape[0] == SIZE[0] / SIZE[1]


def test_an_ensembles_grad_cam_holds_both_members(tiny_network, leaves):
    network = tiny_network("ensemble")
    images = network.read_input(leaves[0])[None]
    both, cnn, vit = (compute_signed_cam(network.model, images, [0], name)[0] for name in (None, "features", "ln_1"))
    assert both.shape == cnn.shape != vit.shape
    assert both.sum() == pytest.approx(cnn.sum() + vit.sum(), rel=1e-3)
