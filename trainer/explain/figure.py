"""Drawing the result of each method as a panel, and saving the panels as one sheet."""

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

from edge.config.scan import Extent
from edge.system.files import atomic_write
from edge.vision.heatmap import normalise
from edge.vision.photo import Pixels, Size
from trainer.explain.activations import ChannelPictures
from trainer.explain.lime import RegionAttributions, resize_segments
from trainer.explain.network import Floats, PhotoGrid
from trainer.explain.shap import FeatureAttributions

# A light green and a dark red, so that colour-blind readers can tell them apart too.
_SUPPORT_COLOUR = "#2fe08a"
_OPPOSE_COLOUR = "#c4161c"
_MAX_REGIONS = 10
_MAX_BARS = 10
_TILE_PIXELS = 120
_TILE_GAP_PIXELS = 6
_PANEL_INCHES = 3.2
_CAPTION_INCHES = 0.95
_MIN_SHEET_WIDTH_INCHES = 8.0
_STYLE = {
    "text.parse_math": False,  # Otherwise a label with two dollar signs would be set as a formula.
    "svg.fonttype": "none",  # The viewer draws the text, since it has fonts for every script.
    "font.size": 9,
    "axes.titlesize": 10,
}


@dataclass(frozen=True)
class Panel:
    """One picture or chart on a sheet. `draw` is called with empty axes when the sheet is written."""

    title: str
    subtitle: str
    draw: Callable[[Axes], object]


@dataclass(frozen=True)
class ExplanationSheet:
    """The rows of panels that explain one photo."""

    title: str
    rows: Sequence[Sequence[Panel]]
    aspect: float
    """The photo's width divided by its height."""
    omissions: tuple[str, ...] = ()
    """The reason for each panel that was asked for but is not there."""

    def write(self, path: Path) -> None:
        """Save the sheet in the format that the file's suffix names."""
        aspect = float(np.clip(self.aspect, 0.6, 2.5))
        width = max(_MIN_SHEET_WIDTH_INCHES, _PANEL_INCHES * max(1, aspect) ** 0.5 * max(map(len, self.rows)))
        heights = [min(width / len(row) / aspect, 1.5 * _PANEL_INCHES) + _CAPTION_INCHES for row in self.rows]
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure = Figure((width, sum(heights) + 0.3), layout="constrained")
            figure.suptitle(_replace_unprintable(self.title), weight="bold")
            subfigures = figure.subfigures(len(self.rows), squeeze=False, height_ratios=heights)
            for subfigure, row in zip(subfigures.flat, self.rows, strict=True):
                for axes, panel in zip(subfigure.subplots(1, len(row), squeeze=False).flat, row, strict=True):
                    axes.set_title(_replace_unprintable(f"{panel.title}\n{panel.subtitle}"))
                    panel.draw(axes)
            with atomic_write(path) as draft:
                figure.savefig(draft, dpi=120, bbox_inches="tight")


def draw_photo(axes: Axes, photo: Pixels) -> None:
    axes.imshow(photo)
    axes.set(xticks=[], yticks=[], frame_on=False)


def draw_heatmap(axes: Axes, photo: Pixels, grid: PhotoGrid) -> None:
    """Draw the evidence for a label in colour over the grey photo, with a cross at its peak."""
    height, width = photo.shape[:2]
    # Evidence against the label sets the scale too, or a trace of support on a healthy leaf would look strong.
    support = np.where(grid.values > 0, normalise(np.abs(grid.values)), 0)
    heatmap = _enlarge(support, grid.extent, (width, height), cv2.INTER_CUBIC).clip(0, 1)
    draw_photo(axes, _to_grey(photo))
    axes.imshow(heatmap, cmap="plasma", vmin=0, vmax=1, alpha=0.65 * heatmap**0.7)
    if grid.values.max() > 0:
        x, y = grid.peak
        axes.plot(x * width, y * height, "P", color="white", markeredgecolor="black", scalex=False, scaley=False)
    else:
        axes.set_xlabel("no place speaks for this label")


