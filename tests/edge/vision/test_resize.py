import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.vision.resize import resize

sides = st.integers(1, 1500)


@given(sides, sides, st.integers(8, 256), st.integers(8, 256), st.integers(0, 255))
def test_resize_keeps_a_flat_colour_at_any_size(width, height, to_width, to_height, level):
    result = resize(np.full((height, width, 3), level, np.uint8), (to_width, to_height))
    assert result.shape == (to_height, to_width, 3)
    assert (result == level).all()


@pytest.mark.parametrize("shape", [(1080, 1920), (1365, 2048), (900, 3081), (3000, 700)])
def test_resize_averages_noise_nearly_as_an_area_filter_does(shape, rng):
    noise = rng.integers(0, 256, (*shape, 3), np.uint8)
    area = cv2.resize(noise, (224, 224), interpolation=cv2.INTER_AREA).std()
    assert resize(noise, (224, 224)).std() < 1.4 * area < cv2.resize(noise, (224, 224)).std() / 2


@given(st.integers(20, 1900), st.integers(20, 1060))
def test_resize_keeps_a_speck_and_its_place(x, y):
    frame = np.zeros((1080, 1920, 3), np.uint8)
    frame[y : y + 4, x : x + 4] = 255
    small = resize(frame, (224, 224))[..., 0]
    row, column = np.unravel_index(small.argmax(), small.shape)
    assert abs(column + 0.5 - (x + 2) * 224 / 1920) <= 1
    assert abs(row + 0.5 - (y + 2) * 224 / 1080) <= 1
