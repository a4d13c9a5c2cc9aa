"""The findings as one HTML page, with charts and sheets of photos."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from edge.vision.framing import Framing
from edge.vision.photo import read_photo
from edge.vision.resize import shrink
from trainer.data.augment import augment_photo
from trainer.data.cache import choose_input_size
from trainer.data.dataset import format_names
from trainer.data.file_names import RowPair
from trainer.data.inspection.findings import COLOUR_CHANNELS, Findings
from trainer.data.inspection.summary import (
    build_count_table,
    format_caption,
    format_colour,
    format_healthy,
    format_overview,
    list_problems,
)
from trainer.html.page import PHOTO_SIDE_PIXELS, Block, Chart, Gallery, Headline, Page, Paragraph, ReportPhoto, Section
from trainer.html.table import ReportTable
from trainer.recipes.schema import Recipe

_PHOTOS_PER_ROW = 6
_AUGMENTED_ROWS = 3
_MAX_SHOWN_LABELS = 40
_MAX_SHOWN_PAIRS = 30
_MAX_SHOWN_UNREADABLE = 200
_CHANNEL_COLOURS = ("#c8402f", "#2e8b3d", "#2f62c8")


def write_report(findings: Findings, folder: Path) -> Path:
    """Write `inspect.html` and `inspect.json` into a folder, and return the path of the page."""
    # Rows run part by part, so a leak's first and last photos are in different parts.
    leak_pairs = [(leak.rows[0], leak.rows[-1]) for leak in findings.leaks]
    contents = {
        "Summary": _build_summary(findings),
        "Labels": _build_labels(findings),
        "Conflicting labels": _build_pairs(findings, findings.conflicts, "Each pair is one picture, labelled twice."),
        "Leaks": _build_pairs(findings, leak_pairs, "Each pair belongs together, but spans two parts."),
        "Unreadable": _build_unreadable(findings),
        "Colour": _build_colour(findings),
        "Samples": _build_samples(findings),
        "Augmentation": _build_augmentation(findings),
    }
    sections = [Section(title, list(blocks)) for title, blocks in contents.items()]
    title = f"Data set: {findings.source.resolve().name}"
    page = Page(title, format_overview(findings), [section for section in sections if section.blocks])
    return page.write(folder, findings.to_dict(), name="inspect")


def _build_summary(findings: Findings) -> Iterator[Block]:
    yield Headline("Photos", f"{len(findings.dataset):,}", f"commonest size {next(iter(findings.sizes))}")
    meanings = f"means healthy: {format_healthy(findings)}"
    if findings.no_leaf:
        meanings += f"; means no leaf: {format_names(findings.no_leaf)}"
    yield Headline("Labels", str(len(findings.dataset.labels)), meanings)
    if imbalance := findings.imbalance:
        yield Headline("Imbalance", f"{imbalance:.1f} to 1", "largest class to smallest")
    yield Headline("Sets of copies", f"{len(findings.copies):,}", "resized or flipped ones too")
    yield Headline("Likely bursts", f"{len(findings.bursts):,}", "re-shots of one leaf")
    problems = list_problems(findings)
    for problem in problems:
        yield Paragraph(problem.message, warning=True)
    if not problems:
        yield Paragraph("No problems found.")
    yield from map(Paragraph, findings.notes)


def _build_labels(findings: Findings) -> Iterator[Block]:
    labels = findings.dataset.labels
    if not labels:
        return
    yield ReportTable(*build_count_table(findings))
    if len(labels) <= _MAX_SHOWN_LABELS:
        inches = 1.4 + 0.3 * len(labels)
        yield Chart("Photos with each label.", partial(_draw_counts, findings), (4.2, inches))
        if findings.dataset.multi_label:
            caption = "Photos with both labels. The diagonal holds each label's total."
            yield Chart(caption, partial(_draw_co_occurrence, findings), (inches + 0.6, inches))


def _build_pairs(findings: Findings, pairs: Sequence[RowPair], introduction: str) -> Iterator[Block]:
    if not pairs:
        return
    if len(pairs) > _MAX_SHOWN_PAIRS:
        introduction += f" These are the first {_MAX_SHOWN_PAIRS}; inspect.json lists all."
    yield Paragraph(introduction)
    yield Gallery([_load_photo(findings, row) for pair in pairs[:_MAX_SHOWN_PAIRS] for row in pair])


def _build_unreadable(findings: Findings) -> Iterator[Block]:
    if not findings.unreadable:
        return
    note = ""
    if len(findings.unreadable) > _MAX_SHOWN_UNREADABLE:
        note = f"The first {_MAX_SHOWN_UNREADABLE}; inspect.json lists all."
    yield ReportTable(["Photo and fault"], [[message] for message in findings.unreadable[:_MAX_SHOWN_UNREADABLE]], note)


def _build_colour(findings: Findings) -> Iterator[Block]:
    table = []
    for name, rows in [*findings.rows_by_class.items(), ("all", np.arange(len(findings.dataset)))]:
        if len(rows):
            table.append([name, *map(format_colour, findings.compute_colour_statistics(rows).values())])
    note = "Mean and deviation of the pixels, from 0 to 255. An odd label may be learnt by its light alone."
    yield ReportTable(["label", *COLOUR_CHANNELS], table, note)
    yield Chart("Photos by the mean of each colour.", partial(_draw_colour_histogram, findings), (6, 2.6))


def _build_samples(findings: Findings) -> Iterator[Block]:
    classes = [(name, rows) for name, rows in findings.rows_by_class.items() if len(rows)]
    rng = np.random.default_rng(0)
    for name, rows in classes[:_MAX_SHOWN_LABELS]:
        yield Gallery([_load_photo(findings, row) for row in rng.permutation(rows)[:_PHOTOS_PER_ROW]], name)
    if hidden := classes[_MAX_SHOWN_LABELS:]:
        yield Paragraph(f"Not shown: {format_names(name for name, _ in hidden)}")


def _build_augmentation(findings: Findings) -> Iterator[Block]:
    recipe = Recipe()
    width, height = choose_input_size(findings.dataset, recipe.input_size[0])
    framing = Framing((width, height), recipe.fit)
    rng = np.random.default_rng(0)
    yield Paragraph(
        f"A photo, then some of the ways in which the default recipe shows it to the network, at {width}x{height}."
    )
    for row in rng.permutation(len(findings.dataset))[:_AUGMENTED_ROWS]:
        original = _load_photo(findings, row)
        photos = [original]
        while len(photos) < _PHOTOS_PER_ROW:
            photos.append(ReportPhoto(augment_photo(original.pixels, framing, recipe.augment, rng), "augmented"))
        yield Gallery(photos)


def _load_photo(findings: Findings, row: int) -> ReportPhoto:
    path = findings.dataset.photos[row]
    pixels = shrink(read_photo(path, at_least=PHOTO_SIDE_PIXELS), PHOTO_SIDE_PIXELS)
    return ReportPhoto(pixels, format_caption(findings, row), path.name)


def _draw_counts(findings: Findings, axes: Axes) -> None:
    classes = findings.rows_by_class
    bars = axes.barh(range(len(classes)), [len(rows) for rows in classes.values()])
    axes.bar_label(bars, padding=3)
    axes.set_yticks(range(len(classes)), list(classes))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.invert_yaxis()


def _draw_co_occurrence(findings: Findings, axes: Axes) -> None:
    labels = findings.dataset.labels
    counts = findings.co_occurrence
    shades = np.sqrt(counts / max(counts.max(), 1))
    axes.pcolormesh(shades, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        text_colour = "white" if shades[row, column] > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, str(count), ha="center", va="center", color=text_colour, fontsize=8)
    centres = np.arange(len(labels)) + 0.5
    axes.set_xticks(centres, labels, rotation=35, ha="right")
    axes.set_yticks(centres, labels)
    axes.invert_yaxis()


def _draw_colour_histogram(findings: Findings, axes: Axes) -> None:
    means = np.array([fingerprint.colour_moments[0] for fingerprint in findings.fingerprints])
    for name, colour, values in zip(COLOUR_CHANNELS, _CHANNEL_COLOURS, means.T, strict=True):
        axes.hist(values, bins=51, range=(0, 255), histtype="step", color=colour, label=name)
    axes.legend()
