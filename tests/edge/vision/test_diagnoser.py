from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.overlay import draw_overlay, paint
from leafedge import Diagnoser, PhotoError


@pytest.fixture(scope="module")
def diagnoser():
    return Diagnoser("simulated")


@pytest.mark.parametrize("size", [(1280, 720), (720, 1280)])
@pytest.mark.parametrize("corner", [(0.12, 0.12), (0.88, 0.12), (0.12, 0.88), (0.88, 0.88)])
@pytest.mark.parametrize("disease", DISEASES)
def test_the_peak_and_the_overlay_follow_a_lesion_into_each_corner(diagnoser, size, corner, disease, rng):
    pixels = draw_leaf(rng, [disease], size=size, at=corner).pixels
    diagnosis = diagnoser.diagnose(pixels)
    assert max(diagnosis.scores, key=diagnosis.scores.get) == disease
    assert diagnosis.hotspot == pytest.approx(corner, abs=0.1)  # About the radius of the patch of lesions.
    assert diagnosis.heatmap.max() == 1
    light = paint(np.full_like(pixels, 200), {disease: diagnosis.heatmap}, diagnosis.heatmap_extent)[..., 2]
    assert light[int(diagnosis.hotspot[1] * size[1]), int(diagnosis.hotspot[0] * size[0])] >= 200
    assert light[int((1 - corner[1]) * size[1]), int((1 - corner[0]) * size[0])] < 150


def test_a_healthy_leaf_is_not_marked(diagnoser, rng):
    pixels = draw_leaf(rng).pixels
    diagnosis = diagnoser.diagnose(pixels)
    assert (diagnosis.status, diagnosis.labels) == ("healthy", [])
    assert diagnosis.hotspot is not None
    assert (draw_overlay(pixels, diagnosis) == pixels).all()


def test_a_path_its_bytes_and_any_view_of_its_array_give_one_answer(diagnoser, rng, tmp_path):
    pixels = draw_leaf(rng, ["bean_rust"]).pixels
    Image.fromarray(pixels).save(path := tmp_path / "leaf.png")
    flipped_twice = np.ascontiguousarray(pixels[..., ::-1])[..., ::-1]
    forms = (path, str(path), path.read_bytes(), pixels, flipped_twice, np.asfortranarray(pixels))
    assert len({str(diagnoser.diagnose(form).scores) for form in forms}) == 1
    assert diagnoser.diagnose(path).source == str(path)


@pytest.mark.parametrize(
    "array",
    [
        np.zeros((9, 9, 3)),
        np.zeros((9, 9), np.uint8),
        np.zeros((9, 9, 4), np.uint8),
        np.zeros((0, 9, 3), np.uint8),
        None,
    ],
)
def test_a_wrong_array_is_named_and_harms_nothing(diagnoser, array, rng):
    with pytest.raises(PhotoError, match="uint8 RGB") as _held:
        diagnoser.diagnose(array)
    assert diagnoser.diagnose(draw_leaf(rng).pixels).status == "healthy"


def test_threads_may_share_a_diagnoser(diagnoser, rng):
    leaves = [draw_leaf(rng, DISEASES[: n % 2], size=(200, 200)).pixels for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(diagnoser.diagnose, leaves)) == [diagnoser.diagnose(leaf) for leaf in leaves]
