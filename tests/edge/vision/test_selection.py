import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge.cameras.drawing import draw_leaf
from edge.vision.diagnoser import Diagnoser
from edge.vision.selection import LabelCandidate, order_candidates, order_for_labelling


def make_clusters(rng, sizes, confidences):
    """Return candidates in tight, unrelated clusters, and the cluster of each."""
    clusters = np.repeat(range(len(sizes)), sizes)
    features = rng.normal(size=(len(sizes), 64))[clusters] + 0.05 * rng.normal(size=(len(clusters), 64))
    rows = zip(features.astype(np.float32), clusters, strict=True)
    return [LabelCandidate(row, "healthy", confidences[cluster]) for row, cluster in rows], clusters


def test_first_picks_stand_for_each_large_group_before_an_outlier(rng):
    candidates, clusters = make_clusters(rng, [30, 20, 20, 1], [0.9, 0.9, 0.9, 0.3])
    assert set(clusters[order_candidates(candidates, [])[:3]]) == {0, 1, 2}


def test_a_group_with_a_label_comes_after_the_others(rng):
    candidates, clusters = make_clusters(rng, [30, 10, 10], [0.9] * 3)
    assert set(clusters[order_candidates(candidates, [0])[:2]]) == {1, 2}


def test_the_unsure_group_comes_first(rng):
    candidates, clusters = make_clusters(rng, [20] * 4, [0.99, 0.99, 0.5, 0.99])
    assert clusters[order_candidates(candidates, [])[0]] == 2


@given(st.lists(st.tuples(st.sampled_from(["healthy", "unsure", "no_leaf", "poor_image"]), st.booleans()), max_size=30))
def test_identical_pictures_each_come_once_with_leaves_first(pictures):
    candidates = [LabelCandidate(np.ones(4, np.float32), status, 0.5) for status, _ in pictures]
    labelled = [index for index, (_, has_label) in enumerate(pictures) if has_label]
    order = order_candidates(candidates, labelled)
    assert sorted(order + labelled) == list(range(len(pictures)))
    is_poor = [candidates[index].status in ("no_leaf", "poor_image") for index in order]
    assert is_poor == sorted(is_poor)


def test_a_dark_picture_comes_after_the_leaves(rng):
    diagnoser = Diagnoser("beans")
    leaves = [draw_leaf(rng).pixels for _ in range(3)]
    inferences = [diagnoser.model.infer(pixels) for pixels in [leaves[0] // 40, *leaves]]
    order = order_for_labelling(diagnoser, inferences, labelled={2})
    assert sorted(order[:2]) == [1, 3]
    assert order[2:] == [0]
