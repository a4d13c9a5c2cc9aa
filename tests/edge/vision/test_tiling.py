import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge.vision.tiling import MAX_TILES, tile_frame


@given(st.integers(1, 900), st.integers(1, 900), st.floats(0.05, 1), st.sampled_from([(32, 32), (48, 24)]))
def test_tiles_cover_any_frame_with_overlap_and_within_the_limit(width, height, leaf_size, size):
    tiling = tile_frame(np.zeros((height, width, 3), np.uint8), size, leaf_size, 4)
    for tile in tiling.tiles():
        assert tile.shape == (size[1], size[0], 3)
        tile += 1
    assert tiling.frame.min() >= 1
    assert len(tiling.corners) <= MAX_TILES
