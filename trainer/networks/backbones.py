"""Large pretrained backbones from keras-hub and `keras.applications`, each with the input that it expects."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.errors import ConfigError, ModelError
from edge.system.stderr import mute_stderr
from trainer.backend import keras, tf
from trainer.networks.parts import IMAGENET_MEAN, Tensor, layers, normalise_imagenet
from trainer.networks.weights import CONFIG_FILE, WEIGHTS_FILE, find_checkpoint

PATCH_PIXELS = 16


def _scale_to_signed(image: Tensor) -> Tensor:
    """Scale pixels to the range from -1 to 1."""
    return layers.Rescaling(1 / 127.5, -1)(image)


def _to_centred_bgr(image: Tensor) -> Tensor:
    """Follow Caffe's convention: BGR, minus the ImageNet mean."""
    return layers.Rescaling(1.0, (-IMAGENET_MEAN[::-1]).tolist())(keras.ops.flip(image, -1))


@dataclass(frozen=True)
class KerasHubBackbone:
    """A checkpoint on the Hugging Face hub, read by keras-hub."""

    repository: str

    def build_stages(self, image: Tensor, weights: str) -> list[Tensor]:
        """Return the output of each of the backbone's last four stages."""
        backbone = self._load(weights)
        outputs = list(backbone.pyramid_outputs.values())[-4:]
        return keras.Model(backbone.input, outputs, name=backbone.name)(normalise_imagenet(image))

    def build_features(self, image: Tensor, weights: str) -> Tensor:
        return self._load(weights)(normalise_imagenet(image))

    def _load(self, weights: str) -> keras.Model:
        with mute_stderr():
            import keras_hub  # Imported on use, because it takes seconds.

        if weights == "random":
            folder = find_checkpoint(self.repository, "imagenet", [CONFIG_FILE])
        else:
            folder = find_checkpoint(self.repository, weights, [CONFIG_FILE, WEIGHTS_FILE])
        return keras_hub.models.Backbone.from_preset(str(folder), load_weights=weights != "random")


class Vit(KerasHubBackbone):
    """A vision transformer, whose checkpoint is adapted to the input size."""

    def build_features(self, image: Tensor, weights: str) -> Tensor:
        """Return the class token, as a feature map of one cell."""
        if image.shape[1] % PATCH_PIXELS or image.shape[2] % PATCH_PIXELS:
            raise ConfigError(f"a ViT needs a size that is a multiple of {PATCH_PIXELS}")
        tokens = resize_vit(self._load(weights), image.shape[1:])(_scale_to_signed(image))
        return tokens[:, None, :1]


def resize_vit(vit: keras.Model, shape: tuple[int, int, int]) -> keras.Model:
    """Return the ViT for another input size, with its position embeddings interpolated to the new patch grid."""
    if tuple(vit.image_shape) == shape:
        return vit
    resized = type(vit).from_config(vit.get_config() | {"image_shape": shape})
    for new, old in zip(resized.weights, vit.weights, strict=True):
        values = old.numpy()
        if "position_embedding" in old.path:
            grid = values[1:].reshape(vit.image_shape[0] // PATCH_PIXELS, vit.image_shape[1] // PATCH_PIXELS, -1)
            grid = tf.image.resize(grid, (shape[0] // PATCH_PIXELS, shape[1] // PATCH_PIXELS), "bicubic").numpy()
            values = np.concatenate([values[:1], grid.reshape(-1, grid.shape[-1])])
        new.assign(values)
    return resized


@dataclass(frozen=True)
class KerasApplication:
    """A network of `keras.applications`, with the weights that Keras downloads for it."""

    name: str
    preprocess: Callable[[Tensor], Tensor] = _scale_to_signed
    """Turns RGB from 0 to 255 into the input that the weights were trained on."""

    def build_features(self, image: Tensor, weights: str) -> Tensor:
        if weights == "random":
            source = None
        elif weights == "imagenet":
            source = weights
        else:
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
        return backbone(self.preprocess(image))


RESNET_50 = KerasHubBackbone("timm/resnet50.a1_in1k")
BACKBONES: dict[str, KerasHubBackbone | KerasApplication] = {
    "vit-b16": Vit("google/vit-base-patch16-224"),
    "efficientnet-b0": KerasHubBackbone("timm/efficientnet_b0.ra_in1k"),
    "efficientnet-b7": KerasApplication("EfficientNetB7", lambda image: image),  # It rescales its own input.
    "resnet-50": RESNET_50,
    "resnet-152-v2": KerasApplication("ResNet152V2"),
    "densenet-121": KerasHubBackbone("timm/densenet121.ra_in1k"),
    "densenet-201": KerasApplication("DenseNet201", normalise_imagenet),
    "vgg16": KerasApplication("VGG16", _to_centred_bgr),
    "vgg19": KerasApplication("VGG19", _to_centred_bgr),
    "inception-v3": KerasApplication("InceptionV3"),
    "xception": KerasApplication("Xception"),
    "mobilenet-v1": KerasApplication("MobileNet"),
}
