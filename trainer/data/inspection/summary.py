"""The findings in words, for the terminal and for the top of the HTML report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from edge.system.text_table import format_table
from edge.vision.card import ONLY_ALARMS
from trainer.data.dataset import format_count, format_names
from trainer.data.inspection import MIN_VAL_PHOTOS, NO_LABEL

if TYPE_CHECKING:
    from trainer.data.inspection.findings import Findings

_IMBALANCE_WARNING_RATIO = 5
_MAX_EXAMPLES = 5
_LEAK_NOUNS = {
    "copy": ("set of copies", "sets of copies"),
    "burst": ("likely burst of one leaf", "likely bursts of one leaf"),
    "group": ("named group", "named groups"),
}


@dataclass(frozen=True)
class DataProblem:
    """Something wrong with a set. The message includes the remedy."""

    message: str
    examples: Sequence[str] = ()


def format_summary(findings: Findings) -> str:
    """Format the text that `leafedge inspect` prints."""
    lines = [f"{findings.source}: {format_overview(findings)}"]
    if findings.dataset.labels:
        header, rows = build_count_table(findings)
        lines += ["", format_table([header, *rows], numeric=True, gap=2)]
    lines += ["", *_format_statistics(findings), ""]
    problems = list_problems(findings)
    for problem in problems:
        lines.append(f"! {problem.message}")
        lines += [f"    {example}" for example in problem.examples[:_MAX_EXAMPLES]]
        if len(problem.examples) > _MAX_EXAMPLES:
            lines.append(f"    and {len(problem.examples) - _MAX_EXAMPLES:,} more, which --json lists")
    if not problems:
        lines.append("No problems found.")
    return "\n".join(lines)


def format_overview(findings: Findings) -> str:
    """Say in one line how many photos and labels the set has."""
    dataset = findings.dataset
    if not dataset.labels:
        return f"{format_count(len(dataset))}, with no labels"
    kind = "any number to a photo" if dataset.multi_label else "one to a photo"
    return f"{format_count(len(dataset))} and {format_count(len(dataset.labels), 'label')}, {kind}"


def format_healthy(findings: Findings) -> str:
    """Say what means healthy in this set."""
    if findings.healthy is None:
        return "not known"
    names = list(findings.healthy)
    if NO_LABEL in findings.rows_by_class:
        names.append("photos with no label")
    return format_names(names) or "none; every leaf has a disease"


def format_colour(statistics: dict[str, float]) -> str:
    return f"{statistics['mean']:.0f} ± {statistics['deviation']:.0f}"


def format_caption(findings: Findings, row: int) -> str:
    """Name a photo's labels, after its part if the set is divided."""
    labels = " + ".join(findings.dataset.labels_of(row)) or "no label"
    is_divided = findings.parts[0] != findings.parts[-1]
    return f"{findings.parts[row]}: {labels}" if is_divided else labels


def build_count_table(findings: Findings) -> tuple[list[str], list[list[str]]]:
    """Return a header, a row for each label and a row of totals. A divided set gets a column for each part."""
    total = len(findings.dataset)
    parts = findings.rows_by_part
    if len(parts) == 1:
        parts = {}
    table = []
    for name, rows in [*findings.rows_by_class.items(), ("all", np.arange(total))]:
        part_counts = [f"{np.isin(rows, part_rows).sum():,}" for part_rows in parts.values()]
        table.append([name, f"{len(rows):,}", f"{len(rows) / total:.1%}", *part_counts])
    return ["label", "photos", "share", *parts], table


def list_problems(findings: Findings) -> list[DataProblem]:
    """List what the user should mend or know before training."""
    problems = []
    if findings.question:
        problems.append(DataProblem(findings.question))
    if findings.can_only_alarm:
        problems.append(DataProblem(f"A model of this set can only alarm: {ONLY_ALARMS}."))
    if findings.unreadable:
        message = f"{len(findings.unreadable):,} missing or unreadable, which training leaves out."
        problems.append(DataProblem(message, findings.unreadable))
    if findings.conflicts:
        pairs = format_count(len(findings.conflicts), "pair")
        message = f"{pairs} of copies with conflicting labels. Correct or remove one of each pair."
        problems.append(DataProblem(message, [_format_example(findings, pair) for pair in findings.conflicts]))
    if findings.copies:
        sets = "1 set" if len(findings.copies) == 1 else f"{len(findings.copies):,} sets"
        distinct = len(findings.dataset) - sum(len(rows) - 1 for rows in findings.copies)
        message = (
            f"{sets} of copies, so only {distinct:,} of the {len(findings.dataset):,} photos are distinct. "
            "Copies weigh extra in training and in the scores; keep one of each."
        )
        problems.append(DataProblem(message, [_format_example(findings, rows) for rows in findings.copies]))
    for kind, count in Counter(leak.kind for leak in findings.leaks).items():
        singular, plural = _LEAK_NOUNS[kind]
        noun = singular if count == 1 else plural
        message = f"{count:,} {noun} in more than one part, which flatters the scores. Keep each in one part."
        examples = [_format_example(findings, leak.rows) for leak in findings.leaks if leak.kind == kind]
        problems.append(DataProblem(message, examples))
    if findings.too_small:
        classes = format_names(f"{name} ({count})" for name, count in findings.too_small.items())
        message = f"Too small to validate, with under {MIN_VAL_PHOTOS} validation photos: {classes}. Add photos."
        problems.append(DataProblem(message))
    imbalance = findings.imbalance
    if imbalance and imbalance >= _IMBALANCE_WARNING_RATIO:
        message = f"The largest class is {imbalance:.1f} times the smallest. Judge by each label's recall."
        problems.append(DataProblem(message))
    return problems


def _format_statistics(findings: Findings) -> Iterator[str]:
    if findings.dataset.labels:
        yield f"Healthy: {format_healthy(findings)}"
    if findings.no_leaf:
        yield f"No leaf: {format_names(findings.no_leaf)}"
    if imbalance := findings.imbalance:
        yield f"Imbalance: {imbalance:.1f} to 1"
    if boxes := findings.box_counts:
        counts = format_names(f"{label} {count:,}" for label, count in boxes.items())
        yield f"Boxes: {counts} (train --cut-boxes trains on a close-up of each)"
    if label_pairs := _format_label_pairs(findings):
        yield f"Together: {format_names(label_pairs, 3)}"
    colours = findings.compute_colour_statistics(range(len(findings.dataset)))
    yield "Colour: " + format_names(f"{name} {format_colour(statistics)}" for name, statistics in colours.items())
    yield "Commonest sizes: " + format_names(f"{size} ({count:,})" for size, count in findings.sizes.items())
    yield f"Sets of copies: {len(findings.copies):,}"
    yield f"Likely bursts of one leaf: {len(findings.bursts):,}"


def _format_label_pairs(findings: Findings) -> list[str]:
    """Name the pairs of labels that share photos, the commonest first."""
    labels = findings.dataset.labels
    counts = np.triu(findings.co_occurrence, 1)
    pairs = sorted(np.argwhere(counts).tolist(), key=lambda pair: -counts[tuple(pair)])
    return [f"{labels[first]} + {labels[second]} {counts[first, second]:,}" for first, second in pairs]


def _format_example(findings: Findings, rows: Sequence[int]) -> str:
    return " = ".join(f"{findings.dataset.photos[row].name} ({format_caption(findings, row)})" for row in rows[:3])
