"""Every metric of one model's report, as the plain data that goes into `report.json` and onto the page."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics as sklearn_metrics

from trainer.evaluation.metrics import Proportion, Tally

Metrics = dict[str, Any]
CALIBRATION_BINS = 10
AVERAGES = ("macro", "micro", "weighted")


def compute_full_metrics(tally: Tally) -> Metrics:
    """Return the tally's own metrics together with those that need scikit-learn. An undefined one is None."""
    metrics = tally.to_dict()
    # ROC curves and calibration need scores, so they leave out the photos that have none.
    truth = np.delete(tally.truth, list(tally.unscored), axis=0)
    scores = np.delete(tally.scores, list(tally.unscored), axis=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # It warns of labels without photos, which the page shows.
        for column, label_metrics in enumerate(metrics["labels"].values()):
            label_metrics |= _compute_label_metrics(tally.truth[:, column], tally.found[:, column])
            label_metrics |= _compute_roc(truth[:, column], scores[:, column])
        metrics |= _compute_overall_metrics(tally)
        metrics["averages"] = averages = _compute_averages(tally)
    if with_auc := [row for row in metrics["labels"].values() if row["auc"] is not None]:
        aucs = [row["auc"] for row in with_auc]
        averages["macro"]["auc"] = float(np.mean(aucs))
        averages["weighted"]["auc"] = float(np.average(aucs, weights=[row["photos"] for row in with_auc]))
    averages["micro"]["auc"] = _compute_roc(truth.ravel(), scores.ravel())["auc"]
    metrics["unscored"] = len(tally.unscored)
    metrics["calibration"] = _compute_calibration(truth, scores, tally.task.multi_label)
    return metrics


def _compute_label_metrics(present: NDArray[np.bool_], found: NDArray[np.bool_]) -> Metrics:
    confusion = sklearn_metrics.confusion_matrix(present, found, labels=[False, True])
    return {
        "accuracy": float(confusion.trace() / confusion.sum()),
        "jaccard": sklearn_metrics.jaccard_score(present, found) if (present | found).any() else None,
        **_compute_agreement(present, found),
        "confusion": confusion.tolist(),
    }


def _compute_agreement(truth: NDArray, predicted: NDArray) -> Metrics:
    if len(np.unique(truth)) < 2:  # Both metrics correct for chance, which is undefined with only one class.
        return {"matthews": None, "kappa": None}
    return {
        "matthews": sklearn_metrics.matthews_corrcoef(truth, predicted),
        "kappa": sklearn_metrics.cohen_kappa_score(truth, predicted),
    }


def _compute_roc(present: NDArray[np.bool_], scores: NDArray[np.floating]) -> Metrics:
    if present.all() or not present.any():
        return {"auc": None, "roc": None}
    false_positive_rate, true_positive_rate, _ = sklearn_metrics.roc_curve(present, scores)
    return {
        "auc": sklearn_metrics.auc(false_positive_rate, true_positive_rate),
        "roc": {
            "false_positive_rate": false_positive_rate.round(5).tolist(),
            "true_positive_rate": true_positive_rate.round(5).tolist(),
        },
    }


def _compute_overall_metrics(tally: Tally) -> Metrics:
    """Compute the metrics over photos or, for a multi-label task, over every label of every photo."""
    if tally.task.multi_label:
        truth = tally.truth.ravel()
        predicted = tally.found.ravel()
        confusion = None
    else:
        no_answer = len(tally.task.labels)  # One more class, for the photos that have no scores.
        untaught = no_answer + 1  # And another, for the photos whose label the model lacks.
        truth = np.where(tally.truth.any(axis=1), tally.truth.argmax(axis=1), untaught)
        predicted = np.where(tally.found.any(axis=1), tally.found.argmax(axis=1), no_answer)
        counts = sklearn_metrics.confusion_matrix(truth, predicted, labels=np.arange(untaught + 1))
        rows = [*range(no_answer), *([untaught] if tally.untaught else [])]
        confusion = counts[rows, : no_answer + 1 if tally.unscored else no_answer].tolist()
    return {
        "hamming_loss": sklearn_metrics.hamming_loss(truth, predicted),
        **_compute_agreement(truth, predicted),
        "confusion": confusion,
    }


def _compute_averages(tally: Tally) -> dict[str, Metrics]:
    """Average over the labels that have photos. The caller fills in `auc`.

    The micro average counts decisions and not labels, so it keeps the false alarms of a label with no photos.
    """
    averages = {name: dict.fromkeys(("precision", "recall", "f1", "jaccard", "auc")) for name in AVERAGES}
    with_photos = np.flatnonzero(tally.truth.any(axis=0))
    occurring = np.flatnonzero((tally.truth | tally.found).any(axis=0))
    # scikit-learn would take a single label's column for two classes, so it gets a spare column to ignore.
    truth = np.pad(tally.truth, [(0, 0), (0, 1)])
    found = np.pad(tally.found, [(0, 0), (0, 1)])
    for name, row in averages.items():
        labels = occurring if name == "micro" else with_photos
        if not len(labels):
            continue
        options = {"labels": labels, "average": name, "zero_division": 0}
        precision, recall, f1, _ = sklearn_metrics.precision_recall_fscore_support(truth, found, **options)
        jaccard = sklearn_metrics.jaccard_score(truth, found, **options)
        row.update(precision=precision, recall=recall, f1=f1, jaccard=jaccard)
    return averages


def _compute_calibration(truth: NDArray[np.bool_], scores: NDArray[np.floating], multi_label: bool) -> Metrics | None:
    """Compute the expected calibration error, the Brier score and the bins of a reliability diagram.

    They set the top score against being right or, for a multi-label task, every score against its label's presence.
    """
    if not len(truth):
        return None
    if multi_label:
        confidences = scores.ravel()
        outcomes = truth.ravel()
    else:
        confidences = scores.max(axis=1)
        outcomes = truth[np.arange(len(truth)), scores.argmax(axis=1)]
    bin_indices = np.minimum((confidences * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    bins: list[Metrics] = []
    for index in np.unique(bin_indices):
        inside = bin_indices == index
        count = Proportion(int(outcomes[inside].sum()), int(inside.sum()))
        bins.append({"score": float(confidences[inside].mean()), **count.to_dict()})
    return {
        "error": sum(row["total"] * abs(row["share"] - row["score"]) for row in bins) / len(confidences),
        "brier": sklearn_metrics.brier_score_loss(outcomes, confidences, pos_label=True),
        "bins": bins,
    }
