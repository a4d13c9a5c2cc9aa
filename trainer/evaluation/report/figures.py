"""Every figure of one model's report, as plain data. The page is drawn from these and nothing else."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from trainer.evaluation.metrics import Count, Tally

Figures = dict[str, Any]
BINS = 10
AVERAGES = ("macro", "micro", "weighted")


def full_figures(tally: Tally) -> Figures:
    """The tally's own figures, and those that take scikit-learn. One that is undefined is None."""
    figures = tally.to_dict()
    truth, scores = (np.delete(it, list(tally.unscored), axis=0) for it in (tally.truth, tally.scores))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # About labels without photos, which the page shows.
        for at, row in enumerate(figures["labels"].values()):
            row |= _of_label(tally.truth[:, at], tally.found[:, at]) | _roc(truth[:, at], scores[:, at])
        figures |= _overall(tally) | {"averages": _averages(tally)}
    if rated := [row for row in figures["labels"].values() if row["auc"] is not None]:
        areas, photos = [row["auc"] for row in rated], [row["photos"] for row in rated]
        figures["averages"]["macro"]["auc"] = float(np.mean(areas))
        figures["averages"]["weighted"]["auc"] = float(np.average(areas, weights=photos))
    figures["averages"]["micro"]["auc"] = _roc(truth.ravel(), scores.ravel())["auc"]
    return figures | {
        "unscored": len(tally.unscored),
        "calibration": _calibration(truth, scores, tally.task.multi_label),
    }


def _of_label(present: NDArray[np.bool_], found: NDArray[np.bool_]) -> Figures:
    confusion = metrics.confusion_matrix(present, found, labels=[False, True])
    return {
        "accuracy": float(confusion.trace() / confusion.sum()),
        "jaccard": metrics.jaccard_score(present, found) if (present | found).any() else None,
        **_agreement(present, found),
        "confusion": confusion.tolist(),
    }


def _agreement(truth: NDArray, said: NDArray) -> Figures:
    if len(np.unique(truth)) < 2:  # Both measure against chance, which one kind of photo leaves no room for.
        return {"matthews": None, "kappa": None}
    return {
        "matthews": metrics.matthews_corrcoef(truth, said),
        "kappa": metrics.cohen_kappa_score(truth, said),
    }


def _roc(present: NDArray[np.bool_], scores: NDArray[np.floating]) -> Figures:
    if present.all() or not present.any():
        return {"auc": None, "roc": None}
    alarms, hits, _ = metrics.roc_curve(present, scores)
    return {
        "auc": metrics.auc(alarms, hits),
        "roc": {
            "false_positive_rate": alarms.round(5).tolist(),
            "true_positive_rate": hits.round(5).tolist(),
        },
    }


def _overall(tally: Tally) -> Figures:
    if tally.task.multi_label:
        truth, said, confusion = tally.truth.ravel(), tally.found.ravel(), None
    else:
        unanswered = len(tally.task.labels)
        truth = tally.truth.argmax(axis=1)
        said = np.where(tally.found.any(axis=1), tally.found.argmax(axis=1), unanswered)
        classes = np.arange(unanswered + bool(tally.unscored))
        confusion = metrics.confusion_matrix(truth, said, labels=classes)[:unanswered].tolist()
    return {
        "hamming_loss": metrics.hamming_loss(truth, said),
        **_agreement(truth, said),
        "confusion": confusion,
    }


def _averages(tally: Tally) -> dict[str, Figures]:
    averages = {name: dict.fromkeys(("precision", "recall", "f1", "jaccard", "auc")) for name in AVERAGES}
    mentioned = np.flatnonzero((tally.truth | tally.found).any(axis=0))
    # scikit-learn would take one label's column for two classes, so it gets a spare column to ignore.
    truth, found = (np.pad(it, [(0, 0), (0, 1)]) for it in (tally.truth, tally.found))
    for name, row in averages.items() if len(mentioned) else ():
        options = {"labels": mentioned, "average": name, "zero_division": 0}
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(truth, found, **options)
        row.update(precision=precision, recall=recall, f1=f1, jaccard=metrics.jaccard_score(truth, found, **options))
    return averages


def _calibration(truth: NDArray[np.bool_], scores: NDArray[np.floating], multi_label: bool) -> Figures | None:
    """Of the top score against being right or, when multi-label, of every score against being present."""
    if not len(truth):
        return None
    if multi_label:
        claimed, came_true = scores.ravel(), truth.ravel()
    else:
        claimed, came_true = scores.max(axis=1), truth[np.arange(len(truth)), scores.argmax(axis=1)]
    places = np.minimum((claimed * BINS).astype(int), BINS - 1)
    bins = [
        {"score": float(claimed[places == place].mean())}
        | Count(int(came_true[places == place].sum()), int((places == place).sum())).to_dict()
        for place in np.unique(places)
    ]
    return {
        "error": sum(it["total"] * abs(it["share"] - it["score"]) for it in bins) / len(claimed),
        "brier": metrics.brier_score_loss(came_true, claimed, pos_label=True),
        "bins": bins,
    }
