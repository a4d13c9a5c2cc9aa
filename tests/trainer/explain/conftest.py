from functools import cache

import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.vision.photo import encode_jpeg
from tests.trainer.explain.toys import tiny_backbone, toy
from trainer.networks.backbones import KerasHubBackbone


@pytest.fixture(scope="session")
def leaves(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("leaves"), np.random.default_rng(0)
    for number in range(4):
        leaf = draw_leaf(rng, ["bean_rust"], size=(200, 100))
        (folder / f"{number}.jpg").write_bytes(encode_jpeg(leaf.pixels))
    return sorted(folder.iterdir())


@pytest.fixture(scope="session")
def toys(leaves):
    """A toy network by its kind, with all the leaves but the first as its training photos."""

    @cache
    def built(kind):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(KerasHubBackbone, "_load", tiny_backbone)
            return toy(kind, leaves[1:])

    return built
