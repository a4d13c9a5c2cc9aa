import numpy as np
import pytest
from safetensors.numpy import save_file

from edge.errors import ModelError
from trainer.networks import EDGE_NETWORKS, build_network
from trainer.networks.weights import find_checkpoint
from trainer.recipes.schema import Recipe


def test_weights_come_from_a_local_folder_and_wrong_ones_are_named(tmp_path):
    local = find_checkpoint(EDGE_NETWORKS[Recipe().network].checkpoint, "imagenet")
    from_folder, from_hub = (build_network(Recipe(weights=source, size=32), 2) for source in (str(local), "imagenet"))
    assert np.array_equal(from_folder.get_layer("conv_stem").kernel, from_hub.get_layer("conv_stem").kernel)
    with pytest.raises(ModelError, match="hf download"):
        build_network(Recipe(weights=str(tmp_path)), 2)
    save_file({"conv_stem.weight": np.zeros((1, 1, 1, 1))}, tmp_path / "model.safetensors")
    with pytest.raises(ModelError, match="another network"):
        build_network(Recipe(weights=str(tmp_path)), 2)
