"""The tables that the terminal and the page share. A device prints them too, so they need no [train] extra."""

from collections.abc import Mapping, Sequence

from trainer.data.dataset import find_label
from trainer.evaluation.localisation import Localisation
from trainer.evaluation.metrics import HEADLINE_METRICS, Interval, PairedDifference, Tally
from trainer.html.table import ReportTable

UNDEFINED = "n/a"
SIGNIFICANCE_LEVEL = 0.05
_METRIC_TITLES = {
    "accuracy": "Accuracy",
    "exact_match": "Exact match",
    "micro_f1": "Micro F1",
    "macro_f1": "Macro F1",
}


def format_decimal(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.3f}"


def format_p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def describe_accuracy(tallies: Sequence[Tally]) -> str:
    """Say how the accuracy of these models differs from their share of right answers."""
    sentences = []
    if any(not tally.task.multi_label for tally in tallies):
        untaught = ", and an untaught one's is never right" if any(tally.untaught for tally in tallies) else ""
        sentences.append(f"Accuracy takes a photo's top score even if it is declined{untaught}.")
    if any(tally.task.multi_label for tally in tallies):
        sentences.append("A multi-label model's accuracy is per label, and a declined photo finds no disease.")
    return " ".join(sentences)


def format_headlines(tally: Tally) -> list[tuple[str, str, str]]:
    """Return the title, the value and the interval of each headline metric that is worth showing."""
    rows = []
    for name in _choose_metrics([tally]):
        title = _METRIC_TITLES[name]
        if name == "accuracy" and tally.task.multi_label:
            title += " per label"
        rows.append((title, _format_value(name, tally.headlines[name]), _format_interval(name, tally.intervals[name])))
    return rows


def build_summary_table(tally: Tally) -> ReportTable:
    """Return the headline metrics with their intervals."""
    rows = [[title, _join_interval(value, interval)] for title, value, interval in format_headlines(tally)]
    return ReportTable([], rows, describe_accuracy([tally]))


def build_label_table(tally: Tally) -> ReportTable:
    precisions = tally.precisions
    metrics = tally.to_dict()["labels"]
    rows = []
    for label, recall in tally.recalls.items():
        precision = precisions[label] if precisions[label].total else "never said"
        rows.append([label, recall, precision, format_decimal(metrics[label]["f1"])])
    return ReportTable(["Label", "Recall", "Precision", "F1"], rows, "Brackets hold the count and its 95% interval.")


def build_comparison_tables(tallies: Mapping[str, Tally], differences: Sequence[PairedDifference]) -> list[ReportTable]:
    """Set models side by side, numbered from 1. `differences` compares each model after the first with the first."""
    names = _choose_metrics(list(tallies.values()))
    return [
        _build_metrics_table(tallies, names),
        _build_difference_table(differences, names),
        _build_test_table(differences),
        _build_recall_table(list(tallies.values())),
    ]


def _build_metrics_table(tallies: Mapping[str, Tally], names: Sequence[str]) -> ReportTable:
    rows = []
    for number, (model, tally) in enumerate(tallies.items(), 1):
        cells = [format_cell(name, tally.headlines[name], tally.intervals[name]) for name in names]
        rows.append([f"{number}. {model}", *cells])
    caption = describe_accuracy(list(tallies.values()))
    return ReportTable(["Model", *(_METRIC_TITLES[name] for name in names)], rows, caption)


def _build_difference_table(differences: Sequence[PairedDifference], names: Sequence[str]) -> ReportTable:
    rows = []
    for number, difference in enumerate(differences, 2):
        cells = {
            name: format_cell(name, change, difference.intervals[name], signed=True)
            for name, change in difference.changes.items()
        }
        rows.append([f"{number} minus 1", *(cells.get(name, UNDEFINED) for name in names)])
    caption = "Intervals come from resampling the same photos for both models."
    return ReportTable(["Difference", *(_METRIC_TITLES[name] for name in names)], rows, caption)


def _build_test_table(differences: Sequence[PairedDifference]) -> ReportTable:
    rows = []
    for number, difference in enumerate(differences, 2):
        p_value = format_p_value(difference.p_value)
        rows.append([f"{number} against 1", difference.better, difference.worse, p_value, _describe_test(difference)])
    caption = "An exact sign test of accuracy. It allows for the choice of photos, not for the luck of a training seed."
    return ReportTable(["Paired test", "Photos better", "Photos worse", "p", "Verdict"], rows, caption)


def _build_recall_table(tallies: Sequence[Tally]) -> ReportTable:
    """Return a row for each label that any of the models has, matched whatever its spelling."""
    rows: dict[str, list[object]] = {}
    for number, tally in enumerate(tallies, 1):
        earlier_labels = list(rows)
        for label, recall in tally.recalls.items():
            row = rows.setdefault(find_label(label, earlier_labels) or label, [label, *[UNDEFINED] * len(tallies)])
            row[number] = recall
    return ReportTable(["Recall", *(f"Model {number}" for number in range(1, len(tallies) + 1))], list(rows.values()))


def _choose_metrics(tallies: Sequence[Tally]) -> list[str]:
    """Leave out exact match and micro F1 if every model is single-label, since accuracy then says enough."""
    return list(HEADLINE_METRICS) if any(tally.task.multi_label for tally in tallies) else ["accuracy", "macro_f1"]


def _describe_test(difference: PairedDifference) -> str:
    if difference.p_value >= SIGNIFICANCE_LEVEL:
        return "within chance"
    direction = "better" if difference.better > difference.worse else "worse"
    return f"{direction} on more photos than chance explains"


def _format_value(name: str, value: float | None, *, signed: bool = False) -> str:
    if value is None:
        return UNDEFINED
    sign = "+" if signed else ""
    return f"{value:{sign}.3f}" if name.endswith("f1") else f"{value:{sign}.1%}"


def _format_interval(name: str, interval: Interval | None, *, signed: bool = False) -> str:
    return " to ".join(_format_value(name, bound, signed=signed) for bound in interval) if interval else ""


def format_cell(name: str, value: float | None, interval: Interval | None, *, signed: bool = False) -> str:
    return _join_interval(_format_value(name, value, signed=signed), _format_interval(name, interval, signed=signed))


def _join_interval(value: str, interval: str) -> str:
    return f"{value} ({interval})" if interval else value


def build_localisation_tables(localisations: Sequence[Localisation | None]) -> list[ReportTable]:
    """Return a table of one or more models' heat maps against the photos' boxes, or no table if there are no boxes."""
    rows = []
    for number, localisation in enumerate(localisations, 1):
        prefix = f"Model {number}: " if len(localisations) > 1 else ""
        for label, score in [*localisation.by_label.items(), ("all", localisation.overall)] if localisation else []:
            shares = [f"{score.heat_in_boxes:.1%}", f"{score.chance:.1%}"]
            rows.append([prefix + label, str(score.hits), *shares, str(score.without_map)])
    header = ["Heat map", "Peak in a box", "Heat in the boxes", "Chance", "No map"]
    caption = "Chance is the share of the photo that the boxes cover. A photo with no map counts as a miss."
    return [ReportTable(header, rows, caption)] if rows else []
