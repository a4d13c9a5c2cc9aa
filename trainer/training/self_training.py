"""Which photos each epoch of a field run trains on: mostly the farm's own, with pseudo-labels for unlabelled ones.

This is class-balanced self-training. The network labels the unlabelled photos again as it improves, and trains on a
growing share of those that it is surest of, for each label.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edge.vision.card import Task
from edge.vision.verdict import to_scores
from trainer.data.dataset import Dataset
from trainer.data.loader import EpochPlan
from trainer.evaluation.predict import Predictor
from trainer.recipes.schema import Recipe

EARLIER, FIELD, UNLABELLED = range(3)
"""The kinds of photo."""

_SHARES = (0.14, 0.36, 0.5)
"""How each label's examples are divided among the kinds."""
_FULL_SHARE_PHOTOS = 10
"""A kind with fewer photos of a label gets less than its share of that label."""
_EARLIER_PHOTO_WEIGHT = 0.1
_PASSES_OVER_FIELD_PHOTOS = 4
_EPOCH_PHOTOS = 800
"""An epoch has at most this many examples, unless there are more labelled field photos."""
_WARM_UP_SHARE = 0.12
"""The share of the run in which the network learns from labels alone."""
_KEPT_SHARES = (0.45, 0.9)
"""The share of each label's pseudo-labels that is kept, at the start and at the end."""
_MIN_CONFIDENCE = 0.4
_RELABEL_EPOCHS = 2
_SCORE_MOMENTUM = 0.5
_MAX_SHARE_RATIO = 2.0
"""If no label seems this much more or less common in the pool than in training, the network is taken to be biased."""
_RARE_KEPT_SHARE = 0.25
"""Training on a rare label's mistakes would make it seem ever more common, so few of its photos are kept."""
_PRIOR_ROUNDS = 10
_SHARPENING = 1.5
"""Label smoothing and outliers make a network underconfident, which would exaggerate any shift in the shares."""


