import subprocess
import sys

import pytest

from edge.errors import DataError
from tests.trainer.data.drawn_sets import labels_by_name, write_leaves
from trainer.data.readers.layout import guess_crop_name, read_data, read_unlabelled


def test_split_folders_inside_an_unpacked_archive(tmp_path):
    write_leaves(tmp_path / "set", "Training/rust/a.jpg", "valid_set/rust/b.jpg", "test/c.jpg", "extra/d.jpg")
    splits = read_data(tmp_path)
    assert {name: list(labels_by_name(part)) for name, part in splits.parts().items()} == {
        "train": ["a.jpg"],
        "val": ["b.jpg"],
    }
    assert all(name in " ".join(splits.notes) for name in ("extra", "c.jpg"))


def test_split_folders_that_each_hold_a_csv(tmp_path):
    write_leaves(tmp_path, "train/a.jpg", "valid/a.jpg")
    (tmp_path / "train" / "_classes.csv").write_text("filename, rust, scab\na.jpg, 1, 0\n")
    (tmp_path / "valid" / "_classes.csv").write_text("filename, rust, scab\na.jpg, 0, 1\n")
    val = read_data(tmp_path).val
    assert (val.photos, val.labels_of(0)) == ((tmp_path / "valid" / "a.jpg",), ("scab",))


def test_only_a_csv_named_for_labels_outranks_folders(tmp_path):
    write_leaves(tmp_path, "may/a.jpg", "june/b.jpg")
    (sheet := tmp_path / "survey.csv").write_text("image,label\nmay/a.jpg,rust\njune/b.jpg,scab\n")
    splits = read_data(tmp_path)
    assert splits.train.labels == ("june", "may")
    assert "survey.csv: not read" in splits.notes[0]
    sheet.rename(tmp_path / "labels.csv")
    assert read_data(tmp_path).train.labels == ("rust", "scab")


@pytest.mark.parametrize("path", ["coffee", "coffee/train", "coffee/val.csv", "coffee/labels.csv"])
def test_crop_name(tmp_path, path):
    assert guess_crop_name(tmp_path / path) == "coffee"


def test_reading_needs_no_training_library():
    program = "import sys, trainer.data.readers.layout; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert not {"rich", "scipy", "sklearn", "pandas", "tensorflow", "matplotlib"} & set(loaded.split())


def test_an_archive_is_to_be_unzipped(tmp_path):
    (tmp_path / "data.zip").write_bytes(b"PK")
    for path in (tmp_path, tmp_path / "data.zip"):
        with pytest.raises(DataError, match=r"data\.zip: an archive; unzip it"):
            read_data(path)


def test_unlabelled_photos_come_from_a_folder_or_a_table(tmp_path):
    first, second, _ = write_leaves(tmp_path / "card", "a.jpg", "may/b.jpg", "a.heatmap.jpg")
    assert read_unlabelled(tmp_path / "card").photos == (first, second)
    (tmp_path / "pool.csv").write_text("image\ncard/may/b.jpg\ncard/a.jpg\ncard/a.jpg\ncard/gone.jpg\n")
    pool = read_unlabelled(tmp_path / "pool.csv")
    assert (pool.photos, pool.labels) == ((second, first, tmp_path / "card/gone.jpg"), ())
    (tmp_path / "empty").mkdir()
    with pytest.raises(DataError, match="no photos"):
        read_unlabelled(tmp_path / "empty")
