from pathlib import Path

import numpy as np
import pytest

from edge.vision.card import Task
from trainer.data.dataset import Dataset
from trainer.recipes.schema import Recipe
from trainer.training.field_photos import find_alike
from trainer.training.self_training import EARLIER, FIELD, UNLABELLED, FieldPlanner, estimate_label_shares

TASK = Task(labels=("healthy", "rust"), healthy=("healthy",))


def make_planner(earlier, field, pool_logits):
    """Plan for photos with these label indices, and for unlabelled ones about which the network gives these logits."""
    labels = np.eye(2, dtype=bool)[[*earlier, *field]]
    targets = np.vstack([labels, np.zeros((len(pool_logits), 2), bool)])
    photos = Dataset(tuple(Path(str(row)) for row in range(len(targets))), TASK.labels, targets)
    kinds = np.repeat([EARLIER, FIELD, UNLABELLED], [len(earlier), len(field), len(pool_logits)])
    return FieldPlanner(photos, kinds, TASK, Recipe(epochs=10), lambda _: pool_logits, lambda _: None), kinds


def draw_logits(rng, truth):
    """Return calibrated logits, for a network that was trained on balanced labels and is right 84% of the time."""
    log_odds = 2 * (rng.normal(size=len(truth)) + 2 * truth - 1)
    return np.column_stack([np.zeros(len(truth)), log_odds])


def test_a_few_field_photos_get_most_of_an_epoch():
    planner, kinds = make_planner([0, 1] * 400, [0, 1] * 50, np.empty((0, 2)))
    assert 0.65 <= np.mean(kinds[planner.plan(0).rows] == FIELD) <= 0.8


def test_field_photos_of_one_label_do_not_crowd_out_the_other():
    planner, _ = make_planner([0, 1] * 400, [1] * 100, np.empty((0, 2)))
    plan = planner.plan(0)
    assert 0.25 <= plan.photos.targets[plan.rows, 0].mean() <= 0.5


def test_unlabelled_photos_join_only_after_the_warm_up(rng):
    planner, kinds = make_planner([0, 1] * 50, [0, 1] * 20, draw_logits(rng, np.arange(400) % 2))
    assert not (kinds[planner.plan(0).rows] == UNLABELLED).any()
    assert 0.4 <= np.mean(kinds[planner.plan(2).rows] == UNLABELLED) <= 0.6


def test_in_a_healthy_pool_a_diseases_pseudo_labels_are_still_mostly_right(rng):
    truth = (np.arange(2000) % 10 == 0).astype(int)
    logits = draw_logits(rng, truth)
    assert truth[logits[:, 1] > 0].mean() < 0.45
    labels, is_kept = make_planner([0, 1] * 50, [0, 1] * 20, logits)[0].label_pool()
    assert truth[is_kept & labels[:, 1]].mean() > 0.55
    assert truth[is_kept & labels[:, 0]].mean() < 0.01


@pytest.mark.parametrize("share", [0.1, 0.5, 0.8])
def test_the_labels_shares_are_estimated_without_labels(share, rng):
    odds = np.exp(draw_logits(rng, (np.arange(3000) < 3000 * share).astype(int)))
    shares = estimate_label_shares(odds / odds.sum(axis=1, keepdims=True), np.array([0.5, 0.5]))
    assert shares[1] == pytest.approx(share, abs=0.07)


def test_pictures_unlike_every_labelled_one_are_told_apart(rng):
    labelled, alike = rng.normal(size=(2, 200, 30))
    assert find_alike(alike, labelled).mean() > 0.93
    assert not find_alike(alike + 1.5, labelled).any()
