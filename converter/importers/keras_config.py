"""Cleaning a saved Keras model's config, so that building it can only call the library's own layers.

A config may name any Python function, and the older formats have no safe mode. So every name in it is looked up
here first. What only training needs is dropped, which also removes most differences between releases.
"""

import importlib
import inspect
import re
from types import ModuleType
from typing import Any

from edge.errors import ModelError
from trainer.backend import keras, tf

Config = dict[str, Any]

LAMBDA_REFUSAL = (
    "it has a Lambda layer, which holds Python code, and no code is run from a model file; "
    "put a built-in layer such as Rescaling in its place"
)
_MODELS = ("Sequential", "Functional", "Model")
_OPERATION_MODULES = ("numpy", "nn", "core", "math", "image")
_REFUSED_LAYERS = re.compile(r"TFSMLayer|TorchModuleWrapper|JaxLayer|FlaxLayer|.*Lookup|TextVectorization")
"""Built-in layers that load code or other files."""
_TRAINING_OPTIONS = re.compile(r".*_(initializer|regularizer|constraint)|compile_config|training|renorm.*")
_DATA_WRAPPERS = (
    "__keras_tensor__",
    "__tuple__",
    "__tensor__",
    "__numpy__",
    "__slice__",
    "__ellipsis__",
    "TensorShape",
)
_TENSOR_FUNCTIONS = re.compile(
    r"(compat\.v1\.)?((math|nn|__operators__)\.[a-z0-9_]+|image\.(resize|rgb_to_grayscale|per_image_standardization)"
    r"|cast|clip_by_value|concat|convert_to_tensor|expand_dims|gather|identity|linalg\.matmul|pad|reshape|reverse"
    r"|shape|split|squeeze|stack|strided_slice|tile|transpose|unstack)"
)
"""What a Keras 2 `TFOpLambda` may call. Despite its name, it holds only the name of a TensorFlow function."""
_TENSOR_OPERATIONS = re.compile(
    r"Add|AddV2|BiasAdd|Cast|ConcatV2|Max|Maximum|Mean|Minimum|Mul|Pad|RealDiv|Relu6?|Reshape|ReverseV2|Sigmoid"
    r"|StridedSlice|Sub"
)
"""What a `TensorFlowOpLayer`, which came before `TFOpLambda`, may hold."""
_TENSORFLOW_ACTIVATIONS = {"relu6": tf.nn.relu6, "leaky_relu": tf.nn.leaky_relu, "softmax_v2": tf.nn.softmax}
_INPUT_OPTIONS = ("batch_input_shape", "batch_shape")


def build_model(config: Config, library: ModuleType) -> Any:
    """Build the model that a config describes, with random weights. `library` is `keras` or `tf_keras`."""
    cleaner = _ConfigCleaner(library)
    cleaned = cleaner.clean(config)
    if library is keras:
        return keras.saving.deserialize_keras_object(cleaned, cleaner.custom_objects, safe_mode=True)
    return library.layers.deserialize(cleaned, cleaner.custom_objects, use_legacy_format=True)


