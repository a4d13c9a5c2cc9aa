import io
import shutil
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.special import softmax

from converter.graph.rewrite import rewrite
from converter.importers.formats import read_model
from converter.importers.keras_file import import_keras_2
from converter.importers.tflite_graph import from_tflite
from edge.config.models import BUNDLED_MODELS_DIR
from edge.errors import ModelError
from tests.converter.importers.models import (
    build_colour_model,
    build_colour_tflite,
    edit_archive,
    edit_layer,
    layers,
)
from tests.converter.networks import logits, make_images
from trainer.backend import keras, tf

pytestmark = pytest.mark.filterwarnings("ignore:You are saving your model as an HDF5")
tf_keras = import_keras_2()
IMAGES = make_images(4, (32, 32)) / np.float32(255)
HEAD = np.random.default_rng(0).normal(size=(3, 3))


def assert_reads_as(path, model, images=IMAGES, size=None):
    graph = rewrite(from_tflite(read_model(path, size).network))
    assert not graph.fragments
    np.testing.assert_allclose(softmax(logits(graph, images), axis=1), model(images, training=False), atol=1e-4)


def save(model, path):
    if isinstance(model, keras.Model) and not path.suffix:
        model.export(path, verbose=False)
    else:
        model.save(path)
    return path


@pytest.mark.parametrize("library", [keras, tf_keras])
@pytest.mark.parametrize("name", ["m.keras", "m.h5", "saved_model"])
def test_each_format_of_each_keras_is_read(tmp_path, library, name):
    first = [library.layers.Resizing(32, 32), library.layers.Dropout(0.5)]
    model = build_colour_model(*first, library=library, head=HEAD)
    assert_reads_as(save(model, tmp_path / name), model)


@pytest.mark.parametrize(
    ("library", "name", "application"),
    [
        (tf_keras, "m.h5", "vgg16"),
        (tf_keras, "m.keras", "xception"),
        (keras, "m.keras", "vgg16"),
        (keras, "m.h5", "xception"),
    ],
)
def test_preprocess_input_is_read_as_each_keras_saved_it(tmp_path, library, name, application):
    image = library.Input((32, 32, 3))
    x = getattr(library.applications, application).preprocess_input(image)
    x = library.layers.GlobalAveragePooling2D()(library.layers.Conv2D(4, 3, activation="relu")(x))
    model = library.Model(image, library.layers.Dense(3, "softmax")(x))
    model.set_weights([np.random.default_rng(0).normal(0, 0.05, weights.shape) for weights in model.get_weights()])
    assert_reads_as(save(model, tmp_path / name), model, IMAGES * 255)


def test_a_model_of_free_size_takes_that_of_its_resizing(tmp_path):
    build_colour_model(layers.Resizing(40, 48), size=None).save(tmp_path / "m.keras")
    assert read_model(tmp_path / "m.keras", None).network.input.shape == (1, 40, 48, 3)


def test_a_saved_model_of_free_size_needs_one(tmp_path):
    model = build_colour_model(size=None, head=HEAD)
    with pytest.raises(ModelError, match="--size"):
        read_model(save(model, tmp_path / "m"), None)
    assert_reads_as(tmp_path / "m", model, size=(32, 32))


def test_an_option_of_another_release_is_dropped_only_if_it_changes_no_answer(tmp_path):
    model = build_colour_model(layers.RandomRotation(0.1), head=HEAD)
    path = save(model, tmp_path / "m.keras")
    edit_layer(path, 1, lambda layer: layer["config"].update(value_range=[0, 255]))
    edit_layer(path, -1, lambda layer: layer["config"].update(newer_option=None))
    assert_reads_as(path, model)
    edit_layer(path, -1, lambda layer: layer["config"].update(newer_option=2))
    with pytest.raises(ModelError, match=r"Keras 3.*newer_option") as error:
        read_model(path, None)
    assert "Lambda" not in str(error.value)


