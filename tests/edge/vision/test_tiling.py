import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge.vision.tiling import MAX_TILES, centre_box, tile_frame, tile_shape

SIDES = st.integers(1, 900)


@given(SIDES, SIDES, st.floats(0.05, 1), st.sampled_from([(32, 32), (48, 24)]))
def test_tiles_cover_each_pixel_of_any_frame_once(width, height, leaf_size, size):
    frame = np.zeros((height, width), np.uint8)
    boxes = [box for row in tile_frame(frame, tile_shape(frame, size, leaf_size)) for box in row]
    for box in boxes:
        assert box.cut(frame).size
        box.cut(frame)[:] += 1
    assert (frame == 1).all()
    assert len(boxes) <= MAX_TILES


@given(SIDES, SIDES, st.floats(0, 1), st.floats(0, 1), st.floats(0, 1000))
def test_a_centred_box_lies_inside_the_frame_and_keeps_its_size(width, height, x, y, side):
    frame = np.zeros((height, width), np.uint8)
    wanted = max(round(side), 1)
    assert centre_box(frame, (x, y), (side, side)).cut(frame).shape == (min(wanted, height), min(wanted, width))
