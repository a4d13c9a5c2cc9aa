import numpy as np

from edge.vision.overlay import paint


def test_several_diseases_are_marked_apart_and_named():
    left, right = np.zeros((2, 10, 20), np.float32)
    left[5:8, 3:6] = right[5:8, 14:17] = 1
    marked = paint(np.full((400, 800, 3), 120, np.uint8), {"rust": left, "spot": right}, (0, 0, 1, 1))
    colours = [{tuple(pixel) for pixel in side[280].tolist()} for side in (marked[:, :400], marked[:, 400:])]
    assert (255, 0, 200) in colours[0] - colours[1]
    assert (0, 200, 255) in colours[1] - colours[0]
    assert (marked[260, 180] == 120).all()
    assert marked[:80, :150].std() > 20  # The numbered list of names.