class FieldPlanner:
    """Plans each epoch. `photos` holds every kind of photo, and `kinds` says which each is."""

    def __init__(
        self,
        photos: Dataset,
        kinds: NDArray[np.integer],
        task: Task,
        recipe: Recipe,
        predict: Predictor,
        on_relabel: Callable[[Dataset], None],
    ) -> None:
        self._photos = photos
        self._kinds = kinds
        self._task = task
        self._recipe = recipe
        self._predict = predict
        self._on_relabel = on_relabel
        self._pool = np.flatnonzero(kinds == UNLABELLED)
        self._is_usable = kinds != UNLABELLED
        self._mean_scores: NDArray[np.floating] | None = None
        field_count = int((kinds == FIELD).sum())
        wanted = _PASSES_OVER_FIELD_PHOTOS * field_count + len(self._pool)
        self.epoch_photos = max(min(wanted, _EPOCH_PHOTOS), round(field_count / (1 - _SHARES[EARLIER])))

    def plan(self, epoch: int) -> EpochPlan:
        progress = epoch / max(self._recipe.epochs - 1, 1)
        is_due = epoch % _RELABEL_EPOCHS == 0 or self._mean_scores is None
        if len(self._pool) and progress >= _WARM_UP_SHARE and is_due:
            self._relabel(float(np.interp(progress, (_WARM_UP_SHARE, 0.85), _KEPT_SHARES)))
        rng = np.random.default_rng([self._recipe.seed, epoch])
        return EpochPlan(self._photos, rng.choice(len(self._photos), self.epoch_photos, p=self._weigh_photos()))

    def label_pool(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Return the unlabelled photos' final pseudo-labels, and which of them are sure enough to be kept."""
        self._relabel(_KEPT_SHARES[1])
        return self._photos.targets[self._pool], self._is_usable[self._pool]

    def _relabel(self, kept_share: float) -> None:
        scores = to_scores(self._predict(self._photos.take(self._pool).photos), self._task)
        if self._mean_scores is not None:  # Temporal ensembling: one epoch's network has whims that the mean lacks.
            scores = _SCORE_MOMENTUM * self._mean_scores + (1 - _SCORE_MOMENTUM) * scores
        self._mean_scores = scores
        max_shares = np.ones(len(self._task.labels))
        if not self._task.multi_label:
            trained_shares = self._weigh_photos() @ self._photos.targets
            pool_shares = estimate_label_shares(scores, trained_shares)
            if np.abs(np.log((pool_shares + 0.01) / (trained_shares + 0.01))).max() < math.log(_MAX_SHARE_RATIO):
                scores = align_label_shares(scores, trained_shares)
            else:  # Where most photos are healthy, mistakes about those outnumber a rare disease's true photos.
                max_shares = np.where(pool_shares < trained_shares, _RARE_KEPT_SHARE * pool_shares, trained_shares)
        pseudo_labels, confidences = read_answers(scores, self._task)
        is_kept = np.zeros(len(scores), bool)
        for members in _group_by_labels(pseudo_labels):
            expected = min(members.sum(), len(scores) * max_shares[pseudo_labels[members][0]].min(initial=1))
            surest = np.flatnonzero(members)[np.argsort(-confidences[members], kind="stable")]
            is_kept[surest[: round(kept_share * expected)]] = True
        is_kept &= confidences >= _MIN_CONFIDENCE
        targets = self._photos.targets.copy()
        targets[self._pool] = pseudo_labels
        self._photos = replace(self._photos, targets=targets)
        self._is_usable[self._pool] = is_kept
        self._on_relabel(self._photos)

    def _weigh_photos(self) -> NDArray[np.float64]:
        """Return each photo's chance of being drawn.

        The labelled photos alone decide each label's share, so a pool that is nearly all healthy crowds out no disease.
        """
        weights = np.zeros(len(self._photos))
        for members in _group_by_labels(self._photos.targets):
            rows = [np.flatnonzero(members & self._is_usable & (self._kinds == kind)) for kind in range(len(_SHARES))]
            counts = np.array([len(each) for each in rows])
            shares = np.multiply(_SHARES, np.minimum(counts / _FULL_SHARE_PHOTOS, 1))
            labelled = counts[FIELD] + _EARLIER_PHOTO_WEIGHT * counts[EARLIER]
            if labelled:
                for each, share in zip(rows, shares / shares.sum(), strict=True):
                    weights[each] = labelled ** (1 - self._recipe.balance) * share / max(len(each), 1)
        return np.asarray(weights / weights.sum())


def estimate_label_shares(scores: NDArray[np.floating], trained_shares: NDArray[np.floating]) -> NDArray[np.floating]:
    """Estimate how common each label is among these photos, by expectation-maximisation (Saerens and others, 2002)."""
    likelihoods = scores**_SHARPENING / np.maximum(trained_shares, 1e-6)
    shares = trained_shares
    for _ in range(_PRIOR_ROUNDS):
        posteriors = likelihoods * shares
        shares = (posteriors / posteriors.sum(axis=1, keepdims=True)).mean(axis=0)
    return shares


def align_label_shares(scores: NDArray[np.floating], shares: NDArray[np.floating]) -> NDArray[np.floating]:
    """Reweigh the labels until they are predicted in about these shares (distribution alignment)."""
    scores = scores**_SHARPENING
    for _ in range(_PRIOR_ROUNDS):
        scores = scores * shares / np.maximum(scores.mean(axis=0), 1e-9)
        scores /= scores.sum(axis=1, keepdims=True)
    return scores


def read_answers(scores: NDArray[np.floating], task: Task) -> tuple[NDArray[np.bool_], NDArray[np.floating]]:
    """Return each photo's most likely labels, and the confidence in them."""
    if task.multi_label:
        return scores >= 0.5, np.maximum(scores, 1 - scores).min(axis=1)
    return np.eye(scores.shape[1], dtype=bool)[scores.argmax(axis=1)], scores.max(axis=1)


def _group_by_labels(targets: NDArray[np.bool_]) -> list[NDArray[np.bool_]]:
    """Return, for each combination of labels that occurs, which photos have it."""
    return [np.asarray((targets == labels).all(axis=1)) for labels in np.unique(targets, axis=0)]
