import numpy as np

from edge.cameras.drawing import draw_leaf
from edge.daemon.repeats import MAX_OTHER_VIEWS, make_fingerprint, match_view
from edge.mqtt.crop_state import KnownViews
from tests.season import simulate_light

LEAVES = [draw_leaf(np.random.default_rng(seed), ["bean_rust"], size=(240, 180)).pixels for seed in range(8)]


def find_repeats(pictures):
    views = KnownViews()
    repeats = []
    for pixels in pictures:
        repeat, views = match_view(views, make_fingerprint(pixels))
        repeats.append(repeat)
    assert len(views.others) <= MAX_OTHER_VIEWS
    return repeats


def test_different_leaves_are_not_repeats():
    assert not any(find_repeats(LEAVES))


def test_one_view_is_a_repeat_in_any_light_and_after_a_passer_by(rng):
    day = [simulate_light(LEAVES[0], hour * 3600, rng) for hour in np.arange(6.25, 18, 0.5)]
    nudged = np.roll(day[-1], 10, axis=1)
    assert find_repeats([*day, *LEAVES[1:], nudged]) == [False] + [True] * (len(day) - 1) + [False] * 7 + [True]


def test_leaf_is_no_repeat_of_a_tiny_or_blank_picture():
    assert not find_repeats([np.zeros((1, 1, 3), np.uint8), np.full((2, 900, 3), 255, np.uint8), LEAVES[0]])[-1]
