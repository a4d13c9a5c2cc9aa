"""Panels side by side, as one picture file. Every string is shown as text."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import matplotlib
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from edge.system.files import atomic_write
from edge.vision.diagnosis import WHOLE_PHOTO
from edge.vision.heatmap import find_peak, normalise
from edge.vision.photo import Pixels
from trainer.explain.activations import Channels
from trainer.explain.lime import Regions, stretched
from trainer.explain.network import Floats
from trainer.explain.shap import FeatureShares

# A light green and a dark red, so that they differ for colour-blind eyes too.
_FOR, _AGAINST = "#2fe08a", "#c4161c"
_MOST_REGIONS, _MOST_BARS = 10, 10
_TILE, _GAP = 120, 6


def draw_photo(axes: Axes, photo: Pixels) -> None:
    axes.imshow(photo)
    axes.set(xticks=[], yticks=[], frame_on=False)


def draw_heat(axes: Axes, photo: Pixels, grid: Floats) -> None:
    """The evidence for the label in colour over the grey photo, with a cross at its peak."""
    height, width = photo.shape[:2]
    # Evidence against the label sets the scale too, or a trace for it on a healthy leaf would blaze.
    support = normalise(np.abs(grid)) * (grid > 0)
    heat = cv2.resize(support, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)
    draw_photo(axes, _grey(photo))
    axes.imshow(heat, cmap="plasma", vmin=0, vmax=1, alpha=0.65 * heat**0.7)
    if grid.max() > 0:
        x, y = find_peak(grid, WHOLE_PHOTO)
        axes.plot(x * width, y * height, "P", color="white", markeredgecolor="black", scalex=False, scaley=False)
    else:
        axes.set_xlabel("no place speaks for this label")


def draw_regions(axes: Axes, photo: Pixels, regions: Regions) -> None:
    """The regions that matter most. The photo is grey, or a leaf's own green and red would pass for marks."""
    segments = stretched(regions.segments, photo)
    weights = regions.weights
    strongest = np.argsort(-np.abs(weights))[:_MOST_REGIONS]
    strength = normalise(np.abs(weights))
    draw_photo(axes, _grey(photo))
    for colour, sign in ((_FOR, 1), (_AGAINST, -1)):
        marked = np.isin(segments, strongest[sign * weights[strongest] > 0])
        if marked.any():
            tint = np.ones((*segments.shape, 4)) * matplotlib.colors.to_rgba(colour)
            tint[..., 3] = marked * (0.1 + 0.55 * strength[segments])
            axes.imshow(tint)
            axes.contour(marked, [0.5], colors=colour, linewidths=0.8)
    key = [Patch(color=_FOR, label="supports"), Patch(color=_AGAINST, label="opposes")]
    axes.legend(handles=key, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False, borderpad=0)


def draw_shares(axes: Axes, shares: FeatureShares) -> None:
    """The features that matter most. Together the many others often outweigh them, so those are a figure."""
    order = np.argsort(-np.abs(shares.values))
    largest, rest = order[:_MOST_BARS], shares.values[order[_MOST_BARS:]]
    values = shares.values[largest]
    axes.barh([f"#{at}" for at in largest], values, color=[_FOR if one > 0 else _AGAINST for one in values])
    axes.axvline(0, color="black", linewidth=0.6)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(f"the other {len(rest)} features add {rest.sum():+.2f}" if len(rest) else "")


def draw_channels(axes: Axes, channels: Channels, *, aspect: float, signed: bool) -> None:
    """Numbered tiles, each on its own scale. If `signed`, zero is mid-grey."""
    width, height = (max(1, round(_TILE * aspect**power)) for power in (0.5, -0.5))
    columns = math.ceil(math.sqrt(len(channels.pictures) * (2 if signed else 1)))
    rows = math.ceil(len(channels.pictures) / columns)
    mosaic = np.full((rows * (height + _GAP), columns * (width + _GAP), 3), 255, np.uint8)
    for place, (number, picture) in enumerate(channels.pictures.items()):
        low, high = (-np.abs(picture).max(), np.abs(picture).max()) if signed else (picture.min(), picture.max())
        tile = (picture - low) / (high - low) if high > low else np.full_like(picture, 0.5)
        if tile.ndim == 2:
            tile = matplotlib.colormaps["gray" if signed else "viridis"](tile)[..., :3]
        top, left = place // columns * (height + _GAP), place % columns * (width + _GAP)
        mosaic[top : top + height, left : left + width] = cv2.resize(
            tile * 255, (width, height), interpolation=cv2.INTER_NEAREST_EXACT
        )
        tag = {"facecolor": "black", "alpha": 0.6, "linewidth": 0, "pad": 1}
        axes.text(left + 3, top + 3, str(number), color="white", size=6, va="top", bbox=tag)
    draw_photo(axes, mosaic)


def _grey(photo: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))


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
