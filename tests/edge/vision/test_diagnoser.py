import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import ExifTags, Image

from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.model_file import load_model
from edge.vision.overlay import draw_heatmaps, draw_overlay
from edge.vision.photo import encode_jpeg
from edge.vision.resize import shrink
from leafedge import Diagnoser, LeafedgeError, PhotoError, Scan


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
    light = draw_heatmaps(np.full_like(pixels, 200), {disease: diagnosis.heatmap}, diagnosis.heatmap_extent)[..., 2]
    assert light[int(diagnosis.hotspot[1] * size[1]), int(diagnosis.hotspot[0] * size[0])] >= 200
    assert light[int((1 - corner[1]) * size[1]), int((1 - corner[0]) * size[0])] < 150


def test_a_healthy_leaf_is_not_marked(diagnoser, rng):
    pixels = draw_leaf(rng).pixels
    diagnosis = diagnoser.diagnose(pixels)
    assert (diagnosis.status, diagnosis.labels) == ("healthy", [])
    assert diagnosis.hotspot is not None
    assert (draw_overlay(pixels, diagnosis) == pixels).all()


@pytest.mark.parametrize("scan", [False, Scan(leaf_size=0.5)])
def test_a_disease_without_marks_is_named_but_has_no_heat_map_hotspot_or_outline(diagnoser, scan, rng):
    pixels = draw_leaf(rng, ["bean_rust"], size=(640, 480)).pixels
    if scan:
        healthy = [draw_leaf(rng, size=(640, 480)).pixels for _ in range(3)]
        pixels = np.vstack([np.hstack(healthy[:2]), np.hstack([healthy[2], pixels])])[::2, ::2].copy()
    usual = diagnoser.diagnose(pixels, scan=scan)
    diagnosis = Diagnoser(load_model("simulated").with_card(marks={"bean_rust": "none"})).diagnose(pixels, scan=scan)
    assert (diagnosis.labels, diagnosis.scores) == (["bean_rust"], usual.scores)
    assert (diagnosis.hotspot, diagnosis.heatmap) == (None, None)
    assert set(pickle.loads(pickle.dumps(diagnosis)).heatmaps) == set(usual.heatmaps) - {"bean_rust"}
    for label, heatmap in diagnosis.heatmaps.items():
        assert np.array_equal(heatmap, usual.heatmaps[label])
    changed = (draw_overlay(pixels, diagnosis) != pixels).any(axis=2)
    assert changed[:40, :120].any()  # The name.
    assert changed.sum() == changed[:40, :120].sum()


def test_plain_grad_cam_lies_on_the_lesion_maps_grid_and_marks_a_wider_area(diagnoser, rng):
    pixels = draw_leaf(rng, ["bean_rust"], at=(0.3, 0.7)).pixels
    fine = diagnoser.diagnose(pixels)
    plain = Diagnoser(load_model("simulated").with_card(marks={"bean_rust": "grad_cam"})).diagnose(pixels)
    assert (plain.heatmap.shape, plain.heatmap_extent) == (fine.heatmap.shape, fine.heatmap_extent)
    assert plain.hotspot == pytest.approx((0.3, 0.7), abs=0.15)
    assert (plain.heatmap > 0.5).sum() > 2 * (fine.heatmap > 0.5).sum()


def test_a_path_its_bytes_and_any_view_of_its_array_give_one_answer(diagnoser, rng, tmp_path):
    pixels = draw_leaf(rng, ["bean_rust"]).pixels
    Image.fromarray(pixels).save(path := tmp_path / "leaf.png")
    flipped_twice = np.ascontiguousarray(pixels[..., ::-1])[..., ::-1]
    forms = (path, str(path), path.read_bytes(), pixels, flipped_twice, np.asfortranarray(pixels))
    assert len({str(diagnoser.diagnose(form).scores) for form in forms}) == 1
    assert diagnoser.diagnose(path).source == str(path)


def test_a_pillow_image_is_turned_upright_and_left_unchanged(diagnoser, rng, tmp_path):
    pixels = draw_leaf(rng, ["bean_rust"], size=(320, 240), at=(0.2, 0.2)).pixels
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    path = tmp_path / "leaf.png"
    Image.fromarray(pixels).transpose(Image.Transpose.ROTATE_90).save(path, exif=exif)
    with Image.open(path) as image:
        assert diagnoser.diagnose(image) == diagnoser.diagnose(pixels, source=str(path))
        assert (image.size, image.getexif()[ExifTags.Base.Orientation]) == ((240, 320), 6)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "RGBa", "RGBX", "P", "CMYK", "YCbCr", "HSV", "LAB"])
def test_a_pillow_image_in_any_colour_mode_gives_the_disease(diagnoser, mode, rng):
    image = Image.fromarray(draw_leaf(rng, ["bean_rust"]).pixels)
    image = image.quantize() if mode == "P" else image.convert("RGBA" if mode == "RGBa" else "RGB").convert(mode)
    diagnosis = diagnoser.diagnose(image)
    assert (diagnosis.labels, diagnosis.source) == (["bean_rust"], None)


@pytest.mark.parametrize("mode", Image.MODES)
def test_a_blank_pillow_image_in_any_mode_is_declined(diagnoser, mode):
    assert diagnoser.diagnose(Image.new(mode, (200, 200))).status == "poor_image"


def test_a_pillow_image_that_is_cut_short_closed_or_empty_is_a_photo_error(diagnoser, rng):
    content = encode_jpeg(draw_leaf(rng).pixels)
    closed = Image.open(io.BytesIO(content))
    closed.close()
    for image in (Image.open(io.BytesIO(content[: len(content) // 2])), closed, Image.new("RGB", (0, 0))):
        with pytest.raises(PhotoError):
            diagnoser.diagnose(image)


def test_scan_may_be_true_or_false_but_not_a_number(diagnoser, rng):
    pixels = draw_leaf(rng, ["bean_rust"]).pixels
    assert diagnoser.diagnose(pixels, scan=True) == diagnoser.diagnose(pixels, scan=Scan())
    assert diagnoser.diagnose(pixels, scan=True).tiles is not None
    assert diagnoser.diagnose(pixels, scan=False).tiles is None
    with pytest.raises(LeafedgeError, match="scan must be 'auto', True, False or a Scan"):
        diagnoser.diagnose(pixels, scan=0.3)


def test_mark_gives_the_shrunk_picture_with_its_disease_outlined(diagnoser, rng):
    pixels = draw_leaf(rng, ["bean_rust"], size=(1600, 1200)).pixels
    marked = diagnoser.mark(pixels)
    assert (marked.mode, marked.size) == ("RGB", (800, 600))
    assert (np.asarray(marked) == (255, 0, 200)).all(axis=2).any()
    scanned = diagnoser.diagnose(pixels, scan=True)
    assert np.array_equal(diagnoser.mark(pixels, scan=True), draw_overlay(pixels, scanned))
    healthy = diagnoser.diagnose(draw_leaf(rng).pixels)
    assert np.array_equal(diagnoser.mark(pixels, healthy), shrink(pixels, 800))  # A given diagnosis is not made again.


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
    with pytest.raises(PhotoError, match="uint8 RGB") as _held:  # Its traceback must not pin the input buffer.
        diagnoser.diagnose(array)
    assert diagnoser.diagnose(draw_leaf(rng).pixels).status == "healthy"


def test_threads_may_share_a_diagnoser(diagnoser, rng):
    leaves = [draw_leaf(rng, DISEASES[: n % 2], size=(200, 200)).pixels for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(diagnoser.diagnose, leaves)) == [diagnoser.diagnose(leaf) for leaf in leaves]
