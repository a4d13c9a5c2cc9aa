"""Builds the networks by name. Each takes RGB from 0 to 255 and outputs a logit for each label."""

from edge.config.loader import suggest
from edge.errors import ConfigError
from trainer.backend import keras
from trainer.networks.attention import AverageScores, ChannelAttention, KernelAttention
from trainer.networks.backbones import BACKBONES, RESNET_50, Vit
from trainer.networks.densenet import DENSENETS, DenseNet
from trainer.networks.mobilenet import MOBILENETS, MobileNet
from trainer.networks.parts import FEATURES, HEAD, LayerBuilder, Tensor, layers
from trainer.networks.weights import load_checkpoint
from trainer.recipes.schema import Recipe

EDGE_NETWORKS: dict[str, MobileNet | DenseNet] = {**MOBILENETS, **DENSENETS}
"""The networks that `convert` can turn into a model for a device."""
EARLIER_LAYOUTS = {"sanet": "sanet-serial", "cnn": "cnn-wide"}
"""Runs that leafedge 0.2 made under these names have another layout, which is kept so that they can be continued."""
NETWORKS = (*EDGE_NETWORKS, *BACKBONES, *EARLIER_LAYOUTS, *EARLIER_LAYOUTS.values())
_BASELINE_WIDTHS = {"cnn": (32, 32, 32), "cnn-wide": (32, 64, 128)}


def build_network(recipe: Recipe, labels: int, *, multi_label: bool = False) -> keras.Model:
    """Build the recipe's network, with a new head that has `labels` outputs.

    Names joined by `+` make an ensemble. `recipe.weights` may then name a source for each member in the same way.
    """
    names = recipe.network.split("+")
    for name in names:
        if name not in NETWORKS:
            raise ConfigError(f"there is no network {name!r}; {suggest(name, NETWORKS)}")
    sources = recipe.weights.split("+")
    if len(sources) != len(names):
        sources = [recipe.weights] * len(names)
    width, height = recipe.input_size
    image = keras.Input((height, width, 3), name="image")
    if len(names) == 1:
        maps = _build_feature_maps(recipe.network, sources[0], image)
        return keras.Model(image, _build_head(maps, labels, recipe), name=recipe.network)
    members = []
    for number, (name, source) in enumerate(zip(names, sources, strict=True), 1):
        # Each backbone is a model of its own, since two may use the same names for their layers.
        member_input = keras.Input(image.shape[1:])
        backbone = keras.Model(member_input, _build_feature_maps(name, source, member_input), name=f"member_{number}")
        members.append(_build_head(keras.tree.flatten(backbone(image)), labels, recipe, suffix=f"_{number}"))
    return keras.Model(image, AverageScores(multi_label, name=f"{HEAD}_average")(members), name="ensemble")


def _build_feature_maps(name: str, weights: str, image: Tensor) -> list[Tensor]:
    """Build a backbone, and return the feature maps that the head reads, with the deepest last."""
    mark_as_features = layers.Identity(name=FEATURES)
    if network := EDGE_NETWORKS.get(name):
        features = network.build_features(LayerBuilder(load_checkpoint(network.checkpoint, weights)), image)
        return [layers.Rescaling(network.gain, name=FEATURES)(features)]
    if name in ("sanet", "sanet-serial"):
        attend = _attend_in_parallel if name == "sanet" else _attend_in_series
        *early, last = map(attend, RESNET_50.build_stages(image, weights))
        return [*early, mark_as_features(last)]
    if name in _BASELINE_WIDTHS:
        x = layers.Rescaling(1 / 255)(image)
        for width in _BASELINE_WIDTHS[name]:
            x = layers.MaxPooling2D()(layers.Conv2D(width, 3, activation="relu")(x))
        return [mark_as_features(x)]
    features = BACKBONES[name].build_features(image, weights)
    if isinstance(BACKBONES[name], Vit):
        return [features]  # The class token has no spatial layout, so Grad-CAM must not take it for the last map.
    return [mark_as_features(features)]


def _attend_in_parallel(stage: Tensor) -> Tensor:
    """Add SANET's attention block, which concatenates the outputs of its two attentions."""
    return layers.Concatenate()([KernelAttention()(stage), ChannelAttention()(stage)])


def _attend_in_series(stage: Tensor) -> Tensor:
    return ChannelAttention()(KernelAttention()(stage))


def _build_head(maps: list[Tensor], labels: int, recipe: Recipe, suffix: str = "") -> Tensor:
    """Build the classifier.

    By default it is global average pooling and one linear layer, which lets the forward pass output Grad-CAM.
    """
    to_vector = layers.Flatten if recipe.dense else layers.GlobalAveragePooling2D
    vectors = []
    name = f"{HEAD}_pool{suffix}"
    for feature_map in maps:
        vectors.append(to_vector(name=name)(feature_map))
        name += "_"  # Layer names must be unique.
    x = layers.Concatenate(name=f"{HEAD}_join{suffix}")(vectors) if len(vectors) > 1 else vectors[0]
    if recipe.dense:
        x = layers.Dense(recipe.dense, "relu", name=f"{HEAD}_dense{suffix}")(x)
    x = layers.Dropout(recipe.dropout, name=f"{HEAD}_dropout{suffix}")(x)
    return layers.Dense(labels, kernel_initializer="zeros", name=f"{HEAD}_logits{suffix}")(x)
