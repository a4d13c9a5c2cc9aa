"""Running TensorFlow's own converter, which makes a float `.tflite` of a Keras model or a SavedModel."""

import contextlib
import io
import re
from collections.abc import Callable

from converter.graph.builder import UnsupportedNetworkError
from converter.importers.tflite_file import RANDOMNESS_REFUSAL
from edge.errors import ModelError
from edge.system.stderr import mute_stderr
from trainer.backend import tf
from trainer.networks.keras_file import describe_keras_error

_MISSING_OPERATION = re.compile(r"'tf\.(\w+)' op is neither a custom op nor a flex op")


def convert_to_tflite(make_converter: Callable[[], tf.lite.TFLiteConverter]) -> bytes:
    """Make the converter and run it, without the pages of messages that it prints."""
    try:
        with mute_stderr(), contextlib.redirect_stdout(io.StringIO()):
            return bytes(make_converter().convert())
    except Exception as error:  # TensorFlow reports a bad model with many types.
        if missing := sorted(set(_MISSING_OPERATION.findall(str(error)))):
            if any("Random" in name for name in missing):
                raise ModelError(RANDOMNESS_REFUSAL) from None
            raise UnsupportedNetworkError(f"it needs TensorFlow's {', '.join(missing)}, which LiteRT lacks") from None
        raise ModelError(f"TensorFlow cannot convert it: {describe_keras_error(error)}") from None
