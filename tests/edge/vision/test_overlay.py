import numpy as np
import pytest

from edge.vision.framing import Framing
from edge.vision.heatmap import find_peak
from edge.vision.overlay import draw_heatmaps, find_outlined_area


def test_several_diseases_are_marked_apart_and_named():
    left, right = np.zeros((2, 10, 20), np.float32)
    left[5:8, 3:6] = right[5:8, 14:17] = 1
    marked = draw_heatmaps(np.full((400, 800, 3), 120, np.uint8), {"rust": left, "spot": right}, (0, 0, 1, 1))
    colours = [{tuple(pixel) for pixel in side[280].tolist()} for side in (marked[:, :400], marked[:, 400:])]
    assert (255, 0, 200) in colours[0] - colours[1]
    assert (0, 200, 255) in colours[1] - colours[0]
    assert (marked[260, 180] == 120).all()
    assert marked[:80, :150].std() > 20  # The numbered list of names.


def test_a_disease_without_a_heat_map_is_listed_under_the_marked_one():
    picture = np.full((400, 800, 3), 120, np.uint8)
    grid = np.zeros((10, 20), np.float32)
    grid[5:8, 14:17] = 1
    alone = draw_heatmaps(picture, {"rust": grid}, (0, 0, 1, 1))
    listed = draw_heatmaps(picture, {"rust": grid}, (0, 0, 1, 1), ["leaf_curl"])
    assert alone[:80, :150].std() == 0
    assert listed[:40, :150].std() > 20
    assert listed[42:80, :150].std() > 20
    assert np.array_equal(listed[280:], alone[280:])


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("height", [480, 360, 160, 40, 20])  # The last two leave a grid of two rows and of one.
def test_the_outline_goes_round_the_spot_on_a_photo_of_any_shape_and_way_up(height, turns):
    photo = np.zeros((height, 640, 3), np.uint8)
    row = max(height // 4, 10)
    photo[row - 10 : row + 10, 130:150] = 255
    photo = np.ascontiguousarray(np.rot90(photo, turns))
    image, placement = Framing((256, 192), "pad").place(photo)
    cells = image[..., 0].reshape(24, 8, 32, 8).mean(axis=(1, 3), dtype=np.float32)
    grid = placement.map_grid(cells)
    grid = grid / grid.max()
    extent = placement.map_extent(cells.shape)
    size = (photo.shape[1], photo.shape[0])
    spot = np.argwhere(photo[..., 0]).mean(axis=0)

    outlined = find_outlined_area(grid, extent, size)
    assert outlined[photo[..., 0] > 0].all()
    assert np.abs(np.argwhere(outlined) - spot).max() < 40  # Two cells.
    assert np.multiply(find_peak(grid, extent), size) == pytest.approx(spot[::-1], abs=20)
    lit = draw_heatmaps(np.full_like(photo, 200), {"spot": grid}, extent)[..., 2] >= 200
    assert lit[outlined].mean() > 0.9
    assert np.abs(np.argwhere(lit) - spot).max() < 45


def test_the_legend_leaves_out_the_crop_that_starts_a_plantvillage_label():
    picture = np.full((200, 400, 3), 120, np.uint8)
    named = [draw_heatmaps(picture, {}, (0, 0, 1, 1), [label]) for label in ("Tomato___Tomato_mosaic", "Tomato mosaic")]
    assert np.array_equal(*named)
