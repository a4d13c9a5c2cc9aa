"""Large pretrained backbones from keras-hub and `keras.applications`, each with the input that it expects."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.errors import ConfigError, ModelError
from edge.system.stderr import muted_stderr
from trainer.backend import keras, tf
from trainer.networks.parts import IMAGENET_MEAN, Tensor, layers, normalised
from trainer.networks.weights import CONFIG, WEIGHTS, checkpoint_folder

_PATCH = 16


@dataclass(frozen=True)
class KerasHubBackbone:
    """A checkpoint on the Hugging Face hub, read by keras-hub."""

    repository: str

    def stages(self, image: Tensor, weights: str) -> list[Tensor]:
        """The output of each of the backbone's last four stages."""
        backbone = self._load(weights)
        outputs = list(backbone.pyramid_outputs.values())[-4:]
        return keras.Model(backbone.input, outputs, name=backbone.name)(normalised(image))

    def features(self, image: Tensor, weights: str) -> Tensor:
        return self._load(weights)(normalised(image))

    def _load(self, weights: str) -> keras.Model:
        with muted_stderr():
            import keras_hub  # Takes seconds, so only when it is needed.

        if weights == "random":
            folder = checkpoint_folder(self.repository, "imagenet", [CONFIG])
        else:
            folder = checkpoint_folder(self.repository, weights, [CONFIG, WEIGHTS])
        return keras_hub.models.Backbone.from_preset(str(folder), load_weights=weights != "random")


class Vit(KerasHubBackbone):
    def features(self, image: Tensor, weights: str) -> Tensor:
        """The class token, as a map of one cell."""
        if image.shape[1] % _PATCH or image.shape[2] % _PATCH:
            raise ConfigError(f"a ViT needs a size that is a multiple of {_PATCH}")
        tokens = at_size(self._load(weights), image.shape[1:])(_signed(image))
        return tokens[:, None, :1]


def at_size(vit: keras.Model, shape: tuple[int, int, int]) -> keras.Model:
    """The ViT for another input size, with its position embeddings stretched to the new grid of patches."""
    if tuple(vit.image_shape) == shape:
        return vit
    resized = type(vit).from_config(vit.get_config() | {"image_shape": shape})
    for new, old in zip(resized.weights, vit.weights, strict=True):
        values = old.numpy()
        if "position_embedding" in old.path:
            grid = values[1:].reshape(vit.image_shape[0] // _PATCH, vit.image_shape[1] // _PATCH, -1)
            grid = tf.image.resize(grid, (shape[0] // _PATCH, shape[1] // _PATCH), "bicubic").numpy()
            values = np.concatenate([values[:1], grid.reshape(-1, grid.shape[-1])])
        new.assign(values)
    return resized


@dataclass(frozen=True)
class Application:
    """A network of `keras.applications`, with the weights that Keras downloads for it."""

    name: str
    convention: str = "signed"

    def features(self, image: Tensor, weights: str) -> Tensor:
        source = None if weights == "random" else weights
        if source not in (None, "imagenet"):
            source = str(Path(weights, f"{self.name}.h5"))
        try:
            backbone = getattr(keras.applications, self.name)(
                include_top=False, weights=source, input_shape=image.shape[1:]
            )
        except Exception as error:  # Keras raises a bare Exception when a download fails.
            raise ModelError(
                f"cannot build {self.name} ({str(error).splitlines()[0][:160]}); if its weights are out of reach, "
                f"save its no-top file as DIR/{self.name}.h5 and pass --weights DIR, or pass --weights random"
            ) from None
        for layer in backbone.layers:
            if isinstance(layer, layers.BatchNormalization):
                layer.momentum = 0.9  # Keras' 0.99 or more would lag far behind a short run.
        return backbone(_CONVENTIONS[self.convention](image))


def _signed(image: Tensor) -> Tensor:
    return layers.Rescaling(1 / 127.5, -1)(image)


def _caffe(image: Tensor) -> Tensor:
    return layers.Rescaling(1.0, (-IMAGENET_MEAN[::-1]).tolist())(keras.ops.flip(image, -1))


_CONVENTIONS = {"signed": _signed, "caffe": _caffe, "torch": normalised, "raw": lambda image: image}

RESNET_50 = KerasHubBackbone("timm/resnet50.a1_in1k")
BACKBONES: dict[str, KerasHubBackbone | Application] = {
    "vit-b16": Vit("google/vit-base-patch16-224"),
    "efficientnet-b0": KerasHubBackbone("timm/efficientnet_b0.ra_in1k"),
    "efficientnet-b7": Application("EfficientNetB7", "raw"),
    "resnet-50": RESNET_50,
    "resnet-152-v2": Application("ResNet152V2"),
    "densenet-121": KerasHubBackbone("timm/densenet121.ra_in1k"),
    "densenet-201": Application("DenseNet201", "torch"),
    "vgg16": Application("VGG16", "caffe"),
    "vgg19": Application("VGG19", "caffe"),
    "inception-v3": Application("InceptionV3"),
    "xception": Application("Xception"),
    "mobilenet-v1": Application("MobileNet"),
}
