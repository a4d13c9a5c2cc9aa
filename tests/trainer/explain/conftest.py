from functools import cache

import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.vision.photo import encode_jpeg
from tests.trainer.explain.tiny_networks import build_tiny_network, load_tiny_backbone
from trainer.networks.backbones import KerasHubBackbone


@pytest.fixture(scope="session")
def leaves(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("leaves"), np.random.default_rng(0)
    for number in range(4):
        leaf = draw_leaf(rng, ["bean_rust"], size=(200, 100))
        (folder / f"{number}.jpg").write_bytes(encode_jpeg(leaf.pixels))
    return sorted(folder.iterdir())


@pytest.fixture(scope="session")
def tiny_network(leaves):
    """A function that returns a tiny network of a given kind. Its training photos are all the leaves but the first."""

    @cache
    def build(kind):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(KerasHubBackbone, "_load", load_tiny_backbone)
            return build_tiny_network(kind, leaves[1:])

    return build
