import numpy as np

from edge.vision.framing import Placement
from trainer.explain.activations import compute_activation_maps, extract_filters


def test_filters_and_activations_are_the_layers_own(tiny_network, leaves):
    network = tiny_network("pooled")
    image = network.read_input(leaves[0])
    conv = next(layer for layer in network.model.layers if layer.weights)
    maps = conv(np.float32(image[None] / 255)).numpy()[0]
    for shown, values in (
        (extract_filters(network.model), conv.kernel),
        (compute_activation_maps(network.model, image, Placement()), maps),
    ):
        assert len(shown.pictures) >= 16
        for number, picture in shown.pictures.items():
            np.testing.assert_allclose(picture, values[..., number], atol=1e-5)
