"""Tiny untrained networks with every kind of head that training makes."""

import numpy as np
import pytest

from edge.vision.card import Task
from trainer.backend import keras
from trainer.explain.network import ExplainedNetwork
from trainer.networks import backbones, build_network
from trainer.recipes.schema import Recipe

SIZE = (64, 48)
TASK = Task(labels=("mould", "rust", "healthy"), healthy=("healthy",))
RECIPES = {
    "pooled": {"network": "cnn"},
    "dense": {"network": "cnn", "dense": 6},
    "vit": {"network": "vit-b16"},
    "sanet": {"network": "sanet"},
    "ensemble": {"network": "cnn+vit-b16"},
}
every_network = pytest.mark.parametrize("kind", RECIPES)


def load_tiny_backbone(hub, _weights):
    """Build a tiny backbone with the layout of the real one, in place of loading its checkpoint."""
    import keras_hub

    if isinstance(hub, backbones.Vit):
        shape = (SIZE[1], SIZE[0], 3)
        return keras_hub.models.ViTBackbone(shape, 16, num_layers=2, num_heads=2, hidden_dim=8, mlp_dim=8)
    stages = [keras.Input((None, None, 3))]
    for _ in range(4):
        stages.append(keras.layers.Conv2D(8, 3, 2, "same", activation="relu")(stages[-1]))
    backbone = keras.Model(stages[0], stages[-1])
    backbone.pyramid_outputs = dict(zip("abcd", stages[1:], strict=True))
    return backbone


def build_tiny_network(kind, photos):
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    model = build_network(Recipe(size=SIZE, weights="random", **RECIPES[kind]), len(TASK.labels))
    # Weights that start at zero would make every explanation zero.
    for variable in model.trainable_variables:
        if variable.name in ("kernel", "share") and not variable.numpy().any():
            variable.assign(rng.normal(0, 0.5, variable.shape))
    return ExplainedNetwork(model, TASK, photos)
