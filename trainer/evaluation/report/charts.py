"""The charts of a model's report, drawn from its figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from trainer.evaluation.report.figures import Figures
from trainer.evaluation.report.page import Chart

_CURVES_A_CHART = 8
_LABELS_WITH_ZEROS = 8
"""A larger confusion matrix reads better with its zeros left blank."""
_GUIDE: dict[str, Any] = {"color": "#aab4ac", "linestyle": ":", "linewidth": 1.2}


def confusion_chart(counts: Sequence[Sequence[int]], labels: Sequence[str]) -> Chart:
    matrix = np.array(counts)
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    said = [*labels, "(no answer)"][: matrix.shape[1]]
    sparse = len(labels) > _LABELS_WITH_ZEROS

    def draw(axes: Axes) -> None:
        axes.pcolormesh(np.ma.masked_equal(shares, 0), cmap="Greens", vmin=-0.15, vmax=1, edgecolors="white")
        for row, column in np.argwhere(matrix) if sparse else np.ndindex(matrix.shape):
            colour = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column + 0.5, row + 0.5, str(matrix[row, column]), ha="center", va="center", color=colour)
        axes.set_xticks(np.arange(len(said)) + 0.5, said, rotation=40, ha="right", rotation_mode="anchor")
        axes.set_yticks(np.arange(len(labels)) + 0.5, labels)
        axes.set(xlabel="Said", ylabel="Labelled", aspect="equal")
        axes.invert_yaxis()
        if sparse:
            axes.grid(color="#eef1ec")
            axes.set_axisbelow(True)

    side = max(3.0, 0.36 * len(said))
    return Chart("Confusion matrix: photos, shaded by their share of the row.", draw, (side, side))


def roc_charts(labels: dict[str, Figures]) -> list[Chart]:
    """The weakest labels come first, a few to a chart so that the lines can be told apart."""
    rated = sorted((label for label in labels if labels[label]["roc"]), key=lambda label: labels[label]["auc"])

    def chart(group: Sequence[str]) -> Chart:
        def draw(axes: Axes) -> None:
            curves = [labels[label]["roc"] for label in group]
            lines = [axes.plot(it["false_positive_rate"], it["true_positive_rate"])[0] for it in curves]
            names = [f"{label} ({labels[label]['auc']:.3f})" for label in group]
            axes.legend(lines, names, loc="upper left", bbox_to_anchor=(0, -0.18))
            _unit_square(axes, "False positive rate", "True positive rate")

        return Chart("ROC curves, each label against the rest, with their AUC.", draw, (3.7, 3.3))

    return [chart(rated[at : at + _CURVES_A_CHART]) for at in range(0, len(rated), _CURVES_A_CHART)]


def reliability_chart(bins: Sequence[Figures], multi_label: bool) -> Chart:
    def draw(axes: Axes) -> None:
        scores, shares = [it["score"] for it in bins], [it["share"] for it in bins]
        axes.vlines(scores, *np.array([it["interval"] for it in bins]).T, alpha=0.35)
        axes.plot(scores, shares, "o", markersize=5)
        for it in bins:
            place = it["score"], it["interval"][0]
            axes.annotate(str(it["total"]), place, (0, -9), textcoords="offset points", ha="center", fontsize=7)
        _unit_square(axes, *(("Score", "Share present") if multi_label else ("Top score", "Share right")))
        axes.set_ylim(bottom=-0.08)

    caption = "Reliability: honest scores lie on the diagonal. Each bin has its count and 95% interval."
    return Chart(caption, draw, (3.7, 3.3))


def history_charts(history: Sequence[Figures], best: int) -> list[Chart]:
    """`best` counts from 1."""

    def chart(name: str, caption: str, **lines: str) -> Chart:
        def draw(axes: Axes) -> None:
            for key, legend in lines.items():
                axes.plot(range(1, len(history) + 1), [epoch[key] for epoch in history], ".-", label=legend)
            axes.axvline(best, label="kept", **_GUIDE)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.set(xlabel="Epoch", ylabel=name)
            axes.legend()

        return Chart(caption, draw, (3.7, 2.7))

    return [
        chart(
            "Loss",
            "The epoch with the lowest validation loss is kept.",
            loss="training",
            val_loss="validation",
        ),
        chart(
            "Accuracy",
            "Training photos are augmented, so they can score lower.",
            accuracy="training",
            val_accuracy="validation",
        ),
        chart("Learning rate", "The learning rate, once an epoch.", rate="rate"),
    ]


def _unit_square(axes: Axes, across: str, up: str) -> None:
    axes.axline((0, 0), slope=1, **_GUIDE)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel=across, ylabel=up)