def draw_regions(axes: Axes, photo: Pixels, regions: RegionAttributions) -> None:
    """Tint LIME's strongest regions. The photo is grey, or a leaf's own green and red would pass for tints."""
    segments = resize_segments(regions.segments, photo)
    weights = regions.weights
    strongest = np.argsort(-np.abs(weights))[:_MAX_REGIONS]
    supporting = strongest[weights[strongest] > 0]
    opposing = strongest[weights[strongest] < 0]
    opacity = 0.1 + 0.55 * normalise(np.abs(weights))[segments]
    draw_photo(axes, _to_grey(photo))
    for colour, numbers in ((_SUPPORT_COLOUR, supporting), (_OPPOSE_COLOUR, opposing)):
        mask = np.isin(segments, numbers)
        if mask.any():
            tint = np.full((*segments.shape, 4), matplotlib.colors.to_rgba(colour))
            tint[..., 3] = np.where(mask, opacity, 0)
            axes.imshow(tint)
            axes.contour(mask, [0.5], colors=colour, linewidths=0.8)
    legend = [Patch(color=_SUPPORT_COLOUR, label="supports"), Patch(color=_OPPOSE_COLOUR, label="opposes")]
    axes.legend(handles=legend, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False, borderpad=0)


def draw_feature_bars(axes: Axes, attributions: FeatureAttributions) -> None:
    """Draw the largest SHAP values as bars. The others' sum would often dwarf them, so it is given as text."""
    order = np.argsort(-np.abs(attributions.values))
    largest = order[:_MAX_BARS]
    values = attributions.values[largest]
    others = attributions.values[order[_MAX_BARS:]]
    colours = [_SUPPORT_COLOUR if value > 0 else _OPPOSE_COLOUR for value in values]
    axes.barh([f"#{feature}" for feature in largest], values, color=colours)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.locator_params(axis="x", nbins=4)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    if len(others):
        axes.set_xlabel(f"the other {len(others)} features add {others.sum():+.2f}")


def draw_channels(axes: Axes, channels: ChannelPictures, *, aspect: float, signed: bool) -> None:
    """Draw channels as numbered tiles, each on its own scale. If they are `signed`, zero is mid-grey."""
    width = max(1, round(_TILE_PIXELS * aspect**0.5))
    height = max(1, round(_TILE_PIXELS * aspect**-0.5))
    count = len(channels.pictures)
    columns = math.ceil(math.sqrt(2 * count if signed else count))  # Filters get a grid twice as wide as it is high.
    rows = math.ceil(count / columns)
    mosaic = np.full((rows * (height + _TILE_GAP_PIXELS), columns * (width + _TILE_GAP_PIXELS), 3), 255, np.uint8)
    number_box = {"facecolor": "black", "alpha": 0.6, "linewidth": 0, "pad": 1}
    for index, (number, picture) in enumerate(channels.pictures.items()):
        row, column = divmod(index, columns)
        top = row * (height + _TILE_GAP_PIXELS)
        left = column * (width + _TILE_GAP_PIXELS)
        tile = _enlarge(_to_rgb(picture, signed=signed), channels.extent, (width, height), cv2.INTER_NEAREST)
        mosaic[top : top + height, left : left + width] = tile
        axes.text(left + 3, top + 3, str(number), color="white", size=6, va="top", bbox=number_box)
    draw_photo(axes, mosaic)


def _enlarge(grid: Floats, extent: Extent, size: Size, interpolation: int) -> Floats:
    """Resample a grid that covers `extent` of a picture to that picture's pixels. Its edge is repeated beyond it."""
    corners = np.reshape(extent, (2, 2)) * size
    cell = (corners[1] - corners[0]) / grid.shape[1::-1]
    grid_to_picture = np.column_stack([np.diag(cell), corners[0] + (cell - 1) / 2])
    return np.asarray(cv2.warpAffine(grid, grid_to_picture, size, flags=interpolation, borderMode=cv2.BORDER_REPLICATE))


def _to_rgb(picture: Floats, *, signed: bool) -> Floats:
    """Scale a channel's picture to colours from 0 to 255."""
    high = np.abs(picture).max() if signed else picture.max()
    low = -high if signed else picture.min()
    scaled = (picture - low) / (high - low) if high > low else np.full_like(picture, 0.5)
    if scaled.ndim == 2:
        scaled = matplotlib.colormaps["gray" if signed else "viridis"](scaled)[..., :3]
    return np.asarray(scaled * 255)


def _to_grey(photo: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))


def _replace_unprintable(text: str) -> str:
    """Replace the control characters and undecodable bytes that a file's name may hold."""
    return "".join(character if character.isprintable() or character == "\n" else "?" for character in text)
