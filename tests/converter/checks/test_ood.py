import numpy as np

from converter.checks.ood import _fake_other_plant
from converter.convert import convert
from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.photo import encode_jpeg
from leafedge import Diagnoser


def test_field_frames_are_accepted_and_background_pictures_declined(run, model, tmp_path, rng):
    def draw_leaf_behind_a_net():
        pixels = draw_leaf(rng, size=(320, 240)).pixels
        pixels[::12] = pixels[1::12] = pixels[:, ::12] = pixels[:, 1::12] = 230
        return pixels

    def draw_weed():
        # Weeds have lesions as often as the crop does, so that their colour alone tells them apart.
        diseases = [[], *([disease] for disease in DISEASES)][rng.integers(len(DISEASES) + 1)]
        return (draw_leaf(rng, diseases, size=(320, 240)).pixels * [1.35, 0.9, 0.65]).clip(0, 255).astype(np.uint8)

    def share_declined(path, draw):
        diagnoser = Diagnoser(path)
        return np.mean([diagnoser.diagnose(draw()).status in ("no_leaf", "poor_image") for _ in range(100)])

    for folder, draw in {"field": draw_leaf_behind_a_net, "background": draw_weed}.items():
        (tmp_path / folder).mkdir()
        for number in range(60):
            (tmp_path / folder / f"{number}.jpg").write_bytes(encode_jpeg(draw()))
    adapted = tmp_path / "m.tflite"
    convert(run, out=adapted, field=tmp_path / "field", background=tmp_path / "background")

    assert share_declined(adapted, draw_leaf_behind_a_net) <= 0.1
    assert share_declined(model, draw_leaf_behind_a_net) >= 0.75
    assert share_declined(adapted, draw_weed) >= share_declined(model, draw_weed) + 0.25
    assert share_declined(adapted, lambda: draw_leaf(rng).pixels) <= 0.1


def test_a_fake_other_plant_keeps_the_leafs_layout(rng):
    leaf = draw_leaf(rng, size=(224, 224)).pixels
    for _ in range(30):
        fake = _fake_other_plant(leaf, rng)
        assert np.corrcoef(fake.max(axis=2).ravel(), leaf.max(axis=2).ravel())[0, 1] > 0.4
