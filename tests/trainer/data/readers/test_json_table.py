"""Hugging Face's and Label Studio's tables."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import DataError
from tests.trainer.data.drawn_sets import labels_by_name, write_leaves
from trainer.data.dataset import Box
from trainer.data.readers.layout import read_data

UPLOADS = ["/data/upload/1/d82c07cd-leaf_0.jpg", "/data/upload/1/2265b1f5-leaf1.jpg"]
CHOICES = [["healthy"], ["rust", "Pepper, spot"]]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def test_metadata_jsonl_reads_as_a_csv_does(tmp_path):
    write_leaves(tmp_path / "train", "0.jpg", "1.jpg")
    records = [{"file_name": "0.jpg", "label": "healthy"}, {"label": ["brown spot", "rust"], "file_name": "1.jpg"}]
    write_lines(tmp_path / "train/metadata.jsonl", records)
    assert labels_by_name(read_data(tmp_path).train) == {"0.jpg": {"healthy"}, "1.jpg": {"brown spot", "rust"}}


def test_hugging_face_objects_are_boxes(csv_folder):
    objects = [{"bbox": [[40, 30, 80, 30]], "category": ["rust"]}, {"bbox": [], "category": []}]
    write_lines(csv_folder / "a.jsonl", [{"file_name": f"{n}.jpg", "objects": one} for n, one in enumerate(objects, 1)])
    dataset = read_data(csv_folder / "a.jsonl").train
    assert labels_by_name(dataset) == {"1.jpg": {"rust"}, "2.jpg": {"healthy"}}
    assert dataset.boxes == ((Box("rust", (0.25, 0.25, 0.75, 0.5)),), ())


def make_task(image, *values, cancelled=False):
    result = [{"from_name": "choice", "value": value} for value in values]
    guess = [{"from_name": "choice", "value": {"choices": ["scab"]}}]
    annotation = {"id": 1, "result": result, "was_cancelled": cancelled}
    return {"id": 1, "data": {"image": image}, "annotations": [annotation], "predictions": [{"result": guess}]}


@pytest.mark.parametrize("form", ["csv", "json-min", "json"])
def test_label_studios_exports_read_alike(tmp_path, form):
    write_leaves(tmp_path / "images", "leaf 0.jpg", "leaf1.jpg")
    cells = ["healthy", {"choices": CHOICES[1]}]
    records = [
        {"annotation_id": number, "annotator": 1, "choice": cell, "id": number, "image": image, "lead_time": 1.3}
        for number, (image, cell) in enumerate(zip(UPLOADS, cells, strict=True))
    ]
    if form == "json":
        records = [make_task(image, {"choices": choices}) for image, choices in zip(UPLOADS, CHOICES, strict=True)]
        records.append(make_task("/data/upload/1/00000000-skipped.jpg", {"choices": ["scab"]}, cancelled=True))
    if form == "csv":
        with (tmp_path / "export.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, records[0])
            writer.writeheader()
            writer.writerows([records[0], records[1] | {"choice": json.dumps(cells[1])}])
    else:
        (tmp_path / "export.json").write_text(json.dumps(records))
    assert labels_by_name(read_data(tmp_path).train) == {"leaf 0.jpg": {"healthy"}, "leaf1.jpg": set(CHOICES[1])}


@pytest.mark.parametrize(("rotation", "extent"), [(0, (0.5, 0.1, 0.7, 0.5)), (90, (0.1, 0.1, 0.5, 0.3))])
def test_label_studios_rectangles_are_boxes(csv_folder, rotation, extent):
    region = {"x": 50, "y": 10, "width": 20, "height": 40, "rotation": rotation, "rectanglelabels": ["rust"]}
    (csv_folder / "tasks.json").write_text(json.dumps([make_task("/data/local-files/?d=old/1.jpg", region)]))
    ((box,),) = read_data(csv_folder / "tasks.json").train.boxes
    assert (box.label, box.extent) == ("rust", pytest.approx(extent))


def test_two_uploads_of_one_name_are_not_one_photo(read_text):
    with pytest.raises(DataError, match="would both be"):
        read_text("image,choice\n/data/upload/1/aaaaaaaa-1.jpg,rust\n/data/upload/1/bbbbbbbb-1.jpg,scab\n")


KEYS = st.sampled_from(["bbox", "category", "choices", "points", "height", "data", "annotations", "result", "value"])
VALUES = st.recursive(
    st.sampled_from([None, 1, 1e999, "", "rust", "1.jpg"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(VALUES | st.fixed_dictionaries({"image": st.just("1.jpg"), "label": VALUES}), max_size=3))
def test_any_json_is_read_or_refused(csv_folder, records):
    write_lines(csv_folder / "any.jsonl", records)
    try:
        dataset = read_data(csv_folder / "any.jsonl").train
    except DataError as error:
        assert "any.jsonl" in str(error)
    else:
        assert dataset.targets.any()
