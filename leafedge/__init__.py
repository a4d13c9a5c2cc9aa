"""Plant-disease diagnosis for field devices.

>>> import leafedge
>>> leafedge.Diagnoser("beans").diagnose("leaf.jpg").status
>>> leafedge.evaluate("beans", "photos").accuracy

`train`, `convert`, `evaluate` and `inspect` do what the commands of the same names do, and take their options as
keywords. A mistake raises a subclass of `LeafedgeError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edge import __version__
from edge.errors import ConfigError, DataError, LeafedgeError, ModelError, PhotoError
from leafedge.extras import MissingDependencyError, explain_missing_dependency

if TYPE_CHECKING:
    from converter.convert import convert as convert
    from edge.vision.diagnoser import Diagnoser
    from edge.vision.diagnosis import Diagnosis
    from edge.vision.scan import Scan
    from trainer.data.inspection.findings import inspect as inspect
    from trainer.evaluation.evaluate import evaluate as evaluate
    from trainer.train import train as train

# The four functions are left out, so that `from leafedge import *` works on a device, which has no TensorFlow.
__all__ = [
    "ConfigError",
    "DataError",
    "Diagnoser",
    "Diagnosis",
    "LeafedgeError",
    "MissingDependencyError",
    "ModelError",
    "PhotoError",
    "Scan",
    "__version__",
]

_CLASS_MODULES = {
    "Diagnoser": "edge.vision.diagnoser",
    "Diagnosis": "edge.vision.diagnosis",
    "Scan": "edge.vision.scan",
}
_FUNCTION_MODULES = {
    "convert": "converter.convert",
    "evaluate": "trainer.evaluation.evaluate",
    "inspect": "trainer.data.inspection.findings",
    "train": "trainer.train",
}

if not TYPE_CHECKING:  # A type checker that saw `__getattr__` would accept any misspelt name.

    def __getattr__(name: str) -> Any:
        """Import a name on first use, so that `import leafedge` does not wait for numpy, OpenCV or TensorFlow."""
        if name in _CLASS_MODULES:
            return getattr(import_module(_CLASS_MODULES[name]), name)
        if name in _FUNCTION_MODULES:
            with explain_missing_dependency():
                function = getattr(import_module(_FUNCTION_MODULES[name]), name)
            # The call is wrapped too, because some libraries are imported only once an option needs them.
            globals()[name] = explain_missing_dependency()(function)
            return globals()[name]
        raise AttributeError(f"module 'leafedge' has no attribute {name!r}")
