"""Lays a report's metrics out as the sections of a page."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from trainer.evaluation.measure import ModelEvaluation
from trainer.evaluation.metrics import Tally
from trainer.evaluation.report.charts import (
    build_confusion_chart,
    build_history_charts,
    build_reliability_chart,
    build_roc_charts,
)
from trainer.evaluation.report.full_metrics import Metrics
from trainer.evaluation.report.mistakes import Mistake
from trainer.evaluation.report.outcome_tables import SHARE_TITLES, build_outcome_table, build_untaught_tables
from trainer.evaluation.report.tables import (
    UNDEFINED,
    build_label_table,
    build_localisation_tables,
    describe_accuracy,
    format_decimal,
    format_headlines,
)
from trainer.evaluation.result import EvaluationResult
from trainer.html.page import Block, Gallery, Headline, Paragraph, ReportPhoto, Section
from trainer.html.table import ReportTable

_AVERAGE_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F1", "jaccard": "Jaccard", "auc": "AUC"}
_LABEL_TITLES = {"accuracy": "Accuracy", "jaccard": "Jaccard", "matthews": "Matthews", "kappa": "Kappa", "auc": "AUC"}
_OVERALL_TITLES = {"matthews": "Matthews coefficient", "kappa": "Cohen's kappa", "hamming_loss": "Hamming loss"}
_MISTAKE_TITLES = {"missed": "Missed", "false_alarm": "False alarms", "untaught": "Untaught, but answered"}


def build_model_sections(evaluation: ModelEvaluation, metrics: Metrics, mistakes: Sequence[Mistake]) -> list[Section]:
    sections = [
        Section("Answers", _build_answer_blocks(evaluation)),
        Section("Accuracy", _build_accuracy_blocks(evaluation.tally, metrics)),
        Section("Labels", _build_label_blocks(evaluation.tally, metrics)),
        Section("Scores", _build_score_blocks(metrics)),
        Section("Worst mistakes", _build_mistake_blocks(mistakes)),
    ]
    if tables := build_localisation_tables([evaluation.localisation]):
        sections.append(Section("Heat maps against boxes", [*tables]))
    if metrics["training"]:
        sections.append(Section("Training", _build_training_blocks(metrics["training"])))
    return sections


def build_comparison_section(result: EvaluationResult, all_metrics: Sequence[Metrics]) -> Section:
    """Set several models side by side, with the settings in which those that are runs differ."""
    cautions = [
        Paragraph(f"Model {number}: {caution}", warning=True)
        for number, evaluation in enumerate(result.models.values(), 1)
        for caution in evaluation.cautions
    ]
    tables = result.build_comparison()
    recipes = {
        f"Model {number}": _flatten_settings(metrics["training"]["recipe"])
        for number, metrics in enumerate(all_metrics, 1)
        if metrics["training"]
    }
    differing = []
    for key in dict.fromkeys(key for recipe in recipes.values() for key in recipe):
        values = [recipe.get(key, UNDEFINED) for recipe in recipes.values()]
        if len(set(values)) > 1:
            differing.append([key, *values])
    if differing:
        tables.append(ReportTable(["Setting", *recipes], differing, "The settings in which the runs differ."))
    return Section("Side by side", [*cautions, *tables])


def _build_answer_blocks(evaluation: ModelEvaluation) -> list[Block]:
    blocks: list[Block] = [Paragraph(caution, warning=True) for caution in evaluation.cautions]
    if unreadable := evaluation.unreadable:
        text = f"Unreadable photos left out: {len(unreadable)}. The first is {unreadable[0]}"
        blocks.append(Paragraph(text, warning=True))
    outcomes = evaluation.outcomes
    for name, count in outcomes.shares.items():
        blocks.append(Headline(SHARE_TITLES[name], f"{count.share:.1%}", f"{count.right} of {count.total} photos"))
    return [
        *blocks,
        build_outcome_table([outcomes], [evaluation.describe_checks()]),
        *build_untaught_tables([outcomes]),
    ]


def _build_accuracy_blocks(tally: Tally, metrics: Metrics) -> list[Block]:
    blocks: list[Block] = []
    for title, value, interval in format_headlines(tally):
        blocks.append(Headline(title, value, f"{interval} (95%)" if interval else ""))
    blocks += [Headline(title, format_decimal(metrics[key])) for key, title in _OVERALL_TITLES.items()]
    if metrics["multi_label"]:
        baseline = 1 - tally.truth.mean()
        blocks.append(
            Paragraph(
                f"Accuracy per label flatters: saying no to every label would score {baseline:.1%} here. "
                "Exact match is the share of photos with every label right. A declined photo finds nothing."
            )
        )
    else:
        blocks.append(Paragraph(describe_accuracy([tally])))
    averages = [
        [name.title(), *(format_decimal(row[key]) for key in _AVERAGE_TITLES)]
        for name, row in metrics["averages"].items()
    ]
    caption = "The macro average leaves out the labels with no photos."
    blocks.append(ReportTable(["Average", *_AVERAGE_TITLES.values()], averages, caption))
    blocks.append(ReportTable(["Status", *metrics["statuses"]], [["Photos", *metrics["statuses"].values()]]))
    return blocks


def _build_label_blocks(tally: Tally, metrics: Metrics) -> list[Block]:
    short_table = build_label_table(tally)
    rows = [
        [*row, *(format_decimal(label_metrics[key]) for key in _LABEL_TITLES)]
        for row, label_metrics in zip(short_table.rows, metrics["labels"].values(), strict=True)
    ]
    caption = f"{short_table.caption} Each label is set against the rest."
    table = ReportTable([*short_table.header, *_LABEL_TITLES.values()], rows, caption)
    if metrics["multi_label"]:
        return [table, _build_confusion_table(tally, metrics)]
    return [table, build_confusion_chart(metrics["confusion"], list(metrics["labels"]))]


def _build_confusion_table(tally: Tally, metrics: Metrics) -> ReportTable:
    """Return a row for each label of a multi-label model, with its confusion matrix and its threshold."""
    rows = []
    for (label, label_metrics), threshold in zip(metrics["labels"].items(), metrics["thresholds"], strict=True):
        (true_negatives, false_positives), (false_negatives, true_positives) = label_metrics["confusion"]
        shown_threshold = UNDEFINED if label in tally.task.healthy else threshold  # Healthy means no disease found.
        rows.append([label, true_positives, false_negatives, false_positives, true_negatives, shown_threshold])
    header = ["Label", "Present, found", "Present, missed", "Absent, found", "Absent, not found", "Threshold"]
    return ReportTable(header, rows, "Each label's confusion matrix, in photos.")


def _build_score_blocks(metrics: Metrics) -> list[Block]:
    blocks: list[Block] = []
    if metrics["unscored"]:
        blocks.append(Paragraph(f"Photos declined without scores, and left out here: {metrics['unscored']}."))
    if calibration := metrics["calibration"]:
        blocks += [
            Headline("Calibration error", f"{calibration['error']:.1%}", "mean gap to the diagonal"),
            Headline("Brier score", format_decimal(calibration["brier"]), "0 is perfect"),
            Headline("Macro AUC", format_decimal(metrics["averages"]["macro"]["auc"]), "0.5 is chance"),
            build_reliability_chart(calibration["bins"], metrics["multi_label"]),
        ]
    return [*blocks, *build_roc_charts(metrics["labels"])]


def _build_mistake_blocks(mistakes: Sequence[Mistake]) -> list[Block]:
    if not mistakes:
        return [Paragraph("No photo was answered wrongly.")]
    blocks: list[Block] = [
        Paragraph(
            "Diseased leaves called healthy come first, then other wrong answers, then mistakes that were declined. "
            "Each has the label that was missed or wrongly found, and its score. "
            "The outline shows what spoke most for that label, however weakly. "
            "Check the photo's own label too: sure mistakes are where wrong labels turn up."
        )
    ]
    for kind, title in _MISTAKE_TITLES.items():
        if photos := [_caption_mistake(mistake) for mistake in mistakes if mistake.kind == kind]:
            blocks.append(Gallery(photos, title))
    return blocks


def _caption_mistake(mistake: Mistake) -> ReportPhoto:
    score = "no score" if mistake.score is None else f"{mistake.score:.0%}"
    if mistake.status in ("healthy", "diseased"):
        answer = f"said {', '.join(mistake.said) or 'healthy'}"
    else:
        answer = f"declined as {mistake.status}"
        if mistake.said:
            answer += f", with {', '.join(mistake.said)} on top"
    note = f"Labelled {', '.join(mistake.truth) or 'nothing'}; {answer}."
    if not mistake.marked:
        note += " Nothing to outline."
    folder_and_name = PurePath(*PurePath(mistake.source).parts[-2:])
    return ReportPhoto(mistake.picture, f"{mistake.label}: {score}", f"{note}\n{folder_and_name}")


def _build_training_blocks(training: Metrics) -> list[Block]:
    history = training["history"]
    groups: dict[str, list[str]] = {}
    for key, value in _flatten_settings(training["recipe"]).items():
        group, _, name = key.rpartition(".")
        groups.setdefault(group or "recipe", []).append(f"{name}: {value}")
    groups["versions"] = [f"{name}: {version}" for name, version in training["versions"].items()]
    return [
        Headline("Kept epoch", f"{training['best_epoch']} of {len(history)}"),
        Headline("Time in epochs", f"{sum(epoch['seconds'] for epoch in history) / 60:.1f} min"),
        Headline("Temperature", f"{training['temperature']:g}", "divides the logits"),
        *build_history_charts(history, training["best_epoch"]),
        ReportTable(["Settings", ""], [[group, " · ".join(values)] for group, values in groups.items()]),
    ]


def _flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Return nested settings as text under dotted keys, such as `schedule.rate`."""
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _flatten_settings(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = "none" if value in (None, "") else str(value)
    return flat
