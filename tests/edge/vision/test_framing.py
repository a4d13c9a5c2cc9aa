import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.cameras.drawing import draw_leaf
from edge.vision.framing import Framing
from edge.vision.heatmap import find_peak
from edge.vision.resize import resize

SIZES = st.sampled_from([(96, 96), (128, 64), (64, 128)])
SIDES = st.integers(1, 400)


@pytest.mark.parametrize("size", [(224, 224), (256, 192)])
@pytest.mark.parametrize("photo_size", [(448, 448), (640, 480), (896, 448)])
def test_a_photo_reaches_the_network_the_same_way_up_however_it_was_taken(size, photo_size, rng):
    pixels = draw_leaf(rng, ["bean_rust"], size=photo_size).pixels
    framing = Framing(size, "pad")
    upright = framing.place(pixels)[0].astype(int)
    for turns in (1, 2, 3):
        assert np.abs(framing.place(np.ascontiguousarray(np.rot90(pixels, turns)))[0] - upright).max() <= 1


@given(SIZES, SIDES, SIDES)
def test_padding_keeps_the_shape_and_fills_the_input(size, width, height):
    framing = Framing(size, "pad")
    pixels = np.full((height, width, 3), 90, np.uint8)
    image, placement = framing.place(pixels)
    assert image.shape == (size[1], size[0], 3)
    assert (image == 90).all()
    left, top, right, bottom = placement.box
    assert (left, right) == (0, 1) or (top, bottom) == (0, 1)
    rows, columns = framing.scale(pixels).shape[:2]
    assert abs(rows * width - columns * height) <= max(width, height)  # No more than rounding to whole pixels.


@given(SIZES, st.sampled_from(["pad", "stretch"]), st.sampled_from([(300, 300), (400, 200), (150, 300)]), st.data())
def test_a_spot_in_the_input_is_mapped_back_to_its_place_on_the_photo(size, fit, photo_size, data):
    x, y = (data.draw(st.floats(0.15, 0.85)) for _ in range(2))
    width, height = photo_size
    rows, columns = np.indices((height, width))
    spot = np.exp(-((columns - x * width) ** 2 + (rows - y * height) ** 2) / 400)
    image, placement = Framing(size, fit).place((255 * np.dstack([spot] * 3)).astype(np.uint8))
    grid = resize(image, (size[0] // 4, size[1] // 4))[..., 0].astype(np.float32)
    peak = find_peak(placement.map_grid(grid), placement.map_extent(grid.shape))
    assert peak == pytest.approx((x, y), abs=0.04)


@given(SIZES, st.sampled_from(["pad", "stretch"]), SIDES, SIDES)
def test_a_photo_that_is_already_scaled_gives_the_same_input(size, fit, width, height):
    framing = Framing(size, fit)
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    assert (framing.place(framing.scale(pixels))[0] == framing.place(pixels)[0]).all()


def test_stretching_turns_only_a_photo_that_lies_across_the_input(rng):
    pixels = rng.integers(0, 256, (200, 100, 3), np.uint8)
    assert (Framing((96, 96), "stretch").place(pixels)[0] == resize(pixels, (96, 96))).all()
    assert (Framing((128, 64), "stretch").place(pixels)[0] == np.rot90(resize(pixels, (64, 128)))).all()
