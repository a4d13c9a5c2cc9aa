"""One self-contained HTML page, made of sections that hold text, tables, charts and sheets of photos.

Every string is shown as text, in the charts too, so labels and file names need no escaping.
"""

import base64
import io
import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, ClassVar

import jinja2
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge import __version__
from edge.system.files import atomic_write
from edge.vision.photo import Pixels, encode_jpeg
from edge.vision.resize import shrink
from trainer.html.table import ReportTable

PHOTO_SIDE_PIXELS = 360
"""The longest side of a photo on the page, in pixels."""
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#4d4d4d")
"""Mostly Okabe and Ito's palette, which colour-blind readers can tell apart."""

_CHART_STYLE = {
    "text.parse_math": False,  # Otherwise a label with two dollar signs would be set as a formula.
    "svg.fonttype": "none",  # The browser draws the text, since it has fonts for every script.
    "svg.hashsalt": "leafedge",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a968d",
    "axes.prop_cycle": f"cycler(linestyle=['-', '--', ':']) * cycler(color={list(COLOURS)})",
    "legend.frameon": False,
    "legend.fontsize": 8,
}


@dataclass(frozen=True)
class Paragraph:
    """A paragraph. A warning is highlighted."""

    kind: ClassVar[str] = "text"
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Headline:
    """One number in large type. Headlines that follow each other share a row."""

    kind: ClassVar[str] = "headline"
    name: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Chart:
    """A Matplotlib chart, embedded as SVG. Charts that follow each other share a row."""

    kind: ClassVar[str] = "chart"
    caption: str
    draw: Callable[[Axes], object]
    """Called with empty axes when the page is written."""
    inches: tuple[float, float] = (3.7, 3.0)

    def to_data_uri(self) -> str:
        svg = io.BytesIO()
        with matplotlib.style.context(["default", _CHART_STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure = Figure(figsize=self.inches)
            self.draw(figure.add_subplot())
            # A tight box grows to hold long labels, where a layout engine would squeeze the axes.
            figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None, "Creator": None})
        return _encode_data_uri("image/svg+xml", svg.getvalue())


@dataclass(frozen=True, eq=False)
class ReportPhoto:
    """A captioned photo, embedded as a small JPEG."""

    pixels: Pixels
    caption: str
    note: str = ""
    """Smaller text below the caption, such as the file's name."""

    def to_data_uri(self) -> str:
        return _encode_data_uri("image/jpeg", encode_jpeg(shrink(self.pixels, PHOTO_SIDE_PIXELS), quality=80))


@dataclass(frozen=True)
class Gallery:
    """A grid of photos."""

    kind: ClassVar[str] = "photos"
    photos: Sequence[ReportPhoto]
    caption: str = ""


Block = Paragraph | Headline | ReportTable | Chart | Gallery
"""The content of a section. The template chooses each block's markup by its `kind`."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]

    def group_blocks(self) -> list[tuple[str, list[Block]]]:
        """Return the blocks in order, with neighbours of the same kind in one group."""
        return [(kind, list(blocks)) for kind, blocks in groupby(self.blocks, lambda block: block.kind)]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]

    def render_html(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return templates.get_template("page.html").render(page=self, version=__version__)

    def write(self, folder: Path, data: Mapping[str, Any], *, name: str = "report") -> Path:
        """Write the page as `name.html` and `data` as `name.json`, and return the path of the page."""
        page = folder / f"{name}.html"
        for path, text in ((page, self.render_html()), (folder / f"{name}.json", _encode_strict_json(data))):
            with atomic_write(path) as draft:
                draft.write_text(text, encoding="utf-8", errors="replace")
        return page


def _encode_strict_json(data: Mapping[str, Any]) -> str:
    """Encode JSON in which NaN and the infinities, which the standard forbids, become null."""
    loose = json.dumps(data, default=_convert_for_json)
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=1) + "\n"


def _convert_for_json(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _encode_data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
