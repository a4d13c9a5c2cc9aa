"""Loading a `.keras` or `.h5` file of any Keras release as data, and handing it to TensorFlow's converter."""

import json
import re
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from types import ModuleType
from typing import Any

import h5py

from converter.importers.keras_config import Config, build_model
from converter.importers.limits import MAX_FILE_BYTES, check_weight_count
from converter.importers.tensorflow_converter import convert_to_tflite
from converter.importers.tflite_file import check_one_input_and_output, choose_input_size
from edge.errors import LeafedgeError, ModelError
from edge.system.stderr import mute_stderr
from edge.vision.photo import Size
from trainer.backend import keras, tf
from trainer.networks.keras_file import describe_keras_error

CONFIG_MEMBER = "config.json"
WEIGHTS_MEMBER = "model.weights.h5"
_METADATA_MEMBER = "metadata.json"
_KERAS_2_13_LAYERS = "_layer_checkpoint_dependencies"


def keras_to_tflite(path: Path, size: Size | None) -> bytes:
    """Convert an HDF5 file, or an unpacked `.keras` archive, to a float `.tflite` that takes one picture."""
    model = _load_model(path)
    check_one_input_and_output(len(model.inputs), len(model.outputs))
    shape = tuple(model.inputs[0].shape)
    width, height = choose_input_size(shape, size or _find_resizing(model, shape))
    forward = tf.function(lambda image: model(image, training=False), autograph=False)
    picture = tf.TensorSpec((1, height, width, shape[3]))
    return convert_to_tflite(
        lambda: tf.lite.TFLiteConverter.from_concrete_functions([forward.get_concrete_function(picture)])
    )


def _load_model(path: Path) -> Any:
    """Load a model with the library that saved it, which is `tf_keras` for Keras 2."""
    version = "of an unknown release"
    try:
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They tell the model's author how to write newer Keras.
            config, version, weights = (_read_archive if path.is_dir() else _read_hdf5)(path, Path(scratch))
            model = build_model(config, keras if version.startswith("3") else import_keras_2())
            model.load_weights(weights)
            check_weight_count(model.count_params())
            return model
    except LeafedgeError:
        raise
    except Exception as error:  # Keras and h5py report a bad file with many types.
        raise ModelError(f"this model of Keras {version} cannot be loaded: {describe_keras_error(error)}") from None


def import_keras_2() -> ModuleType:
    """Import `tf_keras`, which takes a second that only its own files should cost."""
    with mute_stderr():
        import tf_keras

    library: ModuleType = tf_keras
    return library


def _find_resizing(model: Any, shape: tuple[int | None, ...]) -> Size | None:
    """Return the size to which a model that takes any size first resizes its picture, if it does."""
    while layers := [layer for layer in getattr(model, "layers", ()) if type(layer).__name__ != "InputLayer"]:
        model = layers[0]
    return (model.width, model.height) if None in shape[1:] and type(model).__name__ == "Resizing" else None


def _read_archive(folder: Path, scratch: Path) -> tuple[Config, str, Path]:
    """Return the config, the Keras release, and a checked copy of the weights."""
    copy = scratch / WEIGHTS_MEMBER
    with h5py.File(folder / WEIGHTS_MEMBER) as source, h5py.File(copy, "w") as target:
        _copy_hdf5(source, target)
        _renumber_layers(target)
    version = json.loads((folder / _METADATA_MEMBER).read_bytes())["keras_version"]
    return json.loads((folder / CONFIG_MEMBER).read_bytes()), version, copy


def _read_hdf5(path: Path, scratch: Path) -> tuple[Config, str, Path]:
    copy = scratch / "model.h5"
    with h5py.File(path) as source, h5py.File(copy, "w") as target:
        if "model_config" not in source.attrs:
            raise ModelError("it holds weights but no model; save the whole model with model.save('model.keras')")
        _copy_hdf5(source, target)
        version = source.attrs.get("keras_version", "2")
        return (
            json.loads(source.attrs["model_config"]),
            version.decode() if isinstance(version, bytes) else version,
            copy,
        )


def _copy_hdf5(source: h5py.File, target: h5py.File) -> None:
    """Copy the weights, refusing any that HDF5 would fetch from another file.

    Keras on Windows wrote paths with backslashes, which become groups here.
    """
    total_bytes = 0

    def copy(name: str, link: object) -> None:
        nonlocal total_bytes
        item = source[name] if isinstance(link, h5py.HardLink) else None
        if item is None or (isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)):
            raise ModelError(f"its weight {name} points to another place, and only what a model file holds is read")
        path = name.replace("\\", "/")
        if path.startswith("optimizer"):
            return
        if isinstance(item, h5py.Group):
            target.require_group(path).attrs.update(item.attrs)
            return
        total_bytes += item.nbytes
        if total_bytes > MAX_FILE_BYTES:
            raise ModelError(f"its weights are over {MAX_FILE_BYTES >> 20} MB, too large for a device")
        target[path] = item[()]

    links: list[tuple[str, object]] = []
    source.visititems_links(lambda name, link: links.append((name, link)))
    for name, link in links:
        copy(name, link)


def _renumber_layers(group: h5py.Group) -> None:
    """Rename Keras 2.13's lists of layers, which count each layer twice, as every later release names them."""
    if _KERAS_2_13_LAYERS in group:
        layers = group.require_group("layers")
        counts: Counter[str] = Counter()
        for kind, _, name in sorted(map(_split_layer_name, group[_KERAS_2_13_LAYERS])):
            new_name = f"{kind}_{counts[kind]}" if counts[kind] else kind
            counts[kind] += 1
            if new_name not in layers:
                group.move(f"{_KERAS_2_13_LAYERS}/{name}", f"layers/{new_name}")
        del group[_KERAS_2_13_LAYERS]
    for item in group.values():
        if isinstance(item, h5py.Group):
            _renumber_layers(item)


def _split_layer_name(name: str) -> tuple[str, int, str]:
    match = re.fullmatch(r"(.+)_(\d+)", name)
    return (match[1], int(match[2]), name) if match else (name, 0, name)
