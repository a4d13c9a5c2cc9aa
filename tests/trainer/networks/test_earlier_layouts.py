"""SANET and the baseline follow their papers, and runs with their earlier layouts can still be continued."""

import msgspec
import numpy as np
import pytest

from edge.vision.card import Task
from trainer.backend import keras
from trainer.networks import backbones, build_network
from trainer.networks.attention import ChannelAttention, KernelAttention
from trainer.recipes.schema import Recipe
from trainer.run import EpochRecord, Run, RunSettings
from trainer.training.transfer import inherit_weights, read_inherited_recipe

TASK = Task(labels=("rust", "healthy"), healthy=("healthy",))


@pytest.fixture(autouse=True)
def small_resnet(monkeypatch):
    """Stand in for ResNet-50 with two cheap stages, of which the last has its width."""

    def build_stages(_backbone, image, _weights):
        first = keras.layers.Conv2D(8, 1, 8)(image)
        return [first, keras.layers.Conv2D(2048, 1, 2)(first)]

    monkeypatch.setattr(backbones.KerasHubBackbone, "build_stages", build_stages)


def test_sanets_two_attentions_read_the_same_stage_and_are_concatenated():
    model = build_network(Recipe(network="sanet", size=32), 2)
    kernel, channel = (
        [layer for layer in model.layers if isinstance(layer, kind)] for kind in (KernelAttention, ChannelAttention)
    )
    assert {layer.input.name for layer in kernel} == {layer.input.name for layer in channel}
    assert model.get_layer("head_join").output.shape[-1] == 2 * (8 + 2048)


@pytest.mark.parametrize(
    ("stored", "built", "run_format"),
    [("sanet", "sanet-serial", 1), ("sanet+cnn", "sanet-serial+cnn-wide", 2), ("cnn", "cnn", 2)],
)
def test_a_run_is_continued_with_the_layout_that_it_has(stored, built, run_format, tmp_path):
    recipe = Recipe(network=stored, size=32)
    old = build_network(msgspec.structs.replace(recipe, network=built), 2)
    run = Run(tmp_path)
    history = (EpochRecord(1, 1, 1, 1, 1, 1),)
    run.save_settings(
        RunSettings(format=run_format, recipe=recipe, task=TASK, data_digest="", versions={}, history=history)
    )
    old.save(run.model)

    inherited = read_inherited_recipe(run)
    assert inherited.network == built
    new = build_network(inherited, 2)
    inherit_weights(new, TASK, run)
    assert all(map(np.array_equal, new.get_weights(), old.get_weights()))
