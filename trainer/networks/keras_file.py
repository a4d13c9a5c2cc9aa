"""Loads a `.keras` file without running any code that it holds, and reads its input size."""

from pathlib import Path

from edge.errors import ModelError
from edge.vision.photo import Size
from trainer.backend import keras


def load_keras(path: Path) -> keras.Model:
    """Load a model in safe mode. The layers in `attention.py` load too, as importing this package registers them."""
    if path.suffix != ".keras":  # The older formats have no safe mode.
        raise ModelError(f"{path}: not a .keras file; save the model with model.save('model.keras')")
    try:
        return keras.saving.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # Keras reports a bad file with many types.
        reason = str(error).strip().splitlines()[0][:200]
        raise ModelError(
            f"{path}: cannot be loaded in safe mode, which rules out Lambda and custom layers ({reason})"
        ) from None


def get_input_size(model: keras.Model) -> Size:
    """Return the width and height of the model's input."""
    height, width = model.input_shape[1:3]
    return width, height
