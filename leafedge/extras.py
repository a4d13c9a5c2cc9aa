"""Tells the user what to install when a dependency is missing or broken."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from edge.errors import LeafedgeError
from edge.system.stderr import mute_stderr

TRAIN_EXTRA_MODULES = {
    "globox",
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
_OPENCV_FIX = (
    "in leafedge's environment run `pip uninstall opencv-python opencv-contrib-python opencv-python-headless`, "
    "and then `pip install opencv-python-headless`, or on a board run firmware_cfg/install.sh again"
)


class MissingDependencyError(LeafedgeError, ImportError):
    """An optional dependency, such as the [train] extra, is not installed."""


class _BrokenOpenCv(ModuleType):
    """Stands in for an OpenCV that cannot be imported. Calling any of its functions raises the reason."""

    def __init__(self, fault: str) -> None:
        super().__init__("cv2")
        self.fault = fault

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._raise_fault

    def _raise_fault(self, *_arguments: object, **_options: object) -> NoReturn:
        raise MissingDependencyError(self.fault)


def load_opencv() -> str | None:
    """Import OpenCV. If that fails, return the cause and the fix, and leave a stand-in under its name.

    Every command imports OpenCV through some module. With the stand-in, `--help` and those that never call it work.
    """
    try:
        with mute_stderr():  # numpy prints a traceback of its own for a library that was built for another version.
            module = import_module("cv2")
    except Exception as error:  # A clash with numpy may be an ImportError, AttributeError, SystemError or ValueError.
        cause = " ".join(str(error).split())[:200]
        module = sys.modules["cv2"] = _BrokenOpenCv(f"OpenCV cannot be loaded ({cause}); {_OPENCV_FIX}")
    return module.fault if isinstance(module, _BrokenOpenCv) else None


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
