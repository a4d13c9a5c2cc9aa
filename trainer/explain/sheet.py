"""Panels side by side, as one picture file. Every string is shown as text."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge.files import atomic_write

_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "font.size": 9, "axes.titlesize": 10}
_PANEL, _NARROWEST, _CAPTIONS = 3.2, 8.0, 0.95
"""Inches."""


@dataclass(frozen=True)
class Panel:
    title: str
    note: str
    draw: Callable[[Axes], object]


@dataclass(frozen=True)
class Sheet:
    title: str
    rows: Sequence[Sequence[Panel]]
    aspect: float
    """The photo's width over its height."""
    omissions: tuple[str, ...] = ()
    """Why something that was asked for is not there."""

    def write(self, path: Path) -> None:
        """In the format that the file's suffix names."""
        aspect = float(np.clip(self.aspect, 0.6, 2.5))
        width = max(_NARROWEST, _PANEL * max(1, aspect) ** 0.5 * max(map(len, self.rows)))
        heights = [min(width / len(row) / aspect, 1.5 * _PANEL) + _CAPTIONS for row in self.rows]
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure = Figure((width, sum(heights) + 0.3), layout="constrained")
            figure.suptitle(_printable(self.title), weight="bold")
            strips = figure.subfigures(len(self.rows), squeeze=False, height_ratios=heights)
            for strip, row in zip(strips.flat, self.rows, strict=True):
                for axes, panel in zip(strip.subplots(1, len(row), squeeze=False).flat, row, strict=True):
                    axes.set_title(_printable(f"{panel.title}\n{panel.note}"))
                    panel.draw(axes)
            with atomic_write(path) as draft:
                figure.savefig(draft, dpi=120, bbox_inches="tight")


def _printable(text: str) -> str:
    """A file's name may hold control characters, or bytes that are no text at all."""
    return "".join(one if one.isprintable() or one == "\n" else "?" for one in text)