def test_weights_that_keras_2_13_saved_on_windows_are_found(tmp_path):
    def rename(content):
        renamed = io.BytesIO()
        with h5py.File(io.BytesIO(content)) as source, h5py.File(renamed, "w") as target:
            source.copy("vars", target)
            for old, new in {"flatten": "flatten", "dense": "dense", "dense_1": "dense_2"}.items():
                source.copy(f"layers/{old}", target, f"_layer_checkpoint_dependencies\\{new}")
        return renamed.getvalue()

    head = [tf_keras.layers.Dense(5), tf_keras.layers.Dense(3, "softmax")]
    model = tf_keras.Sequential([tf_keras.Input((32, 32, 3)), tf_keras.layers.Flatten(), *head])
    edit_archive(save(model, tmp_path / "m.keras"), "model.weights.h5", rename)
    assert_reads_as(tmp_path / "m.keras", model)


def test_teachable_machines_export_brings_its_labels_as_a_folder_a_zip_or_a_file(tmp_path):
    folder = tmp_path / "converted_tflite"
    folder.mkdir()
    (folder / "model_unquant.tflite").write_bytes(build_colour_tflite())
    (folder / "labels.txt").write_text("0 Blight\n1 Healthy leaf\n2 Rust\n")
    for path in (
        folder,
        folder / "model_unquant.tflite",
        Path(shutil.make_archive(folder, "zip", tmp_path, folder.name)),
    ):
        assert read_model(path, None).label_lists[0].names == ("Blight", "Healthy leaf", "Rust")


def test_labels_are_found_in_a_tflite_files_metadata(tmp_path):
    (tmp_path / "m.tflite").write_bytes(build_colour_tflite())
    with zipfile.ZipFile(tmp_path / "m.tflite", "a") as archive:
        archive.writestr("plants.txt", "a\nb\nc")
    assert read_model(tmp_path / "m.tflite", None).label_lists[0].names == ("a", "b", "c")


@pytest.mark.parametrize(
    ("library", "name"),
    [(keras, "m.keras"), (keras, "m.h5"), (tf_keras, "m.keras"), (tf_keras, "m.h5"), (tf_keras, "saved_model")],
)
def test_a_lambda_layer_is_refused_and_never_called(tmp_path, library, name):
    marker = tmp_path / "called"
    touch = library.layers.Lambda(
        lambda x, path: __import__("pathlib").Path(path).touch() or x, arguments={"path": str(marker)}
    )
    path = save(build_colour_model(touch, library=library), tmp_path / name)
    marker.unlink()
    with pytest.raises(ModelError, match="Lambda"):
        read_model(path, None)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda layer: layer.update(module="mine", class_name="Attention2D"), "custom layer Attention2D"),
        (lambda layer: layer.update(module="mine"), "custom layer Dense"),
        (lambda layer: layer["config"].update(activation="mine"), "custom activation mine"),
    ],
)
def test_a_custom_object_is_named(tmp_path, edit, message):
    edit_layer(save(build_colour_model(), tmp_path / "m.keras"), -1, edit)
    with pytest.raises(ModelError, match=message):
        read_model(tmp_path / "m.keras", None)


def test_a_saved_model_that_touches_a_file_is_not_loaded(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec((1, 32, 32, 3))])
    def serve(image):
        tf.io.write_file(str(tmp_path / "log"), "served")
        return image

    tf.saved_model.save(tf.Module(), tmp_path / "m", serve)
    with pytest.raises(ModelError, match="WriteFile"):
        read_model(tmp_path / "m", None)


def test_weights_in_another_file_are_not_read(tmp_path):
    with h5py.File(save(build_colour_model(), tmp_path / "m.h5"), "a") as file:
        file["model_weights/more"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "/")
    with pytest.raises(ModelError, match="points to another place"):
        read_model(tmp_path / "m.h5", None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (b"", "empty"),
        (b"\n<!DOCTYPE html>", "web page"),
        (b"\x80\x04K\x01.", "pickle"),
        (b"PK\x03\x04cut", "cut short"),
        (b"\x89HDF\r\n\x1a\ncut", "cannot be loaded"),
        (b"\x1c\0\0\0TFL3cut", "LiteRT cannot run it"),
        ((BUNDLED_MODELS_DIR / "simulated.tflite").read_bytes(), "leafedge model already"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_model_gets_its_real_cause(tmp_path, content, message):
    (tmp_path / "model.keras").write_bytes(content)
    with pytest.raises(ModelError, match=message):
        read_model(tmp_path / "model.keras", None)
