import numpy as np
from matplotlib.figure import Figure

from trainer.explain.figure import draw_heatmap, draw_regions
from trainer.explain.lime import RegionAttributions
from trainer.explain.network import PhotoGrid

PHOTO = np.zeros((40, 80, 3), np.uint8)


def test_evidence_against_a_label_is_not_painted():
    grid, axes = np.full((5, 5), -0.01, np.float32), Figure().add_subplot()
    grid[2, 2] = -9
    draw_heatmap(axes, PHOTO, PhotoGrid(grid))
    assert not axes.images[-1].get_alpha().any()
    assert "no place" in axes.get_xlabel()


def test_a_trace_of_support_beside_strong_opposition_stays_faint():
    axes = Figure().add_subplot()
    draw_heatmap(axes, PHOTO, PhotoGrid(np.array([[0.05, -1, -5]], np.float32)))
    assert 0 < axes.images[-1].get_alpha().max() < 0.05


def test_supporting_regions_are_green_and_opposing_ones_red():
    axes = Figure().add_subplot()
    draw_regions(axes, PHOTO, RegionAttributions(np.array([[0, 1]]), np.array([1.0, -1.0])))
    painted = sum(tint.get_array()[..., :3] * tint.get_array()[..., 3:] for tint in axes.images[1:])
    assert painted.shape == PHOTO.shape
    assert (painted[20, 10].argmax(), painted[20, 70].argmax()) == (1, 0)
