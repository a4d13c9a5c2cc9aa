import pytest

from edge.errors import DataError
from tests.trainer.data.drawn_sets import labels_by_name, write_leaves
from trainer.data.readers.layout import read_data


def test_clutter_is_ignored_and_loose_photos_are_named(tmp_path, capsys):
    write_leaves(tmp_path, "Brown spot/a.JPG", "healthy/may/b.png", "healthy/._b.png", "__MACOSX/c.jpg", "loose.jpg")
    (tmp_path / ".DS_Store").touch()
    assert labels_by_name(read_data(tmp_path).train) == {"a.JPG": {"Brown spot"}, "b.png": {"healthy"}}
    assert "1 photo in no class folder (loose.jpg)" in capsys.readouterr().err


def test_labels_choose_classes(tmp_path):
    write_leaves(tmp_path, "rust/a.jpg", "scab/b.jpg", "healthy/c.jpg")
    assert read_data(tmp_path, labels=["scab", "Healthy"]).train.counts() == {"scab": 1, "healthy": 1}


def test_a_folder_without_labels_is_told_how_to_sort(tmp_path):
    with pytest.raises(DataError, match="no photos"):
        read_data(tmp_path)
    write_leaves(tmp_path, "a.jpg")
    with pytest.raises(DataError, match="one folder for each label"):
        read_data(tmp_path)
