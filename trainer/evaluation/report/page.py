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
from typing import Any

import jinja2
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge import __version__
from edge.system.files import atomic_write
from edge.vision.photo import Pixels, encode_jpeg
from edge.vision.resize import shrink
from trainer.evaluation.report.tables import Table

PHOTO_SIDE = 360
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#4d4d4d")
"""Mostly Okabe and Ito's, which colour-blind eyes tell apart."""

_CHART_STYLE = {
    "text.parse_math": False,  # Or a label with two dollar signs would be set as a formula.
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
class Text:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Headline:
    """One large figure. Those that follow each other share a row."""

    name: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Chart:
    """Charts that follow each other share a row."""

    caption: str
    draw: Callable[[Axes], object]
    """Called with empty axes when the page is written."""
    inches: tuple[float, float] = (3.7, 3.0)

    def uri(self) -> str:
        drawn = io.BytesIO()
        with matplotlib.style.context(["default", _CHART_STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure = Figure(figsize=self.inches)
            self.draw(figure.add_subplot())
            # A tight box grows to hold long labels, where a layout engine would squeeze the axes.
            figure.savefig(drawn, format="svg", bbox_inches="tight", metadata={"Date": None, "Creator": None})
        return _data_uri("image/svg+xml", drawn.getvalue())


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: Pixels
    caption: str
    note: str = ""
    """Smaller text below the caption, such as the file's name."""

    def uri(self) -> str:
        return _data_uri("image/jpeg", encode_jpeg(shrink(self.pixels, PHOTO_SIDE), quality=80))


@dataclass(frozen=True)
class Sheet:
    photos: Sequence[Photo]
    caption: str = ""


Block = Text | Headline | Table | Chart | Sheet


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]

    def runs(self) -> list[tuple[str, list[Block]]]:
        """The blocks in order, with neighbours of one kind together under that kind's name."""
        return [(kind.__name__, list(blocks)) for kind, blocks in groupby(self.blocks, type)]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]

    def html(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return templates.get_template("page.html").render(page=self, version=__version__)

    def write(self, folder: Path, figures: Mapping[str, Any], *, name: str = "report") -> Path:
        """Write `name.html`, which is returned, and `figures` as `name.json`, where NaN becomes null."""
        page = folder / f"{name}.html"
        for path, text in ((page, self.html()), (folder / f"{name}.json", _strict_json(figures))):
            with atomic_write(path) as draft:
                draft.write_text(text, encoding="utf-8", errors="replace")
        return page


def _strict_json(figures: Mapping[str, Any]) -> str:
    loose = json.dumps(figures, default=lambda value: getattr(value, "tolist", value.__str__)())
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=1) + "\n"


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
