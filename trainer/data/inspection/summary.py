"""The findings in words, for the terminal and for the top of the page."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from trainer.data.inspection.findings import FEWEST_TO_VALIDATE, NO_LABEL, Findings
from trainer.data.notes import counted, listed

_UNEVEN = 5
_EXAMPLES = 5
_LEAKS = {
    "copy": ("set of copies", "sets of copies"),
    "burst": ("likely burst of one leaf", "likely bursts of one leaf"),
    "group": ("named group", "named groups"),
}


def summary(findings: Findings) -> str:
    lines = [f"{findings.source}: {overview(findings)}"]
    if findings.photos.labels:
        header, rows = count_table(findings)
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        lines.append("")
        for name, *cells in (header, *rows):
            lines.append("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
    lines += ["", *_facts(findings), ""]
    for problem, examples in problems(findings):
        lines += [f"! {problem}", *(f"    {example}" for example in examples[:_EXAMPLES])]
        if len(examples) > _EXAMPLES:
            lines.append(f"    and {len(examples) - _EXAMPLES:,} more, which --json lists")
    return "\n".join(lines if lines[-1] else [*lines, "No problems found."])


def overview(findings: Findings) -> str:
    photos = findings.photos
    if not photos.labels:
        return f"{counted(len(photos))}, with no labels"
    kind = "any number to a photo" if photos.multi_label else "one to a photo"
    return f"{counted(len(photos))} and {counted(len(photos.labels), 'label')}, {kind}"


def healthy_words(findings: Findings) -> str:
    if findings.healthy is None:
        return "not known"
    bare = ["photos with no label"] if NO_LABEL in findings.classes() else []
    return listed([*findings.healthy, *bare]) or "none; every label is a disease"


def count_table(findings: Findings) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each label and for all photos."""
    total, parts = len(findings.photos), findings.part_rows()
    parts = parts if len(parts) > 1 else {}
    return ["label", "photos", "share", *parts], [
        [name, f"{len(rows):,}", f"{len(rows) / total:.1%}"]
        + [f"{np.isin(rows, part).sum():,}" for part in parts.values()]
        for name, rows in [*findings.classes().items(), ("all", np.arange(total))]
    ]


def problems(findings: Findings) -> Iterator[tuple[str, Sequence[str]]]:
    """Each problem with its remedy, and the cases of it."""
    if findings.question:
        yield findings.question, ()
    if findings.unreadable:
        lost = counted(len(findings.unreadable))
        yield f"{lost} missing or unreadable, which training leaves out.", findings.unreadable
    if findings.conflicts:
        yield (
            f"{counted(len(findings.conflicts), 'pair')} of copies with conflicting labels. "
            "Correct or remove one of each pair.",
            [_named(findings, pair) for pair in findings.conflicts],
        )
    for kind, count in Counter(leak.kind for leak in findings.leaks).items():
        yield (
            f"{count:,} {_LEAKS[kind][count > 1]} in more than one part, which flatters the scores. "
            "Keep each in one part.",
            [_named(findings, leak.rows) for leak in findings.leaks if leak.kind == kind],
        )
    if findings.too_small:
        cases = listed(f"{name} ({count})" for name, count in findings.too_small.items())
        yield (
            f"Too small to validate, with under {FEWEST_TO_VALIDATE} validation photos: {cases}. Add photos.",
            (),
        )
    if (imbalance := findings.imbalance() or 1) >= _UNEVEN:
        yield (
            f"The largest class is {imbalance:.1f} times the smallest. Judge by each label's recall.",
            (),
        )


def _facts(findings: Findings) -> Iterator[str]:
    if findings.photos.labels:
        yield f"Healthy: {healthy_words(findings)}"
    if imbalance := findings.imbalance():
        yield f"Imbalance: {imbalance:.1f} to 1"
    labels, together = findings.photos.labels, np.triu(findings.co_occurrence(), 1)
    pairs = sorted(np.argwhere(together).tolist(), key=lambda pair: -together[tuple(pair)])
    if pairs:
        yield "Together: " + listed((f"{labels[a]} + {labels[b]} {together[a, b]:,}" for a, b in pairs), 3)
    channels = findings.channels(range(len(findings.photos)))
    yield "Colour: " + listed(f"{name} {one['mean']:.0f} ± {one['deviation']:.0f}" for name, one in channels.items())
    yield "Commonest sizes: " + listed(f"{size} ({count:,})" for size, count in findings.sizes().items())
    yield f"Sets of copies: {len(findings.copies):,}"
    yield f"Likely bursts of one leaf: {len(findings.bursts):,}"


def _named(findings: Findings, rows: Sequence[int]) -> str:
    return " = ".join(f"{findings.photos.photos[row].name} ({caption(findings, row)})" for row in rows[:3])


def caption(findings: Findings, row: int) -> str:
    """A photo's labels, after its part if the set is divided."""
    labels = " + ".join(findings.photos.labels_of(row)) or "no label"
    return f"{findings.parts[row]}: {labels}" if findings.parts[0] != findings.parts[-1] else labels
