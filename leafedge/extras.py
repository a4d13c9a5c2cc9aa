"""Tells the user which optional dependencies to install when an import of one fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from edge.errors import LeafedgeError

TRAIN_EXTRA_MODULES = {
    "huggingface_hub",
    "jinja2",
    "keras",
    "keras_hub",
    "lime",
    "matplotlib",
    "rich",
    "safetensors",
    "scipy",
    "shap",
    "skimage",
    "sklearn",
    "tensorflow",
}


class MissingDependencyError(LeafedgeError, ImportError):
    """An optional dependency, such as the [train] extra, is not installed."""


@contextmanager
def explain_missing_dependency() -> Iterator[None]:
    """Turn a failed import of an optional dependency into an error that says what to install.

    It also works as a decorator.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name == "amqtt":
            raise MissingDependencyError("the demo needs a broker that boards go without; pip install amqtt") from None
        package = (error.name or "").partition(".")[0]
        if package not in TRAIN_EXTRA_MODULES:
            raise
        raise MissingDependencyError(
            f'this needs the [train] extra: run pip install ".[train]" in the leafedge folder ({error.name} is missing)'
        ) from None
