"""Matching the labels of the photos with a model's outputs, by their names and by the model's answers."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, softmax

from trainer.data.dataset import Dataset, find_label, label_key
from trainer.data.healthy import means_healthy

Matches = dict[int, int]
"""For some of the photos' labels, by index, the output that stands for each."""

_MIN_SEPARATION = 0.4
_MIN_LEAD_FACTOR = 2.0
_MIN_PHOTOS_PER_LABEL = 4
_MIN_LABELS_IN_A_ROW = 6
_PLACEHOLDER_NAME = re.compile(r"(class|label)? ?\d+")


def match_by_name(labels: Sequence[str], names: Sequence[str]) -> Matches:
    """Match each label with the output that has its name, in any spelling."""
    found = {index: find_label(label, names) for index, label in enumerate(labels)}
    return {index: names.index(name) for index, name in found.items() if name is not None}


def could_be_same(label: str, name: str) -> bool:
    """Say whether an output's name may be another wording of a label, as `Septoria` is of `Septoria leaf spot`."""
    if any(_PLACEHOLDER_NAME.fullmatch(label_key(text)) for text in (label, name)):
        return True
    shares_word = not set(label_key(label).split()).isdisjoint(label_key(name).split())
    return means_healthy(label) == means_healthy(name) and (shares_word or means_healthy(label))


def match_by_answers(logits: NDArray, photos: Dataset, known: Matches) -> tuple[tuple[int, ...], bool]:
    """Return an output for each label, keeping the `known` ones, and whether the photos show the others clearly.

    An output's separation for a label is how much higher it scores that label's photos than the rest. The Hungarian
    method finds the matching with the most. A match is clear if its separation is large, and far above any other's.
    """
    scores = expit(logits) if photos.multi_label else softmax(logits, axis=1)
    present, absent = (shown / np.maximum(shown.sum(axis=0), 1) for shown in (photos.targets, ~photos.targets))
    separations = (present - absent).T @ scores
    labels = [label for label in range(len(photos.labels)) if label not in known]
    outputs = [output for output in range(logits.shape[1]) if output not in known.values()]
    open_separations = separations[np.ix_(labels, outputs)]
    matches = dict(known)
    unclear = 0
    for row, column in zip(*linear_sum_assignment(open_separations, maximize=True), strict=True):
        matches[labels[row]] = outputs[column]
        runner_up = np.delete(open_separations[row], column).max(initial=0)
        stands_out = open_separations[row, column] >= max(_MIN_SEPARATION, _MIN_LEAD_FACTOR * runner_up)
        unclear += not stands_out or photos.targets[:, labels[row]].sum() < _MIN_PHOTOS_PER_LABEL
    # If every output has a label, the last one follows from the others.
    allowed_unclear = 1 if len(labels) == len(outputs) > 2 else 0
    # Models list their labels sorted, as folders are, and chance does not put this many in a row.
    in_a_row = len(labels) >= _MIN_LABELS_IN_A_ROW and bool((np.diff([matches[label] for label in labels]) == 1).all())
    return tuple(matches[label] for label in range(len(photos.labels))), in_a_row or unclear <= allowed_unclear
