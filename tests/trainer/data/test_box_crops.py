import pytest

from edge.errors import DataError
from edge.vision.photo import read_photo
from tests.trainer.data.box_sets import write_yolo
from tests.trainer.data.drawn_sets import get_leaf, write_leaves
from trainer.data.readers.layout import read_training_data


def test_each_box_becomes_a_crop_and_a_photos_crops_stay_on_one_side(tmp_path):
    for first, plot in ((0, "east"), (3, "west")):
        write_yolo(tmp_path / "set", f"images/{plot}", f"labels/{plot}", first=first)
    for _ in range(2):  # An interrupted run cuts them again.
        train, val = read_training_data(tmp_path / "set", None, share=0.5, seed=0, crop_folder=tmp_path / "crops")
    assert train.counts() == val.counts() == {"blight": 1, "healthy": 1, "rust": 2}
    assert not train.multi_label
    assert not set(train.groups) & set(val.groups)
    assert {read_photo(photo).shape for photo in train.photos} == {(64, 64, 3)}
    corner = read_photo(tmp_path / "crops/1/train/b.1-2.jpg").astype(int)
    assert abs(corner - get_leaf(1)[-64:, -64:]).mean() < 4


def test_crops_need_boxes_and_overwrite_nothing(tmp_path):
    write_leaves(tmp_path / "plain", "rust/a.jpg", "healthy/b.jpg")
    with pytest.raises(DataError, match="needs a set with boxes"):
        read_training_data(tmp_path / "plain", None, share=0.5, seed=0, crop_folder=tmp_path / "crops")
    write_yolo(tmp_path / "boxes", "images", "labels")
    with pytest.raises(DataError, match="already exists"):
        read_training_data(tmp_path / "boxes", None, share=0.5, seed=0, crop_folder=tmp_path / "plain")