class _ConfigCleaner:
    def __init__(self, library: ModuleType) -> None:
        self._library = library
        self.custom_objects: dict[str, Any] = {}

    def clean(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.clean(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "class_name" not in value:
            return {key: self.clean(item) for key, item in value.items() if not _TRAINING_OPTIONS.fullmatch(key)}
        if value["class_name"] in _DATA_WRAPPERS:
            return self._clean_data(value)
        return self._clean_layer(value)

    def _clean_data(self, wrapper: Config) -> Any:
        kind = wrapper["class_name"]
        if self._library is keras and "config" in wrapper:
            return {"class_name": kind, "config": self.clean(wrapper["config"])}
        # Keras 2 is given its older form of config, which holds plain values.
        content = self.clean(wrapper.get("items", wrapper.get("config")))
        match kind:
            case "__ellipsis__":
                return ...
            case "__tensor__" | "__numpy__":
                return content["value"]
            case "__slice__":
                return content
        return tuple(content)

    def _clean_layer(self, entry: Config) -> Config:
        name, saved = entry["class_name"], entry["config"]
        options = {"layers": saved} if isinstance(saved, list) else saved  # The earliest Sequential was only a list.
        kind = self._find_class(entry, options)
        if name not in _MODELS:
            options = self._drop_unknown_options(kind, options)
        if issubclass(kind, self._library.layers.Layer):  # Mixed precision is for training on a GPU.
            options = {key: value for key, value in options.items() if key != "dtype"}
        if "activation" in options:
            options = {**options, "activation": self._check_activation(options["activation"])}
        cleaned = self.clean({key: entry[key] for key in ("name", "inbound_nodes") if key in entry})
        cleaned |= {"class_name": name, "config": self.clean(options)}
        if self._library is keras:
            cleaned |= {"class_name": kind.__name__, "module": kind.__module__}
        return cleaned

    def _find_class(self, entry: Config, options: Any) -> type:
        library, name = self._library, entry["class_name"]
        if name in ("Lambda", "__lambda__"):
            raise ModelError(LAMBDA_REFUSAL)
        if name in _MODELS:
            return library.Sequential if name == "Sequential" else library.Model
        if library is not keras and name in ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer"):
            _check_tensor_function(options)
            return library.layers.Layer
        module = entry.get("module") or "keras"
        candidates = [getattr(library.layers, name, None)]
        if library is keras and "trainable" not in options:  # An operation, such as the `/` in `preprocess_input`.
            modules = (importlib.import_module(f"keras.src.ops.{part}") for part in _OPERATION_MODULES)
            candidates = [*(getattr(operations, name, None) for operations in modules), *candidates]
        base = keras.Operation if library is keras else library.layers.Layer
        kind = next((kind for kind in candidates if inspect.isclass(kind) and issubclass(kind, base)), None)
        if kind is None or module.split(".")[0] not in ("keras", "tf_keras") or _REFUSED_LAYERS.fullmatch(name):
            raise ModelError(
                f"it has the custom layer {name}, and no code is loaded for a model file; "
                "where that layer is defined, export the model as a SavedModel or a .tflite, and convert that"
            )
        return kind

    def _drop_unknown_options(self, kind: type, options: Config) -> Config:
        """Drop the options of other releases that cannot change an answer. Keras names any other that it rejects."""
        known = {name for base in kind.__mro__ for name in inspect.signature(base.__init__).parameters}  # type: ignore[misc]
        only_augments = kind.__name__.startswith("Random")

        def is_needed(key: str, value: Any) -> bool:
            if key == "groups":  # Keras 2 saved it for depthwise convolutions too.
                return bool(value != 1)
            return key in known or key in _INPUT_OPTIONS or not (value is None or value is False or only_augments)

        return {key: value for key, value in options.items() if is_needed(key, value)}

    def _check_activation(self, activation: Any) -> Any:
        if isinstance(activation, dict) and activation.get("class_name") == "function":
            activation = activation["config"]
        if not isinstance(activation, str):
            return activation  # A layer, which is cleaned like any other.
        if not inspect.isfunction(getattr(self._library.activations, activation, None)):
            if activation not in _TENSORFLOW_ACTIVATIONS:
                raise ModelError(f"it has the custom activation {activation}, and no code is loaded for a model file")
            self.custom_objects[activation] = _TENSORFLOW_ACTIVATIONS[activation]
        return activation


def _check_tensor_function(options: Config) -> None:
    if "node_def" in options:
        function, allowed = options["node_def"]["op"], _TENSOR_OPERATIONS
    else:
        function, allowed = options["function"], _TENSOR_FUNCTIONS
    if not allowed.fullmatch(function):
        raise ModelError(
            f"it calls TensorFlow's {function}, which is not among the functions that a model file may call"
        )
