"""Reads a set's labels against a model's: what each photo shows, and which of that the model was never taught."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from edge.errors import DataError
from edge.vision.card import Task
from edge.vision.diagnosis import Status
from edge.vision.labels import means_no_leaf
from trainer.data.dataset import Dataset, compact_label, find_label, format_names
from trainer.data.healthy import means_healthy

_NEAR_MATCH_SIMILARITY = 0.8
_MIN_CONTAINED_CHARACTERS = 4
"""A shorter name, such as a class's number, lies inside too many others to suggest them."""


@dataclass(frozen=True)
class Truth:
    """What one photo shows."""

    status: Status
    """The right status: `healthy`, `diseased` or `no_leaf`."""
    diseases: frozenset[str] = frozenset()
    """All its diseases. Those that the model knows are in the model's spelling."""
    untaught: tuple[str, ...] = ()
    """Its labels that the model lacks."""


@dataclass(frozen=True)
class AlignedPhotos:
    """Photos with a column for each of a model's labels, and the whole truth about each."""

    photos: Dataset
    truths: tuple[Truth, ...]
    notes: tuple[str, ...] = ()
    """How the labels that the set and the model do not share were read."""

    def take(self, rows: Sequence[int]) -> "AlignedPhotos":
        """Return only these rows, in this order."""
        return replace(self, photos=self.photos.take(rows), truths=tuple(self.truths[row] for row in rows))


def align_labels(photos: Dataset, task: Task, model: str, others: Sequence[Task] = ()) -> AlignedPhotos:
    """Match the photos' labels to the model's, or raise if a single-label model cannot be measured on them.

    `others` are the tasks of the models that this one is compared with. They may know that a label which this
    model lacks is no disease.
    """
    not_single = int((photos.targets.sum(axis=1) != 1).sum())
    if not_single and not task.multi_label:
        raise DataError(
            f"{model} is single-label, but the data is multi-label: {not_single} of its photos have several "
            "labels or none; use a model trained on multi-label data, or photos with one label each"
        )
    names = {label: find_label(label, task.labels) or label for label in photos.labels}
    statuses = {label: _find_status(label, [task, *others]) for label in photos.labels}
    lacking = [label for label, count in photos.counts().items() if count and names[label] not in task.labels]
    # The model's own healthy and background labels stand in for those that it lacks, whatever their names.
    stand_ins = {"healthy": task.healthy, "no_leaf": task.background, "diseased": ()}
    notes = []
    untaught = []
    for label in lacking:
        if own := stand_ins[statuses[label]]:
            notes.append(f"The label {label!r} is taken to mean the model's {format_names(map(repr, own))}.")
        elif not (task.multi_label and statuses[label] == "healthy"):  # Such a model says healthy by finding nothing.
            untaught.append(label)

    targets = np.zeros((len(photos), len(task.labels)), bool)
    truths = []
    for row in range(len(photos)):
        labels = photos.labels_of(row)
        diseases = frozenset(names[label] for label in labels if statuses[label] == "diseased")
        status: Status = "diseased" if diseases else "healthy"
        if labels and all(statuses[label] == "no_leaf" for label in labels):
            status = "no_leaf"
        shown = {names[label] for label in labels}.intersection(task.labels) or stand_ins[status]
        targets[row] = [label in shown for label in task.labels]
        truths.append(Truth(status, diseases, tuple(label for label in labels if label in untaught)))

    untaught_diseases = [label for label in untaught if statuses[label] == "diseased"]
    unlabelled = [task.labels[column] for column in task.diseases if task.labels[column] not in names.values()]
    notes += _describe_unshared_labels(task, untaught_diseases, unlabelled)
    aligned = replace(photos, labels=task.labels, targets=targets, multi_label=task.multi_label)
    return AlignedPhotos(aligned, tuple(truths), tuple(notes))


def _find_status(label: str, tasks: Sequence[Task]) -> Status:
    """Return the status that a label calls for, by the first task that has the label, or else by its name."""
    for task in tasks:
        if own := find_label(label, task.labels):
            if own in task.healthy:
                return "healthy"
            return "no_leaf" if own in task.background else "diseased"
    if means_no_leaf(label):
        return "no_leaf"
    return "healthy" if means_healthy(label) else "diseased"


def _describe_unshared_labels(task: Task, untaught: Sequence[str], unlabelled: Sequence[str]) -> list[str]:
    """Return notes on the diseases that only the photos have (`untaught`), and those that only the model has."""
    notes = []
    if untaught and len(unlabelled) == len(task.diseases):
        notes.append(
            f"No disease in this data is one of the model's ({format_names(unlabelled)}). "
            "Check that the model is for this crop, and that the labels are spelt as it spells them."
        )
    elif unlabelled:
        notes.append(f"Not in this data, so taken as absent from every photo: {format_names(unlabelled)}.")
    for label in untaught:
        if near := _find_near_matches(label, unlabelled):
            choices = " or ".join(map(repr, near))
            notes.append(f"{label!r} is scored as untaught. If it means the model's {choices}, rename it.")
    return notes


def _find_near_matches(label: str, candidates: Sequence[str]) -> list[str]:
    """Return up to three candidates that a label may be a misspelling of, or a longer or shorter name for."""
    key = compact_label(label)
    by_key = {compact_label(candidate): candidate for candidate in candidates}
    nested = [
        other
        for other in by_key
        if min(len(key), len(other)) >= _MIN_CONTAINED_CHARACTERS and (key in other or other in key)
    ]
    near = nested or get_close_matches(key, by_key, cutoff=_NEAR_MATCH_SIMILARITY)
    return [by_key[other] for other in near[:3]]
