"""Laying a report's figures out as the sections of a page."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from trainer.evaluation.evaluate import Evaluation
from trainer.evaluation.metrics import Tally
from trainer.evaluation.report.charts import confusion_chart, history_charts, reliability_chart, roc_charts
from trainer.evaluation.report.figures import Figures
from trainer.evaluation.report.mistakes import Mistake
from trainer.evaluation.report.page import Block, Headline, Photo, Section, Sheet, Text
from trainer.evaluation.report.summary import Summary
from trainer.evaluation.report.tables import UNDEFINED, Table, decimal, headlines, label_table

_AVERAGED = {"precision": "Precision", "recall": "Recall", "f1": "F1", "jaccard": "Jaccard", "auc": "AUC"}
_OF_LABEL = {
    "accuracy": "Accuracy",
    "jaccard": "Jaccard",
    "matthews": "Matthews",
    "kappa": "Kappa",
    "auc": "AUC",
}
_OVERALL = {"matthews": "Matthews coefficient", "kappa": "Cohen's kappa", "hamming_loss": "Hamming loss"}
_KINDS = {"missed": "Missed", "false_alarm": "False alarms"}


def model_sections(evaluation: Evaluation, figures: Figures, mistakes: Sequence[Mistake]) -> list[Section]:
    sections = [
        Section("Results", _results(evaluation, figures)),
        Section("Labels", _labels(evaluation.tally, figures)),
        Section("Scores", _scores(figures)),
        Section("Worst mistakes", _mistakes(evaluation.tally, mistakes)),
    ]
    return [*sections, Section("Training", _training(figures["training"]))] if figures["training"] else sections


def comparison_section(summary: Summary, figures: Sequence[Figures]) -> Section:
    cautions = [
        Text(f"Model {at}: {caution}", warning=True)
        for at, evaluation in enumerate(summary.evaluations.values(), 1)
        for caution in evaluation.cautions
    ]
    tables = summary.comparison()
    runs = {f"Model {at}": _flat(it["training"]["recipe"]) for at, it in enumerate(figures, 1) if it["training"]}
    keys = dict.fromkeys(key for recipe in runs.values() for key in recipe)
    settings = [[key, *(recipe.get(key, UNDEFINED) for recipe in runs.values())] for key in keys]
    if differing := [row for row in settings if len(set(row[1:])) > 1]:
        tables.append(Table(["Setting", *runs], differing, "The settings in which the runs differ."))
    return Section("Side by side", [*cautions, *tables])


def _results(evaluation: Evaluation, figures: Figures) -> list[Block]:
    blocks: list[Block] = [Text(caution, warning=True) for caution in evaluation.cautions]
    if evaluation.unreadable:
        count, first = len(evaluation.unreadable), evaluation.unreadable[0]
        blocks.append(Text(f"Unreadable photos left out: {count}. The first is {first}", warning=True))
    blocks += [Headline(name, value, span and f"{span} (95%)") for name, value, span in headlines(evaluation.tally)]
    blocks += [Headline(name, decimal(figures[key])) for key, name in _OVERALL.items()]
    if figures["multi_label"]:
        nothing = 1 - evaluation.tally.truth.mean()
        blocks.append(
            Text(
                f"Accuracy per label flatters: saying no to every label would score {nothing:.1%} here. "
                "Exact match is the share of photos with every label right. A declined photo finds nothing."
            )
        )
    else:
        blocks.append(Text("A photo's answer is its top score, even if its status declines to say so."))
    averages = [[name.title(), *(decimal(row[key]) for key in _AVERAGED)] for name, row in figures["averages"].items()]
    return [
        *blocks,
        Table(["Average", *_AVERAGED.values()], averages),
        Table(["Status", *figures["statuses"]], [["Photos", *figures["statuses"].values()]]),
    ]


def _labels(tally: Tally, figures: Figures) -> list[Block]:
    table, labels = label_table(tally), figures["labels"]
    rows = [
        [*row, *(decimal(own[key]) for key in _OF_LABEL)] for row, own in zip(table.rows, labels.values(), strict=True)
    ]
    table = Table([*table.header, *_OF_LABEL.values()], rows, f"{table.caption} Each label is set against the rest.")
    if not figures["multi_label"]:
        return [table, confusion_chart(figures["confusion"], list(labels))]
    confusions = [
        [
            label,
            *own["confusion"][1][::-1],
            *own["confusion"][0][::-1],
            threshold if label not in tally.task.healthy else UNDEFINED,
        ]
        for (label, own), threshold in zip(labels.items(), figures["thresholds"], strict=True)
    ]
    header = ["Label", "Present, found", "Present, missed", "Absent, found", "Absent, not found", "Threshold"]
    return [table, Table(header, confusions, "Each label's confusion matrix, in photos.")]


def _scores(figures: Figures) -> list[Block]:
    blocks: list[Block] = []
    if figures["unscored"]:
        blocks.append(Text(f"Photos declined without scores, and left out here: {figures['unscored']}."))
    if calibration := figures["calibration"]:
        blocks += [
            Headline("Calibration error", f"{calibration['error']:.1%}", "mean gap to the diagonal"),
            Headline("Brier score", decimal(calibration["brier"]), "0 is perfect"),
            Headline("Macro AUC", decimal(figures["averages"]["macro"]["auc"]), "0.5 is chance"),
            reliability_chart(calibration["bins"], figures["multi_label"]),
        ]
    return [*blocks, *roc_charts(figures["labels"])]


def _mistakes(tally: Tally, mistakes: Sequence[Mistake]) -> list[Block]:
    if not mistakes:
        return [Text("Every photo was answered rightly.")]
    introduction = Text(
        f"{tally.exact.total - tally.exact.right} of {tally.exact.total} photos have a mistake. "
        "The surest come first, each with the label that was missed or wrongly found, and its score. "
        "The outline shows what spoke most for that label, however weakly. "
        "Check the photo's own label too: sure mistakes are where wrong labels turn up."
    )
    sheets = [Sheet([_photo(it) for it in mistakes if it.kind == kind], title) for kind, title in _KINDS.items()]
    return [introduction, *(sheet for sheet in sheets if sheet.photos)]


def _photo(mistake: Mistake) -> Photo:
    score = "no score" if mistake.score is None else f"{mistake.score:.0%}"
    said = ", ".join(mistake.said) or "nothing"
    if mistake.status not in ("healthy", "diseased"):
        said += f" ({mistake.status})"
    note = f"Labelled {', '.join(mistake.truth) or 'nothing'}; said {said}."
    if not mistake.marked:
        note += " Nothing to outline."
    name = PurePath(*PurePath(mistake.source).parts[-2:])
    return Photo(mistake.picture, f"{mistake.label}: {score}", f"{note}\n{name}")


def _training(training: Figures) -> list[Block]:
    history, recipe = training["history"], _flat(training["recipe"])
    groups: dict[str, list[str]] = {}
    for key, value in recipe.items():
        group, _, name = key.rpartition(".")
        groups.setdefault(group or "recipe", []).append(f"{name}: {value}")
    groups["versions"] = [f"{name}: {version}" for name, version in training["versions"].items()]
    return [
        Headline("Kept epoch", f"{training['best_epoch']} of {len(history)}"),
        Headline("Time in epochs", f"{sum(epoch['seconds'] for epoch in history) / 60:.1f} min"),
        Headline("Temperature", f"{training['temperature']:g}", "divides the logits"),
        *history_charts(history, training["best_epoch"]),
        Table(["Settings", ""], [[group, " · ".join(values)] for group, values in groups.items()]),
    ]


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Nested settings under dotted keys, such as `schedule.rate`."""
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = "none" if value in (None, "") else str(value)
    return flat
