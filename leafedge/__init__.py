"""Plant-disease diagnosis for field devices.

>>> from leafedge import Diagnoser
>>> Diagnoser("beans").diagnose("leaf.jpg").status
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edge import __version__
from edge.errors import LeafedgeError, ModelError, PhotoError

if TYPE_CHECKING:
    from edge.vision.diagnoser import Diagnoser
    from edge.vision.diagnosis import Diagnosis
    from edge.vision.scan import Scan

__all__ = ["Diagnoser", "Diagnosis", "LeafedgeError", "ModelError", "PhotoError", "Scan", "__version__"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `leafedge --help` does not wait for numpy and OpenCV.
    if name in ("Diagnoser", "Diagnosis", "Scan"):
        return getattr(import_module(f"edge.vision.{name.lower()}"), name)
    raise AttributeError(f"module 'leafedge' has no attribute {name!r}")
