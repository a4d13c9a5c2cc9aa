"""The networks by name. Each takes RGB from 0 to 255 and gives a logit for each label."""

from edge.errors import ConfigError
from trainer.backend import keras
from trainer.networks import densenet, mobilenet
from trainer.networks.parts import Builder, linear_head
from trainer.networks.weights import load_checkpoint
from trainer.recipe import Recipe

EDGE_NETWORKS: dict[str, mobilenet.MobileNet | densenet.DenseNet] = {**mobilenet.TABLES, **densenet.TABLES}


def build_network(recipe: Recipe, labels: int) -> keras.Model:
    if recipe.network not in EDGE_NETWORKS:
        raise ConfigError(f"there is no network {recipe.network!r}; choose one of {', '.join(EDGE_NETWORKS)}")
    table = EDGE_NETWORKS[recipe.network]
    width, height = recipe.input_size
    image = keras.Input((height, width, 3), name="image")
    features = table.features(Builder(load_checkpoint(table.checkpoint, recipe.weights)), image)
    return keras.Model(image, linear_head(features, labels, recipe.dropout, table.gain), name=recipe.network)
