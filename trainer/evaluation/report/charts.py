"""The charts of a model's report, drawn from its metrics."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from trainer.evaluation.report.full_metrics import Metrics
from trainer.html.page import Chart

MAX_CURVES_PER_CHART = 8
MAX_LABELS_WITH_ZEROS = 8
"""A larger confusion matrix reads better with its zeros left blank."""
_GUIDE_LINE_STYLE: dict[str, Any] = {"color": "#aab4ac", "linestyle": ":", "linewidth": 1.2}


def build_confusion_chart(counts: Sequence[Sequence[int]], labels: Sequence[str]) -> Chart:
    matrix = np.array(counts)
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    columns = [*labels, "(no answer)"][: matrix.shape[1]]
    rows = [*labels, "(untaught)"][: matrix.shape[0]]
    hide_zeros = len(labels) > MAX_LABELS_WITH_ZEROS

    def draw(axes: Axes) -> None:
        axes.pcolormesh(np.ma.masked_equal(shares, 0), cmap="Greens", vmin=-0.15, vmax=1, edgecolors="white")
        cells = np.argwhere(matrix) if hide_zeros else np.ndindex(matrix.shape)
        for row, column in cells:
            colour = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column + 0.5, row + 0.5, str(matrix[row, column]), ha="center", va="center", color=colour)
        axes.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=40, ha="right", rotation_mode="anchor")
        axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
        axes.set(xlabel="Top score", ylabel="Labelled", aspect="equal")
        axes.invert_yaxis()
        if hide_zeros:
            axes.grid(color="#eef1ec")
            axes.set_axisbelow(True)

    side_inches = max(3.0, 0.36 * len(columns))
    return Chart("Confusion matrix: photos, shaded by their share of the row.", draw, (side_inches, side_inches))


def build_roc_charts(labels: Mapping[str, Metrics]) -> list[Chart]:
    """Chart the labels with the lowest AUC first, and only a few on each chart so that the lines can be told apart."""
    ranked = sorted((label for label in labels if labels[label]["roc"]), key=lambda label: labels[label]["auc"])
    groups = [ranked[start : start + MAX_CURVES_PER_CHART] for start in range(0, len(ranked), MAX_CURVES_PER_CHART)]
    return [_build_roc_chart({label: labels[label] for label in group}) for group in groups]


def _build_roc_chart(labels: Mapping[str, Metrics]) -> Chart:
    def draw(axes: Axes) -> None:
        lines = []
        for metrics in labels.values():
            lines += axes.plot(metrics["roc"]["false_positive_rate"], metrics["roc"]["true_positive_rate"])
        names = [f"{label} ({metrics['auc']:.3f})" for label, metrics in labels.items()]
        axes.legend(lines, names, loc="upper left", bbox_to_anchor=(0, -0.18))
        _draw_unit_square(axes, "False positive rate", "True positive rate")

    return Chart("ROC curves, each label against the rest, with their AUC.", draw, (3.7, 3.3))


def build_reliability_chart(bins: Sequence[Metrics], multi_label: bool) -> Chart:
    def draw(axes: Axes) -> None:
        scores = [row["score"] for row in bins]
        lows, highs = np.array([row["interval"] for row in bins]).T
        axes.vlines(scores, lows, highs, alpha=0.35)
        axes.plot(scores, [row["share"] for row in bins], "o", markersize=5)
        for row, score, low in zip(bins, scores, lows, strict=True):
            axes.annotate(str(row["total"]), (score, low), (0, -9), textcoords="offset points", ha="center", fontsize=7)
        if multi_label:
            _draw_unit_square(axes, "Score", "Share present")
        else:
            _draw_unit_square(axes, "Top score", "Share right")
        axes.set_ylim(bottom=-0.08)

    caption = "Reliability: honest scores lie on the diagonal. Each bin has its count and 95% interval."
    return Chart(caption, draw, (3.7, 3.3))


def build_history_charts(history: Sequence[Metrics], best_epoch: int) -> list[Chart]:
    """Chart the loss, the accuracy and the learning rate of each epoch. `best_epoch` counts from 1."""

    def build_chart(y_label: str, caption: str, legends: Mapping[str, str]) -> Chart:
        def draw(axes: Axes) -> None:
            for key, legend in legends.items():
                axes.plot(range(1, len(history) + 1), [epoch[key] for epoch in history], ".-", label=legend)
            axes.axvline(best_epoch, label="kept", **_GUIDE_LINE_STYLE)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.set(xlabel="Epoch", ylabel=y_label)
            axes.legend()

        return Chart(caption, draw, (3.7, 2.7))

    losses = {"loss": "training", "val_loss": "validation"}
    accuracies = {"accuracy": "training", "val_accuracy": "validation"}
    return [
        build_chart("Loss", "The epoch with the lowest validation loss is kept.", losses),
        build_chart("Accuracy", "Training photos are augmented, so they can score lower.", accuracies),
        build_chart("Learning rate", "The learning rate, once an epoch.", {"rate": "rate"}),
    ]


def _draw_unit_square(axes: Axes, x_label: str, y_label: str) -> None:
    """Make both axes run from 0 to 1, and draw the diagonal."""
    axes.axline((0, 0), slope=1, **_GUIDE_LINE_STYLE)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel=x_label, ylabel=y_label)
