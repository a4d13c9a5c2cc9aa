"""The networks by name. Each takes RGB from 0 to 255 and gives a logit for each label."""

from edge.config.loader import suggest
from edge.errors import ConfigError
from trainer.backend import keras
from trainer.networks import densenet, mobilenet
from trainer.networks.attention import AverageScores, ChannelAttention, KernelAttention
from trainer.networks.backbones import BACKBONES, RESNET_50, Vit
from trainer.networks.parts import FEATURES, HEAD, Builder, Tensor, layers
from trainer.networks.weights import load_checkpoint
from trainer.recipes.schema import Recipe

EDGE_NETWORKS: dict[str, mobilenet.MobileNet | densenet.DenseNet] = {**mobilenet.TABLES, **densenet.TABLES}
NETWORKS = (*EDGE_NETWORKS, *BACKBONES, "sanet", "cnn")
_BASELINE_WIDTHS = (32, 64, 128)


def build_network(recipe: Recipe, labels: int, *, multi_label: bool = False) -> keras.Model:
    """Names joined by `+` make an ensemble; `recipe.weights` may then name a source for each in the same way."""
    names, sources = recipe.network.split("+"), recipe.weights.split("+")
    for name in names:
        if name not in NETWORKS:
            raise ConfigError(f"there is no network {name!r}; {suggest(name, NETWORKS)}")
    if len(sources) != len(names):
        sources = [recipe.weights] * len(names)
    width, height = recipe.input_size
    image = keras.Input((height, width, 3), name="image")
    if len(names) == 1:
        maps = _feature_maps(recipe.network, sources[0], image)
        return keras.Model(image, _head(maps, labels, recipe), name=recipe.network)
    members: list[Tensor] = []
    for name, source in zip(names, sources, strict=True):
        # Each backbone is a model of its own, since two may use the same names for their layers.
        inner, suffix = keras.Input(image.shape[1:]), f"_{len(members) + 1}"
        backbone = keras.Model(inner, _feature_maps(name, source, inner), name=f"member{suffix}")
        members.append(_head(keras.tree.flatten(backbone(image)), labels, recipe, suffix))
    return keras.Model(image, AverageScores(multi_label, name=f"{HEAD}_average")(members), name="ensemble")


def _feature_maps(name: str, weights: str, image: Tensor) -> list[Tensor]:
    """What the head reads, deepest last."""
    named = layers.Identity(name=FEATURES)
    if table := EDGE_NETWORKS.get(name):
        features = table.features(Builder(load_checkpoint(table.checkpoint, weights)), image)
        return [layers.Rescaling(table.gain, name=FEATURES)(features)]
    if name == "sanet":
        *early, last = (ChannelAttention()(KernelAttention()(x)) for x in RESNET_50.stages(image, weights))
        return [*early, named(last)]
    if name == "cnn":
        x = layers.Rescaling(1 / 255)(image)
        for width in _BASELINE_WIDTHS:
            x = layers.MaxPooling2D()(layers.Conv2D(width, 3, activation="relu")(x))
        return [named(x)]
    features = BACKBONES[name].features(image, weights)
    return [features if isinstance(BACKBONES[name], Vit) else named(features)]  # A class token is no map.


def _head(maps: list[Tensor], labels: int, recipe: Recipe, suffix: str = "") -> Tensor:
    """By default pooling and one linear layer: the head whose Grad-CAM comes out of the forward pass."""
    gather = layers.Flatten if recipe.dense else layers.GlobalAveragePooling2D
    x, *others = (gather(name=f"{HEAD}_pool{suffix}" + "_" * place)(one) for place, one in enumerate(maps))
    if others:
        x = layers.Concatenate(name=f"{HEAD}_join{suffix}")([x, *others])
    if recipe.dense:
        x = layers.Dense(recipe.dense, "relu", name=f"{HEAD}_dense{suffix}")(x)
    x = layers.Dropout(recipe.dropout, name=f"{HEAD}_dropout{suffix}")(x)
    return layers.Dense(labels, kernel_initializer="zeros", name=f"{HEAD}_logits{suffix}")(x)
