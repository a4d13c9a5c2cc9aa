"""Choosing which pictures to label first (active learning).

The method is greedy facility location over the network's features, weighted by the model's uncertainty. It is
uncertainty-weighted k-medoids in a form that gives an order, so the first twenty are a good twenty and the first
hundred a good hundred. Each pick is the picture that best stands for those which nothing labelled or picked resembles.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import Status
from edge.vision.model import Inference
from edge.vision.ood import Features
from edge.vision.runtime import LOGITS, POOLED

MAX_PICKS = 300
"""The pictures after this many follow in order of uncertainty alone."""
MAX_REPRESENTED = 1000
"""A pick is scored against an even sample of this many pictures, which keeps time and memory linear."""

_BASE_WEIGHT = 0.25
"""What a picture weighs when the model is certain of it, since a model from elsewhere is often certain and wrong."""
_DECLINED_UNCERTAINTY = 0.5
"""Added for a picture that the checks decline as unsure or unfamiliar."""
_RANK_BY_STATUS: dict[Status, int] = {"no_leaf": 1, "poor_image": 2}
"""Leaves have rank 0, and come before all the others."""


class LabelCandidate(NamedTuple):
    """What the order needs to know of one picture. All the candidates of one order must come from one model."""

    features: NDArray[np.floating]
    status: Status
    confidence: float

    @classmethod
    def from_inference(cls, diagnoser: Diagnoser, inference: Inference) -> "LabelCandidate":
        diagnosis = diagnoser.build_diagnosis(inference)
        features = inference.outputs[POOLED if POOLED in inference.outputs else LOGITS]
        return cls(np.array(features, np.float32), diagnosis.status, diagnosis.confidence)


def order_for_labelling(diagnoser: Diagnoser, inferences: Sequence[Inference], labelled: Collection[int]) -> list[int]:
    """Return the indices of the pictures that are not among the `labelled` indices, the most useful first."""
    return order_candidates([LabelCandidate.from_inference(diagnoser, inference) for inference in inferences], labelled)


def order_candidates(candidates: Sequence[LabelCandidate], labelled: Collection[int]) -> list[int]:
    """Do what `order_for_labelling` does, for pictures whose inferences were made elsewhere."""
    uncertainty = [1 - each.confidence + _DECLINED_UNCERTAINTY * (each.status == "unsure") for each in candidates]
    ranks = [_RANK_BY_STATUS.get(candidate.status, 0) for candidate in candidates]
    unlabelled = sorted(set(range(len(candidates))).difference(labelled))
    leaves = [index for index in unlabelled if ranks[index] == 0]
    picks = []
    if leaves:
        features = _normalise(np.array([candidates[index].features for index in [*leaves, *labelled]], np.float32))
        weights = _BASE_WEIGHT + np.array([uncertainty[index] for index in leaves], np.float32)
        picks = [leaves[row] for row in _pick_medoids(features[: len(leaves)], weights, features[len(leaves) :])]
    rest = set(unlabelled).difference(picks)
    return picks + sorted(rest, key=lambda index: (ranks[index], -uncertainty[index], index))


def _normalise(features: Features) -> Features:
    """Standardise each feature over these pictures, and scale each row to unit length, in place."""
    features -= features.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", features, features) / len(features))
    features /= spread + 0.1 * spread.mean() + 1e-9  # A feature that is nearly always zero must not dominate.
    features /= np.sqrt(np.einsum("ij,ij->i", features, features))[:, None] + 1e-9
    return features


def _pick_medoids(pool: Features, weights: NDArray[np.float32], labelled: Features) -> list[int]:
    """Return rows of `pool`, each of which most raises the weighted similarity of all rows to their nearest pick."""
    sample = np.linspace(0, len(pool) - 1, min(len(pool), MAX_REPRESENTED)).astype(int)
    represented, weights = pool[sample].T, weights[sample]
    similarity = pool @ represented
    covered = (labelled @ represented).max(axis=0, initial=-1)
    gains = np.array([np.maximum(row - covered, 0) @ weights for row in similarity])
    picks: list[int] = []
    while len(picks) < MAX_PICKS and gains.max() > 0:
        # A gain only ever falls, so only the best one needs to be brought up to date (lazy greedy).
        best = int(gains.argmax())
        gains[best] = np.maximum(similarity[best] - covered, 0) @ weights
        if gains[best] > 0 and gains[best] == gains.max():
            picks.append(best)
            covered = np.maximum(covered, similarity[best])
            gains[best] = 0
    return picks
