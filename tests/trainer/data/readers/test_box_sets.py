import numpy as np
import pytest
from PIL import ExifTags, Image

from edge.errors import DataError
from edge.vision.photo import read_photo
from tests.trainer.data.box_sets import BOXES, write_coco, write_csv, write_text, write_voc, write_yolo
from tests.trainer.data.drawn_sets import labels_by_name, write_leaves
from trainer.data.dataset import LabelQuestionError
from trainer.data.readers.box_geometry import RawBox, place_boxes
from trainer.data.readers.layout import read_data

LABELS = {"a.jpg": {"rust"}, "b.jpg": {"rust", "blight"}, "c.jpg": {"healthy"}}


@pytest.mark.parametrize(
    ("write", "photos", "labels"),
    [
        (write_yolo, "{}/images", "{}/labels"),
        (write_yolo, "images/{}", "labels/{}"),
        (write_yolo, "{}", "{}"),
        (write_voc, "{}/JPEGImages", "{}/Annotations"),
        (write_voc, "{}", "{}"),
        (write_coco, "{}2017", "annotations/instances_{}2017.json"),
        (write_coco, "images/{}", "{}.json"),
        (write_coco, "{}", "{}/_annotations.coco.json"),
        (write_csv, "{}", "{}/_annotations.csv"),
    ],
)
def test_every_layout_gives_the_same_labels_and_boxes(tmp_path, write, photos, labels):
    for part in ("train", "valid"):
        write(tmp_path / "wrapper", photos.format(part), labels.format(part))
    splits = read_data(tmp_path)
    for part, dataset in {"train": splits.train, "valid": splits.val}.items():
        assert (labels_by_name(dataset), len(dataset), dataset.multi_label) == (LABELS, 3, True)
        for photo, boxes in zip(dataset.photos, dataset.boxes, strict=True):
            assert photo.parent == tmp_path / "wrapper" / photos.format(part)
            in_pixels = [(box.label, tuple(np.multiply(box.extent, [160, 120] * 2))) for box in boxes]
            assert in_pixels == BOXES[photo.stem]


def test_voc_parts_come_from_its_lists_and_what_is_unmatched_is_named(tmp_path):
    write_voc(tmp_path, "JPEGImages", "Annotations")
    write_text(tmp_path / "ImageSets/Main/val.txt", "b\n")
    (tmp_path / "JPEGImages/c.jpg").rename(tmp_path / "JPEGImages/d.jpg")
    splits = read_data(tmp_path)
    assert (list(labels_by_name(splits.train)), list(labels_by_name(splits.val))) == (["a.jpg"], ["b.jpg"])
    assert all(name in " ".join(splits.notes) for name in ("c.xml", "d.jpg"))


def test_a_photo_with_a_diseased_box_is_not_healthy_and_one_with_none_is_not_guessed(tmp_path):
    write_yolo(tmp_path, "images", "labels")
    write_text(tmp_path / "data.yaml", "names:\n  0: healthy\n  1: blight\n")
    assert labels_by_name(read_data(tmp_path / "data.yaml").train) == {"a.jpg": {"healthy"}, "b.jpg": {"blight"}}
    (tmp_path / "data.yaml").unlink()
    with pytest.raises(LabelQuestionError, match=r"add classes\.txt"):
        read_data(tmp_path)


def test_class_folders_outrank_the_boxes_in_them_unless_boxes_are_asked_for(tmp_path):
    write_voc(tmp_path, "scab", "scab")
    write_leaves(tmp_path, "healthy/d.jpg")
    assert read_data(tmp_path).train.labels == ("healthy", "scab")
    assert labels_by_name(read_data(tmp_path, prefer_boxes=True).train) == LABELS


@pytest.mark.parametrize(
    ("write", "labels", "file", "text", "message"),
    [
        (write_yolo, "labels", "labels/a.txt", "0 0.5 0.5 0.1 0.1\n0 40 30 80 60", "a.txt line 2: not a YOLO box"),
        (write_yolo, "labels", "labels/a.txt", "0 nan 0.5 0.1 0.1", "a.txt line 1: not a YOLO box"),
        (write_yolo, "labels", "data.yaml", "names: [rust", "data.yaml"),
        (write_voc, "labels", "labels/a.xml", "<annotation><object>", "a.xml: not a valid Pascal VOC"),
        (write_coco, "a.json", "a.json", '{"images": [], "categories": [], "annotations": [{}]}', "not a valid COCO"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, write, labels, file, text, message):
    write(tmp_path, "images", labels)
    write_text(tmp_path / file, text)
    with pytest.raises(DataError, match=message):
        read_data(tmp_path)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_box_drawn_on_the_stored_photo_is_turned_upright_with_it(tmp_path, orientation):
    pixels = np.zeros((40, 80, 3), np.uint8)
    pixels[:8, 8:24] = 255
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(pixels).save(tmp_path / "a.jpg", exif=exif, quality=100)
    ys, xs = np.nonzero(read_photo(tmp_path / "a.jpg")[..., 0] > 127)
    upright = (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)
    boxes = place_boxes(tmp_path / "a.jpg", [RawBox("a", (8, 0, 24, 8), (80, 40)), RawBox("a", upright)], "")
    assert boxes[0].extent == pytest.approx(boxes[1].extent)
