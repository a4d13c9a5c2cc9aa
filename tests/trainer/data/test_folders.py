import pytest

from edge.errors import DataError
from tests.trainer.data.sets import dataset, labelled, write
from trainer.data.healthy import healthy_labels
from trainer.data.readers.layout import crop_name, read_data


def test_clutter_is_ignored_and_loose_photos_are_named(tmp_path, capsys):
    write(tmp_path, "Brown spot/a.JPG", "healthy/may/b.png", "healthy/._b.png", "__MACOSX/c.jpg", "loose.jpg")
    (tmp_path / ".DS_Store").touch()
    assert labelled(read_data(tmp_path).train) == {"a.JPG": {"Brown spot"}, "b.png": {"healthy"}}
    assert "1 photo in no class folder (loose.jpg)" in capsys.readouterr().err


def test_split_folders_inside_an_unpacked_archive(tmp_path):
    write(tmp_path / "set", "Training/rust/a.jpg", "valid_set/rust/b.jpg", "test/c.jpg", "extra/d.jpg")
    splits = read_data(tmp_path)
    assert {name: list(labelled(part)) for name, part in splits.parts().items()} == {
        "train": ["a.jpg"],
        "val": ["b.jpg"],
    }
    assert all(name in " ".join(splits.notes) for name in ("extra", "c.jpg"))


def test_split_folders_that_each_hold_a_csv(tmp_path):
    write(tmp_path, "train/a.jpg", "valid/a.jpg")
    (tmp_path / "train" / "_classes.csv").write_text("filename, rust, scab\na.jpg, 1, 0\n")
    (tmp_path / "valid" / "_classes.csv").write_text("filename, rust, scab\na.jpg, 0, 1\n")
    val = read_data(tmp_path).val
    assert (val.photos, val.labels_of(0)) == ((tmp_path / "valid" / "a.jpg",), ("scab",))


def test_only_a_csv_named_for_labels_outranks_folders(tmp_path):
    write(tmp_path, "may/a.jpg", "june/b.jpg")
    (sheet := tmp_path / "survey.csv").write_text("image,label\nmay/a.jpg,rust\njune/b.jpg,scab\n")
    splits = read_data(tmp_path)
    assert splits.train.labels == ("june", "may")
    assert "survey.csv: not read" in splits.notes[0]
    sheet.rename(tmp_path / "labels.csv")
    assert read_data(tmp_path).train.labels == ("rust", "scab")


def test_labels_choose_classes(tmp_path):
    write(tmp_path, "rust/a.jpg", "scab/b.jpg", "healthy/c.jpg")
    assert read_data(tmp_path, labels=["scab", "Healthy"]).train.counts() == {"scab": 1, "healthy": 1}


def test_a_folder_without_labels_is_told_how_to_sort(tmp_path):
    with pytest.raises(DataError, match="no photos"):
        read_data(tmp_path)
    write(tmp_path, "a.jpg")
    with pytest.raises(DataError, match="one folder for each label"):
        read_data(tmp_path)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [(("Tomato___healthy", "unhealthy", "not healthy"), ("Tomato___healthy",)), (("Leaf smut", "blast"), ())],
)
def test_healthy_is_worked_out(tmp_path, labels, expected):
    write(tmp_path, *(f"{label}/a.jpg" for label in labels))
    assert healthy_labels(read_data(tmp_path).train) == expected


def test_healthy_is_asked_for_when_names_do_not_say():
    photos = dataset(["1.jpg", "2.jpg"], ["a", "b"])
    with pytest.raises(DataError, match="--healthy"):
        healthy_labels(photos)
    assert healthy_labels(photos, ["B"]) == ("b",)


@pytest.mark.parametrize("path", ["coffee", "coffee/train", "coffee/val.csv", "coffee/labels.csv"])
def test_crop_name(tmp_path, path):
    assert crop_name(tmp_path / path) == "coffee"
