"""The tables that the terminal and the page share. A device prints them too, so they need no extra."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trainer.data.dataset import label_key
from trainer.evaluation.metrics import HEADLINES, Difference, Interval, Tally

UNDEFINED = "n/a"
_SIGNIFICANT = 0.05
_NAMES = {
    "accuracy": "Accuracy",
    "exact_match": "Exact match",
    "micro_f1": "Micro F1",
    "macro_f1": "Macro F1",
}


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    """The first cell of each names the row."""
    caption: str = ""

    def __str__(self) -> str:
        lines = [[str(cell) for cell in row] for row in (self.header, *self.rows) if row]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        text = ["   ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join([*text, self.caption]).rstrip()


def decimal(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.3f}"


def headlines(tally: Tally) -> list[tuple[str, str, str]]:
    """Each headline's name, value and interval."""
    rows = []
    for name in _shown([tally]):
        per_label = name == "accuracy" and tally.task.multi_label
        figure = _figure(name, tally.headlines[name], tally.intervals[name])
        rows.append((_NAMES[name] + " per label" * per_label, *figure))
    return rows


def label_table(tally: Tally) -> Table:
    precisions, figures = tally.precisions, tally.to_dict()["labels"]
    rows = [
        [
            label,
            recall,
            precisions[label] if precisions[label].total else "never said",
            decimal(figures[label]["f1"]),
        ]
        for label, recall in tally.recalls.items()
    ]
    return Table(["Label", "Recall", "Precision", "F1"], rows, "Brackets hold the count and its 95% interval.")


def side_by_side(tallies: Mapping[str, Tally], differences: Sequence[Difference]) -> list[Table]:
    """`differences` sets each model after the first against the first. Models are numbered from 1."""
    shown = _shown(list(tallies.values()))
    names, numbers = [_NAMES[name] for name in shown], [f"Model {at + 1}" for at in range(len(tallies))]
    results = [
        [f"{at}. {model}", *(_cell(name, tally.headlines[name], tally.intervals[name]) for name in shown)]
        for at, (model, tally) in enumerate(tallies.items(), 1)
    ]
    changes = [
        [
            f"{at} minus 1",
            *(
                _cell(name, it.changes[name], it.intervals[name], "+") if name in it.changes else UNDEFINED
                for name in shown
            ),
        ]
        for at, it in enumerate(differences, 2)
    ]
    tests = [
        [f"{at} against 1", it.better, it.worse, _p_value(it.p_value), _verdict(it)]
        for at, it in enumerate(differences, 2)
    ]
    recalls: dict[str, list[object]] = {}
    for at, tally in enumerate(tallies.values(), 1):
        for label, recall in tally.recalls.items():
            recalls.setdefault(label_key(label), [label, *[UNDEFINED] * len(tallies)])[at] = recall
    per_label = " A multi-label model's accuracy is per label." * ("exact_match" in shown)
    return [
        Table(["Model", *names], results, f"Brackets hold 95% intervals.{per_label}"),
        Table(["Difference", *names], changes, "Intervals come from resampling the same photos for both models."),
        Table(
            ["Paired test", "Photos better", "Photos worse", "p", "Verdict"],
            tests,
            "An exact sign test. It allows for the choice of photos, not for the luck of a training seed.",
        ),
        Table(["Recall", *numbers], list(recalls.values())),
    ]


def _shown(tallies: Sequence[Tally]) -> list[str]:
    """With one label a photo, exact match and micro F1 only repeat the accuracy."""
    return list(HEADLINES) if any(tally.task.multi_label for tally in tallies) else ["accuracy", "macro_f1"]


def _figure(name: str, value: float, interval: Interval | None, sign: str = "") -> tuple[str, str]:
    form = sign + (".3f" if name.endswith("f1") else ".1%")
    return f"{value:{form}}", f"{interval[0]:{form}} to {interval[1]:{form}}" if interval else ""


def _cell(name: str, value: float, interval: Interval | None, sign: str = "") -> str:
    figure, span = _figure(name, value, interval, sign)
    return f"{figure} ({span})" if span else figure


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _verdict(difference: Difference) -> str:
    if difference.p_value >= _SIGNIFICANT:
        return "within chance"
    return f"{'better' if difference.better > difference.worse else 'worse'} on more photos than chance explains"
