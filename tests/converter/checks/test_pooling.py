import numpy as np

from converter.convert import convert
from edge.cameras.drawing import BEAN_RUST, draw_leaf
from edge.vision.photo import encode_jpeg
from trainer.backend import keras

layers = keras.layers


def test_a_network_with_one_feature_still_declines_pictures_with_no_crop(tmp_path):
    rng = np.random.default_rng(0)
    for label, diseases in {"healthy": (), "rust": (BEAN_RUST,)}.items():
        (tmp_path / "data" / label).mkdir(parents=True)
        for number in range(30):
            leaf = draw_leaf(rng, diseases, size=(64, 64))
            (tmp_path / "data" / label / f"{number}.jpg").write_bytes(encode_jpeg(leaf.pixels))
    body = [layers.Conv2D(1, 1, activation="relu"), layers.GlobalMaxPooling2D(), layers.Dense(1, "sigmoid")]
    model = keras.Sequential([keras.Input((64, 64, 3)), *body])
    redness = np.array([1.0, 0, -1]).reshape(1, 1, 3, 1)
    model.set_weights([redness, np.zeros(1), np.array([[0.2]]), np.array([-20.0])])
    model.save(tmp_path / "m.keras")
    report = convert(tmp_path / "m.keras", data=tmp_path / "data", out=tmp_path / "m.tflite", input_range="0,255")
    assert report.failures == []
    assert report.card.trials[-1].wrong <= 0.02
