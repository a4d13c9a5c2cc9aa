"""Loads a run's `.keras` file without running any code that it holds, and reads its input size."""

import re
from pathlib import Path

from edge.errors import ModelError
from edge.vision.photo import Size
from trainer.backend import keras

_KERAS_ERROR_DETAILS = re.compile(
    r"\x1b\[\d+m|(Full object config|Arguments received by|Call arguments received).*", re.S
)


def load_keras(path: Path) -> keras.Model:
    """Load a model in safe mode. The layers in `attention.py` load too, as importing this package registers them."""
    if path.suffix != ".keras":  # The older formats have no safe mode.
        raise ModelError(f"{path}: not a .keras file; save the model with model.save('model.keras')")
    try:
        return keras.saving.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # Keras reports a bad file with many types.
        raise ModelError(f"{path}: cannot be loaded in safe mode: {describe_keras_error(error)}") from None


def describe_keras_error(error: Exception) -> str:
    """Return the cause of an error on one line. Keras wraps it in one message for each model around the layer."""
    cause = str(error).rpartition("Exception encountered: ")[2]
    line = " ".join(_KERAS_ERROR_DETAILS.sub("", cause).split())
    return f"{line} is missing" if isinstance(error, KeyError) else line or type(error).__name__


def get_input_size(model: keras.Model) -> Size:
    """Return the width and height of the model's input."""
    height, width = model.input_shape[1:3]
    return width, height
