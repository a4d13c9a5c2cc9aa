"""The findings as one HTML page, with charts and sheets of photos."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from edge.vision.photo import Pixels, read_photo
from edge.vision.resize import shrink
from trainer.data.augment import augment_photo
from trainer.data.inspection.findings import CHANNELS, Findings
from trainer.data.inspection.summary import caption, count_table, healthy_words, overview, problems
from trainer.data.notes import listed
from trainer.evaluation.report.page import PHOTO_SIDE, Block, Chart, Headline, Page, Photo, Section, Sheet, Table, Text
from trainer.recipes.schema import Recipe

_ROW = 6
"""Photos across a sheet."""
_MOST_LABELS = 40
_MOST_PAIRS = 30
_MOST_FAULTS = 200
_INKS = ("#c8402f", "#2e8b3d", "#2f62c8")


def write_report(findings: Findings, folder: Path) -> Path:
    """Write `inspect.html`, which is returned, and `inspect.json`."""
    sections = {
        "Summary": _summary(findings),
        "Labels": _labels(findings),
        "Conflicting labels": _pairs(findings, findings.conflicts, "Each pair is one picture, labelled twice."),
        "Leaks": _pairs(findings, _leaking_pairs(findings), "Each pair belongs together, but spans two parts."),
        "Unreadable": _unreadable(findings),
        "Colour": _colour(findings),
        "Samples": _samples(findings),
        "Augmentation": _augmentation(findings),
    }
    filled = [Section(title, blocks) for title, made in sections.items() if (blocks := list(made))]
    page = Page(f"Data set: {findings.source.resolve().name}", overview(findings), filled)
    return page.write(folder, findings.to_dict(), name="inspect")


def _summary(findings: Findings) -> Iterator[Block]:
    yield Headline("Photos", f"{len(findings.photos):,}", f"commonest size {next(iter(findings.sizes()))}")
    yield Headline("Labels", str(len(findings.photos.labels)), f"means healthy: {healthy_words(findings)}")
    if imbalance := findings.imbalance():
        yield Headline("Imbalance", f"{imbalance:.1f} to 1", "largest class to smallest")
    yield Headline("Sets of copies", f"{len(findings.copies):,}", "resized or flipped ones too")
    yield Headline("Likely bursts", f"{len(findings.bursts):,}", "re-shots of one leaf")
    yield from [Text(problem, warning=True) for problem, _ in problems(findings)] or [Text("No problems found.")]
    yield from map(Text, findings.notes)


def _labels(findings: Findings) -> Iterator[Block]:
    labels = findings.photos.labels
    if not labels:
        return
    yield Table(*count_table(findings))
    if len(labels) <= _MOST_LABELS:
        side = 1.4 + 0.3 * len(labels)
        yield Chart("Photos with each label.", partial(_draw_counts, findings), (4.2, side))
        if findings.photos.multi_label:
            words = "Photos with both labels. The diagonal holds each label's total."
            yield Chart(words, partial(_draw_co_occurrence, findings), (side + 0.6, side))


def _draw_counts(findings: Findings, axes: Axes) -> None:
    classes = findings.classes()
    axes.bar_label(axes.barh(range(len(classes)), [len(rows) for rows in classes.values()]), padding=3)
    axes.set_yticks(range(len(classes)), list(classes))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.invert_yaxis()


def _draw_co_occurrence(findings: Findings, axes: Axes) -> None:
    labels, counts = findings.photos.labels, findings.co_occurrence()
    shade = np.sqrt(counts / max(counts.max(), 1))
    axes.pcolormesh(shade, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        ink = "white" if shade[row, column] > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, str(count), ha="center", va="center", color=ink, fontsize=8)
    middles = np.arange(len(labels)) + 0.5
    axes.set_xticks(middles, labels, rotation=35, ha="right")
    axes.set_yticks(middles, labels)
    axes.invert_yaxis()


def _leaking_pairs(findings: Findings) -> list[tuple[int, int]]:
    """Rows run part by part, so a leak's first and last are in different parts."""
    return [(leak.rows[0], leak.rows[-1]) for leak in findings.leaks]


def _pairs(findings: Findings, pairs: Sequence[tuple[int, int]], meaning: str) -> Iterator[Block]:
    if pairs:
        cut = f" These are the first {_MOST_PAIRS}; inspect.json lists all." if len(pairs) > _MOST_PAIRS else ""
        yield Text(meaning + cut)
        yield Sheet([_photo(findings, row) for pair in pairs[:_MOST_PAIRS] for row in pair])


def _unreadable(findings: Findings) -> Iterator[Block]:
    if faults := findings.unreadable:
        cut = f"The first {_MOST_FAULTS}; inspect.json lists all." if len(faults) > _MOST_FAULTS else ""
        yield Table(["Photo and fault"], [[fault] for fault in faults[:_MOST_FAULTS]], cut)


def _colour(findings: Findings) -> Iterator[Block]:
    classes = [*findings.classes().items(), ("all", np.arange(len(findings.photos)))]
    yield Table(
        ["label", *CHANNELS],
        [
            [
                name,
                *(f"{one['mean']:.0f} ± {one['deviation']:.0f}" for one in findings.channels(rows).values()),
            ]
            for name, rows in classes
            if len(rows)
        ],
        "Mean and deviation of the pixels, from 0 to 255. An odd label may be learnt by its light alone.",
    )
    yield Chart("Photos by the mean of each colour.", partial(_draw_brightness, findings), (6, 2.6))


def _draw_brightness(findings: Findings, axes: Axes) -> None:
    means = np.array([one.colour[0] for one in findings.prints])
    for name, ink, values in zip(CHANNELS, _INKS, means.T, strict=True):
        axes.hist(values, bins=51, range=(0, 255), histtype="step", color=ink, label=name)
    axes.legend()


def _samples(findings: Findings) -> Iterator[Block]:
    classes = [(name, rows) for name, rows in findings.classes().items() if len(rows)]
    rng = np.random.default_rng(0)
    for name, rows in classes[:_MOST_LABELS]:
        yield Sheet([_photo(findings, row) for row in rng.permutation(rows)[:_ROW]], name)
    if rest := classes[_MOST_LABELS:]:
        yield Text(f"Not shown: {listed(name for name, _ in rest)}")


def _augmentation(findings: Findings) -> Iterator[Block]:
    recipe, rng = Recipe(), np.random.default_rng(0)
    yield Text("A photo, then some of the ways in which the default recipe shows it to the network.")
    for row in rng.permutation(len(findings.photos))[:3]:
        original = _photo(findings, row)
        changed = (augment_photo(original.pixels, recipe.input_size, recipe.augment, rng) for _ in range(_ROW - 1))
        yield Sheet([original, *(Photo(pixels, "augmented") for pixels in changed)])


def _photo(findings: Findings, row: int) -> Photo:
    path = findings.photos.photos[row]
    return Photo(_small(path), caption(findings, row), path.name)


def _small(path: Path) -> Pixels:
    return shrink(read_photo(path, at_least=PHOTO_SIDE), PHOTO_SIDE)
